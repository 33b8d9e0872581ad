import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.crawling import PLAIN, prose
from tests.release.stored import HERE
from tests.sites import Site, page
from truffler import Collection
from truffler.store.packing import pack_body

WIKI = '<meta name=generator content="MediaWiki 1.39">'
KILLED = """
import os, sys
from truffler.store.packing import pack_body
from truffler import Collection
def progress(what, done, total):
    if what == "Reading again":
        os._exit(9)
Collection(sys.argv[1]).reread(workers=1, progress=progress)
"""


def kiwi(count):
    return f"<title>Kiwi</title><h1>Kiwi</h1><p>Some {count}<sup>5</sup> kiwi are left. {prose('kiwi')}</p>"


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    """A collection as an older reader left it: noise in every text, no kinds, and `/kiwi` in two versions."""
    routes = {f"/a{n}": page(f"Article {n}", prose(n)) for n in range(12)} | {"/kiwi": kiwi(10)}
    routes["/talk"] = f"{WIKI}<title>Talk:Kiwi</title><body class='mediawiki ns-1 ns-talk'><p>{prose('talk')}"
    with (
        closing(Site({"/": page("Birds", prose("home", 400), dict.fromkeys(routes, "bird")), **routes})) as site,
        Collection(tmp_path_factory.mktemp("old") / "collection") as collection,
    ):
        collection.crawl("birds", seeds=site.url(), **PLAIN)
        site.routes["/kiwi"] = kiwi(20)
        collection.refresh(workers=1)
        collection.topic.mark(site.url("/a1"), keep=False)
        collection.annotate.edit(site.url("/kiwi"), tag="rare", note="Seen once.")
        fresh = list(collection.documents(all=True))
        collection.close()
        with closing(sqlite3.connect(collection.folder / "collection.db")) as database, database:
            for document in fresh:
                body = {"text": f"editlink {document.text}", "markdown": "old", "description": document.description}
                packed = pack_body(body | {"metadata": "{}", "keywords": '["editlink"]'})
                database.execute("update packed_bodies set packed = ? where document = ?", (packed, document.id))
            database.executescript("""
                update documents set title = title || ' - Site', exact = id, finished = 1;
                update documents set kind = 'content', ruling = null;
                update versions set text = 'editlink ' || text;
                insert or replace into changes (document) select id from documents;
                insert into settings values ('reread_up_to', '0');
            """)
        yield site, collection.folder, fresh


@pytest.fixture
def old(crawled, collection):
    shutil.copytree(crawled[1], collection.folder)
    return collection


def readings(documents):
    fields = (
        "id",
        "url",
        "title",
        "text",
        "markdown",
        "metadata",
        "kind",
        "kept",
        "mark",
        "tags",
        "notes",
        "changed_at",
    )
    return [[getattr(one, name) for name in fields] + [one.kept and one.keywords] for one in documents]


def test_it_gives_what_a_new_crawl_would_without_a_request_or_a_version(crawled, old, cli):
    site, _, fresh = crawled
    requests = len(site.paths)
    result = json.loads(cli("reread", "--json", "--workers", "1").out)
    assert (result["improved"], result["no_longer_kept"]) == (len(fresh), [site.url("/talk")])
    assert len(site.paths) == requests
    assert readings(old.documents(all=True)) == readings(fresh)
    assert not old.search("editlink")
    changed = [line[:9] for line in old.diff(site.url("/kiwi")).split("\n")[3:] if line[0] in "+-"]
    assert changed == ["-Some 10⁵", "+Some 20⁵"]
    assert old.reread(workers=1).improved == 0


def test_a_refresh_finishes_a_killed_run_and_finds_no_change(crawled, old, caplog):
    site, _, fresh = crawled
    assert subprocess.run([sys.executable, "-c", KILLED, old.folder]).returncode == 9
    assert {one.text.startswith("editlink") for one in old.documents(all=True)} == {True, False}
    assert old.refresh(workers=1).changed == []
    assert f"No longer kept: {site.url('/talk')}" in caplog.text
    assert readings(old.documents(all=True)) == readings(fresh)
    assert old.check().is_sound


def test_the_first_releases_collection_is_read_again_and_a_lost_original_costs_nothing(tmp_path):
    shutil.unpack_archive(HERE / "stored-0.1.0.zip", tmp_path)
    with Collection(tmp_path / "birds") as stored:
        before = [(one.id, one.mark, one.tags, one.notes, one.attributes) for one in stored.documents(all=True)]
        result = stored.reread(workers=1)
        assert (result.improved + result.unchanged, result.problems) == (6, [])
        assert [(one.id, one.mark, one.tags, one.notes, one.attributes) for one in stored.documents(all=True)] == before
        assert stored.services("geocode a postcode")[0].operation.label == "GET /geocode"
        assert stored.check().records == 6
        shutil.rmtree(stored.folder / "archive")
        assert len(stored.reread(workers=1).problems) == 6
        assert stored.search("flightless")[0].title == "Kiwi"


def test_a_crawl_does_not_mix_two_readings(crawled, old):
    old.crawl(workers=1)
    assert readings(old.documents(all=True)) == readings(crawled[2])


def test_a_page_that_is_added_again_has_changed_only_if_its_text_has(crawled, old, monkeypatch):
    site = crawled[0]
    monkeypatch.setitem(site.routes, "/a0", f"{site.routes['/a0']}<!-- served in 3 ms -->")
    monkeypatch.setitem(site.routes, "/kiwi", kiwi(30))
    result = old.add(site.url("/a0"), site.url("/kiwi"), workers=1)
    same, other = (old.document(site.url(path)) for path in ("/a0", "/kiwi"))
    assert (result.unchanged, result.changed) == ([same.id], [other.id])
    assert same.title == "Article 0" and "editlink" not in [*same.keywords, *same.text.split()]
    assert "editlink" not in old.diff(other.url)
