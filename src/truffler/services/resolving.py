"""Reads a description together with the files that it refers to."""

import asyncio
import logging
import sqlite3
from dataclasses import replace
from pathlib import Path

from truffler.reading.documents.archive import GZIP, gunzip
from truffler.reading.reader import read
from truffler.reading.services import recognising
from truffler.reading.services.imports import MAX_IMPORTS, Imports, Loader, is_web
from truffler.services.files import MAX_BYTES, Files, path_of, read_within
from truffler.store.store import Store
from truffler.types.errors import TrufflerError, UnreadableError
from truffler.types.reading import Original, ReadOptions
from truffler.types.service import ServiceDescription

log = logging.getLogger(__name__)

_PAUSE_SECONDS = 1
"""Before the first import, since the description itself has only just been requested."""
_MAX_POINTERS = 3
"""A page names a script, which names settings, which name the description."""


def describe(original: Original, imports: Imports, *, follow: bool) -> list[ServiceDescription]:
    """With `follow`, a service that only points to its description is replaced by that."""
    if original.body.startswith(GZIP):
        original = replace(original, body=gunzip(original.body))
    found = recognising.read_file(original, imports)
    if not found:
        found = recognising.read_within(original, read(original, ReadOptions(), careful=False), imports)
    return _followed(found.services, imports, _MAX_POINTERS) if follow else found.services


def _followed(services: list[ServiceDescription], imports: Imports, pointers: int) -> list[ServiceDescription]:
    whole = []
    for service in services:
        fuller = []
        if pointers and service.described_at and service.described_at not in imports.wanted:
            own = imports.within(service.described_at)
            try:
                if (body := own.get(service.described_at)) is not None:
                    fuller = _followed(recognising.read_pointed(Original(body), own).services, own, pointers - 1)
            except UnreadableError as error:
                own.warn(f"{service.described_at}: {error.detail}")
            service = replace(service, warnings=(*service.warnings, *own.warnings))
        whole += [replace(it, described_at=it.described_at or service.described_at) for it in fuller] or [service]
    return whole


def describe_file(path: Path) -> list[ServiceDescription]:
    """A file that is no part of a collection. It may refer to others in its own folder."""
    try:
        real = path.resolve()
        with path.open("rb") as file:
            body = file.read(MAX_BYTES + 1)
        if len(body) > MAX_BYTES:
            raise UnreadableError("too large", f"the limit is {MAX_BYTES // 1_000_000} MB")
        imports = Imports(real.as_uri(), lambda address: read_within(address, [real.parent]))
        services = describe(Original(body, name=path.name), imports, follow=True)
    except OSError as error:
        raise TrufflerError(f"Could not read {path} ({error.strerror}). Check the path.") from None
    except UnreadableError as error:
        raise TrufflerError(f"Could not read {path} ({error}). Give a WSDL or OpenAPI file.") from None
    if not services:
        raise TrufflerError(f"{path} describes no service. Give a WSDL or OpenAPI file.")
    for warning in dict.fromkeys(warning for service in services for warning in service.warnings):
        log.warning("%s: %s.", path, warning)
    return services


class ImportResolver:
    """How a document came decides what it may refer to: a file to its folder, and a page to the web."""

    def __init__(self, store: Store) -> None:
        self._database = store.database
        self._files = Files(store)
        self._roots = [Path(root) for root in store.database.settings.added_roots]

    def current(self, document: sqlite3.Row) -> tuple[list[ServiceDescription], list[str]]:
        """Its services, and the URLs of the files that they need."""
        if document["via"] == "address":
            from truffler.workers import event_loop

            services, imports = self._read(document)
            if not imports:
                return services, imports
            event_loop.run(self._download(document), self._database)
        elif document["via"] == "file":
            return self._read(document, self._local_loader(document["url"]))
        return self._read(document)

    def before(self, document: sqlite3.Row, moment: str) -> list[ServiceDescription]:
        """Its services as they stood just before `moment`."""
        return self._read(document, None, moment)[0]

    def _read(
        self, document: sqlite3.Row, loader: Loader | None = None, *before: str
    ) -> tuple[list[ServiceDescription], list[str]]:
        url = document["url"]

        def stored(address: str) -> bytes | None:
            # A device's file may refer only to others from that device.
            if url.startswith("device:") and address.split("/")[:3] != url.split("/")[:3]:
                return None
            return self._files.get(address, *before) if is_web(address) == is_web(url) else None

        imports = Imports(url, loader or stored, lambda address: self._files.location(address, *before))
        original = self._files.original(document["id"], *before)
        # In a crawl, a description that is pointed to becomes a document of its own.
        services = describe(original, imports, follow=document["address"] is None) if original else []
        return services, list(imports.wanted)

    def _local_loader(self, url: str) -> Loader:
        archive, is_member, _ = url.rpartition("!/")
        path = path_of(url)
        roots = [root for root in self._roots if path and path.is_relative_to(root)]

        def load(address: str) -> bytes | None:
            if is_member:
                return self._files.get(address) if address.startswith(archive.partition("!/")[0] + "!/") else None
            if (body := read_within(address, roots)) is not None:
                self._files.keep(address, body)
            return body

        return load

    async def _download(self, document: sqlite3.Row) -> None:
        """Only the URL that the user gave can open a private network, as when it was added."""
        from truffler.web import content_encoding
        from truffler.web.fetcher import Fetcher
        from truffler.web.guard import Guard
        from truffler.web.polite import PoliteFetcher
        from truffler.web.settings import FetchSettings

        given, asked = document["url"], set[str]()
        await asyncio.sleep(_PAUSE_SECONDS)
        async with Fetcher(FetchSettings(Guard.for_user_urls([given]))) as fetcher:
            web = PoliteFetcher(fetcher)
            while wanted := [url for url in self._read(document)[1] if is_web(url) and url not in asked]:
                for url in wanted[: MAX_IMPORTS - len(asked)]:
                    try:
                        fetched = await web.get(url)
                        self._files.keep(url, content_encoding.decode(fetched, MAX_BYTES), fetched.url)
                    except UnreadableError as error:
                        log.warning("Could not fetch %s, to which %s refers (%s).", url, given, error)
                asked.update(wanted)
                if len(asked) >= MAX_IMPORTS:
                    return
