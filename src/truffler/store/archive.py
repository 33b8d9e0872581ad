"""The collection's WARC files. A record counts only once SQLite has committed its location."""

import errno
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

from filelock import Timeout
from xxhash import xxh3_64_hexdigest

from truffler.store.database import Database
from truffler.types.errors import DamageError, TrufflerError

ORIGINAL_IS_LOST = "exists (select 1 from versions where document = documents.id and lost and text is null)"
"""SQL for a row of `documents`."""

_FILE_BYTES = 1_000_000_000


class RecordLocation(NamedTuple):
    archive: int
    offset: int
    length: int
    digest: str
    part: int | None = None
    """Its place in the bundle to which the other fields lead."""


def digest(record: bytes) -> str:
    return xxh3_64_hexdigest(record)


class Archive:
    """Reads records, and hands out writers. It owns the table `archives`, which has each file's committed length."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.folder = database.folder / "archive"

    def path(self, number: int) -> Path:
        return self.folder / f"{number:05}.warc.gz"

    def record(self, document: int, version: int | None = None) -> bytes:
        """The packed record of one version of a document, by default the current one."""
        row = self._database.execute(
            "select lost, archive, offset, length, digest, part from versions "
            "where document = ? and number = coalesce(?, number) order by number desc",
            document,
            version,
        ).fetchone()
        if row is None:
            raise TrufflerError(f"Document {document} has no such version. `truffler show` lists those it has.")
        place = RecordLocation(*row[1:])
        if (record := self.read(place)) is not None:
            return record
        if row["lost"]:
            raise TrufflerError(f"The original of #{document} is lost. `truffler check` says how to get it back.")
        raise DamageError(f"The record of #{document} in {self.path(place.archive)} is missing, cut short or damaged")

    def read(self, place: RecordLocation) -> bytes | None:
        """None if the record is not there as it was written."""
        try:
            with self.path(place.archive).open("rb", buffering=0) as file:
                file.seek(place.offset)
                record = file.read(place.length)
        except OSError as error:
            if error.errno in (errno.ENOENT, errno.EIO):
                return None
            raise
        if digest(record) != place.digest:
            return None
        if place.part is None:
            return record
        from truffler.store import warc

        return warc.part(record, place.part)

    def numbers(self) -> list[int]:
        """The numbers of the files that exist."""
        return sorted(int(path.name[:5]) for path in self.folder.glob("[0-9][0-9][0-9][0-9][0-9].warc.gz"))

    def forget(self, number: int) -> None:
        """Drops a file that no record is in any more. If the caller does not delete it, the next writer does that."""
        self._database.execute("delete from archives where number = ?", number)

    def size(self) -> int:
        return int(self._database.value("select total(length) from archives"))

    @contextmanager
    def writer(self) -> Iterator["ArchiveWriter"]:
        self.folder.mkdir(exist_ok=True)
        self._recover()
        with ExitStack() as held:
            yield ArchiveWriter(self, self._database, held)

    def _recover(self) -> None:
        """Cuts off what a killed writer left behind, in every file that no living writer holds."""
        for number in self.numbers():
            path = self.path(number)
            try:
                with self._database.lock(f"archive-{number}").acquire(blocking=False):
                    length = self._database.value("select length from archives where number = ?", number)
                    if not length:
                        path.unlink(missing_ok=True)
                    elif path.stat().st_size > length:
                        os.truncate(path, length)
            except Timeout:
                continue


class ArchiveWriter:
    """Appends to one file at a time, which it holds locked, so that several processes can each write their own."""

    def __init__(self, archive: Archive, database: Database, held: ExitStack) -> None:
        self._archive = archive
        self._database = database
        self._held = held
        self._file: BinaryIO | None = None
        self._number = 0
        self._dirty = False

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """A transaction in which `append` may be called. The records reach the disk before it commits."""
        if self._file is None or self._file.tell() > _FILE_BYTES:
            self.open(reuse=True)
        with self._database.transaction():
            yield
            if self._dirty and self._file:
                os.fsync(self._file.fileno())
                self._database.update("archives", self._number, length=self._file.tell())
                self._dirty = False

    def append(self, record: bytes) -> RecordLocation:
        assert self._file is not None
        place = RecordLocation(self._number, self._file.tell(), len(record), digest(record))
        rest = memoryview(record)
        try:
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError:
            length = self._database.value("select length from archives where number = ?", self._number)
            self._file.truncate(length)
            self._file.seek(length)
            raise
        self._dirty = True
        return place

    def append_bundle(self, records: Sequence[bytes]) -> list[RecordLocation]:
        from truffler.store import warc

        place = self.append(warc.bundle(records))
        return [place._replace(part=part) for part in range(len(records))]

    def bundle_last(self, places: Sequence[RecordLocation]) -> list[RecordLocation]:
        """Replaces those of `places` that end the file, if they are several, by a bundle, and gives their new places.

        They must have been appended in this transaction.
        """
        assert self._file is not None
        start, last = self._file.tell(), list[RecordLocation]()
        for place in reversed(places):
            if place.offset + place.length != start:
                break
            start, last = place.offset, [place, *last]
        records = list(filter(None, map(self._archive.read, last)))
        if len(records) < max(2, len(last)):
            return []
        self._file.truncate(start)
        self._file.seek(start)
        return self.append_bundle(records)

    def open(self, *, reuse: bool) -> None:
        """Moves on to a free file: with `reuse` one that has room, else a new one."""
        self._held.close()
        while not any(map(self._take, self._with_room() if reuse else [])):
            with self._database.transaction():
                number = self._database.insert("archives", length=0)
            if self._take(number):
                break

    def _with_room(self) -> list[int]:
        return self._database.column("select number from archives where length < ?", _FILE_BYTES)

    def _take(self, number: int) -> bool:
        path = self._archive.path(number)
        with ExitStack() as held:
            try:
                held.enter_context(self._database.lock(f"archive-{number}").acquire(blocking=False))
            except Timeout:
                return False
            length = self._database.value("select length from archives where number = ?", number)
            if length is None or length > (path.stat().st_size if path.exists() else 0):
                return False
            self._file = held.enter_context(path.open("ab", buffering=0))
            self._file.truncate(length)
            self._file.seek(length)
            self._number = number
            self._held.push(held.pop_all())
        return True
