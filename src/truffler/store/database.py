"""The collection's SQLite database: opening it, its format version, transactions, settings and locks."""

import json
import math
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from importlib import resources
from itertools import repeat
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock

from truffler.model.errors import DamageError, TrufflerError, require_text

FORMAT = 2
FILE_NAME = "collection.db"
UNFINISHED_BACKUP = ".unfinished-backup"
AMONG = "in (select value from json_each(?))"
"""SQL for membership in a list of any length, which is given as one JSON value."""

NULL = math.nan
"""SQLite stores it as null, and Python passes it on several times faster than None."""

_APPLICATION_ID = int.from_bytes(b"Truf")
_BUSY_SECONDS = 120
_ROWS_AT_ONCE = 32
_LOG_BYTES = 100_000_000
_SIGNS_OF_DAMAGE = ("malformed", "Could not decode", "unsupported file format", "no such table", "no such column")


def is_damage(error: BaseException) -> bool:
    """Whether a stored file is at fault, and not the disk, a lock or the query."""
    if isinstance(error, sqlite3.OperationalError):
        return any(sign in str(error) for sign in _SIGNS_OF_DAMAGE)
    return type(error) is sqlite3.DatabaseError or isinstance(error, DamageError | UnicodeDecodeError)


class Database:
    """Each thread gets a connection of its own. Outside `transaction`, every statement commits by itself."""

    def __init__(self, folder: Path, *, create: bool = False) -> None:
        require_text(str(folder))
        self.folder = folder
        self._path = folder / FILE_NAME
        self._local = threading.local()
        if not self._path.is_file():
            self._make_folder(create)
        try:
            self._check_format()
        except BaseException as error:
            self.close()
            if isinstance(error, sqlite3.DatabaseError | UnicodeDecodeError):
                raise self._explained(error) from error
            raise

    @property
    def connection(self) -> sqlite3.Connection:
        connection: sqlite3.Connection | None = getattr(self._local, "connection", None)
        if connection is None:
            connection = sqlite3.connect(self._path, timeout=_BUSY_SECONDS, isolation_level=None)
            connection.row_factory = sqlite3.Row
            # With a write-ahead log, "normal" can lose the last commits to a power cut but never damages the file.
            # Freed space is blanked, or the words of a document could outlast its removal there.
            try:
                connection.executescript(
                    "pragma synchronous = normal; pragma foreign_keys = 1; pragma secure_delete = 1"
                )
            except sqlite3.DatabaseError:
                connection.close()
                raise
            self._local.connection = connection
        return connection

    def execute(self, sql: str, *values: Any) -> sqlite3.Cursor:
        try:
            return self.connection.execute(sql, values)
        except sqlite3.DatabaseError as error:
            if is_damage(error):
                raise self._explained(error) from error
            raise

    def value(self, sql: str, *values: Any) -> Any:
        """The first column of the first row, or None."""
        row = self.execute(sql, *values).fetchone()
        return None if row is None else row[0]

    def column(self, sql: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.execute(sql, *values)]

    def insert(self, table: str, **columns: Any) -> int:
        return self.connection.execute(_insertion(table, *columns), (*columns.values(),)).lastrowid or 0

    def insert_many(self, table: str, shared: Mapping[str, Any], **columns: Sequence[Any]) -> None:
        """Rows with the same `shared` values, and one each of `columns`. It is thrice as fast as one by one."""
        count = min(map(len, columns.values()), default=0)
        whole = count - count % _ROWS_AT_ONCE
        for start, end, rows in ((0, whole, _ROWS_AT_ONCE), (whole, count, 1)):
            if start < end:
                values = [column[start + row : end : rows] for row in range(rows) for column in columns.values()]
                statement = _insertion_of_many(table, (*shared,), (*columns,), rows)
                self.connection.executemany(statement, zip(*map(repeat, shared.values()), *values, strict=False))

    def update(self, table: str, row: int, /, **columns: Any) -> None:
        self.connection.execute(_change(table, *columns), (*columns.values(), row))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. Inside another transaction it is simply part of that one."""
        connection = self.connection
        if connection.in_transaction:
            yield
            return
        try:
            connection.execute("begin immediate")
            yield
            connection.commit()
        except (sqlite3.OperationalError, OSError) as error:
            raise self._explained(error) from error
        finally:
            connection.rollback()

    @contextmanager
    def durably(self) -> Iterator[None]:
        """What this thread commits meanwhile outlasts a power cut. Enter it outside a transaction."""
        self.execute("pragma synchronous = full")
        try:
            yield
        finally:
            self.execute("pragma synchronous = normal")

    def setting(self, name: str, default: Any = None) -> Any:
        stored = self.value("select value from settings where name = ?", name)
        return default if stored is None else json.loads(stored)

    def set_setting(self, name: str, value: Any) -> None:
        self.execute("insert or replace into settings values (?, ?)", name, json.dumps(value))

    def lock(self, name: str) -> BaseFileLock:
        """A lock between processes. The system frees it when its holder dies."""
        (self.folder / "locks").mkdir(exist_ok=True)
        return FileLock(self.folder / "locks" / name, thread_local=False)

    def tune_for_crawling(self, max_storage: int | None) -> None:
        """Lets this thread's connection keep the pages that each commit writes again, and fold its log less often."""
        log = _LOG_BYTES if max_storage is None else min(_LOG_BYTES, max_storage // 10)
        pages = max(log // self.value("pragma page_size"), 1)
        self.connection.executescript(f"pragma cache_size = -48000; pragma wal_autocheckpoint = {pages}")

    def copy_log(self) -> None:
        """Does most of the next folding ahead of time, on a connection of its own. Writers go on meanwhile."""
        try:
            self.execute("pragma wal_checkpoint(passive)")
        except sqlite3.OperationalError as error:
            raise self._explained(error) from error
        finally:
            self.close()

    def fold_log(self) -> None:
        """Moves the write-ahead log into the database and empties it, unless that would mean waiting for a reader."""
        self.execute("pragma busy_timeout = 100")
        try:
            self.execute("pragma wal_checkpoint(truncate)")
        finally:
            self.execute(f"pragma busy_timeout = {1000 * _BUSY_SECONDS}")

    def close(self) -> None:
        """Closes this thread's connection. It opens again when it is next used."""
        connection = self._local.__dict__.pop("connection", None)
        if connection is not None:
            connection.close()

    def _make_folder(self, create: bool) -> None:
        if self.folder.is_file():
            raise TrufflerError(f"{self.folder} is a file, not a collection. Give a folder with -c.")
        if (self.folder / UNFINISHED_BACKUP).exists():
            raise TrufflerError(f"{self.folder} is a backup that was never finished. Run `truffler backup` again.")
        self._expect_no_archive("missing")
        if not create:
            raise TrufflerError(
                f"There is no collection in {self.folder}. Name one with -c, or start one with `truffler crawl` or "
                "`truffler add`."
            )
        names = [path.name for path in self.folder.iterdir()] if self.folder.exists() else []
        # Another process may be making the same collection just now.
        if FILE_NAME not in names and any(not name.startswith(".") for name in names):
            raise TrufflerError(f"{self.folder} holds other files and is no collection. Give a new folder with -c.")
        self.folder.mkdir(parents=True, exist_ok=True)

    def _expect_no_archive(self, state: str) -> None:
        """A new database would know none of the archive's files, and the first writer would delete them."""
        if any(self.folder.glob("archive/[0-9]*.warc.gz")):
            raise DamageError(f"{self._path} is {state}")

    def _check_format(self) -> None:
        if not self.value("select count(*) from sqlite_schema"):
            self._make_tables()
        if self.value("pragma application_id") != _APPLICATION_ID:
            raise TrufflerError(f"{self._path} was not made by truffler. Give another folder with -c.")
        if (found := self.value("pragma user_version")) > FORMAT:
            raise TrufflerError(
                f"{self.folder} has format {found}, and this truffler reads up to format {FORMAT}. Upgrade truffler."
            )
        if found < FORMAT:
            self._upgrade()

    def _upgrade(self) -> None:
        from truffler.store import migrations

        with self.transaction():
            # Another process may have upgraded it while this one waited for the transaction.
            if self.value("pragma user_version") < FORMAT:
                migrations.upgrade(self.connection)
                self.execute(f"pragma user_version = {FORMAT}")

    def _make_tables(self) -> None:
        scripts = sorted(resources.files(__package__).joinpath("schema").iterdir(), key=lambda script: script.name)
        schema = "".join(script.read_text(encoding="utf-8") for script in scripts)
        with self.lock("schema"):
            if not self.value("select count(*) from sqlite_schema"):
                self._expect_no_archive("empty")
                self.connection.executescript(
                    f"pragma journal_mode = wal; begin; {schema}"
                    f"pragma application_id = {_APPLICATION_ID}; pragma user_version = {FORMAT}; commit"
                )

    def _explained(self, error: Exception) -> TrufflerError:
        cause = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
        if is_damage(error):
            return DamageError(f"{self._path} is damaged ({cause[:60]})")
        if "locked" in cause:
            return TrufflerError(f"Another program has kept {self._path} locked for minutes. End it and try again.")
        return TrufflerError(
            f"Could not write to {self.folder} ({cause}). What was stored is safe: see that the disk has room and the "
            "folder is writable, then run the command again."
        )


@cache
def _insertion(table: str, *columns: str) -> str:
    return f"insert into {table} ({', '.join(columns)}) values ({', '.join('?' * len(columns))})"


@cache
def _insertion_of_many(table: str, shared: tuple[str, ...], columns: tuple[str, ...], rows: int) -> str:
    row = f"({', '.join('?' * len(columns))})"
    source = f"select {'?, ' * len(shared)}* from (values {', '.join([row] * rows)})"
    # A failure ends the whole transaction anyway, so SQLite need not keep a journal for undoing the statement.
    return f"insert or rollback into {table} ({', '.join(shared + columns)}) {source}"


@cache
def _change(table: str, *columns: str) -> str:
    return f"update {table} set {', '.join(f'{name} = ?' for name in columns)} where rowid = ?"
