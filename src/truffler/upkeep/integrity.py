"""Integrity checks for SQLite files, and for the collection's database in particular."""

import sqlite3
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from truffler.store.database import FILE_NAME, Database, is_damage
from truffler.store.documents import Documents
from truffler.store.journal import JournalTable
from truffler.types.progress import Progress

MENDING = ".mending"
"""The folder in which a damaged database's successor is made."""
GARBLED_SETTINGS = "settings where not json_valid(value)"

_BATCH = 200


def is_sound(folder: Path, progress: Progress) -> bool:
    """SQLite checks only its own structure, so every row and every document is read as well."""
    progress("Checking the database", 0, None)
    # Opening an older format upgrades it, and nothing must be written to a damaged file.
    if (folder / FILE_NAME).is_file() and not is_sound_file(folder / FILE_NAME):
        return False
    with unless_damaged(), closing(Database(folder)) as database:
        if database.value(f"select 1 from {GARBLED_SETTINGS}") or JournalTable(database).garbled():
            return False
        for table in database.column("select name from sqlite_schema where type = 'table' and name != 'packed_bodies'"):
            deque(database.execute(f"select * from {table}"), maxlen=0)
        return next(garbled_documents(database, progress), None) is None
    return False


def is_sound_file(path: Path) -> bool:
    with unless_damaged(), closing(sqlite3.connect(path, timeout=30)) as connection:
        return is_whole(connection)
    return False


def garbled_documents(database: Database, progress: Progress) -> Iterator[int]:
    documents = Documents(database)
    ids = documents.ids(kept_only=False)
    for start in range(0, len(ids), _BATCH):
        progress("Checking the documents", start, len(ids))
        if not _can_load(documents, batch := ids[start : start + _BATCH]):
            yield from (id for id in batch if not _can_load(documents, [id]))


def side_files(folder: Path) -> list[Path]:
    """Whatever else the folder holds, such as the query log."""
    tops = [path for path in folder.iterdir() if path.name not in ("archive", "index", "locks", "incoming", MENDING)]
    paths = [path for top in tops for path in (top.rglob("*") if top.is_dir() else [top]) if path.is_file()]
    logs = (".db-wal", ".db-shm", ".db-journal")
    return sorted(p for p in paths if not p.name.endswith(logs) and not p.name.startswith(FILE_NAME))


class unless_damaged:  # noqa: N801, since it reads like contextlib.suppress.
    """Leaves its block quietly at damage, but not at a full disk or a lock."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> bool:
        return error is not None and is_damage(error)


def is_whole(connection: sqlite3.Connection) -> bool:
    return bool(connection.execute("pragma integrity_check(1)").fetchone()[0] == "ok")


def _can_load(documents: Documents, ids: list[int]) -> bool:
    with unless_damaged():
        return sum(1 for _ in documents.load(ids)) == len(ids)
    return False
