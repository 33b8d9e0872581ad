"""What any release has stored must open and go on working. If this fails, migrate the format; keep the old file."""

import json
import sqlite3
import zipfile
from contextlib import closing

import pytest

from tests.release.stored import HERE, PASSWORD, PORT, TEXTS, site
from tests.sites import page
from truffler import Collection, TrufflerError
from truffler.server.accounts import Accounts
from truffler.store.store import Store

SITE = f"http://127.0.0.1:{PORT}"


@pytest.fixture(params=["0.1.0", "0.2.0"])
def stored(request, tmp_path):
    with zipfile.ZipFile(HERE / f"stored-{request.param}.zip") as archive:
        archive.extractall(tmp_path)
    with Collection(tmp_path / "birds") as collection:
        yield collection


def test_a_stored_collection_is_whole(stored, tmp_path):
    status = stored.status()
    assert (status.topic, status.documents, status.kept, status.queued) == ("birds", 6, 5, 3)
    assert stored.queries.frequent() == {"flightless": 1}
    assert stored.search("flightless")[0].title == "Kiwi"
    assert [hit.title for hit in stored.search("tag:rare")] == ["Kiwi"]

    kiwi = stored.document(f"{SITE}/kiwi")
    assert (kiwi.notes, kiwi.attributes) == (["Seen once."], {"range": ["New Zealand"]})
    assert kiwi.concepts[0].label == "Kiwi"
    assert [step.url for step in stored.why(kiwi.url).path] == [f"{SITE}/", kiwi.url]
    assert stored.document(f"{SITE}/tern").mark is False
    assert b"puffin" in stored.show.original("diary.txt")
    assert [branch.label for branch in stored.ontology.tree()] == ["Birds", "Kiwi", "Owls", "Places"]
    assert len(list(stored.clusters)) == 2
    assert stored.services("geocode a postcode")[0].operation.label == "GET /geocode"

    assert stored.export(tmp_path / "birds.jsonl") == 5
    lines = (tmp_path / "birds.jsonl").read_text(encoding="utf-8").splitlines()
    assert any(TEXTS["kiwi"] in json.loads(line)["text"] for line in lines)
    result = stored.check()
    assert result.is_sound
    assert result.records == 6


def layout(folder):
    with closing(sqlite3.connect(folder / "collection.db")) as database:
        names = database.execute("select type, name from sqlite_schema where name not like 'sqlite%'").fetchall()
        return database.execute("pragma user_version").fetchone(), {
            (kind, name): {row[1:] for row in database.execute(f"pragma {kind}_xinfo({name})")}
            if kind == "table"
            else None
            for kind, name in names
        }


def test_an_upgraded_database_has_the_tables_of_a_new_one(stored, tmp_path):
    stored.status()
    Store(tmp_path / "new", create=True).database.close()
    assert layout(stored.folder) == layout(tmp_path / "new")


def test_a_stored_crawl_goes_on_and_is_refreshed(stored):
    try:
        birds = site()
    except OSError:
        pytest.skip(f"Another program has port {PORT}.")
    with closing(birds):
        stored.crawl(workers=1)
        assert sorted(birds.paths) == ["/heron", "/swift", "/wren"]
        birds.routes["/kiwi"] = page("Kiwi", f"{TEXTS['kiwi']} Its nostrils are at the tip of its bill.")
        assert stored.refresh(max_pages=None, workers=1).changed == [f"{SITE}/kiwi"]
    assert "nostrils" in stored.diff(f"{SITE}/kiwi")
    assert stored.search("wading")[0].title == "Heron"
    assert stored.document(f"{SITE}/kiwi").tags == ["rare"]


def test_stored_accounts_open_and_a_newer_format_is_refused(stored, tmp_path):
    assert Accounts(tmp_path / "birds.server").verify("ada", PASSWORD).role == "editor"
    with closing(sqlite3.connect(tmp_path / "birds.server/accounts.db")) as database:
        database.execute("pragma user_version = 1000")
    with pytest.raises(TrufflerError, match="Upgrade truffler"):
        Accounts(tmp_path / "birds.server")


@pytest.mark.parametrize("stored", ["0.1.0"], indirect=True)
def test_a_change_of_topic_reads_the_stored_pages_again_first(stored, caplog):
    for threshold in (0.3, 0.4):
        stored.topic.change(threshold=threshold)
    assert caplog.text.count("first read again") == 1
