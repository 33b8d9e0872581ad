"""Reads the records of tables again from the archive.

Format 1 left out their long columns, cut day-first dates to the year, and took rows that differ only in their further
columns for copies. A record whose original is lost stays as it is.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from truffler.store import local_paths
from truffler.store.archive import digest
from truffler.types.errors import UnreadableError
from truffler.types.reading import Original

if TYPE_CHECKING:
    from truffler.reading.columns import Row

_CURRENT = "select archive, offset, length, digest from versions where document = ? order by number desc"


def upgrade(connection: sqlite3.Connection) -> None:
    connection.execute("drop index documents_by_source_and_title")
    connection.execute("create index documents_by_hash on documents (hash) where source_id is not null")
    tables = defaultdict(list)
    for id, identity in connection.execute("select id, identity from documents where type = 'record' order by id"):
        tables[local_paths.file_address(identity)].append(id)
    for ids in tables.values():
        _read_table(connection, ids)
    _part_copies(connection)


def _read_table(connection: sqlite3.Connection, ids: list[int]) -> None:
    from truffler.reading.fingerprint import fingerprint_of
    from truffler.reading.records import TableDates, read_record

    dates = TableDates()
    for _, row in _rows(connection, ids):
        dates.see(row)
    for id, row in _rows(connection, ids):
        reading = read_record(Original(json.dumps(dates.settled(row)).encode()))
        if "pairs" not in reading.metadata:
            continue
        patch = json.dumps({name: reading.metadata[name] for name in ("pairs", "date") if name in reading.metadata})
        connection.execute("update bodies set metadata = json_patch(metadata, ?) where document = ?", (patch, id))
        connection.execute("update documents set exact = ?, near = ? where id = ?", (*fingerprint_of(reading), id))
        connection.execute("insert or replace into changes (document) values (?)", (id,))


def _rows(connection: sqlite3.Connection, ids: list[int]) -> Iterator[tuple[int, "Row"]]:
    from truffler.reading.records import stored_row
    from truffler.store import warc

    folder = Path(connection.execute("pragma database_list").fetchone()[2]).parent / "archive"
    for id in ids:
        if (place := connection.execute(_CURRENT, (id,)).fetchone()) is None:
            continue
        archive, offset, length, expected = place
        try:
            with (folder / f"{archive:05}.warc.gz").open("rb") as file:
                file.seek(offset)
                record = file.read(length)
            if digest(record) == expected:
                yield id, stored_row(warc.unpack(record).payload.body)
        except (OSError, UnreadableError):
            continue


def _part_copies(connection: sqlite3.Connection) -> None:
    """Splits each group of copies by the start of the fingerprint, which covers a record's title and columns."""
    firsts: dict[tuple[int, bytes], int] = {}
    copies = connection.execute(
        "select copy.id, copy.duplicate_of, substr(copy.near, 1, 4) from documents copy "
        "join documents original on original.id = copy.duplicate_of "
        "where 'record' in (copy.type, original.type) and substr(copy.near, 1, 4) != substr(original.near, 1, 4) "
        "order by copy.id"
    )
    for id, original, heading in copies.fetchall():
        first = firsts.setdefault((original, heading), id)
        connection.execute("update documents set duplicate_of = nullif(?, id) where id = ?", (first, id))
        connection.executemany("insert or replace into changes (document) values (?)", [(id,), (original,)])
