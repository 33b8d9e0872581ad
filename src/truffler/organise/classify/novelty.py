"""Novelty detection: how like the examples a document is. A trained model alone cannot tell that no label fits."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress, repeat
from typing import Any, Self

import numpy as np

from truffler.language.encoder import Vectors
from truffler.language.tfidf import TfIdf
from truffler.organise.classify.prototypes import Prototypes
from truffler.organise.classify.scorer import packed, prefixed, under, unpacked
from truffler.organise.samples import Arrays, Sample, subsample, vectors_of

_TERMS, _PROBES = 300, 300
_BY_MEANING, _BY_WORDS = (0.2, 0.55), (0.02, 0.15)
"""Upper limits of the outlier and the typical cosine, which examples that repeat each other would set too high."""
_CLOSE = 0.5
"""A text that has this cosine with one example is not rejected, however far it is from its label's other examples."""
_DOUBTFUL = 0.75
"""A text that is less familiar than this is rejected if any general field is nearer to it than the labels are."""
_CLOSE_BY_WORDS = 0.2
"""Below this cosine, words that a text shares with single examples are put down to chance."""


@dataclass(frozen=True, eq=False)
class NoveltyDetector:
    """Measures a text by its cosine with the nearest example, against that which the examples have among themselves."""

    tfidf: TfIdf | None
    """None if texts are compared by the encoder's vectors."""
    examples: Any
    outlier_cosine: float = 0
    """A cosine with the nearest example that is well below any which the examples have among themselves."""
    typical_cosine: float = 0
    """The cosine that nine in ten of them reach."""
    prototypes: Prototypes | None = None
    recurring: frozenset[str] = frozenset()
    """If texts are compared by words: the terms that several examples of one label have, or a label's only example."""

    @classmethod
    def fit(cls, samples: Sequence[Sample], members: Vectors, prototypes: Prototypes | None) -> Self:
        if (vectors := vectors_of(samples)).shape[1]:
            blank, (outlier_cosine, typical_cosine) = cls(None, vectors, prototypes=prototypes), _BY_MEANING
        else:
            openings = [sample.terms[:_TERMS] for sample in samples]
            tfidf = TfIdf.fit(openings)
            blank = cls(tfidf, tfidf.transform(openings), recurring=_recurring(openings, members))
            outlier_cosine, typical_cosine = _BY_WORDS
        probes = subsample(range(len(samples)), _PROBES)
        cosines = blank._cosines([samples[n] for n in probes])
        cosines[np.arange(len(probes)), probes] = 0
        lowest, low = np.quantile(cosines.max(axis=1), [0.01, 0.1]).tolist()
        return replace(blank, outlier_cosine=min(outlier_cosine, 0.7 * lowest), typical_cosine=min(typical_cosine, low))

    def __call__(self, samples: Sequence[Sample]) -> tuple[Vectors, Vectors]:
        """From 0 to 1: whether each is like the examples at all, and whether it is as like them as they are."""
        nearest = self._cosines(samples).max(axis=1)
        if self.tfidf is None:
            nearest[[sample.vector is None for sample in samples]] = 1
        else:
            is_chance = np.array([self.recurring.isdisjoint(sample.terms) for sample in samples])
            nearest[is_chance & (nearest < _CLOSE_BY_WORDS)] = 0
        if self.prototypes:
            vectors = vectors_of(samples, self.examples.shape[1])
            is_doubtful = _ramp(nearest, self.outlier_cosine, self.typical_cosine) < _DOUBTFUL
            nearest[is_doubtful & self.prototypes.prefers_a_field(vectors)] = 0
            nearest[self.prototypes.rejects(vectors) & (nearest < _CLOSE)] = 0
        return _ramp(nearest, self.outlier_cosine, self.typical_cosine), _ramp(
            nearest, 0.8 * self.typical_cosine, 1.2 * self.typical_cosine
        )

    def arrays(self) -> Arrays:
        bounds: Arrays = {"bounds": np.array([self.outlier_cosine, self.typical_cosine])}
        if self.prototypes:
            bounds |= prefixed("prototypes", self.prototypes.arrays())
        if self.tfidf is None:
            return bounds | {"vectors": self.examples.astype(np.float16)}
        bounds["recurring"] = np.array([term in self.recurring for term in self.tfidf.vocabulary], bool)
        return bounds | prefixed("tfidf", self.tfidf.arrays()) | packed("rows", self.examples)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        outlier_cosine, typical_cosine = arrays["bounds"].tolist()
        if "vectors" in arrays:
            prototypes = Prototypes.from_arrays(stored) if (stored := under("prototypes", arrays)) else None
            return cls(None, arrays["vectors"].astype(np.float32), outlier_cosine, typical_cosine, prototypes)
        tfidf = TfIdf.from_arrays(under("tfidf", arrays))
        recurring = frozenset(compress(tfidf.vocabulary, arrays.get("recurring", repeat(True))))
        return cls(tfidf, unpacked("rows", arrays), outlier_cosine, typical_cosine, recurring=recurring)

    def _cosines(self, samples: Sequence[Sample]) -> Vectors:
        if self.tfidf is None:
            return np.asarray(vectors_of(samples, self.examples.shape[1]) @ self.examples.T)
        openings = [sample.terms[:_TERMS] for sample in samples]
        # Words that no example has still take their part, or one shared word would make two texts alike.
        known = self.tfidf.known_shares(openings)
        return np.asarray((self.tfidf.transform(openings) @ self.examples.T).toarray() * np.sqrt(known)[:, None])


def _recurring(texts: Sequence[list[str]], members: Vectors) -> frozenset[str]:
    found: set[str] = set()
    for column in members.T:
        rows = np.flatnonzero(column).tolist()
        counts = Counter(term for row in rows for term in set(texts[row]))
        found.update(term for term, count in counts.items() if count >= min(2, len(rows)))
    return frozenset(found)


def _ramp(values: Vectors, start: float, end: float) -> Vectors:
    return np.asarray(np.clip((values - start) / max(end - start, 1e-6), 0, 1))
