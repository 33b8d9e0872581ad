"""Plots the share of on-topic pages found against the budget spent, on the test web, for truffler and its peers.

python bench/crawl/harvest.py --peers /tmp/peers/bin/python --output harvest.svg
"""

import argparse
import json
import statistics
import sys
import tempfile
from pathlib import Path

from rig import PEERS, TRUFFLER, measure

TEST_WEB = Path(__file__).resolve().parents[3] / "shared/testweb"
sys.path.insert(0, str(TEST_WEB))

from judge import on_topic
from web import PORTAL, Web

from truffler.export.charts import line_chart, percent

STEPS = [step / 20 for step in range(21)]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--peers", required=True, help="the Python that has the peers")
parser.add_argument("--output", type=Path, required=True)
args = parser.parse_args()
web = Web()
portal, in_reach = web.root(PORTAL), web.reachable()


def truffler(*options):
    fixed = ("--seed", portal, "--delay", 0, *options)
    return lambda topic, budget, out: (*TRUFFLER, "crawl", topic, "--max-pages", budget, "-c", out, *fixed)


def scrapy(topic, budget, _):
    return args.peers, TEST_WEB / "scrapy_focused.py", topic, portal, budget


def crawl4ai(topic, budget, out):
    return args.peers, PEERS / "with_crawl4ai.py", portal, budget, out, topic


def curve(command, topic, subjects):
    wanted = on_topic(web, subjects) & in_reach
    web.log.clear()
    with tempfile.TemporaryDirectory() as scratch:
        measure(*command(topic, 2 * len(wanted), Path(scratch, "out")))
    paid = [request.article for request in web.log if not request.path.startswith(("/robots.txt", "/sitemap"))]
    return [len(wanted.intersection(paid[: round(step * 2 * len(wanted))])) / len(wanted) for step in STEPS]


crawlers = {
    "truffler": truffler(),
    "Scrapy, keywords": scrapy,
    "Crawl4AI, best-first": crawl4ai,
    "breadth-first": truffler("--strategy", "breadth", "--model", "none"),
}
topics = json.loads((TEST_WEB / "topics.json").read_text())
lines = {}
for name, command in crawlers.items():
    curves = [curve(command, topic, subjects) for topic, subjects in topics.items()]
    lines[name] = list(zip(STEPS, map(statistics.mean, zip(*curves, strict=True)), strict=True))
    print(f"{name}: found {lines[name][-1][1]:.2f}, worst topic {min(found[-1] for found in curves):.2f}", flush=True)
labels = {"x_label": "Budget spent", "y_label": "On-topic pages found", "x_format": percent, "y_format": percent}
args.output.write_text(line_chart(lines, title="Harvest on the test web", y_max=1, **labels))
