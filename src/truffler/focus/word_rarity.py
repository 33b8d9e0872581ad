"""Weighs the topic's words by how rare they are in the crawl: inverse document frequency.

In Python's manual, "asynchronous programming in Python" has one telling word, and two that nearly every page uses.
"""

from typing import cast

import numpy as np

from truffler.focus.features.page import MASK_WORDS
from truffler.focus.graph import CrawlGraph
from truffler.focus.weights import Floats, Ids
from truffler.language.encoder import unit
from truffler.language.vector_types import TableVectors

_BITS = (np.arange(1 << MASK_WORDS)[:, None] >> np.arange(MASK_WORDS) & 1).astype(np.float32)


class WordRarity:
    """Texts are given by their word masks."""

    def __init__(self, graph: CrawlGraph, words: TableVectors, own: Floats) -> None:
        """`words` has a vector for each bit. Pages count as far as their `own` scores put them off the topic."""
        bits = _BITS[:, : len(words)]
        on_pages = np.bincount(graph.masks.data[: graph.pages, 0], 1 - own, len(bits)) @ bits
        common = (on_pages + 0.3) / ((1 - own).sum() + 1.5)
        in_anchors = np.bincount(graph.anchor_mask.data[: graph.size], minlength=len(bits)) @ bits
        rarity = -np.log((in_anchors + 0.5) / (graph.count_linked() + 20)) * (1 - common)
        rarity /= max(rarity.sum(), 1e-6)
        self._telling, self._common = bits @ rarity, bits @ common / max(len(words), 1)
        self._excess = self._telling - bits.sum(axis=1) / max(len(words), 1)
        self.direction = cast(TableVectors, unit(rarity @ words) - unit(words.sum(axis=0)))
        """How the topic's vector moves when its words are weighed so."""

    def telling(self, masks: Ids) -> Floats:
        """The share of the topic's words that each text uses, weighed by their rarity."""
        return np.asarray(self._telling[masks], np.float32)

    def excess(self, masks: Ids) -> Floats:
        """How far that is above the plain share."""
        return np.asarray(self._excess[masks], np.float32)

    def common(self, masks: Ids) -> Floats:
        """The share that it uses, with each word weighed by the share of other pages that use it too."""
        return np.asarray(self._common[masks], np.float32)
