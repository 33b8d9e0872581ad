"""The index's own database: bitmaps, attributes, term profiles and binary-quantised vectors. All of it is derived."""

import json
import secrets
import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from truffler.language.vector_types import TransformerVectors
from truffler.search.analysis import LEADING_TERMS, PROFILE, Analysis, Profile, profile
from truffler.search.filter_values import Attribute, Key
from truffler.store import sqlite_files
from truffler.store.database import AMONG

FILE_NAME = "catalogue.db"
SLOTS = 1 << 18
"""Terms are counted by their hashes in so many slots. Rare terms that share a slot still look rare."""

_BLOCK = 512
_SHORT_DOCUMENT = 40
"""With up to this many words, it is quick to analyse again, so its leading terms are not stored."""
_SCHEMA = """
    pragma journal_mode = wal;
    begin;
    create table state (edition text, recipe text, position integer);
    create table spread (counts blob);  -- for each slot, how many documents have a term in it
    create table bitmaps (id integer primary key, name text, value text, bitmap blob, unique (name, value));
    create table attributes (
        name text, document integer, digest integer, value text, number real, primary key (name, document, digest)
    ) without rowid;
    -- For taking a document out again: its rows in bitmaps and the names of its attributes, both JSON.
    create table filed (document integer primary key, bitmaps text, attributes text);
    create table profiles (document integer primary key, digest integer, leading text, profile blob);
    create table signs (block integer primary key, bits blob);  -- a row of bits for each id in the block
"""


class IndexState(NamedTuple):
    edition: str
    """Differs each time the index is built anew."""
    recipe: str
    position: int
    """In the collection's change log."""


def sign_bits(vectors: TransformerVectors) -> NDArray[np.uint64]:
    """A row of 64-bit words for each vector, with a bit set where it is positive."""
    return np.packbits(np.pad(vectors > 0, [(0, 0), (0, -vectors.shape[1] % 64)]), axis=1).view(np.uint64)


def _packed(doc_freq: NDArray[np.int32]) -> bytes:
    """Deflated while it is mostly zeros, or a small collection would carry a megabyte of them."""
    return zlib.compress(doc_freq.tobytes(), 1) if np.count_nonzero(doc_freq) < SLOTS // 8 else doc_freq.tobytes()


class SideIndex:
    """A connection to the SQLite database beside the tantivy index, for one thread and one task."""

    def __init__(self, folder: Path, *, create: bool = False) -> None:
        uri = sqlite_files.uri((folder / FILE_NAME).absolute(), "mode=rwc" if create else "mode=rw")
        self.connection = sqlite3.connect(uri, uri=True, timeout=30)

    def close(self) -> None:
        self.connection.close()

    def execute(self, sql: str, *values: Any) -> sqlite3.Cursor:
        return self.connection.execute(sql, values)

    def state(self) -> IndexState:
        return IndexState(*self.execute("select * from state").fetchone())

    def bitmap(self, key: Key) -> BitMap:
        return self.union("name = ? and value = ?", *key)

    def union(self, condition: str, *values: Any) -> BitMap:
        rows = self.execute(f"select bitmap from bitmaps where {condition}", *values)
        return BitMap.union(BitMap(), *(BitMap.deserialize(blob) for (blob,) in rows))

    def bitmaps(self, name: str) -> dict[str, BitMap]:
        rows = self.execute("select value, bitmap from bitmaps where name = ? order by value", name)
        return {value: BitMap.deserialize(blob) for value, blob in rows}

    def attribute(self, name: str) -> NDArray[np.void]:
        """A row for each value of an attribute: its document, its digest, and its number or else NaN."""
        rows = self.execute("select document, digest, number from attributes where name = ?", name)
        return np.fromiter(rows, [("document", np.uint32), ("digest", np.int64), ("number", np.float64)])

    def doc_freq(self) -> NDArray[np.int32]:
        (counts,) = self.execute("select counts from spread").fetchone()
        return np.frombuffer(counts if len(counts) == SLOTS * 4 else zlib.decompress(counts), "<i4")

    def profiles(self, ids: Sequence[int], terms: int = 1 << 24) -> list[Profile]:
        """The profile of each document, cut to its commonest `terms`."""
        blobs = self.column(f"substr(profile, 1, {terms * PROFILE.itemsize})", ids)
        return [np.frombuffer(blobs.get(id) or b"", PROFILE) for id in ids]

    def column(self, column: str, ids: Sequence[int]) -> dict[int, Any]:
        """One column of the table `profiles`, by document."""
        return dict(self.execute(f"select document, {column} from profiles where document {AMONG}", json.dumps(ids)))

    def signs(self) -> tuple[NDArray[np.int64], NDArray[np.uint64]]:
        """The documents that have a vector, and its sign bits: a column for each, which compares fastest."""
        blocks = self.execute("select * from signs order by block").fetchall()
        ids = (np.array([block for block, _ in blocks], np.int64)[:, None] * _BLOCK + np.arange(_BLOCK)).ravel()
        bits = np.frombuffer(b"".join(blob for _, blob in blocks), np.uint64).reshape(len(ids), -1 if blocks else 0)
        filled = bits.any(axis=1)
        return ids[filled], np.ascontiguousarray(bits[filled].T)


class SideIndexWriter:
    """Changes to the side index, which appear together at `commit`."""

    def __init__(self, side_index: SideIndex) -> None:
        self._side_index = side_index
        self._execute = side_index.execute
        self._execute("pragma synchronous = normal")
        self._doc_freq = side_index.doc_freq().copy()
        self._bitmap_ids: dict[Key, int] = {}
        self._joining: dict[int, BitMap] = defaultdict(BitMap)
        self._leaving: dict[int, BitMap] = defaultdict(BitMap)

    @staticmethod
    def start(side_index: SideIndex, recipe: str) -> None:
        """Makes the tables of an empty side index."""
        side_index.connection.executescript(_SCHEMA)
        side_index.execute("insert into state values (?, ?, 0)", secrets.token_hex(8), recipe)
        side_index.execute("insert into spread values (?)", _packed(np.zeros(SLOTS, "<i4")))
        side_index.connection.commit()

    def add_filter_values(self, id: int, keys: Iterable[Key], attributes: Sequence[Attribute]) -> None:
        bitmaps = list(map(self._bitmap_id, keys))
        for bitmap in bitmaps:
            self._joining[bitmap].add(id)
        names = {attribute.name for attribute in attributes}
        self._execute(
            "insert into filed values (?, ?, ?)", id, json.dumps(bitmaps).replace(" ", ""), json.dumps([*names])
        )
        self._side_index.connection.executemany(
            "insert into attributes values (?, ?, ?, ?, ?)", ((name, id, *rest) for name, *rest in attributes)
        )

    def remove_filter_values(self, ids: Sequence[int]) -> None:
        for id, bitmaps, names in self._execute(f"select * from filed where document {AMONG}", json.dumps(ids)):
            for bitmap in json.loads(bitmaps):
                self._leaving[bitmap].add(id)
            self._execute(f"delete from attributes where name {AMONG} and document = ?", names, id)
        self._execute(f"delete from filed where document {AMONG}", json.dumps(ids))

    def add_profile(self, id: int, digest: int, analysis: Analysis, word_count: int) -> None:
        terms, spellings = profile(analysis.counts), list(analysis.counts)
        order = np.argsort(~terms["count"], kind="stable")
        terms, leading = terms[order], " ".join(spellings[n] for n in order[:LEADING_TERMS].tolist())
        self._doc_freq[terms["hash"] % SLOTS] += 1
        self._execute(
            "insert into profiles values (?, ?, ?, ?)",
            id,
            digest,
            leading if word_count > _SHORT_DOCUMENT else None,
            terms.tobytes(),
        )

    def drop_profile(self, id: int) -> None:
        self._doc_freq[self._side_index.profiles([id])[0]["hash"] % SLOTS] -= 1
        self._execute("delete from profiles where document = ?", id)

    def set_signs(self, ids: NDArray[np.int64], vectors: TransformerVectors, *, cleared: Iterable[int]) -> None:
        new = dict(zip(ids.tolist(), sign_bits(vectors), strict=True))
        for block, members in groupby(sorted({*cleared, *new}), lambda id: id // _BLOCK):
            stored = self._execute("select bits from signs where block = ?", block).fetchone()
            if stored or new:
                blob = stored[0] if stored else bytes(_BLOCK * next(iter(new.values())).nbytes)
                bits = np.frombuffer(blob, np.uint64).reshape(_BLOCK, -1).copy()
                for id in members:
                    bits[id % _BLOCK] = new.get(id, 0)
                self._execute("insert or replace into signs values (?, ?)", block, bits.tobytes())

    def commit(self, position: int) -> None:
        for id in self._joining.keys() | self._leaving.keys():
            bitmap = (self._side_index.union("id = ?", id) - self._leaving[id]) | self._joining[id]
            bitmap.run_optimize()
            if bitmap:
                self._execute("update bitmaps set bitmap = ? where id = ?", bitmap.serialize(), id)
            else:
                self._execute("delete from bitmaps where id = ?", id)
        self._execute("update spread set counts = ?", _packed(self._doc_freq))
        self._execute("update state set position = ?", position)
        self._side_index.connection.commit()

    def _bitmap_id(self, key: Key) -> int:
        if key not in self._bitmap_ids:
            self._execute("insert or ignore into bitmaps values (null, ?, ?, ?)", *key, BitMap().serialize())
            (self._bitmap_ids[key],) = self._execute(
                "select id from bitmaps where name = ? and value = ?", *key
            ).fetchone()
        return self._bitmap_ids[key]
