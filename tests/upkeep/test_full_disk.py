"""Each command runs out of room, and is then run again with enough."""

import json
import shlex
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.crawling import prose
from tests.upkeep.conftest import PAGES
from truffler import Collection

resource = pytest.importorskip("resource")


def on_a_small_disk(command, folder, kilobytes):
    """`folder` is a file system of its own while the command runs, if mounting is permitted here."""
    mount = f"mount -t tmpfs -o size={kilobytes}k tmpfs {folder}"
    folder.mkdir()
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "sh", "-c", mount]).returncode:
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
