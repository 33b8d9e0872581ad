"""The two classic vector spaces: TF-IDF, and its truncated SVD."""

import logging
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from truffler.language.encoder import Vectors
from truffler.language.lsa import Lsa
from truffler.search import array_cache, candidates, index
from truffler.search.analysis import analyse, profile
from truffler.search.index_reader import IndexView
from truffler.search.query_plan import ResolvedQuery
from truffler.search.ranking import Ranking, Scored

_HEAD = 1000
_BATCH = 2000
_MOST_FITTED = 10_000
# New documents are folded into the old space until this share of the collection has changed.
_STALE = 0.1
# The cosine in the latent space from which a document matches without a word of the query.
_CLOSE = 0.4
_WORTH_A_NOTICE = 2000


def by_cosine(view: IndexView, resolved: ResolvedQuery) -> Ranking:
    query, ids = profile(Counter(_terms(resolved))), list(resolved.matches)
    batches = (view.side_index.profiles(ids[start : start + _BATCH]) for start in range(0, len(ids), _BATCH))
    scores = np.concatenate([np.zeros(0), *(candidates.cosines(view, batch, [query], [1]) for batch in batches)])
    return Ranking(_head(np.array(ids), scores, "TF-IDF cosine"), resolved.matches)


def _terms(resolved: ResolvedQuery) -> list[str]:
    return [stem for word in resolved.words for stem in resolved.forms[word]]


def _head(ids: NDArray[np.int64], scores: Vectors, reason: str) -> list[Scored]:
    order = np.lexsort((ids, -scores))[:_HEAD]
    return [Scored(int(ids[n]), (reason,), (float(scores[n]),), (1.0,)) for n in order if scores[n] > 1e-6]


@dataclass(frozen=True, slots=True)
class _Space:
    lsa: Lsa
    ids: NDArray[np.int64]
    vectors: Vectors
    edition: str
    position: int
    folded: int
    """How many documents have changed since the space was fitted."""


class LatentSpace:
    """The latent space. It is fitted when it is first wanted, since most collections never need it."""

    def __init__(self) -> None:
        self._space: _Space | None = None
        self._fitting = threading.Lock()

    def rank(self, view: IndexView, resolved: ResolvedQuery) -> Ranking:
        if not resolved.matches:
            return Ranking([], resolved.matches)
        with self._fitting:
            space = self._space = _current(view, self._space)
        scores = space.vectors @ space.lsa.transform([_terms(resolved)])[0]
        close = BitMap(space.ids[scores >= _CLOSE].tolist() if resolved.is_loose else ())
        matches = resolved.matches | (close & resolved.allowed)
        among = np.isin(space.ids, matches.to_array())
        return Ranking(_head(space.ids[among], scores[among], "LSA cosine"), matches)


def _current(view: IndexView, space: _Space | None) -> _Space:
    state, path = view.snapshot.state, index.folder_of(view.store) / "lsa.npz"
    space = space or _load(path)
    if space and space.edition == state.edition and space.position >= state.position:
        return space
    changed = BitMap(view.store.documents.changed_since(space.position)[0] if space else ())
    if space and space.edition == state.edition and space.folded + len(changed) < _STALE * len(view.everything):
        stays = ~np.isin(space.ids, changed.to_array())
        ids, vectors = _place(view, space.lsa, list(changed & view.everything))
        ids, vectors = np.concatenate([space.ids[stays], ids]), np.concatenate([space.vectors[stays], vectors])
        return _Space(space.lsa, ids, vectors, state.edition, state.position, space.folded + len(changed))
    everything = list(view.everything)
    if len(everything) > _WORTH_A_NOTICE:
        logging.getLogger(__name__).warning("Fitting the latent space to %s documents.", f"{len(everything):,}")
    sample = everything[:: len(everything) // _MOST_FITTED + 1]
    # With as many dimensions as documents, nothing is latent and the rank is the plain cosine.
    lsa = Lsa.fit([terms for _, terms in _read(view, sample)], min(200, max(10, len(sample) // 4)))
    space = _Space(lsa, *_place(view, lsa, everything), state.edition, state.position, 0)
    arrays = {name: getattr(space, name) for name in ("ids", "vectors", "edition", "position")}
    array_cache.save(path, arrays | space.lsa.arrays())
    return space


def _read(view: IndexView, ids: Sequence[int]) -> Iterator[tuple[int, list[str]]]:
    return ((document.id, list(analyse(document).counts.elements())) for document in view.store.documents.load(ids))


def _place(view: IndexView, lsa: Lsa, ids: Sequence[int]) -> tuple[NDArray[np.int64], Vectors]:
    rows = {id: lsa.transform([terms]) for id, terms in _read(view, ids)}
    return np.array(list(rows), np.int64), np.concatenate([lsa.transform([]), *rows.values()])


def _load(path: Path) -> _Space | None:
    if (arrays := array_cache.load(path)) is None:
        return None
    edition, position = str(arrays["edition"]), int(arrays["position"])
    return _Space(Lsa.from_arrays(arrays), arrays["ids"], arrays["vectors"], edition, position, 0)
