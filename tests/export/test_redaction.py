"""Secrets, local folders, private examples and removed addresses stay in the collection."""

import gzip
import json
import re
import sqlite3
import zipfile
from contextlib import closing
from io import BytesIO

import pytest
from pyarrow.parquet import read_table
from rdflib import DC, RDF, Graph, URIRef
from warcio.archiveiterator import ArchiveIterator

from tests.crawling import article, crawl, prose
from tests.private import PRIVATE, TALKS, private_collection
from tests.sites import page
from truffler import Collection
from truffler.export.formats import FORMATS
from truffler.store.migrations import secret_keywords


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    with private_collection(tmp_path_factory.mktemp("acme-lawsuit")) as collection:
        yield collection


def exported(collection, format, **options):
    collection.export(stream := BytesIO(), format=format, **options)
    return stream.getvalue()


def readable(data):
    """All that a file holds, the names of its members included."""
    if data.startswith(b"PK"):
        archive = zipfile.ZipFile(BytesIO(data))
        return "\n".join(name + readable(archive.read(name)) for name in archive.namelist())
    if data.startswith(b"PAR1"):
        return str(read_table(BytesIO(data)).to_pylist())
    return (gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data).decode(errors="replace")


def rows(collection, **options):
    return [json.loads(line) for line in exported(collection, "jsonl", **options).splitlines()]


@pytest.mark.parametrize("format", FORMATS, ids=lambda format: format.name)
def test_no_format_holds_anything_private(private, format, caplog):
    text = readable(exported(private, format.name, all=True))
    # An original is what the publisher sent, with the links in it.
    allowed = ["LINKTOKEN", "jane-doe"] if format.name in ("warc", "originals") else []
    assert ("1 of them have links with a key" in caplog.text) == bool(allowed)
    # A page's own links to a removed one stay in its Markdown.
    allowed += ["jane-doe"] if format.for_indexes or format.name == "markdown" else []
    assert [word for word in PRIVATE if word in text and word not in allowed] == []
    assert all(f"/talk?session_id={talk}" in text for talk in TALKS)


def test_the_report_holds_nothing_private(private):
    report = private.report()
    assert [word for word in PRIVATE if word in report] == []
    assert "(removed)" in report and "/search" in report and "<td>removed</td>" not in report


def test_a_file_goes_by_its_path_within_what_was_added(private):
    files = {row["url"]: row["path"] for row in rows(private, fields="url,path") if row["path"]}
    assert files.keys() == {"kiwi.txt", "old/kiwi.txt", "https://example.org/list"}
    assert files["old/kiwi.txt"] == str(private.folder.parent / "papers" / "old" / "kiwi.txt")
    assert all("path" not in row for row in rows(private))
    [orphan] = [row for row in rows(private) if row["url"].endswith("/orphan")]
    assert (orphan["found_on"], orphan["anchor"]) == (None, "")


def test_a_redacted_warc_file_is_valid_and_keeps_its_documents_apart(private, tmp_path):
    data = exported(private, "warc")
    for record in ArchiveIterator(BytesIO(data), check_digests="raise"):
        record.content_stream().read()
        assert record.digest_checker.passed
    (tmp_path / "all.warc.gz").write_bytes(data)
    with Collection(tmp_path / "copy") as copy:
        copy.add(tmp_path / "all.warc.gz", model="none", workers=1)
        assert sorted(each.title for each in copy.documents(all=True)) == sorted(row["title"] for row in rows(private))


def test_documents_that_share_an_address_stay_apart(private):
    graph = Graph().parse(data=exported(private, "turtle"), format="turtle")
    assert len({*graph.subjects(RDF.type, URIRef("http://purl.org/dc/dcmitype/Text"))}) == len(rows(private))
    assert len({*graph.subjects(DC.source, URIRef("https://example.org/list"))}) == 2
    addresses = [line.split('"')[1] for line in exported(private, "bookmarks").decode().splitlines() if "HREF" in line]
    assert len(set(addresses)) == len(addresses) == len(rows(private)) - 2


def test_a_session_id_is_told_from_the_number_of_a_talk(collection, serve):
    site = serve({f"/a{n}?session_id={TALKS[0]}": article(n) for n in range(2)})
    collection.add(*(site.url(f"/a{n}?session_id={TALKS[0]}") for n in range(2)), model="none", workers=1)
    assert sorted(row["url"] for row in rows(collection)) == [site.url("/a0"), site.url("/a1")]


def test_evidence_on_a_parameter_counts_for_its_own_path(collection, serve):
    random = TALKS[1].replace("-", "")
    kept = [f"/talk?session_id={TALKS[0]}", "/story?sid=11", "/story?sid=12", f"/t?key=a{random}", f"/t?key=b{random}"]
    secret = [f"/maps?key={random}", f"/story?sid={random}", f"/x?sid={TALKS[1]}", f"/y?sid={TALKS[1]}"]
    site = serve({"/": article("front", *kept, *secret)} | {path: article(n) for n, path in enumerate(kept + secret)})
    crawl(collection, site, exclude=["*api_key=HUNTER2", "*sid=0"], never_keep=[r"api_key\=HUNTER2"])
    exported_paths = {row["url"].removeprefix(site.root) for row in rows(collection)}
    assert exported_paths == {"/", *kept, "/maps", "/story", "/x", "/y"}
    report = collection.report()
    assert "HUNTER2" not in report and "*sid=0" in report


def test_no_keyphrase_or_snippet_comes_from_a_secret(collection, tmp_path):
    url = "http://anna:Sommerwiese@example.org/v1/observations/recent/by/region/and/day?region=NZ&api_key=Zaunkoenig"
    (tmp_path / "short.txt").write_text(f"Kiwi counts\n\nThey are at {url} for the survey.")
    (tmp_path / "long.txt").write_text(f"Kiwi counts\n\n{prose(1)[:-1]} {url} are fetched daily {prose(2)}")
    collection.add(tmp_path / "short.txt", tmp_path / "long.txt", model="none", workers=1)
    snippets = [hit.snippet.text for query in ("fetched daily", "region") for hit in collection.search(query)]
    assert len(snippets) == 3
    assert not re.search("Sommerwiese|Zaunkoenig", str([snippets, rows(collection)]))
    with closing(sqlite3.connect(":memory:")) as format_1:
        format_1.execute("create table bodies (document, text, keywords)")
        keywords = json.dumps(["Kiwi counts", "Sommerwiese"])
        texts = [(document.id, document.text, keywords) for document in collection.documents()]
        format_1.executemany("insert into bodies values (?, ?, ?)", texts)
        secret_keywords.upgrade(format_1)
        assert format_1.execute("select keywords from bodies").fetchall() == [('["Kiwi counts"]',)] * 2


def test_a_page_is_removed_by_its_exported_url_and_stays_barred_under_a_new_key(collection, serve):
    site = serve({"/": article("front", "/doc?api_key=old"), "/doc": article("doc")})
    crawl(collection, site)
    assert len(collection.remove(site.url("/doc"))) == 1
    site.routes |= {"/": article("front", "/doc?api_key=new", "/doc", "/doc?page=2"), "/doc?page=2": article(2)}
    assert collection.refresh(workers=1).new == [site.url("/doc?page=2")]


def test_the_services_catalogue_is_redacted(collection, tmp_path):
    servers = [{"url": "https://api.example.org/v1?api_key=SEEDKEY888"}]
    api = {"openapi": "3.0.0", "info": {"title": "Owls"}, "servers": servers, "paths": {"/owls": {"get": {}}}}
    (tmp_path / "api.json").write_text(json.dumps(api))
    collection.add(tmp_path / "api.json", model="none", workers=1)
    for name in ("s.jsonl", "s.xml", "s.ttl", "s.rdf"):
        assert collection.services.export(tmp_path / name) == 1
        text = (tmp_path / name).read_text()
        assert "api.example.org/v1" in text and "SEEDKEY" not in text and tmp_path.name not in text


def test_a_typed_date_reaches_ris_and_rdf(collection, tmp_path):
    (tmp_path / "a.html").write_text(page("Owls", prose(1), head='<meta name="date" content="1999-01-02">'))
    collection.add(tmp_path / "a.html", model="none", workers=1)
    typed = dict.fromkeys(("15 March 2021", "March 15, 2021", "15.3.2021", "2021/3/15", "3/15/2021"), "2021-03-15")
    typed |= {"März 2021": "2021-03", "03/04/2021": "2021", "spring 2021": "2021"}
    for text, date in typed.items():
        collection.annotate.edit(1, set={"Date": text})
        assert f"PY  - {date[:4]}\r\nDA  - {date.replace('-', '/')}/" in exported(collection, "ris").decode()
        assert f'dcterms:issued "{date}"' in exported(collection, "turtle").decode()
    collection.annotate.edit(1, set={"Date": "unknown"})
    assert "PY  - " not in exported(collection, "ris").decode()
