"""A turn takes its pages in together, and must end as if they had come one by one."""

import pickle
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.crawling import PLAIN, article, stored
from truffler.frontier.candidates import CandidateBatch, DiscoveryPath
from truffler.frontier.frontier import Frontier
from truffler.frontier.hosts import Hosts
from truffler.frontier.url_filter import UrlFilter
from truffler.ingest.outlinks import Outlink, Outlinks
from truffler.store.database import Database
from truffler.types.policy import Policy
from truffler.web import urls

address = st.builds(
    "http://site{}.test/{}{}".format, st.integers(0, 2), st.integers(0, 30), st.sampled_from(["", ".png"])
)
way = st.builds(
    DiscoveryPath, st.none() | st.integers(0, 5), st.integers(0, 4), st.sampled_from([0, 0, 3]), st.integers(0, 1)
)


@st.composite
def candidates(draw):
    addresses = draw(st.lists(address, max_size=40))
    keys, anchors = np.array([*map(urls.key, addresses)], np.int64), [url[-3:] for url in addresses]
    via, pinned = draw(st.sampled_from([("link", None), ("nofollow", None), ("embed", 0.5)]))
    return CandidateBatch(keys, addresses, anchors, draw(way), via, None, pinned)


def entered(batches, policy):
    with tempfile.TemporaryDirectory() as folder, closing(Database(Path(folder), create=True)) as database:
        frontier = Frontier(database, UrlFilter(policy), Hosts(database, 0))
        answers = [np.column_stack(frontier.enqueuer.add_all(batch)) for batch in batches]
        queued = frontier.queued().tolist()
        assert queued == database.column("select id from addresses where state = 'queued'")
        return np.concatenate(answers).tolist(), [tuple(row) for row in database.execute("select * from addresses")]


@settings(max_examples=25, deadline=None)
@given(st.lists(candidates(), min_size=1, max_size=6), st.sampled_from([None, 2]))
def test_links_enter_together_as_they_would_page_by_page(groups, max_depth):
    policy = Policy(max_depth=max_depth)
    assert entered([groups], policy) == entered([[group] for group in groups], policy)


@given(st.lists(st.tuples(address, st.text(st.characters(exclude_characters="\n")), st.sampled_from(["page", "feed"]))))
def test_links_come_back_whole_from_a_worker(given):
    links = [Outlink(urls.key(url), url, anchor, kind) for url, anchor, kind in given]
    assert list(pickle.loads(pickle.dumps(Outlinks.of(links)))) == links


def test_copies_that_arrive_together_are_stored_once(collection, serve):
    pages = {f"/{side}/{n}": article(n) for n in range(20) for side in "ab"}
    sites = [serve(pages, f"127.0.0.{n}") for n in (1, 2, 3, 4)]
    seeds = [site.url(path) for path in pages for site in sites]
    collection.crawl("birds", seeds=seeds, max_pages=10_000, **PLAIN)
    assert sorted(url.rpartition("/")[2] for url in stored(collection, sites[0])) == sorted(map(str, range(20)))
    assert collection.status().skipped["duplicate"] == len(seeds) - 20
