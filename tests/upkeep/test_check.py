import os
import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.crawling import article, crawl, star, stored
from tests.sites import Reply
from tests.upkeep.conftest import PAGES
from truffler import Collection, TrufflerError
from truffler.store.database import Database
from truffler.store.store import Store
from truffler.upkeep.salvage import salvage

DOCUMENTS = PAGES + 2


def contents(collection):
    with collection:
        return {d.id: (d.url, d.text, d.tags, d.hash) for d in collection.documents(all=True)}


def found(collection, word):
    return [hit.url for hit in collection.search(word)]


def garble(path, offset, length=4096):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(random.Random(offset).randbytes(length))


def garble_table(collection, table):
    path = collection.folder / "collection.db"
    with closing(sqlite3.connect(path)) as database:
        (page,) = database.execute("select rootpage from sqlite_schema where name = ?", [table]).fetchone()
    garble(path, (page - 1) * 4096)


def test_a_sound_collection_is_left_as_it_is(cli, birds):
    index = sorted(birds.folder.glob("index/text/*"))
    assert cli("check").out == f"The collection is sound: {DOCUMENTS} documents and {DOCUMENTS + 1} archived records.\n"
    assert sorted(birds.folder.glob("index/text/*")) == index
    assert cli("check", "--rebuild", "--json").json[0]["mended"] == ["Built the index anew."]


@pytest.mark.parametrize("harm", ["missing", "catalogue", "postings", "step"])
def test_the_index_is_built_anew(birds, site, harm):
    index = birds.folder / "index"
    if harm == "missing":
        shutil.rmtree(index)
    elif harm == "catalogue":
        garble(index / "catalogue.db", 3 * 4096)
    elif harm == "postings":
        garble(max(index.glob("text/*.idx"), key=lambda path: path.stat().st_size), 100, 3)
    else:
        with closing(Database(birds.folder)) as database:
            database.execute("update documents set mark = 0 where id = 1")
    result = birds.check()
    assert result.is_sound and result.mended[0].startswith("Built the index anew: it was")
    assert found(birds, "word7") == [site.url("/a7")]
    assert birds.check().mended == []


def test_originals_cut_off_are_named_and_come_back(cli, birds, site, original):
    (archive,) = birds.folder.glob("archive/*")
    os.truncate(archive, archive.stat().st_size * 3 // 4)
    assert "truffler check" in cli("show", "kiwi.txt", "--original", status=1).err
    assert "truffler check" in cli("backup", "copy", status=1).err
    assert "`truffler refresh` fetches them again" in cli("check", status=1).out
    losses = birds.check().losses
    pages = [loss for loss in losses if loss.remedy == "refresh"]
    assert 2 < len(pages) < PAGES / 2
    assert [(loss.version, loss.remedy) for loss in losses[-2:]] == [(1, None), (2, "add")]
    assert contents(birds) == contents(original)

    birds.topic.change("owls")
    birds.remove(site.url("/"))
    assert Collection(birds.backup("copy").folder).check().losses == losses

    site.log.clear()
    assert birds.refresh(due=True, workers=1).changed == []
    assert sorted(map(site.url, site.paths)) == sorted(loss.url for loss in pages)
    birds.add(original.folder.parent / "kiwi.txt", workers=1)
    assert "lost for good" in cli("check").out
    assert birds.show.original(pages[0].document) == original.show.original(pages[0].document)
    assert birds.show.original("kiwi.txt") == b"Kiwis lay very large eggs."


def test_one_changed_byte_is_found_and_a_missing_file_can_be_put_back(birds, site, original):
    (archive,) = birds.folder.glob("archive/*")
    garble(archive, 5000, 1)
    assert len(birds.check().losses) == 1
    archive.unlink()
    assert len(birds.check().losses) == DOCUMENTS + 1
    assert found(birds, "word7") == [site.url("/a7")]
    shutil.copy(original.folder / "archive" / archive.name, archive)
    result = birds.check()
    assert result.is_sound and not result.losses


@pytest.mark.parametrize("table", ["packed_bodies", "versions", "documents"])
def test_documents_that_the_database_has_lost_are_read_again(cli, birds, original, site, table):
    garble_table(birds, table)
    assert "truffler check" in cli("show", "#3", status=1).err
    result = birds.check()
    assert result.is_sound == (table != "documents") and result.records == DOCUMENTS + 1
    assert contents(birds) == contents(original)
    assert "+Kiwis lay very large eggs." in birds.diff("kiwi.txt")
    assert found(birds, "word7") == [site.url("/a7")]
    assert (birds.folder / "collection.db.damaged-1").exists()
    assert birds.check().is_sound


def test_without_its_queue_a_crawl_starts_again_and_knows_its_pages(birds, original, site):
    garble_table(birds, "addresses")
    (problem,) = birds.check().problems
    assert "queue is lost" in problem
    assert crawl(birds, site).requests == PAGES + 1
    assert contents(birds) == contents(original)


def test_a_new_queue_gets_the_leads_and_bookmarks_that_the_old_one_had(collection, serve, tmp_path):
    front = article("front", "/a").replace("</main>", '<a rel="nofollow" href="/barred">no</a></main>')
    routes = {"/": front, "/a": article("a"), "/cited": article("cited"), "/b": article("b")}
    site = serve(routes | {"/saved": Reply("", 301, {"Location": "/b"})})
    (notes := tmp_path / "notes.md").write_text(f"See [this]({site.url('/cited')}) and [that]({site.url('/saved')}).")
    (saved := tmp_path / "saved.csv").write_text(f"url,tags\n{site.url('/saved')},owls")
    collection.add(notes, model="none", workers=1)
    crawl(collection, site, max_pages=1)
    collection.bookmarks.add(saved)
    collection.close()
    garble_table(collection, "addresses")
    collection.check()
    site.log.clear()
    crawl(collection, site, max_pages=20)
    assert sorted(site.paths) == ["/", "/a", "/b", "/cited", "/saved"]
    assert collection.document(site.url("/b")).tags == ["owls"]


def test_a_lost_database_never_costs_the_archive(cli, birds, original):
    for harm in (lambda path: os.truncate(path, 0), os.unlink):
        harm(birds.folder / "collection.db")
        assert "truffler check" in cli("add", original.folder.parent / "kiwi.txt", status=1).err
    assert "Nothing could be read of the database" in cli("check", status=1).out
    assert sorted(row[:2] for row in contents(birds).values()) == sorted(r[:2] for r in contents(original).values())


def test_a_garbled_first_page_loses_nothing(birds, original):
    garble(birds.folder / "collection.db", 0)
    assert birds.check().is_sound
    assert contents(birds) == contents(original) and birds.status().requests == PAGES + 1


@pytest.mark.parametrize("bad", [b"\xff\xfe", b"{{"])
def test_a_garbled_setting_is_found_though_sqlite_sees_no_fault(birds, original, bad):
    with closing(Database(birds.folder)) as database:
        database.execute("update settings set value = cast(? as text) where name = 'policy'", bad)
    (problem,) = birds.check().problems
    assert problem.startswith("Some settings") and birds.status().topic == "birds"


def test_a_database_in_use_is_not_replaced(birds):
    garble_table(birds, "annotations")
    with closing(Database(birds.folder)), pytest.raises(TrufflerError, match="another program has it open"):
        birds.check()
    assert birds.check().problems == ["Some tags, notes or attributes are lost."]


def test_a_damaged_query_log_is_begun_anew(birds):
    garble(birds.folder / "queries.db", 0)
    assert "query log" in birds.check().problems[0]
    assert birds.check().is_sound


@pytest.mark.parametrize("seed", range(2))
def test_salvage_loses_only_the_rows_on_the_bad_pages(tmp_path, seed):
    old, new = (Store(tmp_path / name, create=True).database for name in ("old", "new"))
    with old.transaction():
        for id in range(3000):
            old.insert("hosts", id=id, name=f"host-{id:05}", problem="row " * 10)
    old.close()
    path = tmp_path / "old" / "collection.db"
    data, lost = path.read_bytes(), set()
    pages = [at for at in range(0, len(data), 4096) if data[at] == 13 and b"row row" in data[at : at + 4096]]
    for at in random.Random(seed).sample(pages, 3):
        garble(path, at)
        lost |= {id for id in range(3000) if b"host-%05d" % id in data[at : at + 4096]}
    assert salvage(path, new, lambda *_: None) == {"hosts"}
    assert set(new.column("select id from hosts")) == set(range(3000)) - lost


@pytest.mark.parametrize("table", ["journal", "hosts", "runs", "doors", "addresses", None])
def test_mending_keeps_the_queue_if_it_can_and_what_was_removed_barred(collection, serve, table):
    site = serve(star(8))
    crawl(collection, site, max_pages=5)
    _, removed, marked, *_ = (document.url for document in collection.documents())
    collection.remove(removed)
    collection.topic.mark(marked, keep=False)
    collection.close()
    if table:
        garble_table(collection, table)
    else:
        (collection.folder / "collection.db").unlink()
    assert bool(collection.check().problems) == (table not in ("journal", "hosts"))
    if table == "journal":
        assert collection.why(marked).score == 0 and collection.status().harvest_rate
    assert crawl(collection, site, max_pages=50).requests == (8 if table in ("addresses", None) else 4)
    assert len(stored(collection, site)) == 8 and removed not in [each.url for each in collection.documents(all=True)]


@pytest.mark.parametrize("harm", ["journal", "bodies", "first page", "first page, upgraded"])
def test_a_format_1_database_is_mended(tmp_path, harm):
    shutil.unpack_archive(Path(__file__).parents[1] / "release" / "stored-0.1.0.zip", tmp_path)
    whole = Collection(shutil.copytree(tmp_path / "birds", tmp_path / "whole"))
    damaged = Collection(tmp_path / "birds")
    if "upgraded" in harm:
        Database(damaged.folder).close()
    if "first page" in harm:
        garble(damaged.folder / "collection.db", 0)
    else:
        garble_table(damaged, harm)
    assert damaged.check().problems == []
    assert contents(damaged) == contents(whole)
    with damaged, whole:
        assert [d.public_url for d in damaged.documents()] == [d.public_url for d in whole.documents()]
        assert damaged.status().queued == whole.status().queued
