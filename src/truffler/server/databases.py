"""The server's own small databases, which its processes and `truffler user` share."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from truffler.types.errors import TrufflerError

FORMAT = 1


class ServerDatabase:
    """An SQLite file with a format number. Each call opens its own connection, so any thread may use it."""

    def __init__(self, path: Path, schema: str) -> None:
        self._path = path
        path.touch(mode=0o600)
        with closing(self._connect()) as database:
            found = database.execute("pragma user_version").fetchone()[0]
            if found > FORMAT:
                raise TrufflerError(
                    f"{path} has format {found}, and this truffler reads up to format {FORMAT}. Upgrade truffler."
                )
            if not found:
                database.executescript(f"begin immediate; {schema}; pragma user_version = {FORMAT}; commit")

    def rows(self, sql: str, *values: Any) -> list[sqlite3.Row]:
        """Runs one statement, which commits by itself."""
        with closing(self._connect()) as database:
            return database.execute(sql, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with closing(self._connect()) as database, database:
            database.execute("begin immediate")
            yield database

    def _connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(self._path, timeout=30, isolation_level=None)
        database.row_factory = sqlite3.Row
        database.execute("pragma foreign_keys = on")
        return database
