"""How the rate and the memory hold up from 10,000 to 100,000 pages of a generated site.

python bench/crawl/scale.py [SMALL LARGE]

Each crawl takes a whole site of its size, so both keep the same share of their pages.
"""

import json
import sys
import tempfile
from pathlib import Path

import generated
from rig import TRUFFLER, measure, nginx

rates = []
print("| Pages | Kept | Pages a second | Against the first | Peak MB |\n|--:|--:|--:|--:|--:|")
for size in map(int, sys.argv[1:] or (10_000, 100_000)):
    with tempfile.TemporaryDirectory() as scratch:
        (site := Path(scratch, "site")).mkdir()
        for number in range(size):
            (site / f"{number}.html").write_text(generated.page(number, "{}.html".format, size))
        with nginx(site) as (root, _):
            options = ("--seed", root + "0.html", "--max-pages", size, "--delay", 0, "--json")
            cost = measure(*TRUFFLER, "crawl", generated.TOPIC, *options, "-c", Path(scratch, "collection"))
    result = json.loads(cost.output)
    rates.append(result["requests"] / cost.seconds)
    row = f"{result['requests']:,} | {result['kept']:,} | {rates[-1]:.0f} | {rates[-1] / rates[0]:.2f}"
    print(f"| {row} | {cost.megabytes:.0f} |", flush=True)
