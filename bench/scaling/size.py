"""The disk that a crawled page and a short record take, and the coordinator's memory for a known address.

python bench/scaling/size.py [pages] [records] [memory] [--parts] [--keep FOLDER]

Pages: all files of a crawl of the JDK's documentation, less those of a crawl of a fifth of its size.
Records: 10,000 lines of JSON, 2.1 MB in all, each with an id, a title and a piece of an article from DATA/subjects.
Memory: what Python and numpy hold at the end of three crawls of a made-up web, solved for pages and addresses.
"""

import argparse
import json
import sqlite3
import tempfile
import textwrap
import tracemalloc
from collections import Counter, deque
from contextlib import closing
from importlib import import_module
from itertools import chain, islice, zip_longest
from pathlib import Path

import numpy as np
from stage import Sites, generated, rig

from truffler import Collection

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("measures", nargs="*", default=["pages", "records", "memory"])
parser.add_argument("--site", default="/usr/share/doc/openjdk-17-jre-headless/api")
parser.add_argument("--data", type=Path, default=Path("../shared/data"))
parser.add_argument("--pages", type=int, default=1500)
parser.add_argument("--parts", action="store_true", help="also by table and file, or by line of the source")
parser.add_argument("--keep", type=Path, help="a new folder in which to leave the collections")
args = parser.parse_args()


def sizes(folder):
    """Bytes by table or index of each database, and by folder for other files."""
    parts = Counter()
    for path in filter(Path.is_file, folder.rglob("*")):
        name, rest = path.relative_to(folder), path.stat().st_size
        if path.suffix == ".db" and args.parts:
            with closing(sqlite3.connect(path)) as database:
                for table, size in database.execute("select name, sum(pgsize) from dbstat group by 1"):
                    parts[f"{name} {table}"], rest = size, rest - size
        parts[str(name if path.suffix == ".db" else name.parent)] += rest
    return parts


def show(label, parts, divisor, unit):
    print(f"{label}: {parts.total() / divisor:.1f} {unit}", flush=True)
    for name, size in parts.most_common() if args.parts else ():
        if size > parts.total() / 300:
            print(f"  {size / divisor:8.2f}  {name}")


def crawl(folder, pages):
    with rig.nginx(args.site) as (root, served):
        options = ("--max-pages", pages, "--delay", 0, "--scope", "domain", "--json", "-c", folder)
        cost = rig.measure(*rig.TRUFFLER, "crawl", "XML processing", "--seed", root + "index.html", *options)
        return np.array([len(served()), json.loads(cost.output)["kept"], cost.cpu_seconds])


def pages(scratch):
    count, kept, cpu = crawl(scratch / "large", args.pages) - crawl(scratch / "small", args.pages // 5)
    label = f"Disk for a page ({kept / count:.0%} kept, {1000 * cpu / count:.1f} ms of CPU)"
    show(label, sizes(scratch / "large") - sizes(scratch / "small"), 1000 * count, "kB")


def records(scratch):
    articles = map(json.loads, (args.data / "subjects/train.jsonl").read_text(encoding="utf-8").splitlines())
    pieces = ([(a["title"], text) for text in textwrap.wrap(a["text"][:1500], 157)] for a in articles)
    rows = islice(filter(None, chain.from_iterable(zip_longest(*pieces))), 10_000)
    with (path := scratch / "records.jsonl").open("w", encoding="utf-8") as file:
        for number, (title, text) in enumerate(rows):
            print(json.dumps({"id": str(number), "title": title, "text": text}, ensure_ascii=False), file=file)
    cost = rig.measure(*rig.TRUFFLER, "add", path, "-c", scratch / "records")
    label = f"Disk for 10,000 records of {path.stat().st_size / 1e6:.1f} MB ({cost.cpu_seconds:.0f} s of CPU)"
    show(label, sizes(scratch / "records"), 1e6, "MB")


def held(pages, links):
    """The pages and the addresses of a crawl as it ends, and the bytes that it then holds by line of the source."""
    latest = []

    def watch(progress):
        if progress.requests >= pages or not latest:
            latest[:] = progress.requests, progress.requests + progress.queued, tracemalloc.take_snapshot()

    with Sites(20, links=links) as sites, tempfile.TemporaryDirectory() as scratch, Collection(scratch) as collection:
        sites.log = deque(maxlen=0)
        tracemalloc.start()
        collection.crawl(generated.TOPIC, seeds=sites.seeds, max_pages=pages, delay=0, watch=watch)
        tracemalloc.stop()
    lines = {str(line.traceback).rpartition("truffler/")[2]: line.size for line in latest[2].statistics("lineno")}
    return [*latest[:2], 1], Counter(lines)


def memory(_):
    # Imports and models are loaded once, and would count against one crawl. Only a crawl of many links needs scipy.
    import_module("scipy.sparse")
    held(40, 200)
    counts, lines = zip(held(args.pages // 3, 5), held(args.pages // 3, 200), held(args.pages, 5), strict=True)
    names = [*set().union(*lines)]
    a_page, an_address, _ = np.linalg.solve(counts, [[some[name] for name in names] for some in lines])
    show("The coordinator's memory for an address", Counter(dict(zip(names, an_address, strict=True))), 1, "bytes")
    print(f"And for a page: {a_page.sum():,.0f} bytes more")


with tempfile.TemporaryDirectory() as temporary:
    (folder := args.keep or Path(temporary)).mkdir(exist_ok=True)
    for measure in args.measures:
        {"pages": pages, "records": records, "memory": memory}[measure](folder)
