"""Each command runs out of room, and is then run again with enough."""

import json
import shlex
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing

import pytest

from tests.crawling import prose
from tests.release.stored import HERE
from tests.upkeep.conftest import PAGES
from truffler import Collection

resource = pytest.importorskip("resource")


def can_mount(folder):
    trial = ["unshare", "-rm", "mount", "-t", "tmpfs", "tmpfs", folder]
    return shutil.which("unshare") and not subprocess.run(trial).returncode


def on_a_small_disk(command, folder, kilobytes):
    """`folder` is a file system of its own while the command runs, if mounting is permitted here."""
    mount = f"mount -t tmpfs -o size={kilobytes}k tmpfs {folder}"
    folder.mkdir()
    if not can_mount(folder):
        folder.rmdir()
        return with_small_files(command, folder, kilobytes)
    script = f"{mount}; {shlex.join(command)}; status=$?; cp -a {folder} {folder}.left; exit $status"
    ended = subprocess.run(["unshare", "-rm", "sh", "-c", script], capture_output=True, text=True)
    folder.with_suffix(".left").replace(folder)
    return ended


def with_small_files(command, folder, kilobytes):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (kilobytes * 1000,) * 2)

    folder.mkdir()
    return subprocess.run(command, capture_output=True, text=True, preexec_fn=limit)


@pytest.fixture
def cramped(tmp_path):
    def run(*words, kilobytes, way=on_a_small_disk):
        ended = way([sys.executable, "-m", "truffler", *map(str, words)], tmp_path / "disk", kilobytes)
        assert ended.returncode == 1 and "Traceback" not in ended.stderr, ended.stderr
        assert "room" in ended.stderr.splitlines()[-1]

    return run


def test_a_crawl(cramped, cli, site, tmp_path):
    words = ["crawl", "birds", "--seed", site.url(), "-c", tmp_path / "disk" / "c", "--threshold=0", "--delay=0"]
    cramped(*words, "--model=none", "--workers=1", kilobytes=900)
    with Collection(words[5]) as collection:
        assert collection.status().documents  # How far it got depends on how many replies came in one turn.
        cli(*words)
        result = collection.check()
    assert result.is_sound and result.documents == result.records == PAGES + 1


def test_adding(cramped, cli, tmp_path):
    records = tmp_path / "records.jsonl"
    records.write_text("".join(json.dumps({"id": n, "text": prose(n, 400)}) + "\n" for n in range(60)))
    words = ["add", records, "-c", tmp_path / "disk" / "c", "--model=none", "--workers=1"]
    cramped(*words, kilobytes=600)
    with Collection(words[3]) as collection:
        assert 0 < collection.status().documents < 60
        cli(*words)
        result = collection.check()
    assert result.is_sound and result.documents == result.records == 60


@pytest.mark.parametrize("way", [on_a_small_disk, with_small_files])
def test_unpacking(cramped, tmp_path, way):
    with zipfile.ZipFile(tmp_path / "files.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("long.txt", "owls " * 500_000)
    words = ["add", archive.filename, "-c", tmp_path / "disk" / "c", "--model=none", "--workers=1"]
    cramped(*words, kilobytes=1500, way=way)


@pytest.mark.parametrize("way", [on_a_small_disk, with_small_files])
def test_a_backup(cramped, cli, birds, tmp_path, way):
    words = ["backup", tmp_path / "disk" / "c", "-c", birds.folder]
    cramped(*words, kilobytes=200, way=way)
    assert list((tmp_path / "disk").iterdir()) == []
    cli(*words)
    cli("check", "-c", words[1])


def test_an_upgrade(cli, tmp_path):
    if not can_mount(tmp_path):
        pytest.skip("No small file system can be mounted here.")
    shutil.unpack_archive(HERE / "stored-0.1.0.zip", tmp_path / "old")
    old, folder = tmp_path / "old/birds", tmp_path / "disk/birds"
    words = ["annotate", "diary.txt", "--tag=x", "-c", str(folder)]
    steps = ["cp", "-a", str(old), str(folder)], [sys.executable, "-m", "truffler", *words]
    # There is room for the collection, and for only the start of the upgrade's log.
    kilobytes = sum(-(-path.stat().st_size // 4096) * 4 for path in old.rglob("*") if path.is_file()) + 80
    ended = on_a_small_disk(["sh", "-c", " && ".join(map(shlex.join, steps))], folder.parent, kilobytes)
    assert "for reading only" in ended.stderr and "room" in ended.stderr.splitlines()[-1]
    with closing(sqlite3.connect(folder / "collection.db")) as database:
        assert database.execute("pragma user_version").fetchone() == (1,)
    cli(*words)
    assert "sound: 6 documents and 6 archived" in cli("check", "-c", folder).out
