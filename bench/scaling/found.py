"""The share of a topic's pages that a crawl of the test web finds, with four Dask workers and on one machine.

python bench/scaling/found.py [--web ../shared/testweb] [--topics FILE]
"""

import argparse
import json
import shlex
import subprocess
import sys
from pathlib import Path

from stage import cluster, rig

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--web", type=Path, default=Path("../shared/testweb"))
parser.add_argument("--topics", type=Path)
args = parser.parse_args()


def found(options=""):
    crawl = shlex.join(rig.TRUFFLER) + " crawl {topic} --seed {portal} --max-pages {budget} --delay 0 -c {folder} "
    judge = [
        sys.executable,
        args.web / "judge.py",
        crawl + options,
        "--topics",
        args.topics or args.web / "topics.json",
    ]
    report = subprocess.run(judge, stdout=subprocess.PIPE, text=True, check=True).stdout
    print(report, flush=True)
    return json.loads(report.splitlines()[-1])["found"]


with cluster(4) as dask:
    spread = found(f"--cluster {dask.address}")
local = found()
print(f"four workers {spread:.3f}, one machine {local:.3f}: {spread / local:.1%}")
