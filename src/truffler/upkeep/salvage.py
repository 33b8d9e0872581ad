"""Copies every row that can still be read out of a damaged SQLite file."""

import mmap
import re
import shutil
import sqlite3
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from importlib import resources
from pathlib import Path
from typing import Any

from truffler.store import migrations
from truffler.store.database import FORMAT, Database
from truffler.types.errors import TrufflerError
from truffler.types.progress import Progress
from truffler.upkeep.integrity import GARBLED_SETTINGS, unless_damaged

_Row = tuple[Any, ...]

_TABLES = """
    select name, wr from pragma_table_list where schema = 'main' and type = 'table' and name not glob 'sqlite_*'
    order by name
"""
_PAGE_COUNT = slice(28, 32)
"""In the file's header. At zero, SQLite goes by the size of the file."""
_DEFINITION = re.compile(rb'table(\w+)\1(.{1,4}?)CREATE TABLE "?\1\b', re.DOTALL)
"""The start of a row of `sqlite_schema`: the type, the name twice, the root page and the SQL."""
_SKIPS = [1 << power for power in range(62)]


def salvage(damaged: Path, fresh: Database, progress: Progress) -> set[str]:
    """Fills the empty database `fresh`, and returns the names of the tables that have lost rows."""
    if not damaged.exists():
        return set(fresh.column(_TABLES))
    readable = _with_a_first_page(damaged, fresh)
    with closing(sqlite3.connect(readable)) as old:
        # Or SQLite refuses the whole of a file that is shorter than its header says.
        old.execute("pragma writable_schema = on")
        if is_format_1 := _is_format_1(old, trust_header=readable == damaged):
            # Its rows go into tables of their own shape, and are then upgraded like any others.
            drops = "".join(f"drop table {name};" for name in fresh.column(_TABLES))
            fresh.connection.executescript(f"drop view bodies; {drops} pragma user_version = 1; {_format_1()}")
        with fresh.transaction():
            incomplete = _copy_tables(old, fresh, progress)
            if fresh.execute(f"delete from {GARBLED_SETTINGS}").rowcount:
                incomplete.add("settings")
    if is_format_1:
        migrations.upgrade(fresh.connection, FORMAT)
    return incomplete


def _copy_tables(old: sqlite3.Connection, fresh: Database, progress: Progress) -> set[str]:
    tables, incomplete = dict(map(tuple, fresh.execute(_TABLES))), set()
    for done, (name, has_no_rowid) in enumerate(tables.items()):
        progress("Salvaging the database", done, len(tables))
        if not _copy(_Table(old, fresh, name, has_no_rowid), fresh):
            incomplete.add(name)
    with unless_damaged():
        for name, last in old.execute("select name, seq from sqlite_sequence"):
            reserve_ids(fresh, name, last)
    return incomplete


def _format_1() -> str:
    return resources.files(migrations).joinpath("format_1.sql").read_text(encoding="utf-8")


def _is_format_1(old: sqlite3.Connection, *, trust_header: bool) -> bool:
    with unless_damaged():
        if trust_header:
            found = old.execute("pragma user_version").fetchone()[0]
            if found > FORMAT:
                raise TrufflerError(f"The damaged database has format {found}, which is newer. Upgrade truffler.")
            return bool(found == 1)
        columns = old.execute("select name from pragma_table_info('documents')").fetchall()
        return bool(columns) and ("relative_path",) not in columns
    return False


def _with_a_first_page(damaged: Path, fresh: Database) -> Path:
    """The damaged file, or if its first page (SQLite's header and schema) is unreadable, a copy with a substitute.

    That page leads to all others, and is written most often. It is the same in all collections that have had the same
    formats, so the page of each history of formats is tried.
    """
    if _count_tables(damaged):
        return damaged
    with closing(sqlite3.connect(":memory:")) as other:
        other.executescript(_format_1())
        images = [other.serialize()]
        migrations.upgrade(other, FORMAT)
        definitions = dict(other.execute("select name, sql from sqlite_schema"))
        images += [other.serialize(), fresh.connection.serialize()]
    patched, size = Path(shutil.copyfile(damaged, fresh.folder / "patched.db")), fresh.value("pragma page_size")

    def patch(image: bytes) -> int:
        page = bytearray(image[:size])
        page[_PAGE_COUNT] = bytes(4)
        with patched.open("r+b") as file:
            file.write(page)
        return _count_tables(patched)

    patch(best := max(images, key=patch))
    if best is not images[-1] and damaged.stat().st_size:
        # An upgrade may have put some definitions on a new page, to which only the lost one led.
        with damaged.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            roots = {name.decode(): int.from_bytes(page) for name, page in _DEFINITION.findall(data)}
        with unless_damaged(), closing(sqlite3.connect(patched)) as old, old:
            old.execute("pragma writable_schema = on")
            old.executemany(
                "insert into sqlite_schema select 'table', ?1, ?1, ?2, ?3 "
                "where not exists (select 1 from sqlite_schema where name = ?1)",
                [(name, page, definitions[name]) for name, page in roots.items() if name in definitions],
            )
    return patched


def _count_tables(path: Path) -> int:
    with unless_damaged(), closing(sqlite3.connect(path)) as old:
        old.execute("pragma writable_schema = on")
        old.execute("select * from settings limit 0")
        return len(old.execute(_TABLES).fetchall())
    return 0


def reserve_ids(database: Database, table: str, last: int) -> None:
    """Sees that no new row of `table` gets an id up to `last`."""
    if not database.execute("update sqlite_sequence set seq = max(seq, ?) where name = ?", last, table).rowcount:
        database.insert("sqlite_sequence", name=table, seq=last)


def _copy(table: "_Table", fresh: Database) -> bool:
    insert = f"insert into {table.name} ({', '.join(table.columns)}) values ({', '.join('?' * len(table.columns))})"
    for row in table.rows():
        is_taken = False
        with suppress(sqlite3.IntegrityError):
            is_taken = table.fits(row) and bool(fresh.connection.execute(insert, row))
        table.is_whole &= is_taken
    return table.is_whole


class _Table:
    """Reads a row at a time, since a cursor that meets a bad page drops the good row before it."""

    def __init__(self, old: sqlite3.Connection, fresh: Database, name: str, has_no_rowid: bool) -> None:
        about = fresh.execute("select name, type, pk from pragma_table_info(?)", name).fetchall()
        self.name = name
        self.columns = [column for column, _, _ in about]
        self.is_whole = True
        self._old = old
        self._types = [{"integer": int, "text": str, "blob": bytes}.get(kind.lower(), object) for _, kind, _ in about]
        primary = [column for column, _, place in sorted(about, key=lambda column: column[2]) if place]
        self._key = primary if has_no_rowid else ["rowid"]

    def fits(self, row: _Row) -> bool:
        return all(value is None or isinstance(value, kind) for value, kind in zip(row, self._types, strict=True))

    def rows(self) -> Iterator[_Row]:
        """Goes forward up to a bad page, then skips past it and comes back to it from the other side."""
        start: _Row | None = None
        while True:
            last, has_ended = yield from self._walk(start, ">")
            if has_ended:
                return
            self.is_whole = False
            beyond = self._beyond(last)
            yield from self._walk(beyond, "<", until=last)
            if beyond is None:
                return
            start = (beyond[0] - 1,)

    def _walk(
        self, key: _Row | None, direction: str, until: _Row | None = None
    ) -> Generator[_Row, None, tuple[_Row | None, bool]]:
        """Returns the last key that it read, and whether it came to the end."""
        with unless_damaged():
            while row := self._next(key, direction):
                found = row[: len(self._key)]
                if self._key == ["rowid"] and key and (found <= key if direction == ">" else found >= key):
                    return key, False
                if found == until or (self._key == ["rowid"] and until and found < until):
                    break
                yield row[len(self._key) :]
                key = found
            return key, True
        return key, False

    def _beyond(self, key: _Row | None) -> _Row | None:
        """The key of some readable row after the damage that follows `key`."""
        after = key[0] if key else 0
        for skip in _SKIPS if self._key == ["rowid"] else []:
            with unless_damaged():
                row = self._next((min(after + skip, 2**63 - 1),), ">")
                return row[:1] if row and row[0] > after + 1 else None
        return None

    def _next(self, key: _Row | None, direction: str) -> _Row | None:
        names = ", ".join(self._key)
        where = f"where ({names}) {direction} ({', '.join('?' * len(key))})" if key else ""
        order = ", ".join(f"{name} {'asc' if direction == '>' else 'desc'}" for name in self._key)
        query = f"select {names}, {', '.join(self.columns)} from {self.name} {where} order by {order} limit 1"
        row: _Row | None = self._old.execute(query, key or ()).fetchone()
        return row
