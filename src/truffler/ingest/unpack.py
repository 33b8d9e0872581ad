"""Turns what a user names (files, folders, zip archives, tables, WARC files, collections) into single items."""

import errno
import os
import re
import shutil
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from urllib.parse import quote

from xxhash import xxh3_64_hexdigest

from truffler.ingest.document_writer import Provenance
from truffler.ingest.missing_rows import Table
from truffler.ingest.payloads import MAX_BYTES
from truffler.reading.columns import BadRow
from truffler.reading.formats import RECORD_TYPE, detect
from truffler.reading.records import records
from truffler.store import database, local_paths, warc
from truffler.store.store import Store
from truffler.types import clock
from truffler.types.document import UPLOADS
from truffler.types.errors import TrufflerError, UnreadableError
from truffler.types.outcome import Fetched
from truffler.types.reading import Original, ReadOptions
from truffler.types.results import Problem
from truffler.web import urls

MAX_ZIP_DEPTH = 3

_ALWAYS_ROWS = (".jsonl", ".ndjson")
_TABLES = (".csv", ".tsv", ".tab", ".json", ".xlsx", ".xlsm", ".xls", ".ods")
_SYSTEM_FILES = ("__MACOSX", "Thumbs.db", "desktop.ini", "__pycache__")
_NOT_PAGES = ("image/", "audio/", "video/", "font/", "text/css", "text/javascript", "application/javascript")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class _NoRoomError(TrufflerError):
    """No item is at fault, so it ends the job."""


@dataclass(frozen=True, slots=True)
class Item:
    """One page, file or record that is to become a document."""

    name: str
    """What to call it in a message."""
    payload: warc.Payload
    provenance: Provenance
    judged: bool = False
    """It comes from someone's crawl, so the topic decides whether it is kept."""
    source: tuple[Store, int] | None = None
    """The document of another collection that it is."""
    options: ReadOptions | None = None
    """How that collection read it."""
    relative_path: str | None = None
    """Of a local file or record: its path within what was added."""
    other_identities: tuple[str, ...] = ()
    """Those that a record may have had while its table held other rows."""
    series: str = ""
    """Items of a WARC file that share this and their identity are versions of one document."""


class Unpacker:
    """Walks folders and opens containers. With `rows`, each row of a table is an item."""

    def __init__(self, store: Store, *, rows: bool, upload: bool = False) -> None:
        self._store = store
        self._upload = upload
        self._collection = store.folder.resolve()
        self._rows = rows
        self._named: Path | None = None
        self.tables: list[Table] = []
        """The tables and zip archives that have been read to their end."""

    def items(self, path: Path) -> Iterator[Item | Problem]:
        self._named = path
        place = os.path.realpath(path)
        root = Path(place if os.path.isdir(place) else os.path.dirname(place)).as_uri()  # noqa: PTH112, PTH120
        for item in self._items(path):
            if isinstance(item, Item) and not item.relative_path:
                # A file that came inside a WARC file has a path of another time or machine.
                below = "" if item.provenance.via in ("warc", "collection") else root
                yield replace(item, relative_path=local_paths.relative_path(item.provenance.identity, below))
            else:
                yield item

    def _items(self, path: Path) -> Iterator[Item | Problem]:
        name = _shown(path)
        try:
            uri = path.resolve().as_uri()
            if self._upload and self._named:
                name = _shown(path.relative_to(self._named) if path != self._named else Path(path.name))
                uri = UPLOADS + quote(name.replace(os.sep, "/"))
            if path.resolve() == self._collection:
                return
            if (path / database.FILE_NAME).is_file() and not self._upload:
                yield from _collection_items(Store(path))
            elif path.is_dir():
                for child in sorted(path.iterdir()):
                    if not _is_system_file(child.name) and (
                        child.is_file() or (child.is_dir() and not child.is_symlink())
                    ):
                        yield from self._items(child)
            else:
                yield from self._file_items(path, name, uri, depth=0)
        except _NoRoomError:
            raise
        except FileNotFoundError:
            yield Problem(without_login(name), "no such file", "check the path; a web address starts with https://")
        except OSError as error:
            yield Problem(without_login(name), "cannot be opened", error.strerror or str(error))
        except TrufflerError as error:
            yield Problem(name, "cannot be opened", str(error))

    def _file_items(self, path: Path, name: str, uri: str, depth: int) -> Iterator[Item | Problem]:
        suffix = Path(path.name.lower().removesuffix(".gz")).suffix
        try:
            if suffix in (".warc", ".arc"):
                items = _warc_items(path)
                yield from map(_as_upload, items) if self._upload else items
            elif suffix in _ALWAYS_ROWS or self._is_table(path, suffix, uri):
                yield from self._table_items(path, Table(name, uri))
            elif suffix in (".zip", ".wacz"):
                yield from self._zip_items(path, name, uri, depth)
            elif path.stat().st_size > MAX_BYTES:
                yield _too_large(name)
            else:
                original = Original(path.read_bytes(), name=_shown(Path(path.name)))
                if original.body.startswith(b"PK") and detect(original) == "zip":
                    yield from self._zip_items(path, name, uri, depth)
                else:
                    yield Item(
                        name, original, Provenance(uri, uri, "upload" if self._upload else "file", original.name)
                    )
        except UnreadableError as error:
            yield Problem(name, error.reason, error.detail)

    def _table_items(self, path: Path, table: Table) -> Iterator[Item | Problem]:
        for item in _record_items(path, table.name, table.url):
            if isinstance(item, Item):
                table.identities.add(item.provenance.identity)
            else:
                table.has_bad_rows = True
            yield item
        if path.is_file():  # What comes through a pipe is no version of what came through it before.
            self.tables.append(table)

    def _is_table(self, path: Path, suffix: str, uri: str) -> bool:
        """Plain text counts only if the user named that very file. A table that was added by rows stays so."""
        if self._rows:
            return suffix in _TABLES or (suffix in ("", ".txt") and path == self._named)
        query = "select 1 from documents where identity between ?1 || '#' and ?1 || '$'"
        return suffix in _TABLES and bool(self._store.database.value(query, uri))

    def _zip_items(self, path: Path, name: str, uri: str, depth: int) -> Iterator[Item | Problem]:
        if depth >= MAX_ZIP_DEPTH:
            raise UnreadableError("too deep", f"zip archives are opened {MAX_ZIP_DEPTH} deep; unpack this one first")
        try:
            archive = zipfile.ZipFile(path)
        except (zipfile.BadZipFile, NotImplementedError, ValueError):
            raise UnreadableError("damaged", "it is not a valid zip archive") from None
        with archive:
            members = [
                m for m in archive.infolist() if not (m.is_dir() or any(map(_is_system_file, m.filename.split("/"))))
            ]
            if path.suffix.lower() == ".wacz":
                # Its other members only list what the WARC files hold.
                members = [member for member in members if member.filename.startswith("archive/")]
            # Text packs about ten to one. A bomb packs a thousand to one.
            if sum(m.file_size for m in members if m.file_size <= MAX_BYTES) > MAX_BYTES + 100 * path.stat().st_size:
                raise UnreadableError("too large", "it unpacks to over a hundred times its size")
            seen: Counter[str] = Counter()
            contents = Table(name, uri, is_zip=True)
            for member in members:
                inner, address = f"{name}/{member.filename}", f"{uri}!/{quote(member.filename)}"
                # A zip archive may hold several members of one name.
                seen[address] += 1
                address += f"%20%28{seen[address]}%29" if seen[address] > 1 else ""
                contents.identities.add(address)
                if member.file_size > MAX_BYTES:
                    yield _too_large(inner)
                elif member.flag_bits & 1:
                    yield Problem(inner, "encrypted", "unpack it with its password first")
                else:
                    yield from self._member_items(archive, member, inner, address, depth)
            self.tables.append(contents)

    def _member_items(
        self, archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str, uri: str, depth: int
    ) -> Iterator[Item | Problem]:
        # The same member always unpacks to the same path, because a record without an id is named after its file.
        folder = self._collection / "incoming" / xxh3_64_hexdigest(uri.encode())
        path = folder / member.filename.replace("\\", "/").rpartition("/")[2].replace(":", "_")
        try:
            _extract(archive, member, path)
            yield from self._file_items(path, name, uri, depth + 1)
        except (zipfile.BadZipFile, OSError) as error:
            yield Problem(name, "damaged", getattr(error, "strerror", None) or str(error))
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def _extract(archive: zipfile.ZipFile, member: zipfile.ZipInfo, path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with archive.open(member) as source, path.open("wb") as target:
            shutil.copyfileobj(source, target)
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise _NoRoomError(
            f"Could not unpack {member.filename} in {path.parents[1]} ({error.strerror}). What was stored is safe: "
            "see that the disk has room, then run the command again."
        ) from error
    except Exception as error:
        # Each method of packing fails with errors of its own.
        raise zipfile.BadZipFile(str(error)) from error


def page_item(fetched: Fetched, via: str, date: str | None = None) -> Item:
    url = urls.without_session(fetched.url)
    return Item(url, fetched, Provenance(urls.canonical(url), url, via, date=date))


def _record_items(path: Path, name: str, uri: str) -> Iterator[Item | Problem]:
    for record in records(path, uri if uri.startswith(UPLOADS) else None):
        if isinstance(record, BadRow):
            yield Problem(f"{name}, {record.place}", "bad row", record.reason)
        else:
            identity = f"{uri}#{quote(record.key)}"
            provenance = Provenance(identity, record.url or identity, "record", record.source_id)
            original = Original(record.original, record.url, record.source_id, RECORD_TYPE)
            others = tuple(f"{uri}#{quote(key)}" for key in record.other_keys)
            yield Item(f"{name}, record {record.source_id}", original, provenance, other_identities=others)


def _warc_items(path: Path) -> Iterator[Item]:
    with path.open("rb") as stream:
        for archived in warc.scan(stream, MAX_BYTES):
            if item := archived_item(archived):
                yield replace(item, series=f"{path}#{archived.series}")


def archived_item(archived: warc.WarcRecord) -> Item | None:
    """None for what is no document, such as an image."""
    payload, date = archived.payload, _date(archived.date)
    url = urls.resolve(payload.url)
    if isinstance(payload, Fetched):
        is_page = not (payload.header("Content-Type") or "").lower().startswith(_NOT_PAGES)
        if url and is_page and not url.endswith("/robots.txt"):
            return replace(page_item(replace(payload, url=url), "warc", date), judged=True)
    elif url or payload.name or payload.content_type == RECORD_TYPE:
        # Several records may give one URL as their own.
        identity = f"{url}#{quote(payload.name)}" if url and payload.name else payload.url
        return Item(payload.url, payload, Provenance(identity, payload.url, "warc", payload.name or None, date=date))
    return None


def _as_upload(item: Item | Problem) -> Item | Problem:
    """An uploaded archive must not replace a document that is a file here, and so gain its right to read others."""
    if isinstance(item, Problem) or item.provenance.identity.startswith(UPLOADS):
        return item
    identity, url = (re.sub("^file:/*", UPLOADS, text) for text in (item.provenance.identity, item.provenance.url))
    return replace(item, provenance=replace(item.provenance, identity=identity, url=url))


def _collection_items(other: Store) -> Iterator[Item | Problem]:
    for row in other.database.execute("select * from documents order by id").fetchall():
        try:
            payload = warc.unpack(other.archive.record(row["id"])).payload
        except TrufflerError as error:
            yield Problem(row["url"], "missing", str(error))
            continue
        provenance = Provenance(row["identity"], row["url"], "collection", row["source_id"], date=row["changed_at"])
        judged, options = not (row["added"] or row["vouched"]), ReadOptions.from_json(row["options"])
        yield Item(row["url"], payload, provenance, judged, (other, row["id"]), options, row["relative_path"])


def _date(text: str) -> str | None:
    try:
        return clock.stamp(datetime.fromisoformat(text))
    except ValueError:
        return None


def without_login(name: str) -> str:
    """A name that may be a mistyped URL, less all that could be a user's name and password."""
    return re.sub(r"[^/\\\s:]{2,}:.*@", "", name, flags=re.DOTALL)


def _is_system_file(name: str) -> bool:
    return (name.startswith((".", "~$")) and name not in (".", "..")) or name in _SYSTEM_FILES


def _too_large(name: str) -> Problem:
    return Problem(name, "too large", f"the limit is {MAX_BYTES // 1_000_000} MB")


def _shown(path: Path) -> str:
    """The path as text that can be stored, whatever bytes it is made of."""
    return os.fsencode(path).decode(errors="replace")
