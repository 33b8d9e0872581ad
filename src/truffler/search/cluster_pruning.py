"""Which clusters are nearest a query, judged by a summary of each, whatever method made them."""

import logging
import threading
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from truffler.language.encoder import Vectors, unit
from truffler.language.vector_types import TransformerVectors
from truffler.search import array_cache, index
from truffler.search.analysis import profile
from truffler.search.index_reader import IndexView
from truffler.search.query_plan import ResolvedQuery
from truffler.types.errors import TrufflerError

_BATCH = 2000
# Changed documents are folded in until they are this share of the collection. Clustering anew changes them all.
_STALE = 0.1
_WORTH_A_NOTICE = 5000
_MEANING = 1.0


class _Summaries(NamedTuple):
    keys: NDArray[np.int64]
    """A term's hash and a cluster's number, in the high and the low 16 bits of each; ascending."""
    peaks: Vectors
    """For each key, the most that the term weighs in any one of the cluster's documents."""
    meanings: Vectors
    """For each number, the sum of the cluster's vectors."""
    edition: str
    made_at: int
    position: int


class ClusterPruner:
    """Ranks clusters by their terms' peak weights and their centroids. These summaries are made at first use."""

    def __init__(self) -> None:
        self._summaries: _Summaries | None = None
        self._making = threading.Lock()

    def nearest(self, view: IndexView, resolved: ResolvedQuery, vector: TransformerVectors) -> list[BitMap]:
        """The documents of each cluster, nearest first. Those that its phrases or operators rule out are left out."""
        clusters = clusters_of(view)
        with self._making:
            summaries = self._summaries = _current(view, clusters, self._summaries)
        words = np.zeros(len(summaries.meanings))
        for hash in profile({stem: 1 for forms in resolved.forms.values() for stem in forms})["hash"].tolist():
            start, end = np.searchsorted(summaries.keys, [hash << 16, (hash + 1) << 16])
            words[summaries.keys[start:end] & 0xFFFF] += summaries.peaks[start:end] ** 0.5
        scores = words / max(words.max(), 1e-9)
        if len(vector) and summaries.meanings.shape[1]:
            scores += _MEANING * (unit(summaries.meanings) @ vector)
        order = sorted(clusters, key=lambda number: (-scores[number], number))
        return [clusters[number] for number in order if clusters[number].intersect(resolved.allowed)]


def clusters_of(view: IndexView) -> dict[int, BitMap]:
    if clusters := view.bitmaps("cluster"):
        return {int(number): members for number, members in clusters.items()}
    raise TrufflerError("The collection has no clusters to look in. Run `truffler cluster`, or leave out --clusters.")


def _current(view: IndexView, clusters: dict[int, BitMap], known: _Summaries | None) -> _Summaries:
    state, path = view.snapshot.state, index.folder_of(view.store) / "clusters.npz"
    if known is None and (arrays := array_cache.load(path)):
        known = _Summaries(**{name: array if array.ndim else array.item() for name, array in arrays.items()})
    if known and known.edition == state.edition and len(known.meanings) > max(clusters):
        if known.position == state.position:
            return known
        if 0 < state.position - known.made_at < _STALE * len(view.everything):
            changed = BitMap(view.store.documents.changed_since(known.position)[0])
            return _with(view, known, {number: members & changed for number, members in clusters.items()})
    if len(view.everything) > _WORTH_A_NOTICE:
        logging.getLogger(__name__).warning("Summarising the clusters, once for all searches.")
    width = view.store.documents.vectors(view.snapshot.vector_ids[:10].tolist())[1].shape[1]
    meanings = np.zeros((max(clusters) + 1, width), np.float32)
    blank = _Summaries(np.zeros(0, np.int64), np.zeros(0, np.float32), meanings, state.edition, state.position, 0)
    made = _with(view, blank, clusters)
    array_cache.save(path, made._asdict())
    return made


def _with(view: IndexView, known: _Summaries, arrivals: dict[int, BitMap]) -> _Summaries:
    parts, meanings = [(known.keys, known.peaks)], known.meanings.copy()
    for number, members in arrivals.items():
        for start in range(0, len(members), _BATCH):
            ids = list(members[start : start + _BATCH])
            _, hashes, weights = view.weigh(view.side_index.profiles(ids))
            parts.append(_peaks(hashes.astype(np.int64) << 16 | number, weights))
            if (vectors := view.store.documents.vectors(ids)[1]).shape[1] == meanings.shape[1]:
                meanings[number] += vectors.sum(axis=0)
    keys, peaks = _peaks(*map(np.concatenate, zip(*parts, strict=True)))
    return known._replace(keys=keys, peaks=peaks, meanings=meanings, position=view.snapshot.state.position)


def _peaks(keys: NDArray[np.int64], weights: Vectors) -> tuple[NDArray[np.int64], Vectors]:
    order = np.argsort(keys, kind="stable")
    firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    return keys[order[firsts]], np.maximum.reduceat(weights[order], firsts)
