import numpy as np

from truffler.focus.features.page import LINK, PageFeatures
from truffler.focus.graph import CrawlGraph


def test_sites_and_tokens_beyond_sixteen_bits_are_kept_through_redirects():
    graph, links = CrawlGraph(4), np.zeros(2, LINK)
    links["label"][:, 0] = 7, 250_000
    graph.add_links(PageFeatures(links), np.array([0, 1]), np.array([3, 70_000]))
    graph.redirect(1, 2, 80_000)
    graph.redirect(2, 3, 90_000)
    assert graph.resolve(np.arange(4)).tolist() == [0, 3, 3, 3]
    assert graph.site.data[:4].tolist() == [3, 70_000, 80_000, 90_000]
    assert graph.label.data[[0, 3], 0].tolist() == [7, 250_000]
