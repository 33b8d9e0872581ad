"""The passage index as one search sees it."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from truffler.language.encoder import Vectors
from truffler.language.tfidf import inverse_frequencies
from truffler.language.vector_types import TransformerVectors
from truffler.search.analysis import PROFILE, Profile, Span
from truffler.search.index_reader import SnapshotCache, nearest_by_signs, weigh
from truffler.search.passages.storage import NUMBER_BITS, PassageTables
from truffler.search.passages.vectors import unpacked
from truffler.search.side_index import SLOTS
from truffler.search.text_index import Ids
from truffler.store.store import Store

Keys = NDArray[np.int64]

_SAMPLE = 4000
_START_BITS = 32


class Snapshot:
    """What stays in memory between searches: about 70 bytes a passage."""

    def __init__(self, tables: PassageTables) -> None:
        rows = tables.execute("select document, starts, signs from cuts order by document").fetchall()
        counts = np.array([len(starts) // 4 for _, starts, _ in rows], np.int64)
        self.documents = np.repeat(np.array([id for id, _, _ in rows], np.int64), counts)
        numbers = np.arange(len(self.documents)) - np.repeat(np.cumsum(counts) - counts, counts)
        self.keys: Keys = self.documents << NUMBER_BITS | numbers
        self.places = self.documents << _START_BITS | np.frombuffer(b"".join(starts for _, starts, _ in rows), "<u4")
        signed = self.keys[np.repeat(np.array([bool(signs) for _, _, signs in rows], bool), counts)]
        bits = np.frombuffer(b"".join(signs for _, _, signs in rows), np.uint64)
        bits = bits.reshape(len(signed), -1 if len(signed) else 0)
        filled = bits.any(axis=1)
        self.vector_keys, self.signs = signed[filled], np.ascontiguousarray(bits[filled].T)
        # A sample tells the common terms from the rare, which is all that comparing passages needs.
        sample = tables.rows(self.keys[:: len(self.keys) // _SAMPLE + 1])
        terms = np.frombuffer(b"".join(terms for _, terms, _ in sample), "<u4")
        self.doc_freq = np.bincount((terms >> 8) % SLOTS, minlength=SLOTS).astype(np.int32)
        self.sampled = len(sample)
        self.idf = inverse_frequencies(len(sample), self.doc_freq, floor=0.1)
        self.mean_length = max(1.0, float((terms & 255).sum()) / max(1, len(sample)))


@dataclass(frozen=True, slots=True)
class Candidates:
    """Some passages, in the order of their keys."""

    keys: Keys
    names: list[str]
    vectors: TransformerVectors
    terms: Profile
    """Those of all the passages, one after the other."""
    edges: NDArray[np.int64]
    """Where each passage's terms start, and then where the last one's end."""

    def profiles(self, numbers: NDArray[np.int64]) -> list[Profile]:
        spans = zip(self.edges[numbers].tolist(), self.edges[numbers + 1].tolist(), strict=True)
        return [self.terms[start:end] for start, end in spans]


@dataclass(frozen=True, slots=True)
class PassageView:
    tables: PassageTables
    snapshot: Snapshot

    def load(self, keys: Keys, width: int) -> Candidates:
        keys = np.unique(keys)
        rows = self.tables.rows(keys)
        packed = np.frombuffer(b"".join(terms for _, terms, _ in rows), "<u4")
        terms = np.empty(len(packed), PROFILE)
        terms["hash"], terms["count"] = packed >> 8, packed & 255
        vectors = unpacked([vector if width else None for _, _, vector in rows], width)
        edges = np.cumsum([0, *(len(terms) // 4 for _, terms, _ in rows)])
        return Candidates(keys, [name for name, _, _ in rows], vectors, terms, edges)

    def within(self, spans: Sequence[tuple[int, Span]], most: int) -> Keys:
        """Up to `most` passages that overlap these stretches of documents' texts, the first ones first."""
        snapshot = self.snapshot
        ids, starts, ends = np.array([(id, *span) for id, span in spans], np.int64).reshape(-1, 3).T
        firsts = np.maximum(
            np.searchsorted(snapshot.places, ids << _START_BITS | starts.clip(0), "right") - 1,
            np.searchsorted(snapshot.documents, ids),
        )
        lasts = np.searchsorted(snapshot.places, ids << _START_BITS | ends.clip(0))
        found = [snapshot.keys[first:last] for first, last in zip(firsts.tolist(), lasts.tolist(), strict=True)]
        keys: Keys = np.concatenate([snapshot.keys[:0], *found])[:most]
        return keys

    def nearest(self, vector: TransformerVectors, among: Ids | None, wanted: int) -> Keys:
        """Approximate nearest neighbours, in the documents `among` or in all. Callers rescore them."""
        keys = self.snapshot.vector_keys
        if not len(keys) or not len(vector):
            return np.empty(0, np.int64)
        rows = None if among is None else np.isin(keys >> NUMBER_BITS, np.asarray(among.to_array(), np.int64))
        return nearest_by_signs(keys, self.snapshot.signs, vector, rows, wanted)

    def span(self, key: int) -> Span:
        """From the passage's start in its document's text to the next one's."""
        snapshot, mask = self.snapshot, (1 << _START_BITS) - 1
        number = int(np.searchsorted(snapshot.keys, key))
        is_last = number + 1 == len(snapshot.keys) or snapshot.keys[number + 1] != key + 1
        return Span(int(snapshot.places[number]) & mask, mask if is_last else int(snapshot.places[number + 1]) & mask)

    def weigh(self, profiles: Sequence[Profile]) -> tuple[NDArray[np.int64], NDArray[np.uint32], Vectors]:
        return weigh(profiles, self.snapshot.idf)


class PassageReader:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._snapshots = SnapshotCache[Snapshot]()

    @contextmanager
    def view(self) -> Iterator[PassageView]:
        with closing(PassageTables(self._store)) as tables:
            tables.execute("begin")
            yield PassageView(tables, self._snapshots.get(tables.revision(), lambda: Snapshot(tables)))
