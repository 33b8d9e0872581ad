"""Collections that cannot be written, and upgrades that cannot be finished."""

import os
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path, PurePosixPath, PureWindowsPath

import pytest
from filelock import FileLock

from tests.release.stored import HERE, PORT
from truffler import Collection, TrufflerError
from truffler.server.collection_folders import CollectionFolders
from truffler.store import sqlite_files
from truffler.store.database import FORMAT, Database

KIWI = f"http://127.0.0.1:{PORT}/kiwi"


@pytest.fixture
def folder(tmp_path):
    """A collection in format 1."""
    with zipfile.ZipFile(HERE / "stored-0.1.0.zip") as archive:
        archive.extractall(tmp_path / "disk")
    return tmp_path / "disk/birds"


@pytest.fixture
def forbid(monkeypatch):
    """Makes a folder look read-only. Root can write whatever the modes say, so tests compare the files afterwards."""
    access = os.access

    def forbid(folder):
        def allowed(path, mode):
            return not (mode & os.W_OK and Path(path).is_relative_to(folder)) and access(path, mode)

        monkeypatch.setattr(os, "access", allowed)

    return forbid


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.suffix != ".db-shm"}


def dump(folder):
    with closing(sqlite3.connect(folder / "collection.db")) as database:
        return database.execute("pragma user_version").fetchone()[0], list(database.iterdump())


def python(code, folder):
    return subprocess.Popen(
        [sys.executable, "-c", f"import os, sys\n{code}", folder], stderr=subprocess.PIPE, text=True
    )


@pytest.mark.parametrize("state", ["format 1", "current", "no index", "log", "log without shm"])
def test_a_read_only_collection_can_be_read_and_says_so_to_writers(folder, forbid, cli, tmp_path, state):
    if state != "format 1":
        with Collection(folder) as collection:
            collection.search("kiwi")
    if state == "no index":
        shutil.rmtree(folder / "index")
    if state.startswith("log"):  # The writer is killed, and the index has not seen its change either.
        edit = f"c = Collection(sys.argv[1]); c.annotate.edit({KIWI!r}, tag='late')"
        python(f"from truffler import Collection\n{edit}\nos._exit(0)", folder).communicate()
        assert (folder / "collection.db-wal").stat().st_size
    if state == "log without shm":
        (folder / "collection.db-shm").unlink()
    before = contents(folder)
    forbid(folder.parent)

    tag = "late" if state.startswith("log") else "rare"
    assert "Kiwi" in cli("search", f"flightless tag:{tag}", "-c", folder).out
    assert len(cli("export", "-c", folder).json) == 5
    assert "geocode" in cli("services", "postcode", "-c", folder).out
    for words in (("show", KIWI), ("status",), ("why", KIWI), ("report", "-o", "r.html"), ("queries",), ("topic",)):
        cli(*words, "-c", folder)
    cli("backup", "copy", "-c", folder)
    assert tag in Collection(tmp_path / "copy").document(KIWI).tags
    writers = ("add", "r.html"), ("crawl",), ("refresh",), ("mark", KIWI, "--drop"), ("remove", KIWI)
    for words in (*writers, ("annotate", KIWI, "--tag", "x"), ("check",), ("queries", "--clear")):
        assert "is read-only" in cli(*words, "-c", folder, status=1).err, words
    assert contents(folder) == before


@pytest.mark.parametrize("state", ["garbled", "missing"])
def test_check_says_that_a_collection_is_read_only_before_it_opens_or_mends_anything(folder, forbid, state):
    (folder / "collection.db").write_bytes(b"garbled" * 1000)
    if state == "missing":
        (folder / "collection.db").unlink()
    before = contents(folder)
    forbid(folder)
    with pytest.raises(TrufflerError, match="is read-only"):
        Collection(folder).check()
    assert contents(folder) == before


def test_a_reader_without_permission_sees_what_the_owner_writes(folder, forbid):
    owner = Collection(folder)
    owner.status()
    owner.close()
    forbid(folder)
    reader = Collection(folder)
    assert not reader.search("tag:first")
    with owner._open().database.lock("crawl"):
        assert reader.status().state == owner.status().state == "running"
    assert reader.status().state == owner.status().state != "running"
    for tag in ("first", "second"):
        owner.annotate.edit(KIWI, tag=tag)
        assert reader.search(f"tag:{tag}")[0].url == KIWI
        owner.close()
    assert sorted(reader.document(KIWI).tags) == ["first", "rare", "second"]


def test_a_server_on_a_read_only_disk_keeps_its_state_elsewhere_but_ignores_no_accounts(folder, forbid, monkeypatch):
    monkeypatch.setattr("platformdirs.user_state_dir", lambda _: folder.parents[1] / "state")
    forbid(folder.parent)
    with pytest.raises(TrufflerError, match="--state"):
        CollectionFolders(folder)
    shutil.rmtree(folder.with_suffix(".server"))
    assert CollectionFolders(folder).state.is_relative_to(folder.parents[1] / "state")


def test_a_kill_during_the_upgrade_leaves_format_1_and_two_processes_upgrade_once(folder):
    before = dump(folder)
    opening = "from pathlib import Path\nfrom truffler.store.database import Database\nDatabase(Path(sys.argv[1]))"
    killing = "from truffler.store import migrations as m\nrun = m._run_steps\n"
    killing += "m._run_steps = lambda c: (c.execute('pragma cache_size = 1'), run(c), os.kill(os.getpid(), 9))\n"
    assert python(killing + opening, folder).wait() in (-9, 9)
    assert (folder / "collection.db-wal").stat().st_size  # Part of the upgrade had reached the disk.
    assert dump(folder) == before
    said = [process.communicate()[1] for process in [python(opening, folder) for _ in range(3)]]
    (notice,) = "".join(said).splitlines()
    assert "truffler reread" in notice
    assert dump(folder)[0] == FORMAT


@pytest.mark.parametrize("obstacle", ["crawl", "archive-1", "full disk"])
def test_a_collection_that_cannot_be_upgraded_yet_is_left_whole_and_can_be_read(folder, monkeypatch, obstacle):
    before, connect = dump(folder), Database.connect

    def on_a_full_disk(database):
        connection = connect(database)
        connection.execute("pragma max_page_count = 1")
        return connection

    if obstacle == "full disk":
        monkeypatch.setattr(Database, "connect", on_a_full_disk)
    (folder / "locks").mkdir()
    with FileLock(folder / "locks" / obstacle), Collection(folder) as collection:
        assert collection.search("flightless")[0].title == "Kiwi"
        with pytest.raises(TrufflerError, match="has room" if obstacle == "full disk" else "older truffler"):
            collection.annotate.edit(KIWI, tag="x")
    assert dump(folder) == before
    monkeypatch.undo()
    Collection(folder).annotate.edit(KIWI, tag="x")


def test_a_network_path_gives_a_uri_without_a_host(tmp_path):
    assert sqlite_files.uri(PureWindowsPath(r"\\nas\lab\a b.db"), "mode=rw") == "file:////nas/lab/a%20b.db?mode=rw"
    assert sqlite_files.uri(PureWindowsPath(r"Z:\a.db"), "mode=rw") == "file:///Z:/a.db?mode=rw"
    odd = tmp_path / "100% #1?.db"
    sqlite3.connect(sqlite_files.uri(PurePosixPath(f"/{odd}"), "mode=rwc"), uri=True).close()
    assert odd.exists()


def test_an_old_sqlite_is_refused_before_anything_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(TrufflerError, match=r"SQLite 3\.35 or newer"):
        Database(tmp_path / "new", create=True)
    assert not (tmp_path / "new").exists()
