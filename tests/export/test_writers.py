import codecs
import csv
import hashlib
import io
import json
import zipfile
from dataclasses import replace

import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st
from lxml import etree
from python_calamine import CalamineWorkbook
from rdflib import DCTERMS, RDF, RDFS, SKOS, Graph, Literal, Namespace, URIRef
from rdflib.compare import isomorphic
from warcio.archiveiterator import ArchiveIterator

from tests.export.corpus import NASTY
from truffler.export import formats
from truffler.export.batch import Batch
from truffler.export.records import printable
from truffler.export.redaction import Redactor
from truffler.export.writers import tables
from truffler.export.writers.folders import original_name
from truffler.store.store import Store

OA = Namespace("http://www.w3.org/ns/oa#")
texts = st.text(st.characters(codec="utf-8") | st.sampled_from("\"'\\\n\r\t<>&=@-;, "), max_size=30)


def written(collection, format, **options):
    stream = io.BytesIO()
    collection.export(stream, format=format, **options)
    return stream.getvalue()


@pytest.fixture(scope="module")
def write_one(corpus):
    """Writes the kiwi page with some of its fields changed."""
    store, kiwi = Store(corpus.folder), corpus.document(corpus.kiwi)

    def write(name, **changes):
        format, stream = formats.choose(name), io.BytesIO()
        batch = Batch(store, Redactor(store.database), iter([replace(kiwi, **changes)]), format.fields)
        if format.folder:
            return dict(format.load()(batch))
        format.load()(batch, stream)
        return stream.getvalue()

    yield write
    store.database.close()


def csv_rows(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))


def sheet_rows(data, sheet=0):
    header, *rows = CalamineWorkbook.from_filelike(io.BytesIO(data)).get_sheet_by_index(sheet).to_python()
    return [dict(zip(header, row, strict=True)) for row in rows]


def test_csv_is_marked_as_utf_8_and_flattens_lists(corpus):
    data = written(corpus, "csv")
    kiwi = next(row for row in csv_rows(data) if row["url"] == corpus.kiwi)
    assert data.startswith(codecs.BOM_UTF8)
    assert (kiwi["author"], kiwi["concepts"]) == ("Müller, A.; Ōta, B.", "Bird; New Zealand")
    assert kiwi["attributes"] == "Wing span: 5 cm"


@pytest.mark.parametrize("title", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "  =1", "\r=1", "\x00=1", "＝1"])
def test_csv_holds_no_formula(write_one, title):
    assert csv_rows(write_one("csv", title=title))[0]["title"] == "'" + printable(title)


@pytest.mark.parametrize("title", ["Kiwi;=1+1", "Kiwi\t=1+1"])
def test_csv_quotes_a_cell_that_a_spreadsheet_could_split(write_one, title):
    assert f',"{title}",'.encode() in write_one("csv", title=title)


def test_csv_keeps_a_row_of_one_empty_cell(corpus):
    assert len(csv_rows(written(corpus, "csv", fields="gone_at"))) == len(csv_rows(written(corpus, "csv")))


@pytest.mark.parametrize("title", ["=1+1", "{=A1}", "<r><t>&</r>", "007", "https://example.org/", "Māori 鳥"])
def test_xlsx_keeps_text_as_text(write_one, title):
    data = write_one("xlsx", title=title)
    assert sheet_rows(data)[0]["title"].rstrip() == title
    assert b"<f" not in zipfile.ZipFile(io.BytesIO(data)).read("xl/worksheets/sheet1.xml")


@pytest.mark.parametrize(("format", "rows"), [("csv", csv_rows), ("xlsx", sheet_rows)])
def test_a_cell_stays_within_excels_limit_and_says_that_it_was_cut(corpus, caplog, format, rows):
    text = next(row["text"] for row in rows(written(corpus, format)) if row["source_id"] == "long")
    assert 32_700 < len(text.encode("utf-16-le")) / 2 <= 32_767
    assert text.endswith("[…]")
    assert "cut in 1 of the rows" in caplog.text


def test_rows_past_a_sheets_limit_go_to_further_sheets(corpus, monkeypatch):
    monkeypatch.setattr(tables, "SHEET_ROWS", 2)
    data = written(corpus, "xlsx", fields="id")
    sheets = [[row["id"] for row in sheet_rows(data, sheet)] for sheet in range(3)]
    ids = [document.id for document in corpus.documents()]
    assert sheets == [ids[:2], ids[2:4], ids[4:]]


@given(texts)
@example(NASTY)
@example("\u2028\x85")
def test_any_text_comes_back_from_json_xml_and_markdown(write_one, text):
    assert [json.loads(line)["title"] for line in write_one("jsonl", title=text).decode().splitlines()] == [text]
    root = etree.fromstring(write_one("xml", title=text, attributes={text: [text]}))
    assert root.findtext("document/title") == root.findtext("document/attributes/attribute/value") == printable(text)
    [(name, content)] = write_one("markdown", title=text).items()
    head = content.decode().removeprefix("---\n").partition("\n---\n")[0]
    assert yaml.safe_load(head).get("title", "") == text
    assert not set(name.removesuffix(".md")) & set('/\\:*?"<>|. ')


@given(texts)
@example(NASTY)
def test_any_text_stays_one_value_in_turtle_and_ris(write_one, text):
    graph = Graph().parse(data=write_one("turtle", title=f"T{text}", url=f"http://a.example/{text}"), format="turtle")
    assert list(graph.objects(None, DCTERMS.title)) == [Literal(f"T{text}")]
    lines = write_one("ris", title=text, notes=[text]).decode().splitlines()
    assert all(line[2:6] == "  - " for line in lines[:-1])
    assert lines.count("ER  - ") == 1


def test_ris_has_what_a_citation_needs(corpus):
    kiwi = next(entry for entry in written(corpus, "ris").decode().split("\r\n\r\n") if "TI  - Kiwi" in entry)
    lines = kiwi.split("\r\n")
    assert (lines[0], lines[-1]) == ("TY  - JOUR", "ER  - ")
    wanted = ["AU  - Müller, A.", "AU  - Ōta, B.", "PY  - 2020", "DA  - 2020/03/04/", "DO  - 10.1234/kiwi"]
    assert {*wanted, "T2  - Bird Notes", "KW  - ratite", f"UR  - {corpus.kiwi}"} <= set(lines)
    assert "Reservations: noarchive" in kiwi


def test_turtle_and_json_ld_are_one_graph_of_annotations(corpus):
    graph = Graph().parse(data=written(corpus, "turtle"), format="turtle")
    assert isomorphic(graph, Graph().parse(data=written(corpus, "json-ld"), format="json-ld"))
    bodies = {
        graph.value(annotation, OA.motivatedBy): graph.value(annotation, OA.hasBody)
        for annotation in graph.subjects(OA.hasTarget, URIRef(corpus.kiwi))
    }
    assert bodies.keys() == {OA.tagging, OA.commenting, OA.describing, OA.classifying}
    assert graph.value(bodies[OA.tagging], RDF.value) == Literal("ratite")
    assert [str(graph.value(bodies[OA.describing], key)) for key in (RDFS.label, RDF.value)] == ["Wing span", "5 cm"]
    concepts = graph.objects(URIRef(corpus.kiwi), DCTERMS.subject)
    assert {str(graph.value(concept, SKOS.prefLabel)) for concept in concepts} == {"Bird", "New Zealand"}
    assert Literal("Colour") not in graph.objects()


@pytest.mark.parametrize("name", ["a.warc", "a.warc.gz"])
def test_warc_has_every_version_with_sound_digests(corpus, tmp_path, name):
    corpus.export(tmp_path / name)
    found = []
    with (tmp_path / name).open("rb") as file:
        for record in ArchiveIterator(file, check_digests=True):
            found.append((record.rec_type, record.rec_headers["WARC-Target-URI"], record.content_stream().read()))
            assert record.digest_checker.passed
    assert (tmp_path / name).read_bytes().startswith(b"\x1f\x8b" if name.endswith("gz") else b"WARC/1.1")
    assert found[0][0] == "warcinfo"
    response, note = (body for _, url, body in found if url == corpus.kiwi)
    assert response == corpus.kiwi_bytes
    assert b"reservations: noarchive\r\n" in note
    assert [kind for kind, url, _ in found[1:] if url.endswith("moa.txt")] == ["resource", "resource", "metadata"]


@pytest.mark.parametrize(
    ("kind", "body", "suffix"),
    [
        ("service", codecs.BOM_UTF8 + b' {"openapi": "3.0.0"}', ".json"),
        ("service", b"openapi: 3.0.0", ".yaml"),
        ("service", b"<?xml version='1.0'?><definitions/>", ".xml"),
        ("service", b"<!DOCTYPE html><title>API</title>", ".html"),
        ("image", b"\xff\xd8\xff\xe0", ".jpg"),
        ("image", b"II*\x00", ".tif"),
        ("pdf", b"%PDF-1.4", ".pdf"),
    ],
)
def test_a_fetched_original_is_named_by_what_it_is(corpus, kind, body, suffix):
    document = replace(next(corpus.documents()), id=7, type=kind, url="https://a.example/run.exe")
    assert original_name(document, "run.exe", body) == f"7-run{suffix}"


def test_originals_are_the_bytes_that_the_index_names(corpus, tmp_path):
    corpus.export(tmp_path / "files", format="originals")
    index = [json.loads(line) for line in (tmp_path / "files/index.jsonl").read_bytes().splitlines()]
    assert sorted(entry["file"].rpartition(".")[2] for entry in index) == ["html", "html", "json", "json", "txt"]
    for entry in index:
        assert hashlib.sha256((tmp_path / "files" / entry["file"]).read_bytes()).hexdigest() == entry["hash"]


def test_a_folder_can_be_a_zip_and_plain_text_is_not_taken_for_markup(corpus):
    archive = zipfile.ZipFile(io.BytesIO(written(corpus, "markdown")))
    [name] = [name for name in archive.namelist() if "māori" in name]
    assert len(archive.namelist()) == 5
    assert "<script>" not in archive.read(name).decode().partition("\n---\n")[2].replace("\\<", "")


@pytest.mark.parametrize("name", ["a.warc.gz", "a.zip"])
def test_one_damaged_record_does_not_stop_the_rest(corpus, copy, collection, tmp_path, caplog, name):
    query = "select archive, offset from versions where document = ?"
    archive, offset = copy.database.execute(query, copy.documents.find(corpus.kiwi)).fetchone()
    with copy.archive.path(archive).open("r+b") as file:
        file.seek(offset + 40)
        file.write(b"\xff" * 40)
    assert collection.export(tmp_path / name, format="originals" if name == "a.zip" else None) == 4
    assert f"Not exported: {corpus.kiwi}" in caplog.text


def test_ris_gives_a_file_its_name_and_no_link(corpus):
    corpus.export(output := io.BytesIO(), format="ris", query="moa")
    entry = next(entry for entry in output.getvalue().decode().split("ER  - ") if "TI  - Moa" in entry)
    assert "UR  - " not in entry and "N1  - From moa.txt. Found " in entry


def test_warc_gives_a_moved_page_its_present_address(corpus, copy, collection):
    moved = corpus.kiwi.replace("kiwi", "birds/kiwi")
    with copy.database.transaction():
        copy.documents.set_url(copy.documents.find(corpus.kiwi), moved, moved)
    collection.export(output := io.BytesIO(), format="warc")
    records = ArchiveIterator(io.BytesIO(output.getvalue()), check_digests="raise")
    found = [(record.rec_headers["WARC-Target-URI"], record.rec_type) for record in records]
    assert [pair for pair in found if pair[0] in (moved, corpus.kiwi)] == [
        (moved, "response"),
        (corpus.kiwi, "revisit"),
        (moved, "metadata"),
    ]
