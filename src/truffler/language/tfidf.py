"""TF-IDF over lists of terms, as `words.terms` gives them. Fitted state is plain arrays."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from truffler.language.encoder import Vectors, unit

Terms = Iterable[str]


def inverse_frequencies(total: int, frequencies: ArrayLike, floor: float = 1) -> Vectors:
    """The smoothed IDF of terms that so many of `total` documents have. A term that all have weighs `floor`."""
    return np.asarray(np.log((1 + total) / (1 + np.asarray(frequencies))) + floor, np.float32)


def term_weights(counts: Vectors, idf: Vectors) -> Vectors:
    """Sublinear term frequency times IDF."""
    return np.asarray((1 + np.log(counts)) * idf)


@dataclass(frozen=True, eq=False)
class TfIdf:
    vocabulary: list[str]
    idf: Vectors

    @classmethod
    def fit(
        cls, documents: Iterable[Terms], min_documents: int = 1, max_terms: int | None = 100_000, floor: float = 1
    ) -> Self:
        """Weights for the `max_terms` most widespread terms that occur in at least `min_documents` documents."""
        counts: Counter[str] = Counter()
        total = 0
        for document in documents:
            counts.update(set(document))
            total += 1
        common = sorted((term for term in counts if counts[term] >= min_documents), key=lambda t: (-counts[t], t))
        vocabulary = common[:max_terms]
        return cls(vocabulary, inverse_frequencies(total, [counts[term] for term in vocabulary], floor))

    @cached_property
    def columns(self) -> dict[str, int]:
        return {term: column for column, term in enumerate(self.vocabulary)}

    def weigh(self, document: Terms) -> tuple[NDArray[np.int32], Vectors]:
        """The columns of a document's known terms, and their `term_weights` at unit length."""
        counts = Counter(self.columns[term] for term in document if term in self.columns)
        columns = np.fromiter(counts, np.int32, len(counts))
        return columns, unit(term_weights(np.fromiter(counts.values(), np.float32, len(counts)), self.idf[columns]))

    def known_shares(self, documents: Iterable[Sequence[str]]) -> Vectors:
        """For each document, the share of its terms that are in the vocabulary."""
        return np.array([sum(t in self.columns for t in terms) / max(len(terms), 1) for terms in documents], np.float32)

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


class CosineIndex:
    """An inverted index in memory, which gives the TF-IDF cosine of a query with each of its documents."""

    def __init__(self, documents: Sequence[Sequence[str]], floor: float = 1) -> None:
        self._tfidf = TfIdf.fit(documents, max_terms=None, floor=floor)
        self._postings = self._tfidf.transform(documents).tocsc()
        self._unseen_idf = inverse_frequencies(len(documents), [0], floor)

    def cosines(self, query: Terms, *, count_unseen: bool = False) -> Vectors:
        """With `count_unseen`, terms that no document has still add to the query's length, and so lower its cosines."""
        known, counts = self._tfidf.columns, Counter(query)
        terms = [term for term in counts if term in known]
        columns = np.array([known[term] for term in terms], np.int32)
        terms += [term for term in counts if count_unseen and term not in known]
        idf = np.append(self._tfidf.idf[columns], self._unseen_idf.repeat(len(terms) - len(columns)))
        weights = unit(term_weights(np.array([counts[term] for term in terms], np.float32), idf))
        return np.asarray(self._postings[:, columns] @ weights[: len(columns)], np.float32)
