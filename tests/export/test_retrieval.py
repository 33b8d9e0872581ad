"""Parquet, vectors and `--sync`, and the manual's examples of them."""

import io
import json
import re
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.crawling import article, prose
from tests.sites import Reply
from truffler import Collection, TrufflerError, UsageError
from truffler.export.writers import parquet

MANUAL = (Path(__file__).parents[2] / "docs/guides/retrieval.md").read_text(encoding="utf-8")


def table(collection, format="parquet", **options):
    collection.export(stream := io.BytesIO(), format=format, **options)
    return pq.read_table(io.BytesIO(stream.getvalue()))


def lines(collection, format="jsonl", **options):
    collection.export(stream := io.BytesIO(), format=format, **options)
    return [json.loads(line) for line in stream.getvalue().splitlines()]


@pytest.mark.parametrize(("typed", "plain"), [("parquet", "jsonl"), ("passages-parquet", "passages")])
def test_parquet_holds_what_json_does_under_a_schema_that_no_row_decides(corpus, typed, plain):
    whole, rows = table(corpus, typed, all=True), lines(corpus, plain, all=True)
    assert whole.schema == table(corpus, typed, since="2999").schema and whole.column_names == list(rows[0])
    for got, wanted in zip(whole.to_pylist(), rows, strict=True):
        for name, value in got.items():
            if hasattr(value, "isoformat"):
                value = value.isoformat(timespec="milliseconds").replace("+00:00", "Z")
            assert (json.loads(value) if isinstance(wanted[name], dict) else value) == wanted[name]


def test_rows_go_out_in_groups_with_named_fields_as_columns(collection, serve, tmp_path, monkeypatch):
    odd = '<script type="application/ld+json">{"@type": "Article", "author": "Half \\ud83d pair"}</script>'
    site = serve({"/": article("a", "/b", "/c"), "/b": article("b", head=odd), "/c": article("c") + "<i>7</i><i>8</i>"})
    collection.crawl(seeds=site.url(), fields={"price": "i", "page": "i"}, delay=0, model="none", workers=1)
    monkeypatch.setattr(parquet, "GROUP_ROWS", 1)
    collection.export(tmp_path / "a.parquet")
    assert pq.ParquetFile(tmp_path / "a.parquet").num_row_groups == 3
    assert [values for values in pq.read_table(tmp_path / "a.parquet")["page"].to_pylist() if values] == [["7", "8"]]
    collection.export(tmp_path / "b.parquet", format="passages")
    types = {field.name: field.type for field in pq.read_schema(tmp_path / "b.parquet")}
    assert types["page"] == pa.int64() and pa.types.is_list(types["attributes.page"]) and "price" in types
    with pytest.raises(TrufflerError, match="no model"):
        collection.export(tmp_path / "c.parquet", vectors=True)


def test_a_missing_extra_is_named_before_a_file_is_made(corpus, tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, parquet.__name__)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(TrufflerError, match="'parquet' extra"):
        corpus.export(tmp_path / "a.parquet")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("format", ["parquet", "passages-parquet"])
def test_a_query_finds_its_row_by_the_exported_vectors(corpus, encoder, format):
    rows = table(corpus, format, vectors=True, all=True)
    vectors = np.array(rows["vector"].to_pylist())
    assert set(rows["vector_model"].to_pylist()) == {encoder.name}
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-4)
    best = rows.to_pylist()[np.argmax(vectors @ corpus.export.query_vector("what the government levies on wages"))]
    assert "tax" in best["text"].lower()


@pytest.mark.parametrize(("format", "key"), [("jsonl", "id"), ("passages", "passage_id")])
def test_an_index_that_follows_the_changes_equals_a_new_export(collection, serve, format, key):
    site = serve({"/": article("front", *(f"/{n}" for n in range(8)))} | {f"/{n}": article(n) for n in range(8)})
    collection.crawl(seeds=site.url(), delay=0, model="none", workers=1)
    index, since, fields = [], None, ["title", "tags", "text"]

    def follow():
        nonlocal index, since
        rows = lines(collection, format, fields=fields, sync=True, since=since)
        index = [row for row in index if row["id"] not in {row["id"] for row in rows}]
        index += [row for row in rows if not row["deleted"]]
        since = rows[-1]["synced_at"] if rows else since
        fresh = {row[key]: row for row in lines(collection, format, fields=["id", *fields])}
        assert {row[key]: {name: row[name] for name in fresh[row[key]]} for row in index} == fresh
        return sum(row["deleted"] for row in rows), len({row["id"] for row in rows if not row["deleted"]})

    assert follow() == (0, 9)
    assert follow() == (0, 0)
    collection.topic.mark(site.url("/0"), keep=False)
    collection.remove(site.url("/1"))
    collection.annotate.edit(site.url("/2"), tag="read")
    assert follow()[0] == 2
    site.routes |= {"/3": Reply(status=410), "/4": article("four anew", "/new"), "/new": article("new")}
    collection.refresh(workers=1)
    collection.topic.mark(site.url("/0"), keep=None)
    assert follow() == (1, 3)
    collection.topic.change(never_keep=["/5$"])
    assert follow() == (1, 0)


def test_sync_refuses_what_it_cannot_follow(corpus):
    for options in ({"format": "csv"}, {"query": "kiwi"}, {"parts": "core"}):
        with pytest.raises(UsageError, match="--sync"):
            corpus.export(io.BytesIO(), sync=True, **options)


def test_tables_keep_the_notes_that_a_pages_text_leaves_out(collection, tmp_path):
    notes = '<h2>References</h2><ol class="references"><li id="n1">Smith, Kiwis, 1999.<li>Jones, Moas, 2001.</ol>'
    (tmp_path / "a.html").write_text(f'<h1>Kiwi</h1><p>{prose(1)}<sup><a href="#n1">1</a></sup><p>{prose(2)}{notes}')
    collection.add(tmp_path / "a.html", model="none", workers=1)
    [row] = lines(collection, fields="text,footnotes")
    assert "Smith" not in row["text"] and prose(2)[:30] not in str(row["footnotes"])
    for format in ("csv", "xml"):
        collection.export(stream := io.StringIO(), format=format)
        assert "Smith, Kiwis, 1999." in stream.getvalue() and "Jones, Moas, 2001." in stream.getvalue()


@pytest.fixture
def example(copy, cli, tmp_path, capsys, monkeypatch):
    """Runs the manual's example that uses a library, after its commands, and returns what it printed."""
    (tmp_path / "birds").symlink_to("collection", target_is_directory=True)
    monkeypatch.setenv("HF_DATASETS_CACHE", str(tmp_path / "cache"))
    for line in re.findall(r"^\$ truffler (export -c birds .*)", MANUAL, re.M):
        cli(*line.split())

    def run(library):
        [code] = [code for code in re.findall(r"```python\n(.*?)```", MANUAL, re.S) if library in code]
        exec(code, {})
        return capsys.readouterr().out

    return run


def test_the_example_with_duckdb(example):
    assert re.search(r"\('127.0.0.1:\d+', 2, \d+\)", example("duckdb"))


@pytest.mark.slow
def test_the_example_with_datasets(example):
    pytest.importorskip("datasets", reason="needs the extra dev-slow")
    assert "A guide to birds" in example("datasets")


@pytest.mark.slow
def test_the_example_with_lancedb(example, corpus):
    pytest.importorskip("lancedb", reason="needs the extra dev-slow")
    first = example("lancedb")
    assert corpus.kiwi in first and example("lancedb") == first
    with Collection("birds") as birds:
        birds.remove(corpus.kiwi)
    assert corpus.kiwi not in (later := example("lancedb")) and later
