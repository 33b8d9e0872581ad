"""Opening and copying SQLite files, also on network drives and where nothing can be written."""

import os
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path, PurePath

from truffler.types.errors import TrufflerError

MINIMUM_VERSION = (3, 35)
"""It brought `returning`, and `on conflict do update` without a target."""
MAPPED_BYTES = 2**31 - 2**16
"""The most of a file that SQLite will map into memory."""


def check_sqlite() -> None:
    """Python uses the system's SQLite, which may be too old, or be built without the JSON functions."""
    with suppress(sqlite3.OperationalError), closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("select * from json_each('[]')")
        if sqlite3.sqlite_version_info >= MINIMUM_VERSION:
            return
    raise TrufflerError(
        f"truffler needs SQLite {'.'.join(map(str, MINIMUM_VERSION))} or newer with its JSON functions, and this "
        f"Python has {sqlite3.sqlite_version}. Use a Python that brings its own, such as uv's or conda's."
    )


def uri(path: PurePath, parameters: str) -> str:
    """SQLite refuses a URI with a host, so the server of a Windows network path becomes part of the URI's path."""
    rest = path.as_uri().removeprefix("file://")  # type: ignore[deprecated]
    return f"file://{'' if rest.startswith('/') else '//'}{rest}?{parameters}"


def is_writable(path: Path) -> bool:
    """Whether this user may change the database. SQLite also makes files beside it."""
    if os.name == "nt":  # There, os.access ignores access control lists and shares.
        try:
            path.open("r+b").close()
        except OSError:
            return False
        return True
    # Closing a file would drop the locks that this process's connections hold on it.
    return os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)


def version_at_rest(path: Path) -> tuple[int, ...] | None:
    """A value that changes when the file does. None if a write-ahead log holds part of the database."""
    with suppress(FileNotFoundError):
        if _log_of(path).stat().st_size:
            return None
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def read_only_uri(path: Path) -> str:
    """Without a log to read, SQLite would want to make one, unless it is told that the file is immutable."""
    return uri(path.absolute(), "mode=ro&immutable=1" if version_at_rest(path) else "mode=ro")


def copy(path: Path, twin: Path) -> None:
    """Copies a database with all that is committed to it, and writes nothing beside the original."""
    try:
        source = sqlite3.connect(read_only_uri(path), uri=True)
        with closing(source), closing(sqlite3.connect(twin)) as target:
            source.execute("select count(*) from sqlite_schema")
            source.backup(target)
    except sqlite3.OperationalError:
        # A log cannot be read in place without its -shm file. If that is gone, so is the log's writer.
        shutil.copyfile(path, twin)
        with suppress(FileNotFoundError):
            shutil.copyfile(_log_of(path), _log_of(twin))


def _log_of(path: Path) -> Path:
    return path.with_name(f"{path.name}-wal")
