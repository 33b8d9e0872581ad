"""What the agent remembers between runs: one SQLite file that only its owner can read."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .errors import AgentError

_SCHEMA = """
    pragma locking_mode = exclusive; pragma journal_mode = wal; pragma synchronous = full;
    begin exclusive;
    create table if not exists settings (name text primary key, value) without rowid;
    create table if not exists spool (number integer primary key autoincrement, message blob not null);
    create table if not exists files (
        path text primary key,
        size integer not null,
        stamp text not null,  -- changes when the file does
        state text not null,  -- waiting, sent, refused, left, unread or encrypted
        score real,  -- null if the relevance model was not asked
        model text not null,
        is_home integer not null  -- home may hold some version of it
    ) without rowid;
    create index if not exists files_waiting on files (model, score) where state = 'waiting';
    commit
"""


def default_folder() -> Path:
    base = os.environ.get("XDG_STATE_HOME") or os.environ.get("LOCALAPPDATA") or Path.home() / ".local" / "state"
    return Path(base) / "truffler-agent"


class State:
    """Only the event loop's thread may use it. It stays locked while the agent lives."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (folder / "agent.db").touch(mode=0o600)
            self._connection = sqlite3.connect(folder / "agent.db", timeout=1, isolation_level=None)
            self._connection.executescript(_SCHEMA)
        except (OSError, sqlite3.Error) as error:
            cause = "another agent is using it" if "locked" in str(error) else error
            raise AgentError(f"Cannot keep state in {folder} ({cause}). Give another folder with --state.") from None

    def execute(self, sql: str, *values: Any) -> sqlite3.Cursor:
        return self._connection.execute(sql, values)

    def value(self, sql: str, *values: Any) -> Any:
        row = self.execute(sql, *values).fetchone()
        return None if row is None else row[0]

    def get(self, name: str, default: Any = None) -> Any:
        stored = self.value("select value from settings where name = ?", name)
        return default if stored is None else stored if isinstance(stored, bytes) else json.loads(stored)

    def set(self, name: str, value: Any) -> None:
        """`value` is bytes, or anything that JSON holds."""
        stored = value if isinstance(value, bytes) else json.dumps(value)
        self.execute("insert or replace into settings values (?, ?)", name, stored)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        if self._connection.in_transaction:
            yield
            return
        self.execute("begin")
        with self._connection:
            yield

    def forget_home(self) -> None:
        """A new pairing starts from nothing, but what has been spent stays spent."""
        for table in ("spool", "files", "settings where name != 'spent'"):
            self.execute(f"delete from {table}")

    def close(self) -> None:
        self._connection.close()
