"""Where the files that descriptions refer to may come from, and keeping those that were read."""

import json
import zlib
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from truffler.reading.services.imports import is_web
from truffler.store.database import AMONG
from truffler.store.store import Store
from truffler.types import clock
from truffler.types.reading import Original
from truffler.web import urls

MAX_BYTES = 50_000_000

_FOREVER = "9999"


def identity(address: str) -> str:
    """One spelling for each file."""
    if is_web(address) and (url := urls.resolve(address)):
        return urls.canonical(url)
    return address


class Files:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._database = store.database

    def keep(self, address: str, body: bytes, location: str | None = None) -> None:
        """Adds a state of the file, unless it is as it was. `location` is where redirects from `address` ended."""
        location = (
            None if location is None or identity(location) == identity(address) else urls.without_session(location)
        )
        if body != self._kept(address, _FOREVER) or (location or address) != self.location(address):
            self._database.insert(
                "service_files",
                address=identity(address),
                fetched_at=clock.now(),
                body=zlib.compress(body, 1),
                location=location,
            )

    def delete_imported_only_by(self, documents: Iterable[int]) -> None:
        imported = "select address from service_imports where document"
        unshared = f"address in ({imported} {AMONG}) and address not in ({imported} not {AMONG})"
        self._database.execute(f"delete from service_files where {unshared}", *[json.dumps(list(documents))] * 2)

    def delete_unused(self) -> None:
        self._database.execute("delete from service_files where address not in (select address from service_imports)")

    def location(self, address: str, before: str = _FOREVER) -> str:
        """Where the file really came from."""
        query = "select location from service_files where address = ? and fetched_at < ? order by id desc"
        return self._database.value(query, identity(address), before) or address

    def get(self, address: str, before: str = _FOREVER) -> bytes | None:
        """The file as the collection last knew it, be it as a part of a description or as a document."""
        if (body := self._kept(address, before)) is not None:
            return body
        document = self._database.value("select id from documents where identity = ?", identity(address))
        original = self.original(document, before) if document else None
        return original.body if original else None

    def original(self, document: int, before: str = _FOREVER) -> Original | None:
        """A document's bytes as they were just before a moment. None if it was not there yet."""
        from truffler.ingest.payloads import original_of
        from truffler.store import warc

        query = "select max(number) from versions where document = ? and fetched_at < ?"
        if (number := self._database.value(query, document, before)) is None:
            return None
        return original_of(warc.unpack(self._store.archive.record(document, number)).payload)

    def _kept(self, address: str, before: str) -> bytes | None:
        query = "select body from service_files where address = ? and fetched_at < ? order by id desc"
        packed = self._database.value(query, identity(address), before)
        return None if packed is None else zlib.decompress(packed)


def path_of(address: str) -> Path | None:
    parts = urlsplit(address)
    return Path(url2pathname(parts.path)) if parts.scheme == "file" and not parts.netloc else None


def read_within(address: str, roots: Iterable[Path]) -> bytes | None:
    """A local file, if it really lies in one of `roots`, once symbolic links are followed."""
    try:
        if (path := path_of(address)) is None:
            return None
        path = path.resolve()
        if any(map(path.is_relative_to, roots)) and path.is_file() and path.stat().st_size <= MAX_BYTES:
            return path.read_bytes()
    except (OSError, ValueError, RuntimeError):
        pass
    return None
