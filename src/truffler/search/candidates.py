"""Compares a few hundred candidates with each other, by their terms and by their vectors."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Protocol, cast

import numpy as np
from numpy.typing import NDArray

from truffler.language.encoder import Vectors
from truffler.language.vector_types import TransformerVectors
from truffler.search.analysis import LEADING_TERMS, Profile, analyse, profile
from truffler.search.index_reader import IndexView
from truffler.search.text_index import Ids

_SIEVE = 1 << 16


class Weigher(Protocol):
    """An index that knows how rare its terms are: that of the documents, or that of the passages."""

    def weigh(self, profiles: Sequence[Profile]) -> tuple[NDArray[np.int64], NDArray[np.uint32], Vectors]: ...


class VectorCache:
    """The model's transformer vectors, each read once."""

    reason = "meaning"

    def __init__(self, view: IndexView, width: int) -> None:
        self._view = view
        self._vectors = np.zeros((1, width), np.float32)
        self._rows: dict[int, int] = {}

    def of(self, ids: Sequence[int]) -> TransformerVectors:
        """A row for each of `ids`; zeros for one that has no vector."""
        if missing := [id for id in ids if id not in self._rows]:
            self._rows.update(dict.fromkeys(missing, 0))
            found, vectors = self._view.store.documents.vectors(missing if self._vectors.size else [])
            if len(found):
                self._rows.update(zip(found.tolist(), count(len(self._vectors))))
                self._vectors = np.concatenate([self._vectors, vectors])
        return cast(TransformerVectors, self._vectors[[self._rows[id] for id in ids]])

    def nearest(self, vector: TransformerVectors, among: Ids, wanted: int) -> list[int]:
        return self._view.nearest(vector, among, wanted)


def leading_profiles(view: IndexView, ids: Sequence[int]) -> list[Profile]:
    return view.side_index.profiles(ids, LEADING_TERMS)


def term_vectors(view: Weigher, profiles: Sequence[Profile]) -> Vectors:
    """Rows whose products with each other are their TF-IDF cosines. Terms that only one row has are left out."""
    rows, hashes, weights = view.weigh(profiles)
    _, columns, doc_freq = np.unique(hashes, return_inverse=True, return_counts=True)
    shared = doc_freq[columns] > 1
    matrix = np.zeros((len(profiles), np.count_nonzero(doc_freq > 1)), np.float32)
    matrix[rows[shared], (np.cumsum(doc_freq > 1) - 1)[columns[shared]]] = weights[shared]
    return matrix


def cosines(view: Weigher, profiles: Sequence[Profile], sources: Sequence[Profile], shares: Iterable[float]) -> Vectors:
    """The TF-IDF cosine of each profile with the `sources`, averaged by their `shares`."""
    rows, hashes, weights = view.weigh(sources)
    terms, columns = np.unique(hashes, return_inverse=True)
    centre = np.bincount(columns, weights * np.fromiter(shares, float)[rows])
    if not len(terms) or not profiles:
        return np.zeros(len(profiles), np.float32)
    rows, hashes, weights = view.weigh(profiles)
    # Most terms are none of the sources', and a table tells that faster than a search.
    sieve = np.zeros(_SIEVE, bool)
    sieve[terms & (_SIEVE - 1)] = True
    likely = np.flatnonzero(sieve.take(hashes & (_SIEVE - 1)))
    rows, hashes, weights = rows[likely], hashes[likely], weights[likely]
    places = np.searchsorted(terms, hashes).clip(max=len(terms) - 1)
    return np.bincount(rows, weights * centre[places] * (terms[places] == hashes), len(profiles)).astype(np.float32)


def typical_terms(
    view: IndexView, ids: Sequence[int], profiles: Sequence[Profile], shares: NDArray[np.floating], wanted: int
) -> dict[str, float]:
    """The terms that weigh most in these documents together, given their `leading_profiles`."""
    rows, hashes, weights = view.weigh(profiles)
    leading = view.side_index.column("leading", ids)
    terms = " ".join(filter(None, leading.values())).split()
    for document in view.store.documents.load([id for id, stored in leading.items() if stored is None]):
        terms += analyse(document).counts
    by_hash = dict(zip(profile(counts := Counter(terms))["hash"].tolist(), counts, strict=True))
    distinct, columns = np.unique(hashes, return_inverse=True)
    sums = np.bincount(columns, weights * shares[rows])
    best = np.argsort(-sums, kind="stable")[:wanted]
    # A document may have changed since it was indexed.
    return {by_hash[hash]: float(sums[n]) for n in best if (hash := int(distinct[n])) in by_hash}
