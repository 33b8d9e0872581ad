"""The collection's SQLite database: opening it, its format version, transactions, settings and locks."""

import logging
import math
import shutil
import sqlite3
import sys
import tempfile
import threading
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from importlib import resources
from itertools import repeat
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from truffler.store import packing, sqlite_files
from truffler.store.settings import Settings
from truffler.types.errors import DamageError, TrufflerError, require_text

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
_LEAST_CACHE_BYTES, _MOST_CACHE_BYTES = 4_000_000, 48_000_000
_SIGNS_OF_DAMAGE = ("malformed", "Could not decode", "unsupported file format", "no such table", "no such column")


def is_damage(error: BaseException) -> bool:
    """Whether a stored file is at fault, and not the disk, a lock or the query."""
    if isinstance(error, sqlite3.OperationalError):
        return any(sign in str(error) for sign in _SIGNS_OF_DAMAGE)
    return type(error) is sqlite3.DatabaseError or isinstance(error, DamageError | UnicodeDecodeError)


class ReadOnlyError(TrufflerError, PermissionError):
    """The collection can be read, but not changed."""


def read_only_message(folder: Path) -> str:
    return (
        f"{folder} is read-only, so it cannot be changed. Get permission to write there, or work on a copy made with "
        "`truffler backup`."
    )


class Database:
    """The collection's SQLite file.

    Each thread gets a connection of its own. Outside `transaction`, every statement commits by itself.

    A database that cannot be written is read in place, or else from a temporary copy, which is upgraded if need be.
    """

    def __init__(self, folder: Path, *, create: bool = False) -> None:
        require_text(str(folder))
        sqlite_files.check_sqlite()
        self.folder = folder
        self.read_only: str | None = None
        """Why nothing can be written, with the remedy. None if it can."""
        self._path = folder / FILE_NAME
        self._copy: Path | None = None
        self._scratch: Path | None = None
        self._making_scratch = threading.Lock()
        self._local = threading.local()
        if not self._path.is_file():
            self._make_folder(create)
        elif not sqlite_files.is_writable(self._path):
            self.read_only = read_only_message(folder)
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
        if self.read_only and not self._copy and not (connection and connection.in_transaction):
            # Someone who may write can have changed the file, and a connection that takes it for immutable cannot tell.
            version = sqlite_files.version_at_rest(self._path)
            if version != getattr(self._local, "version", None):
                self._local.version, connection = version, None
        if connection is None:
            connection = self.connect()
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

    def connect(self) -> sqlite3.Connection:
        """A new connection, which the caller closes."""
        if self.read_only:
            uri = sqlite_files.read_only_uri(self._copy or self._path)
            connection = sqlite3.connect(uri, uri=True, timeout=_BUSY_SECONDS, isolation_level=None)
        else:
            connection = sqlite3.connect(self._path, timeout=_BUSY_SECONDS, isolation_level=None)
        connection.create_function("body_part", 2, packing.body_part, deterministic=True)
        return connection

    def execute(self, sql: str, *values: Any) -> sqlite3.Cursor:
        try:
            return self.connection.execute(sql, values)
        except sqlite3.DatabaseError as error:
            if "user-defined function" in str(error):  # Nothing but Ctrl-C makes `body_part` raise.
                raise KeyboardInterrupt from error
            if is_damage(error) or (self.read_only and "readonly" in str(error)):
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
        self.require_writable()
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

    @property
    def settings(self) -> Settings:
        return Settings(self)

    def lock(self, name: str) -> BaseFileLock:
        """A lock between processes. The system frees it when its holder dies."""
        if self.read_only and name == "index":  # The index is then a copy in `scratch`.
            return FileLock(self.scratch() / "index.lock", thread_local=False)
        self.require_writable()
        (self.folder / "locks").mkdir(exist_ok=True)
        return FileLock(self.folder / "locks" / name, thread_local=False)

    def is_held(self, name: str) -> bool:
        """Whether a process holds the lock. One who may write can hold it in a collection that is read-only here."""
        try:
            if self.read_only and sys.platform != "win32":
                import fcntl

                with (self.folder / "locks" / name).open("rb") as file:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            else:
                with self.lock(name).acquire(blocking=False):
                    pass
        except OSError as error:
            return isinstance(error, Timeout | BlockingIOError)
        return False

    def require_writable(self) -> None:
        if self.read_only:
            raise ReadOnlyError(self.read_only)

    def scratch(self) -> Path:
        """A private temporary folder, for what a read-only collection cannot hold. It goes when this object does."""
        with self._making_scratch:
            if self._scratch is None:
                self._scratch = Path(tempfile.mkdtemp(prefix="truffler-"))
                weakref.finalize(self, shutil.rmtree, self._scratch, ignore_errors=True)
            return self._scratch

    def tune_for_crawling(self, max_storage: int | None) -> None:
        """Lets this thread's connection checkpoint less often, and cache the pages that each commit writes again.

        Those are mostly addresses, so call it again as they grow.
        """
        cache = min(_LEAST_CACHE_BYTES + 100 * (self.value("select max(id) from addresses") or 0), _MOST_CACHE_BYTES)
        log = _LOG_BYTES if max_storage is None else min(_LOG_BYTES, max_storage // 10)
        pages = max(log // self.value("pragma page_size"), 1)
        self.connection.executescript(f"pragma cache_size = -{cache // 1024}; pragma wal_autocheckpoint = {pages}")

    def checkpoint_passively(self) -> None:
        """Does most of the next checkpoint ahead of time, on a connection of its own. Writers go on meanwhile."""
        try:
            self.execute("pragma wal_checkpoint(passive)")
        except sqlite3.OperationalError as error:
            raise self._explained(error) from error
        finally:
            self.close()

    def checkpoint(self) -> None:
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
        if self.read_only and not self._opens_in_place():
            self._read_from_copy()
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

    def _opens_in_place(self) -> bool:
        try:
            self.connection.execute("select count(*) from sqlite_schema").fetchone()
        except sqlite3.OperationalError:
            return False
        return True

    def _upgrade(self) -> None:
        """If the upgrade cannot be stored now, the collection stays as it is, and can still be read."""
        if not self.read_only:
            try:
                return self._upgrade_in_place()
            except Timeout:
                self.read_only = (
                    f"An older truffler is writing to {self.folder}, so it cannot be upgraded yet. Wait for that job "
                    "or stop it, then run the command again."
                )
            except (sqlite3.OperationalError, OSError) as error:
                if is_damage(error):
                    raise
                self.read_only = str(self._explained(error))
            logging.getLogger(__name__).warning("The collection is opened as it is now, for reading only.")
        return self._read_from_copy()

    def _upgrade_in_place(self) -> None:
        from truffler.store import migrations

        with self.lock("schema"), ExitStack() as held:
            # Another process may have upgraded it while this one waited.
            if self.value("pragma user_version") < FORMAT:
                # A job of the older release would go on writing rows of the old format. It holds one of these locks.
                archives = [path.name for path in self.folder.glob("locks/archive-*")]
                for name in ("crawl", "removal", *archives):
                    held.enter_context(self.lock(name).acquire(timeout=0.3))
                migrations.upgrade(self.connection, FORMAT)

    def _read_from_copy(self) -> None:
        from truffler.store import migrations

        self.close()
        try:
            copy = self._copy or self.scratch() / FILE_NAME
            if not self._copy:
                sqlite_files.copy(self._path, copy)
            with closing(sqlite3.connect(copy, isolation_level=None)) as connection:
                connection.row_factory = sqlite3.Row
                connection.execute("pragma foreign_keys = 1")
                if connection.execute("pragma application_id").fetchone()[0] == _APPLICATION_ID:
                    migrations.upgrade(connection, FORMAT)
        except (sqlite3.OperationalError, OSError) as error:
            if is_damage(error):
                raise
            raise TrufflerError(
                f"{self._path} has to be read from a temporary copy, and none could be made "
                f"({getattr(error, 'strerror', None) or error}). See that it is readable, and that TMPDIR has room."
            ) from error
        self._copy = copy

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
        if self.read_only:
            return ReadOnlyError(self.read_only)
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
