"""truffler against Scrapy, Crawlee and Crawl4AI, on the JDK's documentation behind nginx.

    apt-get install nginx openjdk-17-doc wget2
    python -m venv /tmp/peers && /tmp/peers/bin/pip install -r bench/crawl/peers/requirements.txt
    python bench/crawl/speed.py --peers /tmp/peers/bin/python

truffler does its whole job, until it exits. The peers fetch, follow links and save text. wget2 only fetches and follows
links, which shows the limit of the server and the machine. Each figure is the median of runs that take turns.
"""

import argparse
import json
import sys
import tempfile
from itertools import chain, zip_longest
from pathlib import Path
from statistics import median
from typing import NamedTuple

from rig import PEERS, TRUFFLER, measure, nginx

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("--peers", help="the Python that has the peers; without it, they do not run")
parser.add_argument("--site", default="/usr/share/doc/openjdk-17-jre-headless/api")
parser.add_argument("--pages", type=int, default=3000)
parser.add_argument("--runs", type=int, default=5, help="of each crawler")
parser.add_argument("--quick", action="store_true", help="only the two topics and Scrapy, the fastest peer")
args = parser.parse_args()


class Run(NamedTuple):
    pages: int
    kept: int
    rate: float
    cpu_seconds: float
    megabytes: float


def run(name, command):
    with nginx(args.site) as (root, served), tempfile.TemporaryDirectory() as scratch:
        # wget2 exits with 8 if any link is broken.
        cost = measure(*command(root + "index.html", Path(scratch, "out")), statuses=(0, 8) if name == WGET else (0,))
        pages = len(served())
    kept = json.loads(cost.output)["kept"] if name in ours else 0
    return Run(pages, kept, pages / cost.seconds, cost.cpu_seconds, cost.megabytes)


def truffler(topic, *options):
    limits = ("--max-pages", args.pages, "--delay", 0, "--scope", "domain", "--json")
    return lambda seed, out: (*TRUFFLER, "crawl", topic, "--seed", seed, "-c", out, *limits, *options)


def peer(name, pages):
    return lambda seed, out: (args.peers, PEERS / f"with_{name.lower()}.py", seed, pages, out)


def wget(seed, out):
    """It has no limit on pages, so it takes the whole site."""
    return "wget2", "--quiet", "--recursive", "--level=0", f"--directory-prefix={out}", seed


WGET = "wget2, fetching alone"
ours = {f"truffler, {topic}": truffler(topic) for topic in ("XML processing", "cryptography and security")}
budgets, limit = {"Scrapy": args.pages}, {}
if not args.quick:
    ours["truffler, all kept"] = truffler("XML processing", "--threshold", 0)
    # Crawl4AI is slow enough to get a tenth of the budget.
    budgets |= {"Crawlee": args.pages, "Crawl4AI": args.pages // 10}
    limit = {WGET: wget}
peers = {name: peer(name, pages) for name, pages in budgets.items() if args.peers}

# They take turns, because a shared machine's speed drifts.
turns = [*filter(None, chain(*zip_longest(ours.items(), peers.items()))), *limit.items()]
runs = {name: [] for name in ours | peers | limit}
for number in range(1, args.runs + 1):
    for name, command in turns:
        runs[name].append(last := run(name, command))
        print(f"Run {number}, {name}: {last.rate:.0f} pages a second, {last.megabytes:.0f} MB", file=sys.stderr)

medians = {name: Run(*map(median, zip(*found, strict=True))) for name, found in runs.items()}
fastest = max((medians[name] for name in peers), key=lambda one: one.rate, default=Run(*[float("nan")] * 5))
print("| Crawler | Pages | Kept | Pages a second | Against the fastest peer | CPU seconds | Peak MB | Against it |")
print("|---|--:|--:|--:|--:|--:|--:|--:|")
for name, one in medians.items():
    counts = f"{one.pages:.0f} | {f'{one.kept:.0f}' if name in ours else ''}"
    speed = f"{one.rate:.0f} | {one.rate / fastest.rate:.2f}"
    memory = f"{one.megabytes:.0f} | {one.megabytes / fastest.megabytes:.2f}"
    print(f"| {name} | {counts} | {speed} | {one.cpu_seconds:.0f} | {memory} |")
