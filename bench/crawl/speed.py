"""truffler against Scrapy, Crawlee and Crawl4AI, on the JDK's documentation behind nginx.

    python -m venv /tmp/peers && /tmp/peers/bin/pip install -r bench/crawl/peers/requirements.txt
    python bench/crawl/speed.py --peers /tmp/peers/bin/python

truffler does its whole job, until it exits. The peers fetch, follow links and save text.
"""

import argparse
import json
import tempfile
from pathlib import Path

from rig import PEERS, TRUFFLER, measure, nginx

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("--peers", help="the Python that has the peers; without it, only truffler runs")
parser.add_argument("--site", default="/usr/share/doc/openjdk-17-jre-headless/api")
parser.add_argument("--pages", type=int, default=3000)
parser.add_argument("--quick", action="store_true", help="only the two topics, with Scrapy between them")
args = parser.parse_args()


def run(name, command):
    with nginx(args.site) as (root, served), tempfile.TemporaryDirectory() as scratch:
        cost = measure(*command(root + "index.html", Path(scratch, "out")))
        pages = len(served())
    kept = json.loads(cost.output)["kept"] if name.startswith("truffler") else ""
    return name, pages, kept, pages / cost.seconds, cost


def truffler(topic, *options):
    limits = ("--max-pages", args.pages, "--delay", 0, "--scope", "domain", "--json")
    return lambda seed, out: (*TRUFFLER, "crawl", topic, "--seed", seed, "-c", out, *limits, *options)


def peer(name, pages):
    return lambda seed, out: (args.peers, PEERS / f"with_{name.lower()}.py", seed, pages, out)


# Crawl4AI is slow enough to get a tenth of the budget.
budgets = {"Scrapy": args.pages, "Crawlee": args.pages, "Crawl4AI": args.pages // 10}
jobs = {
    "truffler, XML processing": truffler("XML processing"),
    "truffler, cryptography and security": truffler("cryptography and security"),
    "truffler, all kept": truffler("XML processing", "--threshold", 0),
}
ours, peers = [], []
# They take turns, because a shared machine's speed drifts.
for job, (name, pages) in zip(jobs.items(), budgets.items(), strict=True):
    if not (args.quick and len(ours) == 2):
        ours.append(run(*job))
    if args.peers and not (args.quick and peers):
        peers.append(run(name, peer(name, pages)))
fastest = max((rate for *_, rate, _ in peers), default=float("nan"))
print("| Crawler | Pages | Kept | Pages a second | Against the fastest peer | CPU seconds | Peak MB |")
print("|---|--:|--:|--:|--:|--:|--:|")
for name, pages, kept, rate, cost in ours + peers:
    speed = f"{rate:.0f} | {rate / fastest:.1f}"
    print(f"| {name} | {pages} | {kept} | {speed} | {cost.cpu_seconds:.0f} | {cost.megabytes:.0f} |")
