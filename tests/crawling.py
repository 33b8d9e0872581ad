"""Made-up sites, and ways to crawl them."""

import random
import subprocess
import sys
import time
from functools import cache

from tests.sites import page

# For tests of the mechanics, where what is kept should not hang on the judge.
PLAIN = {"delay": 0, "threshold": 0, "model": "none", "workers": 1}


@cache
def prose(seed, words=60):
    """Text that is like no other seed's."""
    chance = random.Random(str(seed))
    return " ".join("".join(chance.choices("abcdeilmnoprstu", k=chance.randint(3, 8))) for _ in range(words)) + "."


def article(name, *links, head=""):
    return page(f"Article {name}", prose(name), {link: f"more on {link}" for link in links}, head)


def star(count):
    """A front page that links to `count` articles."""
    return {"/": article("front", *(f"/a{n}" for n in range(count)))} | {f"/a{n}": article(n) for n in range(count)}


def tree(count):
    """`count` articles, each linking to three more."""
    children = [[f"/t{c}" for c in range(3 * n + 1, 3 * n + 4) if c < count] for n in range(count)]
    return {f"/t{n}": article(n, *children[n]) for n in range(count)}


def crawl(collection, site, path="/", **settings):
    return collection.crawl("birds", seeds=[site.url(path)], **PLAIN | settings)


def stored(collection, site):
    return sorted(document.url.removeprefix(site.root) for document in collection.documents(all=True))


def start(folder, seed, *options):
    """A crawl as a process of its own."""
    words = ["crawl", "birds", "--seed", seed, "-c", folder, "--threshold=0", "--model=none", "--workers=1", *options]
    command = [sys.executable, "-m", "truffler", *map(str, words)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def wait_until(condition, seconds=90, pause=0.002):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause)
