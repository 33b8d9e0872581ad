"""The index as one search sees it."""

import logging
import threading
from collections.abc import Callable, Hashable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, cast

import numpy as np
from filelock import Timeout
from numpy.typing import NDArray
from pyroaring import BitMap, FrozenBitMap
from tantivy import Query

from truffler.language.encoder import Vectors
from truffler.language.tfidf import inverse_frequencies, term_weights
from truffler.language.threads import one_thread
from truffler.language.vector_types import TransformerVectors
from truffler.search import index
from truffler.search.analysis import Profile, stemming_language
from truffler.search.filter_values import EVERYTHING
from truffler.search.side_index import SLOTS, IndexState, SideIndex, sign_bits
from truffler.search.text_index import Ids, TextIndex
from truffler.store.sqlite_files import MAPPED_BYTES
from truffler.store.store import Store
from truffler.types.errors import TrufflerError

log = logging.getLogger(__name__)

T = TypeVar("T")

_SECONDS_FOR_A_FIRST_INDEX = 30
_FAR_BEHIND = 2000
_SIGNS_AT_ONCE = 8192
_MOST_REMEMBERED = 32


class Snapshot:
    """What stays in memory between searches. It never changes, so threads share it."""

    def __init__(self, store: Store, side_index: SideIndex, state: IndexState) -> None:
        self.state = state
        self.text = TextIndex(index.folder_of(store) / "text")
        self.everything = FrozenBitMap(side_index.bitmap(EVERYTHING))
        self.idf = inverse_frequencies(len(self.everything), side_index.doc_freq(), floor=0.1)
        self.vector_ids, self.signs = side_index.signs()
        sizes = {language: len(bitmap) for language, bitmap in side_index.bitmaps("lang").items()}
        unknown, assumed = len(self.everything) - sum(sizes.values()), stemming_language("")
        if unknown or not sizes:
            sizes[assumed] = sizes.get(assumed, 0) + unknown
        self.languages = sorted(sizes, key=lambda language: (-sizes[language], language))
        query = "select id, duplicate_of from documents where duplicate_of is not null"
        self.originals: dict[int, int] = dict(map(tuple, store.database.execute(query)))
        self.copies = FrozenBitMap(self.originals)
        self._remembered: dict[Hashable, Any] = {}

    def remembered(self, key: Hashable, read: Callable[[], T]) -> T:
        """What `read` gave the first time. Callers must not change it."""
        remembered = self._remembered
        if key not in remembered:
            if len(remembered) >= _MOST_REMEMBERED:
                remembered = self._remembered = {}
            remembered[key] = read()
        return cast(T, remembered[key])


@dataclass(frozen=True, slots=True)
class IndexView:
    store: Store
    side_index: SideIndex
    snapshot: Snapshot
    everything: Ids
    """The documents that may be found."""

    @property
    def text(self) -> TextIndex:
        return self.snapshot.text

    def matches(self, query: Query) -> BitMap:
        return self.text.matches(query, self.everything.max() if self.everything else 0) & self.everything

    def bitmaps(self, name: str) -> dict[str, BitMap]:
        """The documents with each value of a filter, in the values' order."""
        return self.snapshot.remembered(name, lambda: self.side_index.bitmaps(name))

    def attribute(self, name: str) -> NDArray[np.void]:
        """`SideIndex.attribute`, read once."""
        return self.snapshot.remembered(("attribute", name), lambda: self.side_index.attribute(name))

    def nearest(self, vector: TransformerVectors, among: Ids, wanted: int) -> list[int]:
        """Approximate nearest neighbours, by the Hamming distance of the vectors' sign bits. Callers rescore them."""
        ids, signs = self.snapshot.vector_ids, self.snapshot.signs
        if not len(ids) or not among:
            return []
        rows = None
        if len(among) < len(self.snapshot.everything):
            allowed = np.zeros(max(among.max(), ids[-1]) + 1, bool)
            allowed[np.asarray(among.to_array())] = True
            rows = allowed[ids]
        return list(nearest_by_signs(ids, signs, vector, rows, wanted).tolist())

    def weigh(self, profiles: Sequence[Profile]) -> tuple[NDArray[np.int64], NDArray[np.uint32], Vectors]:
        return weigh(profiles, self.snapshot.idf)


def weigh(profiles: Sequence[Profile], idf: Vectors) -> tuple[NDArray[np.int64], NDArray[np.uint32], Vectors]:
    """The unit TF-IDF vectors of `profiles`, as the row, the term's hash and the weight of each entry."""
    rows = np.repeat(np.arange(len(profiles)), [len(profile) for profile in profiles])
    entries = np.frombuffer(b"".join(profile.tobytes() for profile in profiles), profiles[0].dtype)
    hashes, counts = entries["hash"].copy(), entries["count"].astype(np.float32)
    weights = term_weights(counts, idf.take(hashes & (SLOTS - 1)))
    lengths = np.sqrt(np.bincount(rows, weights**2)).astype(np.float32)
    return rows, hashes, weights / lengths.take(rows)


def nearest_by_signs(
    ids: NDArray[np.int64],
    signs: NDArray[np.uint64],
    vector: TransformerVectors,
    allowed: NDArray[np.bool_] | None,
    wanted: int,
) -> NDArray[np.int64]:
    """The `wanted` of the `allowed` ids whose columns of `signs` differ least from the vector's."""
    distances = _differing_bits(signs, sign_bits(vector[None])[0])
    if allowed is not None:
        rows = np.flatnonzero(allowed)
        ids, distances = ids[rows], distances[rows]
    if len(ids) > wanted:
        # The nearest of every few are no nearer than the nearest of all, and much quicker to find.
        few = distances[:: max(1, len(ids) // (40 * wanted))]
        near = np.flatnonzero(distances <= np.partition(few, wanted - 1)[wanted - 1])
        ids = ids[near[np.argsort(distances[near], kind="stable")[:wanted]]]
    return ids


def _differing_bits(signs: NDArray[np.uint64], words: NDArray[np.uint64]) -> NDArray[np.uint16]:
    """Worked out in blocks that stay in the processor's cache."""
    distances = np.empty(signs.shape[1], np.uint16)
    for start in range(0, len(distances), _SIGNS_AT_ONCE):
        block = slice(start, start + _SIGNS_AT_ONCE)
        np.bitwise_count(signs[:, block] ^ words[:, None]).sum(axis=0, dtype=np.uint16, out=distances[block])
    return distances


class SnapshotCache(Generic[T]):
    """Holds the latest snapshot of an index, which threads share."""

    def __init__(self) -> None:
        self._latest: tuple[object, T] | None = None
        self._loading = threading.Lock()

    def get(self, state: object, load: Callable[[], T]) -> T:
        """Calls `load` unless the index is in the `state` that it had last time."""
        with self._loading:
            if self._latest is None or self._latest[0] != state:
                self._latest = state, load()
            return self._latest[1]


class IndexReader:
    """Hands out views of an index that is as fresh as it can be made without waiting for another writer."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._snapshots = SnapshotCache[Snapshot]()

    def read(self, work: Callable[[IndexView], T]) -> T:
        """What `work` makes of the index. One that is missing or damaged is built anew, and `work` runs again."""
        try:
            return self._read(work)
        except index.DamagedError as error:
            log.info("%s", error)
        try:
            with self._store.database.lock("index").acquire(timeout=_SECONDS_FOR_A_FIRST_INDEX):
                # Whoever held the lock may have mended it.
                index.update(self._store)
                try:
                    return self._read(work)
                except index.DamagedError:
                    log.warning("The index is damaged, and is being built anew.")
                    index.update(self._store, anew=True)
        except Timeout:
            raise TrufflerError("Another process is building the index. Search again when it has ended.") from None
        return self._read(work)

    def _read(self, work: Callable[[IndexView], T]) -> T:
        store = self._store
        # A search reads hundreds of scattered rows, and a mapped file spares a system call for each.
        store.database.execute(f"pragma mmap_size = {MAPPED_BYTES}")
        with one_thread(), index.translating_errors(store), closing(SideIndex(index.folder_of(store))) as side_index:
            if index.state_of(store, side_index).position == store.documents.position() or not self._caught_up():
                return work(self._view(side_index))
        with one_thread(), index.translating_errors(store), closing(SideIndex(index.folder_of(store))) as side_index:
            return work(self._view(side_index))

    def _caught_up(self) -> bool:
        try:
            with self._store.database.lock("index").acquire(blocking=False):
                index.update(self._store)
        except Timeout:
            return False
        except (TrufflerError, OSError) as error:
            log.warning("The latest changes are not searched. %s", error)
        return True

    def _view(self, side_index: SideIndex) -> IndexView:
        side_index.execute("begin")
        state = side_index.state()
        snapshot = self._snapshots.get(state, lambda: Snapshot(self._store, side_index, state))
        pending = self._store.documents.standings_since(state.position)
        if len(pending) > _FAR_BEHIND:
            log.warning("The index is still being written, and lacks %s changes.", f"{len(pending):,}")
        withdrawn = BitMap(id for id, _, stays in pending if not stays)
        return IndexView(self._store, side_index, snapshot, snapshot.everything - withdrawn)
