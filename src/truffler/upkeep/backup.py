"""`backup`: a copy of the collection as it stood at one commit, made while others go on writing."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from truffler.store import sqlite_files
from truffler.store.database import FILE_NAME, UNFINISHED_BACKUP, is_damage
from truffler.store.store import Store
from truffler.types.errors import DamageError, TrufflerError
from truffler.types.progress import Progress
from truffler.types.results import BackupResult
from truffler.upkeep import integrity, originals

_CHUNK = 1 << 22
_PAGES = 4096


def backup(store: Store, target: Path, progress: Progress) -> BackupResult:
    if target.resolve().is_relative_to(store.folder.resolve()):
        raise TrufflerError(f"{target} lies within the collection itself. Name a folder elsewhere.")
    try:
        with _drafting(target, store.folder) as draft:
            copy = _copy(store, draft, progress)
            with closing(copy.database):
                if not integrity.is_sound(draft, progress) or originals.newly_lost_and_restored(copy, progress)[0]:
                    raise DamageError(f"No backup was made, since {store.folder} is damaged")
                documents = copy.database.value("select count(*) from documents")
            size = copy.size()
    except (OSError, sqlite3.DatabaseError) as error:
        cause = getattr(error, "strerror", None) or error
        if is_damage(error):
            raise DamageError(f"No backup was made, since a database in {store.folder} is damaged") from error
        raise TrufflerError(
            f"No backup was made in {target} ({cause}). It needs room for up to {store.size() / 1e6:,.1f} MB, and the "
            "right to read the collection and to write there."
        ) from error
    return BackupResult(str(target), documents, size)


@contextmanager
def _drafting(target: Path, original: Path) -> Iterator[Path]:
    """A folder within `target`, which may be a mount point. At the end its contents move up, the database last."""
    draft, is_new = target / UNFINISHED_BACKUP / "collection", not target.exists()
    if not is_new and (not target.is_dir() or {*target.iterdir()} - {draft.parent, target / "lost+found"}):
        raise TrufflerError(f"{target} is in use, and a backup overwrites nothing. Name a new or empty folder.")
    draft.parent.mkdir(parents=True, exist_ok=True)
    if is_new:
        target.chmod(original.stat().st_mode | 0o700)
    try:
        lock = FileLock(draft.parent / "lock").acquire(blocking=False)
    except Timeout:
        raise TrufflerError(f"Another backup is being written to {target}. Name another folder.") from None
    try:
        with lock:
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            yield draft
            for path in sorted(draft.iterdir(), key=lambda path: path.name == FILE_NAME):
                path.rename(target / path.name)
    finally:
        shutil.rmtree(draft.parent, ignore_errors=True)
        if is_new:
            with suppress(OSError):
                target.rmdir()


def _copy(store: Store, draft: Path, progress: Progress) -> Store:
    """The database comes first. It gives each archive file's committed length, and those bytes never change."""
    with ExitStack() as held:
        with suppress(OSError):  # Nothing is removed from a folder that is read-only.
            held.enter_context(store.database.lock("removal"))
        _copy_database(store.folder / FILE_NAME, store.database.connect(), draft / FILE_NAME, progress)
        try:
            copy = Store(draft)
        except DamageError as error:
            raise DamageError(f"No backup was made, since {store.folder} is damaged") from error
        with closing(copy.database):
            files = copy.database.execute("select number, length from archives where length").fetchall()
        for done, (number, length) in enumerate(files):
            progress("Copying the archive", done, len(files))
            if store.archive.path(number).exists():
                _copy_file(store.archive.path(number), copy.archive.path(number), length)
    for path in integrity.side_files(store.folder):
        twin = draft / path.relative_to(store.folder)
        with suppress(FileNotFoundError):  # Its owner may have deleted it meanwhile.
            if path.suffix == ".db" and store.database.read_only:
                _create(path, twin).close()
                sqlite_files.copy(path, twin)
            elif path.suffix == ".db":
                _copy_database(path, sqlite3.connect(path, timeout=120), twin, progress)
            else:
                _copy_file(path, twin, path.stat().st_size)
    return copy


def _copy_database(path: Path, source: sqlite3.Connection, twin: Path, progress: Progress) -> None:
    """`source` is a connection to `path`, and is closed afterwards."""
    with closing(source), ExitStack() as held:
        _create(path, twin).close()
        copy = held.enter_context(closing(sqlite3.connect(twin)))
        # Without a transaction of its own, the copying would start over at each of a crawl's commits.
        source.executescript("begin; select count(*) from sqlite_schema")
        source.backup(
            copy, pages=_PAGES, progress=lambda _, left, pages: progress(f"Copying {path.name}", pages - left, pages)
        )


def _copy_file(path: Path, twin: Path, length: int) -> None:
    with path.open("rb") as source, _create(path, twin) as copy:
        while chunk := source.read(min(length, _CHUNK)):
            length -= copy.write(chunk)
        copy.flush()
        os.fsync(copy.fileno())


def _create(path: Path, twin: Path) -> BinaryIO:
    """An empty file that is no more open to others than `path` is, since it may come to hold keys."""
    mode = path.stat().st_mode & 0o777 | 0o600
    if not twin.parent.exists():
        twin.parent.mkdir(path.parent.stat().st_mode & 0o777 | 0o700, parents=True)
    return open(twin, "xb", opener=lambda name, flags: os.open(name, flags, mode))
