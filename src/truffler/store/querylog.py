"""What people have searched for. It has a database of its own, so that a search never waits for a crawl."""

import logging
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from truffler.store import sqlite_files
from truffler.store.database import FILE_NAME as COLLECTION_FILE
from truffler.types import clock
from truffler.types.errors import TrufflerError

FILE_NAME = "queries.db"

_BUSY_SECONDS = 2
_SETUP = """
    pragma synchronous = off;
    pragma secure_delete = on;
    create table if not exists queries (
        key text primary key,  -- the text without regard to case
        text text not null,
        times integer not null,
        hits integer not null,  -- the last time
        asked_at text not null
    ) without rowid;
    create table if not exists attributes (name text primary key, times integer not null) without rowid;
"""


def attribute_key(name: str) -> str:
    """The form in which attribute names are compared: "Storm_Category" gives "storm category"."""
    return " ".join(name.casefold().replace("_", " ").replace("-", " ").split()).rstrip(": ")


class QueryLog:
    """`collection.queries`: counts of past searches, for completions and for the annotation form."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._path = folder / FILE_NAME
        # A file of its own, so that the choice outlasts a log that is cleared or damaged.
        self._off = folder / "queries.off"

    @property
    def enabled(self) -> bool:
        """Whether searches are recorded. Turning it off keeps what is there."""
        return not self._off.exists()

    @enabled.setter
    def enabled(self, wanted: bool) -> None:
        self._require_writable()
        if wanted:
            self._off.unlink(missing_ok=True)
        else:
            self._off.touch()

    def frequent(self, limit: int = 20) -> dict[str, int]:
        """The commonest queries, each with how often it was asked."""
        return self._counts("select text, times from queries order by times desc, asked_at desc limit ?", limit)

    def completions(self, start: str, limit: int = 10) -> list[str]:
        """The commonest queries that begin with `start` and found something."""
        key = " ".join(start.encode(errors="replace").decode().casefold().split()) + " " * start[-1:].isspace()
        sql = "select text, times from queries where key between ? and ? and hits order by times desc, key limit ?"
        return list(self._counts(sql, key, key + "\U0010ffff", limit))

    def attributes(self) -> dict[str, int]:
        """How many searches have filtered by each attribute, commonest first. Names are as `attribute_key` has them."""
        return self._counts("select name, times from attributes order by times desc, name")

    def clear(self) -> None:
        self._require_writable()
        for path in (self._path, self._path.with_name(f"{FILE_NAME}-journal")):
            path.unlink(missing_ok=True)

    def _is_writable(self) -> bool:
        return sqlite_files.is_writable(self._folder / COLLECTION_FILE)

    def _require_writable(self) -> None:
        if not self._is_writable():
            raise TrufflerError(f"{self._folder} is read-only, so its query log cannot be changed. Ask its owner.")

    def _counts(self, sql: str, *values: object) -> dict[str, int]:
        if not self._path.exists():
            return {}
        with self._open() as database:
            return dict(database.execute(sql, values))

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path, timeout=_BUSY_SECONDS)) as database, database:
                database.executescript(_SETUP)
                yield database
        except sqlite3.DatabaseError as error:
            raise TrufflerError(
                f"The query log {self._path} cannot be used ({error}). `truffler queries --clear` starts a new one."
            ) from error


class QueryRecorder(QueryLog):
    """A `QueryLog` that can also record searches. It is not part of the public API."""

    def record(self, query: str, hits: int, attributes: Iterable[str] = ()) -> None:
        """Counts one search, and the attributes it filtered by. A log that cannot be written fails no search."""
        text = " ".join(query.split())
        if not text or not self.enabled or not self._is_writable():
            return
        try:
            with self._open() as database:
                database.execute(
                    "insert into queries values (?1, ?2, 1, ?3, ?4) "
                    "on conflict do update set text = ?2, times = times + 1, hits = ?3, asked_at = ?4",
                    (text.casefold(), text, hits, clock.now()),
                )
                database.executemany(
                    "insert into attributes values (?, 1) on conflict do update set times = times + 1",
                    [(name,) for name in set(map(attribute_key, attributes))],
                )
        except TrufflerError as error:
            logging.getLogger(__name__).info("%s", error)
