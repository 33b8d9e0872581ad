"""Finds descriptions of services in a crawl, brings in what they import, and keeps the crawl off their endpoints."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress

from truffler.discovery.forms.page_endpoints import FORM
from truffler.discovery.forms.submitter import QUERY_VIA, UNSENT
from truffler.discovery.queue import UrlQueue
from truffler.discovery.source import UrlSource
from truffler.focus.features.extractor import FeatureExtractor
from truffler.frontier.candidates import Candidate
from truffler.frontier.url_filter import SEED
from truffler.ingest.parse import ParsedPage
from truffler.ingest.payloads import original_of
from truffler.ingest.visit import Visit
from truffler.language.encoder import load_encoder
from truffler.reading.services import recognising
from truffler.reading.services.catalogues import FoundServices
from truffler.reading.services.imports import Imports, imported_by
from truffler.services.endpoints import Endpoints
from truffler.services.files import Files, identity
from truffler.services.fit import fits
from truffler.store.database import AMONG, Database
from truffler.store.documents import Documents
from truffler.store.urls import UrlRecord
from truffler.types.errors import UnreadableError
from truffler.types.outcome import Failed, Fetched, Skipped
from truffler.types.reading import NOFOLLOW, Reading
from truffler.types.service import ServiceDescription, to_json
from truffler.web import urls

# A refresh asks again for whatever came by a way that ends in "file".
DESCRIPTION, IMPORT, PROBE = "description file", "import file", "well-known file"
VIEWER, OPERATION = "viewer", "operation of a service"

# A description goes just before the best learned link, so that its endpoints are known before any is followed.
_SURE, _LIKELY, _POSSIBLE = 1.005, 0.9, 0.3
_PROBES = {"/.well-known/api-catalog": _SURE, "/apis.json": _SURE, "/apis.yaml": _POSSIBLE, "/openapi.json": _POSSIBLE}
_HINT = re.compile(
    r"wsdl|openapi|swagger|redoc|\bapi[ _-]?(?:docs?|reference|spec|catalog)|\bapis\.(?:json|ya?ml)", re.I
)
_LINK_HEADER = re.compile(r"""<([^<>]+)>[^<]*?\brel\s*=\s*"?[^",;]*\b(?:service-desc|api-catalog)\b""", re.I)
_MOST_HINTS = 200
_KNOWN = """
    select url, metadata from documents join bodies on document = id
    where type in ('service', 'catalogue') or id in (select document from services)
"""


class ServiceSource(UrlSource):
    def __init__(
        self,
        queue: UrlQueue,
        database: Database,
        documents: Documents,
        files: Files,
        extractor: FeatureExtractor,
        *,
        is_deep: bool,
    ) -> None:
        self._documents = documents
        self._extractor = extractor
        self._is_deep = is_deep
        self._queue, self._frontier = queue, queue.view
        self._database = database
        self._files = files
        self._imports = set(database.column("select address from service_imports"))
        self._probed = set(map(urls.origin, database.column("select url from addresses where via = ?", PROBE)))
        self._endpoints = Endpoints()
        for url, metadata in database.execute(_KNOWN):
            for service in recognising.noted(json.loads(metadata)).services:
                self._endpoints.add(service, url)
        self._checked_up_to = 0
        # An earlier run may have ended before these had come.
        waiting = "select id, host from addresses where state = 'queued' and via in (?, ?, ?) and pinned >= ?"
        self._awaited: dict[int, int] = dict(map(tuple, database.execute(waiting, DESCRIPTION, IMPORT, PROBE, _SURE)))
        self._found: dict[int, FoundServices] = {}

    def claim(self, address: UrlRecord, visit: Visit) -> bool:
        assert isinstance(visit.outcome, Fetched) and visit.parsed
        reading = visit.parsed.reading
        found = self._findings(address, visit.outcome, reading)
        self._found[address.id] = found
        if "nofollow" not in reading.robots:
            self._follow(address, found, reading)
        is_described = any(service.format != VIEWER for service in found.services)
        if address.via == IMPORT or identity(address.url) in self._imports:
            self._keep_import(address, visit.outcome)
            if address.document is None and not any(service.endpoints for service in found.services):
                self._queue.close(address.id, "read", "part of a description")
                return True
        if address.via == PROBE and not (found and reading.type != "html"):
            self._queue.close(address.id, "skipped", "no catalogue", "the reply is something else")
            return True
        is_bare = reading.type != "html" or (
            len(reading.text) < recognising.SHELL_CHARACTERS and not visit.parsed.links
        )
        if found and not is_described and is_bare and address.document is None:
            self._queue.close(address.id, "read", VIEWER, "it only shows or lists descriptions")
            return True
        return False

    def visited(self, address: UrlRecord, visit: Visit, is_kept: bool) -> None:
        has_ended = self._frontier.addresses.get(address.id).state == "failed" if address.via == PROBE else False
        if has_ended and isinstance(visit.outcome, Failed | Skipped):
            self._queue.close(address.id, "skipped", "no catalogue", visit.outcome.reason)
        if (found := self._found.pop(address.id, None)) is not None and visit.parsed:
            is_kept = self._enter(address, found, is_kept)
            is_promising = is_kept or bool(found) or address.via == SEED
            # Forms wait for the descriptions that are sure to come soon, so a deep crawl puts none of them off.
            self._promote_hinted_links(address, visit.parsed, _SURE if is_promising or self._is_deep else _POSSIBLE)
            if is_promising:
                self.probe(address.url, address)
        if self._endpoints:
            self._skip_calls("id >= ?", self._checked_up_to)
            self._checked_up_to = len(self._frontier)

    def probe(self, url: str, page: UrlRecord) -> None:
        """Asks the host of `url`, once, for descriptions at the well-known URLs."""
        if (origin := urls.origin(url)) not in self._probed:
            self._probed.add(origin)
            for path, priority in _PROBES.items():
                self._enqueue([origin + path], PROBE, page, _SURE if self._is_deep else priority)

    def is_call(self, url: str) -> bool:
        return self._endpoints.is_call(url)

    def awaited_hosts(self) -> set[int]:
        """The hosts of the pages that have named a description which is still on its way."""
        query = f"select id, target from addresses where id {AMONG} and state in ('queued', 'redirected')"
        rows = self._database.execute(query, json.dumps(list(self._awaited)))
        self._awaited = {id if target is None else target: self._awaited[id] for id, target in rows}
        return set(self._awaited.values())

    def _findings(self, address: UrlRecord, fetched: Fetched, reading: Reading) -> FoundServices:
        found = recognising.noted(reading.metadata)
        with suppress(UnreadableError):
            if address.via == DESCRIPTION and reading.type in ("json", "catalogue"):
                # What a viewer's script or settings name is relative to the page that loads them.
                is_viewers = all(service.format == VIEWER for service in found.services) and not found.leads
                base = self._page_above(address).url if is_viewers else address.url
                found = recognising.read_pointed(original_of(fetched), Imports(base))
            elif not found and reading.type in ("html", *recognising.PROSE_FORMATS):
                found = recognising.read_within(original_of(fetched), reading, Imports(address.url))
        named = (match[1] for header in fetched.all_headers("Link") for match in _LINK_HEADER.finditer(header))
        self._enqueue((urls.resolve(target, address.url) or "" for target in named), DESCRIPTION, address, _SURE)
        return found

    def _page_above(self, address: UrlRecord) -> UrlRecord:
        return next((a for a in reversed(self._frontier.addresses.path(address)) if a.via != DESCRIPTION), address)

    def _follow(self, address: UrlRecord, found: FoundServices, reading: Reading) -> None:
        self._enqueue(
            [*found.leads, *(service.described_at for service in found.services)], DESCRIPTION, address, _SURE
        )
        listed = (service for service in found.services if not (service.described_at or service.operations))
        self._enqueue((service.documentation for service in listed), "link", address, _LIKELY)
        self._enqueue_imports(reading.metadata.get("service_imports", []), address)

    def _enqueue_imports(self, imports: list[str], importer: UrlRecord) -> None:
        """Queues imports. One that was read earlier, as a page like any other, may have imports of its own."""
        waiting = list(imports)
        for url in waiting:
            self._enqueue([url], IMPORT, importer, _SURE)
            if identity(url) not in self._imports:
                self._imports.add(identity(url))
                waiting += imported_by(self._files.get(url) or b"", self._files.location(url))

    def _keep_import(self, address: UrlRecord, fetched: Fetched) -> None:
        asked = address
        while asked.hops and asked.parent is not None and asked.parent < asked.id:
            asked = self._frontier.addresses.get(asked.parent)
        body = original_of(fetched).body
        self._files.keep(asked.url, body, address.url)
        self._enqueue_imports(imported_by(body, address.url), address)

    def _enter(self, address: UrlRecord, found: FoundServices, is_kept: bool) -> bool:
        """Puts a stored page's services into the catalogue, and keeps it if they fit the topic."""
        services = [service for service in found.services if service.format != VIEWER]
        if hosts := [host for service in services for host in self._endpoints.add(service, address.url)]:
            known = f"select id from hosts where name {AMONG}"
            self._skip_calls(f"host in ({known})", json.dumps(hosts))
        query = "select d.id from addresses a join documents d on d.id = a.document and d.address = a.id where a.id = ?"
        if not services or (document := self._database.value(query, address.id)) is None:
            return is_kept
        self._documents.set_services(document, [to_json(service) for service in found.services])
        if self._fits(services):
            self._documents.set_vouched(document, True)
            is_kept = True
        return is_kept

    def _fits(self, services: list[ServiceDescription]) -> bool:
        if self._database.settings.threshold is not None:
            return False  # The user has said how well a page must score.
        return fits(services, self._extractor.topic, load_encoder(self._extractor.model))

    def _promote_hinted_links(self, address: UrlRecord, page: ParsedPage, priority: float) -> None:
        """Nothing in an anchor such as "WSDL" is near to any topic, so such links are given their turn."""
        # The end of a URL alone counts, or every page under /openapi/ would.
        keys = [
            key
            for key, url, anchor, kind in page.links
            if kind != NOFOLLOW and _HINT.search(f"{anchor[:40]} {url.split('/', 3)[3].rstrip('/').rpartition('/')[2]}")
        ]
        ids = self._frontier.find(keys[:_MOST_HINTS])
        self._promote(ids[ids >= 0].tolist(), priority, address)

    def _enqueue(self, addresses: Iterable[str], via: str, parent: UrlRecord, priority: float) -> None:
        found = dict.fromkeys(url for address in addresses if address and (url := urls.resolve(address)))
        if leads := [Candidate(urls.key(url), url, "", via, pinned=priority) for url in found]:
            # An import is a part of its description, and lies no deeper.
            ids = self._queue.enqueue_requests(leads, parent, parent.depth + (via != IMPORT))
            self._promote(ids.tolist(), priority, parent)

    def _promote(self, ids: list[int], priority: float, page: UrlRecord) -> None:
        for address in map(self._frontier.addresses.get, ids):
            if address.state == "queued" and priority == _SURE:
                self._awaited[address.id] = page.host
            if address.state == "queued" and (address.pinned or 0) < priority:
                self._queue.pin(address.id, priority)

    def _skip_calls(self, condition: str, value: object) -> None:
        """Takes the calls of known operations out of the queue, such as the examples in documentation."""
        query = (
            f"select id, url from addresses where {condition} "
            "and (state = 'queued' and via not in (?, ?, ?, ?) or reason = ? and via = ?)"
        )
        vias = SEED, DESCRIPTION, IMPORT, PROBE, UNSENT, QUERY_VIA[FORM]
        for id, url in self._database.execute(query, value, *vias).fetchall():
            if self._endpoints.is_call(url):
                self._queue.close(id, "skipped", OPERATION, "truffler never calls a service")
