"""How many pages a second the coordinator takes, with a million addresses known and workers that answer at once.

python bench/crawl/ceiling.py [--pages N] [--keep FOLDER]

The answers are readings of generated pages with 50 links each, made beforehand, and each is unpickled as a worker's
would be. A first crawl gathers the million addresses. The second is timed, from its first request until all is stored
and indexed.
"""

import argparse
import asyncio
import pickle
import random
import resource
import shutil
import tempfile
import time
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import generated

from truffler import wiring
from truffler.crawl import run as crawling
from truffler.crawl.backend import LocalBackend
from truffler.crawl.coordinator import LIKELY, RunOptions
from truffler.crawl.options import CrawlOptions
from truffler.ingest.outlinks import PAGE, Outlink, Outlinks
from truffler.ingest.parse import PageParser
from truffler.ingest.visit import Visit
from truffler.language.models import choose_model
from truffler.reading.fingerprint import fingerprint
from truffler.store.store import Store
from truffler.types.garbage_collection import collect_rarely
from truffler.types.outcome import Failed, Fetched
from truffler.types.progress import silent
from truffler.types.reading import Markdown
from truffler.types.topic import Topic
from truffler.web import urls
from truffler.workers import event_loop

READ, FIRST, TIMED = 500, 28_000, 20_000
UNIVERSE, HOSTS, LINKS = 2_000_000, 1000, 50
CAPACITY = 1024
THRESHOLD = 0.1  # These pages are largely links and score low. This keeps the fifth that is on the topic.
MARKDOWN = Markdown(generated.page(0, str, UNIVERSE, LINKS), [])  # A page's HTML is about as long as its Markdown.


def address(number):
    return f"http://site{number // 5 % HOSTS}.test/pages/{number}.html"


def answers():
    """Pickled visits, and what finishing gives. Reading is slow, so each page is shuffled into many."""
    parser = PageParser(choose_model(None), topic=Topic(generated.TOPIC), likely=LIKELY * THRESHOLD)
    chance = random.Random(0)
    bodies = (generated.page(number, address, UNIVERSE, LINKS).encode() for number in range(READ))
    fetched = Fetched(address(0), 200, (("Content-Type", "text/html"),), b"")
    read = [parser.examine(replace(fetched, body=body)) for body in bodies]
    visits = []
    for number in range(FIRST + TIMED):
        page = read[number % READ]
        sentences = page.reading.text.split(". ")
        random.Random(number).shuffle(sentences)
        reading = replace(page.reading, title=f"{page.reading.title} {number}", text=". ".join(sentences))
        links = [(address(chance.randrange(UNIVERSE)), anchor) for _, _, anchor, _ in page.links]
        links = Outlinks.of([Outlink(urls.key(url), url, anchor, PAGE) for url, anchor in links])
        page = replace(page, reading=reading, links=links, fingerprint=fingerprint(reading.title, reading.text))
        visits.append(pickle.dumps(Visit(fetched, 0.0, page)))
    return visits, [parser.finish(page.reading, False) for page in read[::5]]


class AtOnce:
    """Both the runner and the pool of readers."""

    size = 32

    def __init__(self, visits, finishes):
        self._visits, self._finishes, self._finished = iter(visits), finishes, 0
        self.began = None

    def capacity(self):
        return CAPACITY

    def reserve(self, url):
        return True

    async def visit(self, task):
        self.began = self.began or (time.monotonic(), time.process_time())
        if task.url.endswith(".xml"):
            return Visit(await self.robots(task), 0.0)
        return pickle.loads(next(self._visits))

    async def robots(self, task):
        return Failed("HTTP 404", status=404)

    async def run(self, method, *arguments):
        pickle.dumps(arguments)
        if method.__name__ == "markdown":
            return MARKDOWN
        self._finished += 1
        return self._finishes[self._finished % len(self._finishes)]

    async def start(self, prepare):
        await asyncio.sleep(0)

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        pass


def crawl(folder, visits, finishes):
    workers, store = AtOnce(visits, finishes), Store(folder, create=True)

    class Instant(LocalBackend):
        def crawl_pool(self, *_):
            return workers

        def runner(self, _):
            return nullcontext(workers)

    brief = CrawlOptions(
        generated.TOPIC, [address(0)], threshold=THRESHOLD, changes={"max_pages": len(visits), "delay": 0}
    )
    means = RunOptions(wiring.stages(), wiring.url_sources, silent, backend=Instant())
    known = store.database.value("select count(*) from addresses")
    result = event_loop.run(crawling.crawl(store, brief, means), store.database)
    seconds, cpu = time.monotonic() - workers.began[0], time.process_time() - workers.began[1]
    copies = store.database.value("select count(*) from addresses where reason = 'duplicate'")
    store.database.close()
    if copies:
        raise SystemExit(f"{copies:,} pages were taken for copies, so this did not measure the storing of pages.")
    return known, result, seconds, cpu


def main():
    collect_rarely()  # as the command line does
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--keep", type=Path, help="where to keep the answers and the first crawl for another run")
    parser.add_argument("--pages", type=int, default=TIMED, help=f"how many to time, up to {TIMED:,}")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        kept = args.keep or Path(scratch)
        kept.mkdir(exist_ok=True)
        if not (kept / "answers").exists():
            (kept / "answers").write_bytes(pickle.dumps(answers()))
        visits, finishes = pickle.loads((kept / "answers").read_bytes())
        if not (kept / "first").exists():
            crawl(Path(scratch, "unfinished"), visits[:FIRST], finishes)
            shutil.move(Path(scratch, "unfinished"), kept / "first")
        shutil.copytree(kept / "first", Path(scratch, "timed"))
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        known, result, seconds, cpu = crawl(Path(scratch, "timed"), visits[FIRST:][: args.pages], finishes)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    beside = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print("| Addresses known | Pages | Kept | Pages a second | CPU ms a page | Of a second process |")
    print("|--:|--:|--:|--:|--:|--:|")
    pages = result.requests
    costs = f"{1000 * cpu / pages:.2f} | {1000 * beside / pages:.2f}"
    print(f"| {known:,} | {pages:,} | {result.kept:,} | {pages / seconds:,.0f} | {costs} |")


if __name__ == "__main__":
    main()
