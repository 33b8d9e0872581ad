"""Pages a second with one Dask worker and with four, each capped in connections, on sites that are slow to answer.

python bench/scaling/workers.py [--seconds 40] [--latency 1.5] [--connections 8]

The rate is the servers' count over the whole time from their first page's request to their last reply.
"""

import argparse
import itertools
import tempfile
from pathlib import Path

from stage import Sites, cluster, generated, rig

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seconds", type=int, default=40)
parser.add_argument("--latency", type=float, default=1.5)
parser.add_argument("--connections", type=int, default=8)
args = parser.parse_args()
HOSTS = 10 * args.connections


def rate(workers):
    with cluster(workers) as dask, Sites(HOSTS, args.latency) as sites, tempfile.TemporaryDirectory() as scratch:
        (seeds := Path(scratch, "seeds.txt")).write_text("\n".join(sites.seeds))
        limits = ("--max-time", args.seconds, "--max-pages", 1_000_000, "--concurrency", args.connections)
        places = ("--seed", seeds, "--cluster", dask.address, "-c", Path(scratch, "collection"))
        rig.measure(*rig.TRUFFLER, "crawl", generated.TOPIC, *limits, *places)
    log = sorted(sites.log, key=lambda entry: (entry[0], entry[2]))
    pages = len(log) / (max(entry[3] for entry in log) - min(entry[2] for entry in log))
    gap = min((b[2] - a[2] for a, b in itertools.pairwise(log) if a[0] == b[0]), default=float("inf"))
    steps = sorted([*((entry[2], 1) for entry in log), *((entry[3], -1) for entry in log)])
    peak = max(itertools.accumulate(step for _, step in steps))
    print(f"{workers}: {pages:.1f} pages a second, at most {peak} at once, at least {gap:.2f} s apart on one host")
    return pages


one, four = rate(1), rate(4)
print(f"four workers against one: {four / one:.2f} times")
