"""Crawls a site where a fifth of the replies are faulty and traps abound, and kills the crawl ten times on the way.

python bench/crawl/rough.py [ARTICLES]
"""

import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from rig import TRUFFLER

sys.path.insert(0, str(Path(__file__).parents[2]))

from tests.crawling import stored, wait_until
from tests.rough_site import RoughSite
from tests.sites import Site
from truffler import Collection

KILLS = 10

rough = RoughSite(int(sys.argv[1]) if sys.argv[1:] else 2000)
site = Site({"*": rough})
with tempfile.TemporaryDirectory() as folder:
    command = [*TRUFFLER, "crawl", "birds", "--seed", site.url(), "--delay=0", "--max-pages=100000", "-c", folder]
    for moment in sorted(random.Random(1).sample(range(rough.articles), KILLS)):
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            wait_until(lambda moment=moment: len(site.log) > moment, 600)
            process.kill()
    subprocess.run(command, check=True)
    copies = Counter(rough.article_at(path.partition("?")[0]) for path in stored(Collection(folder), site))
once = sum(copies[number] == 1 for number in range(rough.articles))
traps = sum(map(rough.is_trap, site.paths))
print(f"\n{once:,} of {rough.articles:,} good pages are stored exactly once")
print(f"traps took {traps} of {len(site.paths):,} requests: {traps / len(site.paths):.1%}")
