"""Harvest counts by site and by URL pattern: how many pages were read, and the sum of their scores."""

from collections.abc import Mapping

import numpy as np

from truffler.focus.graph import CrawlGraph
from truffler.focus.growing_array import GrowingArray
from truffler.focus.weights import Floats, Ids


class UrlPatternStats:
    def __init__(self, graph: CrawlGraph) -> None:
        self._graph = graph
        self._tallies = [GrowingArray(np.float32, 2) for _ in ("site", "folder", "name")]

    def add(self, ids: Ids, values: Floats) -> None:
        for tally, keys in zip(self._tallies, self._keys(ids), strict=True):
            np.add.at(tally.data[:, 0], keys, values.astype(np.float32))
            np.add.at(tally.data[:, 1], keys, np.float32(1))

    def start_from(self, patterns: Mapping[int, tuple[float, float]]) -> None:
        """Starts the counts of URL patterns from an earlier crawl's."""
        for tally in self._tallies[1:] if patterns else ():
            tally.reserve(max(patterns) + 1)[list(patterns)] = list(patterns.values())

    def of(self, ids: Ids) -> list[tuple[Floats, Floats]]:
        """For each URL's site, folder and name: the sum of the values there, and their number."""
        found = [tally.data.take(keys, axis=0) for tally, keys in zip(self._tallies, self._keys(ids), strict=True)]
        return [(pairs[:, 0], pairs[:, 1]) for pairs in found]

    def _keys(self, ids: Ids) -> list[Ids]:
        keys = [self._graph.site.data[ids], *self._graph.patterns.data.take(ids, axis=0).T]
        for tally, group in zip(self._tallies, keys, strict=True):
            tally.reserve(int(group.max(initial=0)) + 1)
        return keys
