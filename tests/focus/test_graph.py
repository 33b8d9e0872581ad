import numpy as np
import pytest

from truffler.focus.features.page import CONTEXT, LINK, MARGIN, PAGE_SCALARS, PageFeatures
from truffler.focus.graph import MENU, CrawlGraph
from truffler.focus.growing_array import GrowingArray
from truffler.focus.url_groups import GroupSums


def test_sites_and_tokens_beyond_sixteen_bits_are_kept_through_redirects():
    graph, links = CrawlGraph(4), np.zeros(2, LINK)
    links["label"][:, 0] = 7, 250_000
    graph.add_links(PageFeatures(links), np.array([0, 1]), np.array([3, 70_000]))
    graph.redirect(1, 2, 80_000)
    graph.redirect(2, 3, 90_000)
    assert graph.resolve(np.arange(4)).tolist() == [0, 3, 3, 3]
    assert graph.site.data[:4].tolist() == [3, 70_000, 80_000, 90_000]
    assert graph.label.data[[0, 3], 0].tolist() == [7, 250_000]


def test_places_beyond_thirty_two_bits_widen_their_array():
    places = GrowingArray(np.int32)
    places.admit(2**31)
    places.data[0] = 2**31
    assert places.data[0] == 2**31


def page_with(links):
    return PageFeatures(links, np.zeros(len(PAGE_SCALARS), np.float16), np.zeros(4, np.int8))


@pytest.mark.parametrize("seed", range(20))
def test_urls_that_share_groups_have_the_sums_of_their_own_links(seed):
    random, graph, size = np.random.default_rng(seed), CrawlGraph(4), 120
    graph.reserve(size)
    sums, values, counted = GroupSums(graph.groups, 1), random.random((40, 1), np.float32), 0
    votes, mentions, contexts = np.zeros((3, size))
    for page in random.permutation(size)[:40].tolist():
        targets = random.choice(size, random.integers(8), replace=False)
        links = np.zeros(len(targets), LINK)
        links["in_main"], links["scalars"] = random.random(len(links)) < 0.5, random.normal(size=links["scalars"].shape)
        strengths = np.where(links["in_main"], 1, MENU)
        mentions[targets] += strengths
        contexts[targets] += strengths * links["scalars"][:, CONTEXT]
        if random.random() < 0.2:
            graph.add_links(PageFeatures(links), targets, targets)
        else:
            votes[targets] += strengths * values[graph.pages] * (targets != page)
            graph.add_page(page, 0, page_with(links), targets, targets)
        if random.random() < 0.3:
            graph.rule_out([int(random.integers(size))])
            graph.flush()
            graph.scatter(counted, values[counted : graph.pages], sums)
            counted, ids = graph.pages, np.arange(size)
            assert sums.of(ids)[:, 0] == pytest.approx(votes, abs=1e-5)
            assert graph.mentions(ids) == pytest.approx(mentions)
            assert graph.count_linked() == np.count_nonzero(mentions)
            found = graph.contexts(ids, graph.best.data[ids, CONTEXT])
            assert found == pytest.approx(contexts / (mentions + 0.5), abs=1e-5)
    assert counted


def test_the_neighbours_of_a_link_are_those_in_its_own_list_wherever_they_have_moved():
    graph, none, better = CrawlGraph(4), np.zeros(0, int), np.zeros(2, LINK)
    better["scalars"][:, MARGIN] = 1
    graph.add_page(0, 0, page_with(np.zeros(3, LINK)), np.array([1, 2, 3]), np.zeros(3, int))
    graph.add_links(PageFeatures(better), np.array([4, 3]), np.zeros(2, int))
    graph.redirect(1, 5, 0)
    for page in (5, 2, 3, 4):
        graph.add_page(page, 0, page_with(np.zeros(0, LINK)), none, none)
    graph.flush()
    graph.reserve(7)
    before, after = graph.rows_beside(np.array([5, 2, 3, 4, 6]))
    assert (before.tolist(), after.tolist()) == ([-1, 1, 4, -1, -1], [2, 3, -1, 3, -1])


def test_an_array_grows_with_zeros_even_while_a_view_of_it_is_held():
    array = GrowingArray(np.int32, 2)
    array.data[:3] = 7
    view = array.reserve(1000)[:3]
    assert array.reserve(1_000_000).sum() == view.sum() == 42
