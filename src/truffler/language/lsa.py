"""Latent semantic analysis: the truncated SVD of TF-IDF vectors. Fitted state is plain arrays."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from truffler.language.encoder import Vectors, unit
from truffler.language.tfidf import Terms, TfIdf


@dataclass(frozen=True, eq=False)
class Lsa:
    tfidf: TfIdf
    term_vectors: Vectors

    @classmethod
    def fit(cls, documents: Sequence[Terms], dimensions: int = 200, max_terms: int = 50_000) -> Self:
        """The latent space of `documents`. It has fewer dimensions if they have too few terms or are too few."""
        from sklearn.utils.extmath import randomized_svd

        # A term in one document links nothing, but a small collection needs such terms to be searched at all.
        tfidf = TfIdf.fit(documents, 2 if len(documents) > 5 * dimensions else 1, max_terms)
        matrix = tfidf.transform(documents)
        if not matrix.nnz:
            return cls(tfidf, np.zeros((len(tfidf.vocabulary), 1), np.float32))
        _, strengths, axes = randomized_svd(matrix, min(dimensions, *matrix.shape), random_state=0)
        return cls(tfidf, np.ascontiguousarray(axes[strengths > strengths[0] * 1e-4].T, dtype=np.float32))

    def transform(self, documents: Iterable[Terms]) -> Vectors:
        """A unit vector for each document, or zeros for one with no known term. It needs numpy alone."""
        rows = [weights @ self.term_vectors[columns] for columns, weights in map(self.tfidf.weigh, documents)]
        return unit(np.array(rows).reshape(len(rows), self.term_vectors.shape[1]))

    def arrays(self) -> dict[str, NDArray[Any]]:
        """The state, for `numpy.savez`."""
        return {**self.tfidf.arrays(), "term_vectors": self.term_vectors}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        return cls(TfIdf.from_arrays(arrays), arrays["term_vectors"])
