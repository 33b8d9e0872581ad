"""Compares a few hundred candidates with each other, by their terms and by their vectors."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from truffler.language.encoder import Vectors
from truffler.search.analysis import LEADING_TERMS, Profile
from truffler.search.view import View


class Meanings:
    """Transformer vectors, each read once."""

    def __init__(self, view: View, width: int) -> None:
        self._view = view
        self._none = np.zeros(width, np.float32)
        self._known: dict[int, Vectors] = {}

    def of(self, ids: Sequence[int]) -> Vectors:
        """A row for each of `ids`; zeros for one that has no vector."""
        missing = [id for id in ids if id not in self._known] if len(self._none) else []
        if missing:
            found, vectors = self._view.store.documents.vectors(missing)
            self._known.update(zip(found.tolist(), vectors, strict=True))
        return np.array([self._known.get(id, self._none) for id in ids]).reshape(len(ids), len(self._none))


def leading_profiles(view: View, ids: Sequence[int]) -> list[Profile]:
    return view.catalogue.profiles(ids, LEADING_TERMS)


def term_vectors(view: View, profiles: Sequence[Profile]) -> Vectors:
    """Rows whose products with each other are their TF-IDF cosines. Terms that only one row has are left out."""
    rows, hashes, weights = view.weigh(profiles)
    _, columns, spread = np.unique(hashes, return_inverse=True, return_counts=True)
    shared = spread[columns] > 1
    matrix = np.zeros((len(profiles), np.count_nonzero(spread > 1)), np.float32)
    matrix[rows[shared], (np.cumsum(spread > 1) - 1)[columns[shared]]] = weights[shared]
    return matrix


def cosines(view: View, profiles: Sequence[Profile], sources: Sequence[Profile], shares: Iterable[float]) -> Vectors:
    """The TF-IDF cosine of each profile with the `sources`, averaged by their `shares`."""
    rows, hashes, weights = view.weigh(sources)
    terms, columns = np.unique(hashes, return_inverse=True)
    centre = np.bincount(columns, weights * np.fromiter(shares, float)[rows])
    if not len(terms) or not profiles:
        return np.zeros(len(profiles), np.float32)
    rows, hashes, weights = view.weigh(profiles)
    places = np.searchsorted(terms, hashes).clip(max=len(terms) - 1)
    return np.bincount(rows, weights * centre[places] * (terms[places] == hashes), len(profiles)).astype(np.float32)


def typical_terms(view: View, ids: Sequence[int], shares: NDArray[np.floating], wanted: int) -> dict[str, float]:
    """The terms that weigh most in these documents together."""
    rows, hashes, weights = view.weigh(leading_profiles(view, ids))
    leading = view.catalogue.column("leading", ids)
    terms = " ".join(leading.get(id, "") for id in ids).split()
    spelling = dict(zip(hashes.tolist(), terms, strict=True))
    distinct, columns = np.unique(hashes, return_inverse=True)
    sums = np.bincount(columns, weights * shares[rows])
    return {spelling[distinct[n]]: float(sums[n]) for n in np.argsort(-sums, kind="stable")[:wanted]}
