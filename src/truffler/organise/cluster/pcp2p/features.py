"""What a document's sparse vector is made of: its heaviest terms, and a few columns for its meaning.

An embedding is dense, so it cannot be looked up like terms. Its cosines with the nearest of the starting clusters can.
By terms alone, the rounds drift from a good start when the subjects are few and broad.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy.sparse import csr_array, hstack

from truffler.language.encoder import Vectors, unit
from truffler.language.tfidf import TfIdf
from truffler.organise.cluster.pcp2p.hash_ring import Numbers
from truffler.organise.cluster.pcp2p.vectors import ONE, Rows, scaled, top
from truffler.organise.samples import Arrays, Sample, vectors_of

# Keeping the rest as well doubled the bytes sent and gained about 1% of NMI.
_DOCUMENT_TERMS = 200
_NEAREST_DIRECTIONS = 4
# More suits a few clusters, and less suits many.
_MEANING_WEIGHT = 0.45


@dataclass(frozen=True, eq=False)
class Features:
    tfidf: TfIdf
    middle: Vectors = field(default_factory=lambda: np.zeros(0, np.float32))
    """The mean embedding."""
    directions: Vectors = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    """From the middle to each starting cluster."""

    @classmethod
    def fit(cls, tfidf: TfIdf, starters: Sequence[Sample], groups: Numbers) -> Self:
        embeddings = vectors_of(starters)
        known = embeddings.any(axis=1)
        middle = embeddings.sum(axis=0) / max(int(known.sum()), 1)
        members = np.eye(groups.max() + 1, dtype=np.float32)[groups[known]]
        return cls(tfidf, middle, unit(members.T @ unit(embeddings[known] - middle)))

    @property
    def width(self) -> int:
        return len(self.tfidf.vocabulary) + len(self.directions)

    def weigh(self, samples: Sequence[Sample]) -> Rows:
        words = scaled(top(self.tfidf.transform(sample.terms for sample in samples), _DOCUMENT_TERMS))
        embeddings = vectors_of(samples, len(self.middle))
        centred = unit(embeddings - self.middle) * embeddings.any(axis=1, keepdims=True)
        # In double precision, the whole numbers do not depend on which documents are weighed together.
        meaning = np.rint(_MEANING_WEIGHT * ONE * (centred.astype(float) @ self.directions.T)).clip(0)
        return scaled(hstack([words, top(csr_array(meaning), _NEAREST_DIRECTIONS)], format="csr"))

    def arrays(self) -> Arrays:
        return self.tfidf.arrays() | {"middle": self.middle, "directions": self.directions}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """Clusters that 0.1.0 stored have terms alone."""
        return cls(TfIdf.from_arrays(arrays), *(arrays[name] for name in ("middle", "directions") if name in arrays))
