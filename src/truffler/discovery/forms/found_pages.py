"""Transformer vectors of the pages found on the topic, for pseudo-relevance feedback on titles and queries."""

from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np

from truffler.discovery.forms.term_stats import Floats
from truffler.focus.topic.similarity import TopicSimilarity
from truffler.language.encoder import unit
from truffler.language.vector_types import TransformerVectors

_SHORT_TOKENS, _OPENING_TOKENS = 32, 48
_MOST_OPENINGS = 200
_CACHE_SIZE = 20_000


class FoundPages:
    """With no encoder every vector is zero, and whatever builds on them falls back on words."""

    def __init__(self, similarity: TopicSimilarity) -> None:
        self._similarity = similarity
        self.width = len(similarity.vector)
        self._cache: dict[str, TransformerVectors] = {}
        self._openings: dict[int, TransformerVectors] = {}
        self._scores: dict[int, float] = {}

    def embed(self, texts: Sequence[str]) -> TransformerVectors:
        """The vectors of titles or queries, which recur and so are cached."""
        if len(self._cache) > _CACHE_SIZE:
            self._cache.clear()
        fresh = list({text for text in texts if text not in self._cache})
        self._cache.update(zip(fresh, self._similarity.embed(fresh, _SHORT_TOKENS), strict=True))
        vectors = np.array([self._cache[text] for text in texts], np.float32)
        return cast(TransformerVectors, vectors.reshape(-1, self.width))

    def add(self, id: int, title: str, text: str, score: float) -> None:
        if score > 0.25 and len(self._openings) < _MOST_OPENINGS:
            opening = f"{title}. {text[:600].removeprefix(title)}"
            self._openings[id], self._scores[id] = self._similarity.embed([opening], _OPENING_TOKENS)[0], score

    def rescore(self, scores: Mapping[int, float]) -> None:
        self._scores = {id: scores.get(id, score) for id, score in self._scores.items()}

    def centroid(self) -> TransformerVectors:
        """The weighted mean of the pages found. While they are few, it stays near the topic's vector."""
        weighted = (self._scores[id] ** 2 * vector for id, vector in self._openings.items())
        return unit(sum(weighted, 2 * self._similarity.vector))

    def nearest(self, vectors: TransformerVectors) -> Floats:
        """The mean cosine of each vector to the three nearest finds, or zero if an unwanted phrase is nearer."""
        good = [vector for id, vector in self._openings.items() if self._scores[id] > 0.5]
        cosines = vectors @ np.array([*good, *[self._similarity.vector] * 3]).T
        near = np.partition(cosines, -3, axis=1)[:, -3:].mean(axis=1)
        return np.where(near > self._similarity.unwanted_cosines(vectors), near, 0)
