"""The passage index's database. It holds no words: for each passage, its place, its terms' hashes and its vector."""

import json
import secrets
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from truffler.search.analysis import profile
from truffler.search.passages.vectors import unpacked
from truffler.search.side_index import sign_bits
from truffler.store.database import AMONG
from truffler.store.sqlite_files import MAPPED_BYTES
from truffler.store.store import Store

FILE_NAME = "passages.db"
NUMBER_BITS = 24
"""A passage's key is its document's id, followed by so many bits for its number in that document."""

# Raise it when the cutter, the terms or the vectors change, and every passage index is made anew.
_VERSION = 1
_SCHEMA = """
    pragma journal_mode = wal;
    begin immediate;
    create table if not exists state (recipe text, position integer, revision text);
    create table if not exists queue (document integer primary key, position integer, is_cut integer default 0);
    create table if not exists cuts (document integer primary key, digest text, starts blob, signs blob);
    create table if not exists passages (key integer primary key, name text, input integer, terms blob, vector blob);
    insert into state select '', 0, '' where not exists (select 1 from state);
    commit;
"""
_OF_DOCUMENT = f"key >= ?1 << {NUMBER_BITS} and key < (?1 + 1) << {NUMBER_BITS}"


class Row(NamedTuple):
    name: str
    """The passage's id, without its document's."""
    input: int
    """A hash of what the model reads, by which the vector outlasts an edit elsewhere in the document."""
    terms: bytes
    vector: bytes | None


class CutDocument(NamedTuple):
    id: int
    position: int
    """In the change log, when it was queued."""
    digest: str
    starts: list[int]
    rows: list[Row]


def packed_terms(counts: Mapping[str, int]) -> bytes:
    """Four bytes a term: three of its hash, and one for its count."""
    entries = profile(counts)
    return np.asarray(entries["hash"] << 8 | entries["count"].clip(max=255), "<u4").tobytes()


def exists(store: Store) -> bool:
    return (store.index_folder() / FILE_NAME).exists()


class PassageTables:
    """A connection, for one thread and one task. Any number of processes may work on the queue at once."""

    def __init__(self, store: Store) -> None:
        self._store = store
        store.index_folder().mkdir(exist_ok=True)
        self._connection = sqlite3.connect(store.index_folder() / FILE_NAME, timeout=30, isolation_level=None)
        self.execute = self._connection.execute
        try:
            if not self.execute("select 1 from sqlite_schema").fetchone():
                self._connection.executescript(_SCHEMA)
            self.execute(f"pragma mmap_size = {MAPPED_BYTES}")
        except sqlite3.Error:
            self.close()
            raise

    def close(self) -> None:
        self._connection.close()

    def revision(self) -> str:
        """Differs whenever a passage does."""
        return cast(str, self.execute("select revision from state").fetchone()[0])

    def is_current(self) -> bool:
        """Whether it was made as this version would make it, with the collection's model."""
        return bool(self.execute("select recipe = ? from state", [self._recipe()]).fetchone()[0])

    def enqueue_changes(self) -> None:
        query = "select position from state"
        if self.is_current() and self.execute(query).fetchone()[0] == self._store.documents.position():
            return
        with self._writing():
            if not self.is_current():
                self.execute("delete from queue")
                self.execute("delete from cuts")
                self.execute("delete from passages")
                self.execute("update state set recipe = ?, position = 0", [self._recipe()])
            position = self.execute(query).fetchone()[0]
            changes = self._store.documents.standings_since(position)
            wanted = [(id, at) for id, at, is_wanted in changes if is_wanted]
            self._connection.executemany("insert or replace into queue values (?, ?, 0)", wanted)
            self._delete([id for id, _, is_wanted in changes if not is_wanted])
            self.execute("update state set position = ?", [max((at for _, at, _ in changes), default=position)])

    def start_over(self) -> None:
        """Erases what is not searched any more, and has all else checked against its document again."""
        wanted = set(self._store.database.column("select id from documents where kept and gone_at is null"))
        with self._writing():
            self._delete(list(self.known() - wanted))
            self.execute("delete from queue")
            self.execute("update state set position = 0")
        self.execute("pragma wal_checkpoint(truncate)")

    def queued(self, *, only_uncut: bool) -> dict[int, int]:
        """The documents that wait, each with its position in the change log."""
        return dict(self.execute("select document, position from queue where not (? and is_cut)", [only_uncut]))

    def known(self) -> set[int]:
        """The documents that have been cut, now or in an earlier version."""
        return {id for (id,) in self.execute("select document from cuts")}

    def digest(self, id: int) -> str | None:
        row = self.execute("select digest from cuts where document = ?", [id]).fetchone()
        return cast(str, row[0]) if row else None

    def is_complete(self, id: int, digest: str) -> bool:
        query = f"""select 1 from cuts where document = ?1 and digest = ?2
            and not exists (select 1 from passages where {_OF_DOCUMENT} and vector is null)"""
        return bool(self.execute(query, [id, digest]).fetchone())

    def vectors_by_input(self, id: int) -> dict[int, bytes | None]:
        return dict(self.execute(f"select input, vector from passages where {_OF_DOCUMENT}", [id]))

    def dequeue(self, positions: Mapping[int, int]) -> None:
        with self._writing():
            self._connection.executemany("delete from queue where document = ? and position = ?", positions.items())

    def write(self, documents: Sequence[CutDocument], width: int, *, needs_vectors: bool) -> None:
        """Stores documents, and takes those that lack nothing off the queue. One that has changed since is left."""
        with self._writing():
            for id, position, digest, starts, rows in documents:
                mark = "update queue set is_cut = 1 where document = ? and position = ?"
                if not self.execute(mark, [id, position]).rowcount:
                    continue
                vectors = [row.vector for row in rows]
                signs = sign_bits(unpacked(vectors, width)).tobytes() if width and any(vectors) else b""
                values = [id, digest, np.array(starts, "<u4").tobytes(), signs]
                self.execute("insert or replace into cuts values (?, ?, ?, ?)", values)
                self.execute(f"delete from passages where {_OF_DOCUMENT}", [id])
                keyed = ((key, *row) for key, row in enumerate(rows, id << NUMBER_BITS))
                self._connection.executemany("insert into passages values (?, ?, ?, ?, ?)", keyed)
                if all(vectors) or not needs_vectors:
                    self.execute("delete from queue where document = ?", [id])

    def rows(self, keys: NDArray[np.int64]) -> list[tuple[str, bytes, bytes | None]]:
        """The name, the terms and the vector of each of `keys`, which ascend."""
        query = f"select name, terms, vector from passages where key {AMONG} order by key"
        return self.execute(query, [json.dumps(keys.tolist())]).fetchall()

    def _delete(self, ids: Sequence[int]) -> None:
        self.execute(f"delete from queue where document {AMONG}", [json.dumps(ids)])
        self.execute(f"delete from cuts where document {AMONG}", [json.dumps(ids)])
        self._connection.executemany(f"delete from passages where {_OF_DOCUMENT}", ([id] for id in ids))

    def _recipe(self) -> str:
        return f"{_VERSION} {self._store.model}"

    @contextmanager
    def _writing(self) -> Iterator[None]:
        self.execute("pragma synchronous = normal")
        self.execute("pragma secure_delete = on")
        with self._connection:
            self.execute("begin immediate")
            yield
            self.execute("update state set revision = ?", [secrets.token_hex(8)])
