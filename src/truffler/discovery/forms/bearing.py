"""Where the topic lies among meanings: by its own words at first, then by the pages found on it."""

from collections.abc import Mapping, Sequence

import numpy as np

from truffler.discovery.forms.term_stats import Floats
from truffler.language.encoder import Encoder, Vectors, unit

_SHORT_TOKENS, _OPENING_TOKENS = 32, 48
_MOST_OPENINGS = 200
_REMEMBERED = 20_000


class Bearing:
    """With no encoder every vector is zero, and whatever builds on them falls back on words."""

    def __init__(self, topic: str, encoder: Encoder | None) -> None:
        self._encoder = encoder
        self.width = encoder.width if encoder else 1
        self._known: dict[str, Vectors] = {}
        self._openings: dict[int, Vectors] = {}
        self._scores: dict[int, float] = {}
        self.topic = unit(self.vectors([topic, f"an article about {topic}", f"a famous example of {topic}"]).sum(0))

    def vectors(self, texts: Sequence[str]) -> Vectors:
        if self._encoder is None or not texts:
            return np.zeros((len(texts), self.width), np.float32)
        if len(self._known) > _REMEMBERED:
            self._known.clear()
        fresh = list({text for text in texts if text not in self._known})
        self._known.update(zip(fresh, self._encoder.encode(fresh, _SHORT_TOKENS), strict=True))
        return np.array([self._known[text] for text in texts])

    def add(self, id: int, title: str, text: str, score: float) -> None:
        if self._encoder and score > 0.25 and len(self._openings) < _MOST_OPENINGS:
            opening = f"{title}. {text[:600].removeprefix(title)}"
            self._openings[id], self._scores[id] = self._encoder.encode([opening], _OPENING_TOKENS)[0], score

    def rescore(self, scores: Mapping[int, float]) -> None:
        self._scores = {id: scores.get(id, score) for id, score in self._scores.items()}

    def finds(self) -> Vectors:
        """The direction of the pages found. While they are few, it stays near the topic's."""
        return unit(sum((self._scores[id] ** 2 * vector for id, vector in self._openings.items()), 2 * self.topic))

    def nearest(self, vectors: Vectors) -> Floats:
        """The mean cosine of each vector to the three nearest pages on the topic."""
        good = [vector for id, vector in self._openings.items() if self._scores[id] > 0.5]
        cosines = vectors @ np.array([*good, self.topic, self.topic, self.topic]).T
        return np.asarray(np.partition(cosines, -3, axis=1)[:, -3:].mean(axis=1), np.float32)
