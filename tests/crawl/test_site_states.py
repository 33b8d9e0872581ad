"""Whatever a site has been through, one refresh once it is well gives what a fresh crawl gives."""

import os
import random

import pytest

from tests.blocking_site import BLOCKS, NOINDEX, BlockingSite
from tests.crawling import article, crawl, prose
from tests.sites import Reply, page
from truffler import Collection, TrufflerError

SEEDS = range(*map(int, os.environ.get("SITE_STATE_SEEDS", "0 4").split()))
NAMES = "abcdef"
FAILURES = [route for _, route in BLOCKS.values()] + [
    lambda _: Reply("", 500),
    lambda _: Reply("", 403),
    lambda request: Reply("", 500) if request.path == "/down" else Reply("", 301, {"Location": "/down"}),
]


def contents(collection):
    return {
        document.url: (document.title, document.text) for document in collection.documents() if not document.gone_at
    }


def change(site, chance):
    name = chance.choice(NAMES)
    site.pages[f"/{name}"] = chance.choice(
        [
            article(name),
            article(f"{name} {chance.random()}"),
            page(f"Article {name}", prose(name, 8)),
            article(name, head=NOINDEX),
            Reply("", 410),
            Reply("", 302, {"Location": f"/v2/{name}"}),
        ]
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_one_refresh_of_a_well_site_gives_what_a_fresh_crawl_gives(seed, serve, collection, tmp_path):
    chance = random.Random(seed)
    pages = {"/": article("front", *(f"/{name}" for name in NAMES))} | {f"/{name}": article(name) for name in NAMES}
    pages |= {f"/v2/{name}": article(f"moved {name}") for name in NAMES}
    site = BlockingSite(serve, pages, etags=chance.random() < 0.5)
    # The first crawl may meet a block page anywhere but at the seed, or there would be nothing to refresh.
    site.block, site.open = chance.choice([None, chance.choice(FAILURES)]), ["/"]
    crawl(collection, site)
    for _ in range(4):
        site.block, site.open = chance.choice([None, *chance.sample(FAILURES, 2)]), ()
        before = contents(collection)
        if not site.block:
            for _ in range(chance.randint(1, 3)):
                change(site, chance)
        if chance.random() < 0.7:
            collection.refresh(workers=1)
        else:
            try:
                crawl(collection, site)
            except TrufflerError:
                assert site.block
        assert not site.block or len(before) < 3 or contents(collection) == before
    site.block = None
    result = collection.refresh(workers=1)
    with Collection(tmp_path / "fresh") as fresh:
        crawl(fresh, site)
        assert contents(collection) == contents(fresh)
    assert (result.failed, result.not_compared) == ([], 0)
