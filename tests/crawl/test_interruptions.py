import asyncio
import random
import signal
import subprocess
import sys
import threading
import time
from collections import Counter

import pytest
from warcio.archiveiterator import ArchiveIterator

from tests.crawling import article, crawl, star, start, stored, tree, wait_until
from truffler import TrufflerError

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


def archived(collection):
    urls = []
    for path in collection.folder.glob("archive/*"):
        with path.open("rb") as file:
            for record in ArchiveIterator(file, check_digests="raise"):
                record.content_stream().read()
                urls.append(record.rec_headers["WARC-Target-URI"])
    return sorted(urls)


def test_after_kills_at_random_moments_every_page_is_stored_once(collection, serve):
    site, chance, kills = serve(tree(240)), random.Random(4), 4
    command = (collection.folder, site.url("/t0"), "--delay=0", "--concurrency=4")
    for _ in range(kills):
        moment = len(site.paths) + chance.randint(1, 45)
        with start(*command) as process:
            wait_until(lambda moment=moment: len(site.paths) >= moment)
            time.sleep(chance.random() / 100)
            process.kill()
    assert collection.status().state == "interrupted"
    with start(*command) as process:
        assert "Resuming" in process.communicate()[1]
    assert stored(collection, site) == sorted(site.routes)
    assert archived(collection) == sorted(map(site.url, site.routes))
    assert len(site.paths) - 240 <= 4 * kills
    assert len(collection.search.matching("article")) == 240


@posix_only
def test_ctrl_c_leaves_the_rest_of_the_budget(collection, serve):
    site = serve(star(99))
    with start(collection.folder, site.url(), "--delay=0.05", "--max-pages=40") as process:
        wait_until(lambda: len(site.paths) >= 5)
        process.send_signal(signal.SIGINT)
        assert "same command" in process.communicate()[1]
    assert process.returncode == 130
    assert len(site.paths) < 40
    assert crawl(collection, site).requests == 40
    assert 39 <= len(site.paths) <= 40
    assert max(Counter(site.paths).values()) <= 2


def test_while_a_crawl_runs_a_second_is_refused_but_others_may_write(collection, serve, tmp_path):
    gate = threading.Event()
    site = serve({"/": article("front", "/held"), "/held": lambda _: gate.wait(90) and article("held")})
    (note := tmp_path / "note.txt").write_text("Kiwi cannot fly.")
    with start(collection.folder, site.url(), "--delay=0") as process:
        wait_until(lambda: "/held" in site.paths)
        with pytest.raises(TrufflerError, match="Another crawl is running"):
            crawl(collection, site)
        assert collection.status().state == "running"
        collection.add(note, workers=1)
        collection.topic.mark(site.url(), keep=False)
        gate.set()
        process.communicate()
    assert process.returncode == 0
    assert sorted(document.title for document in collection.documents()) == ["Article held", "Kiwi cannot fly."]
    assert len(archived(collection)) == 3


@posix_only
def test_a_full_disk_gives_one_line_and_leaves_the_collection_whole(collection, serve):
    site = serve(star(200))
    # A limit on the size of files makes writes fail in the middle, just as a full disk does.
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (900_000,) * 2); import truffler.__main__"
    words = ["crawl", "birds", "--seed", site.url(), "-c", str(collection.folder), "--delay=0", "--model=none"]
    ended = subprocess.run([sys.executable, "-c", limit, *words], capture_output=True, text=True)
    assert ended.returncode == 1
    assert "Traceback" not in ended.stderr
    assert ended.stderr.splitlines()[-1].startswith("truffler: Could not write")
    crawl(collection, site)
    assert archived(collection) == sorted(map(site.url, site.routes))


def test_the_library_works_inside_a_running_event_loop(collection, serve):
    async def notebook_cell():
        return crawl(collection, serve(star(2)))

    assert asyncio.run(notebook_cell()).kept == 3
