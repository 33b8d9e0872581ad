"""TF-IDF and truncated SVD over lists of terms, as `words.terms` gives them. Fitted state is plain arrays."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from truffler.language.encoder import Vectors, unit

Terms = Iterable[str]


@dataclass(frozen=True, eq=False)
class TfIdf:
    vocabulary: list[str]
    idf: Vectors

    @classmethod
    def fit(cls, documents: Iterable[Terms], min_documents: int = 1, max_terms: int = 100_000) -> Self:
        """Weights for the `max_terms` most widespread terms that occur in at least `min_documents` documents."""
        counts: Counter[str] = Counter()
        total = 0
        for document in documents:
            counts.update(set(document))
            total += 1
        common = sorted((term for term in counts if counts[term] >= min_documents), key=lambda t: (-counts[t], t))
        vocabulary = common[:max_terms]
        spread = np.array([counts[term] for term in vocabulary])
        return cls(vocabulary, (np.log((1 + total) / (1 + spread)) + 1).astype(np.float32))

    @cached_property
    def columns(self) -> dict[str, int]:
        return {term: column for column, term in enumerate(self.vocabulary)}

    def weigh(self, document: Terms) -> tuple[NDArray[np.int32], Vectors]:
        """The columns of a document's known terms, and their weights: (1 + log count) * idf, at unit length."""
        counts = Counter(self.columns[term] for term in document if term in self.columns)
        columns = np.fromiter(counts, np.int32, len(counts))
        return columns, unit((1 + np.log(np.fromiter(counts.values(), np.float32, len(counts)))) * self.idf[columns])

    def transform(self, documents: Iterable[Terms]) -> Any:
        """A sparse `csr_array` with a unit row for each document."""
        from scipy.sparse import csr_array

        rows = [self.weigh(()), *map(self.weigh, documents)]
        columns, weights = (np.concatenate(part) for part in zip(*rows, strict=True))
        starts = np.cumsum([len(row[0]) for row in rows], dtype=np.int32)
        return csr_array((weights, columns, starts), (len(rows) - 1, len(self.vocabulary)))

    def arrays(self) -> dict[str, NDArray[Any]]:
        """The state, for `numpy.savez`."""
        return {"terms": np.frombuffer("\n".join(self.vocabulary).encode(), np.uint8), "idf": self.idf}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        idf = arrays["idf"]
        return cls(arrays["terms"].tobytes().decode().split("\n")[: len(idf)], idf)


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
