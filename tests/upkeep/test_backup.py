import os
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from tests.crawling import article, crawl, start, stored, tree, wait_until
from truffler import Collection, TrufflerError


def test_a_backup_made_during_a_crawl_is_sound_and_resumes(collection, serve, tmp_path):
    routes, go_on = tree(24), threading.Event()
    routes["/t5"] = lambda _: go_on.wait(90) and article(5, "/t16", "/t17", "/t18")
    site = serve(routes)
    with start(collection.folder, site.url("/t0"), "--delay=0") as process:
        wait_until(lambda: len(site.paths) > 12)
        copies = [Collection(collection.backup(tmp_path / f"copy{n}").folder) for n in range(2)]
        assert collection.status().state == "running"
        go_on.set()
        process.communicate()
    assert process.returncode == 0
    for copy in copies:
        assert copy.check().is_sound
        assert copy.status().state == "interrupted" and 0 < copy.status().documents < 24
    crawl(copy, site, "/t0")
    assert stored(copy, site) == stored(collection, site) == sorted(routes)


def test_all_else_in_the_folder_comes_along_and_stays_private(cli, birds, tmp_path):
    (birds.folder / "queries.off").touch()
    (birds.folder / "keys").mkdir(0o700)
    (birds.folder / "keys" / "device").write_text("secret")
    (birds.folder / "keys" / "device").chmod(0o600)
    with closing(sqlite3.connect(birds.folder / "more.db")) as more:
        more.executescript("pragma journal_mode = wal; create table t (x); insert into t values (7)")
        assert cli("backup", "copy", "--json").json[0]["documents"] == birds.status().documents
    copy = tmp_path / "copy"
    assert cli("queries", "-c", copy).out == cli("queries").out != ""
    assert (copy / "queries.off").exists() and (copy / "keys" / "device").read_text() == "secret"
    assert [(copy / name).stat().st_mode & 0o077 for name in ("keys", "keys/device")] == [0, 0] or os.name == "nt"
    with closing(sqlite3.connect(copy / "more.db")) as more:
        assert more.execute("select x from t").fetchall() == [(7,)]


def test_nothing_is_overwritten(birds, tmp_path):
    (tmp_path / "thesis.txt").write_text("Mine")
    birds.backup(tmp_path / "first")
    for target in (tmp_path, tmp_path / "thesis.txt", tmp_path / "first", birds.folder, birds.folder / "inside"):
        with pytest.raises(TrufflerError, match=r"overwrites nothing|within the collection"):
            birds.backup(target)
    assert (tmp_path / "thesis.txt").read_text() == "Mine"


def test_a_killed_backup_passes_for_no_collection_and_is_made_again(cli, birds):
    dying = "lambda step, *_: step == 'Checking the archive' and os._exit(9)"
    code = f"import os, truffler; truffler.Collection().backup('copy', progress={dying})"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 9
    for command in (["status"], ["check"], ["add", __file__]):
        assert "never finished" in cli(*command, "-c", "copy", status=1).err
    cli("backup", "copy")
    cli("check", "-c", "copy")
