import gzip
import hashlib
import io
import json
import os
import threading
from datetime import UTC, date, datetime, timedelta

import pytest

from tests.export.corpus import BIRDS
from tests.sites import page
from truffler import TrufflerError, UsageError
from truffler.export.since import moment
from truffler.types import clock


def exported(collection, **options):
    stream = io.StringIO()
    count = collection.export(stream, **options)
    records = [json.loads(line) for line in stream.getvalue().splitlines()]
    assert count == len(records)
    return {record.get("source_id") or record.get("url"): record for record in records}


def test_a_record_says_when_and_how_it_was_found_and_on_what_terms(corpus):
    kiwi = exported(corpus)[corpus.kiwi]
    assert (kiwi["author"], kiwi["date"], kiwi["doi"]) == ("Müller, A.; Ōta, B.", "2020-03-04", "10.1234/kiwi")
    assert kiwi["licence"] == "https://creativecommons.org/licenses/by/4.0/"
    assert (kiwi["via"], kiwi["found_on"], kiwi["depth"]) == ("link", corpus.kiwi.removesuffix("kiwi"), 1)
    assert kiwi["hash"] == hashlib.sha256(corpus.kiwi_bytes).hexdigest()
    assert kiwi["reservations"] == ["noarchive"]
    assert kiwi["concepts"][0]["label"] == "Bird"
    assert kiwi["found_at"] < clock.now()


def test_dropped_and_gone_documents_come_only_with_all(corpus, copy, collection):
    copy.database.execute("update documents set gone_at = ? where url = ?", clock.now(), corpus.kiwi)
    assert exported(collection, all=True).keys() - exported(collection).keys() == {corpus.kiwi, corpus.tax}


def test_fields_come_in_the_order_given_and_may_reach_inside(corpus):
    kiwi = exported(corpus, fields="URL; license, attributes.wing span,metadata.meta.citation_doi,")[corpus.kiwi]
    assert list(kiwi.values())[2:] == [["5 cm"], "10.1234/kiwi"]
    assert list(kiwi)[:2] == ["url", "licence"]


def test_a_query_chooses_documents_and_is_not_logged(corpus):
    assert next(iter(exported(corpus, query="nocturnal burrow"))) == corpus.kiwi
    assert not corpus.queries.frequent()


def test_since_means_new_or_changed(copy, collection):
    copy.database.execute("update documents set changed_later_at = changed_at, found_at = '2001-01-01T00:00:00.000Z'")
    copy.database.execute("update documents set changed_later_at = null where source_id is not 'moa.txt'")
    assert list(exported(collection, since="7d")) == ["moa.txt"]
    assert len(exported(collection, since=date(2000, 1, 1))) == 5


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("2026-03-01", datetime(2026, 3, 1)),
        (" 2026/3/1 ", datetime(2026, 3, 1)),
        ("2026-03", datetime(2026, 3, 1)),
        ("2026", datetime(2026, 1, 1)),
        ("20260301", datetime(2026, 3, 1)),
        ("2026-03-01 14:30", datetime(2026, 3, 1, 14, 30)),
        ("2026-03-01 14:30 UTC", datetime(2026, 3, 1, 14, 30, tzinfo=UTC)),
        ("2026-03-01T14:30:00.250Z", datetime(2026, 3, 1, 14, 30, 0, 250_000, tzinfo=UTC)),
        ("2026-03-01T14:30+02:00", datetime(2026, 3, 1, 12, 30, tzinfo=UTC)),
    ],
)
def test_dates_and_times_are_read_as_typed(typed, meant):
    assert moment(typed) == clock.stamp(meant)


@pytest.mark.parametrize(("typed", "hours"), [("7d", 168), ("2 Weeks ago", 336), ("90m", 1.5), ("1.5h", 1.5)])
def test_ages_count_back_from_now(typed, hours):
    before = clock.stamp(datetime.now(UTC) - timedelta(hours=hours))
    assert before <= moment(typed) <= clock.stamp(datetime.now(UTC) - timedelta(hours=hours))


@pytest.mark.parametrize("typed", ["", "7", "01/02/2026", "2026-13-01", "soon", "-3d", "5ms", "9" * 30 + "y"])
def test_what_is_no_moment_is_refused(typed):
    with pytest.raises(UsageError, match="2026-03-01"):
        moment(typed)


def test_parts_leave_the_rest_of_a_page_out(corpus):
    core = exported(corpus, parts="core", all=True)
    assert BIRDS in core[corpus.kiwi]["text"]
    assert "Income tax" not in json.dumps(core[corpus.kiwi])
    assert corpus.tax not in core
    whole = exported(corpus, parts=["Core", "related", "background"])
    assert whole[corpus.kiwi]["text"] == corpus.document(corpus.kiwi).text.strip()


def test_passages_come_a_line_each_and_point_into_the_whole_text(corpus):
    def passages(**options):
        count = corpus.export(stream := io.StringIO(), format="passages", all=True, **options)
        lines = [json.loads(line) for line in stream.getvalue().splitlines()]
        assert count == len({line["id"] for line in lines})
        return lines

    every, text = passages(query="kiwi"), corpus.document(corpus.kiwi).text
    kiwi = [line for line in every if line["url"] == corpus.kiwi]
    assert [line["passage"] for line in kiwi] == [1, 2]
    assert [text[line["start"] : line["end"]] for line in kiwi] == [line["text"] for line in kiwi]
    assert " ".join(line["text"] for line in kiwi).split() == text.split()
    assert kiwi[0]["licence"].endswith("/by/4.0/")
    asides = passages(query="kiwi", parts="related,background")
    assert kiwi[1] in asides
    assert kiwi[0] not in asides


def test_parts_need_a_topic(copy, collection):
    copy.database.execute("delete from settings where name = 'topic'")
    with pytest.raises(TrufflerError, match="topic"):
        exported(collection, parts="core")


@pytest.mark.parametrize("name", ["out.jsonl", "out.xlsx", "out.csv.gz", "out.zip", "out"])
def test_an_interrupted_export_leaves_what_was_there(corpus, tmp_path, name):
    def interrupt(step, done, total):
        if done == 2:
            raise KeyboardInterrupt

    before = {name: b"old"} if "." in name else {}
    for file, content in before.items():
        (tmp_path / file).write_bytes(content)
    with pytest.raises(KeyboardInterrupt):
        corpus.export(tmp_path / name, format="markdown" if name in ("out", "out.zip") else None, progress=interrupt)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_gz_compresses_any_file(corpus, tmp_path):
    corpus.export(tmp_path / "new" / "a.JSON.gz")
    assert len(json.loads(gzip.decompress((tmp_path / "new" / "a.JSON.gz").read_bytes()))) == 5


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_written_to_and_not_replaced(corpus, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    lines = []
    reader = threading.Thread(target=lambda: lines.extend(pipe.read_bytes().splitlines()), daemon=True)
    reader.start()
    corpus.export(pipe)
    reader.join(60)
    assert len(lines) == 5
    assert pipe.is_fifo()


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["--format", "pdf"], 2, "jsonl, json, parquet, csv"),
        (["-o", "a.pdf"], 2, "--format"),
        (["--format", "md"], 2, "--output"),
        (["--fields", "titel"], 2, "'title'"),
        (["--fields", ","], 2, "No field"),
        (["--fields", "url", "-o", "a.ris"], 2, "--fields"),
        (["--parts", "core", "-o", "a.warc"], 2, "--parts"),
        (["--parts", "best"], 2, "core, related, background"),
        (["--json", "--format", "csv"], 2, "--json"),
        (["-o", "collection/collection.db", "--format", "csv"], 1, "collection itself"),
        (["-o", "collection/archive/00001.warc.gz"], 1, "collection itself"),
        (["-o", ".", "--format", "markdown"], 1, "new one"),
        (["-o", "."], 1, "is a folder"),
    ],
)
def test_a_wrong_request_gets_one_line_and_writes_nothing(copy, cli, tmp_path, words, status, message):
    printed = cli("export", *words, status=status)
    assert message in printed.err
    assert (printed.out, len(printed.err.splitlines())) == ("", 1)
    assert os.listdir(tmp_path) == ["collection"]  # noqa: PTH208


def test_the_command_prints_records_or_counts_those_it_wrote(copy, cli):
    assert len(cli("export", "--all").json) == 6
    assert cli("export", "-o", "a.csv", "--json").json == [{"documents": 5, "format": "csv", "output": "a.csv"}]


def test_a_refresh_changes_the_text_and_nothing_that_a_user_wrote(collection, cli, serve):
    site = serve({"/": page("Kiwi birds", f"{BIRDS} Edition one.")})
    collection.crawl("birds", seeds=site.url(), delay=0, model="none", workers=1)
    cli("annotate", site.url(), "--set", "Author=Mine", "--tag", "read", "--note", "Good.")
    start = datetime.now(UTC)
    assert not exported(collection, since=start)
    site.routes["/"] = page("Kiwi birds", f"{BIRDS} Edition two.", head='<meta name="author" content="Theirs">')
    collection.refresh(workers=1)
    [record] = exported(collection, since=start).values()
    assert "Edition two" in record["text"]
    assert (record["author"], record["tags"], record["notes"]) == ("Mine", ["read"], ["Good."])


def test_passages_keep_their_sections_and_ids_when_a_secret_is_hidden(collection, tmp_path, cli):
    secret = "https://example.org/a?api_key=" + "Zx9" * 30
    words = "Kiwis lay very large eggs in burrows under the forest. " * 5
    (tmp_path / "kiwi.html").write_text(
        f'<h1 id="top">Kiwi</h1><p>{words} See {secret} too.<h2 id="eggs">Eggs</h2><p>{words}<h2 id="end">Z</h2><p>So.'
    )
    collection.add(tmp_path / "kiwi.html", model="none", workers=1)
    lines = cli("export", "--format", "passages", "--json").json
    assert [line["link"] for line in lines] == ["kiwi.html#top", "kiwi.html#eggs", "kiwi.html#end"]
    assert [line["passage_id"] for line in lines] == [passage.id for passage in collection.show(1).passages]
    assert "Zx9" not in json.dumps(lines) and lines[1]["headings"] == ["Kiwi", "Eggs"]
    assert len(cli("export", "--format", "passages", "--json", "--size", 30, "--overlap", 10).json) > 5
    assert "--format passages" in cli("export", "--size", 30, status=2).err
