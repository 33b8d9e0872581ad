"""Learns on which sites a parameter such as `sid` is a session id, and then takes it out of the stored URLs.

Until there is evidence the parameter counts as part of the URL, as in a conference's `/talk?session_id=…`. Any of
these is evidence:

- The site sets a session cookie with the parameter's value.
- Every link of a page to its own site carries one value, though the page was asked for without it.
- Several pages each came back the same under two values, and few came back different.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from truffler.discovery.queue import UrlQueue
from truffler.discovery.source import UrlSource
from truffler.frontier.session_ids import SessionIds
from truffler.frontier.url_filter import SEED
from truffler.ingest.visit import DUPLICATE, Visit
from truffler.store.database import Database
from truffler.store.documents import Documents
from truffler.store.urls import UrlRecord
from truffler.types.outcome import Fetched, Redirected
from truffler.web import urls

_SESSION_COOKIE = re.compile(r"sess|sid(?![a-z])", re.IGNORECASE)
_URL = re.compile(r"https?://\S+")
_LEAST_LINKED_PAGES = 4
# One is too few: two talks that are yet to be announced also have the same text.
_LEAST_REPEATED_PAGES = 2
_REMEMBERED_PAGES = 1000


@dataclass
class _Comparisons:
    """What one parameter of one site did to pages, which are named by their keys without it."""

    documents: dict[int, int] = field(default_factory=dict)
    same: set[int] = field(default_factory=set)
    different: set[int] = field(default_factory=set)


class SessionParameterLearner(UrlSource):
    def __init__(
        self,
        queue: UrlQueue,
        database: Database,
        documents: Documents,
        sessions: SessionIds,
        respell: Callable[[Sequence[tuple[UrlRecord, UrlRecord]]], None],
    ) -> None:
        self._queue, self._frontier, self._hosts = queue, queue.view, queue.view.hosts
        self._database = database
        self._documents = documents
        self._sessions = sessions
        self._respell = respell
        self._comparisons: defaultdict[tuple[str, str], _Comparisons] = defaultdict(_Comparisons)
        self._hosts_to_clean: set[int] = set()
        for origin, names in self._database.settings.session_parameters.items():
            self._sessions.known.setdefault(origin, set()).update(names)

    def claim(self, address: UrlRecord, visit: Visit) -> bool:
        """Takes no page, but weighs its links before they enter the frontier."""
        assert visit.parsed
        if visit.parsed.links.pattern_refusals is not None and "=" not in address.url:
            return False
        origin, own = urls.origin(address.url), urls.possible_sessions(address.url)
        links = [link.url for link in visit.parsed.links if link.kind == "page" and urls.origin(link.url) == origin]
        values = defaultdict[str, set[str]](set)
        for url in (address.url, *links):
            for name, value in urls.possible_sessions(url).items():
                values[name].add(value)
        cookies = {value for name, value in self._hosts[address.host].cookies.items() if _SESSION_COOKIE.search(name)}
        for name, seen in values.items():
            others = [url for url in links if url != address.url]
            is_everywhere = len(others) >= _LEAST_LINKED_PAGES and all(
                name in urls.possible_sessions(u) for u in others
            )
            if len(seen) == 1 and (seen <= cookies or (is_everywhere and name not in own)):
                self._learn(address, name)
        return False

    def visited(self, address: UrlRecord, visit: Visit, is_kept: bool) -> None:
        if isinstance(visit.outcome, Fetched) and "=" in address.url:
            for name in urls.possible_sessions(address.url):
                self._compare(self._frontier.addresses.get(address.id), name)
        while self._hosts_to_clean:
            self._clean("host = ?", self._hosts_to_clean.pop())
        # A redirect's detail names its target, and a request may have been under way while its site was cleaned.
        if isinstance(visit.outcome, Redirected) or ("=" in address.url and self._sessions.known):
            self._clean("id = ?", address.id)

    def _compare(self, address: UrlRecord, name: str) -> None:
        if address.document is None:
            return
        found, page = self._comparisons[urls.origin(address.url), name], _key_without(address.url, name)
        if address.reason == DUPLICATE:
            original = self._database.value("select url from documents where id = ?", address.document)
            if original and _key_without(original, name) == page:
                found.same.add(page)
        elif found.documents.get(page, address.document) != address.document:
            found.different.add(page)
        elif len(found.documents) < _REMEMBERED_PAGES:
            found.documents[page] = address.document
        if len(found.same - found.different) >= _LEAST_REPEATED_PAGES + 2 * len(found.different):
            self._learn(address, name)

    def _learn(self, address: UrlRecord, name: str) -> None:
        origin = urls.origin(address.url)
        if name not in (known := self._sessions.known.setdefault(origin, set())):
            known.add(name)
            stored = self._database.settings.session_parameters
            self._database.settings.session_parameters = stored | {origin: [*stored.get(origin, ()), name]}
            self._hosts_to_clean.add(address.host)

    def _clean(self, condition: str, value: int) -> None:
        """Takes session ids out of URLs and their documents. Of those that become equal, one stays queued."""
        changes, new_keys = [], set[int]()
        query = f"select id from addresses where {condition} order by state != 'read', id"
        for address in self._frontier.addresses.get_all(self._database.column(query, value)):
            detail = address.detail and _URL.sub(lambda url: self._sessions.bare(url[0]), address.detail)
            bare, key = self._sessions.bare(address.url), address.key
            if address.state == "read" and address.document and address.body is None:
                self._clean_document(address.document, bare)
            if bare != address.url:
                keeps_key = (address.via == SEED and address.parent is None) or key != urls.key(address.url)
                if not keeps_key and urls.key(bare) not in new_keys and self._frontier.find([urls.key(bare)])[0] < 0:
                    new_keys.add(key := urls.key(bare))
                elif not keeps_key and address.state == "queued" and not address.hops:
                    self._queue.close(address.id, "skipped", DUPLICATE, detail := f"of {bare}")
                self._sessions.remember(key, *self._sessions.request_for(address))
            if (bare, detail) != (address.url, address.detail):
                changes.append((address, replace(address, url=bare, key=key, detail=detail)))
        self._respell(changes)

    def _clean_document(self, id: int, bare: str) -> None:
        url = self._database.value("select url from documents where id = ?", id)
        if url and url != bare and self._sessions.bare(url) == bare:
            self._documents.set_url(id, bare, urls.canonical(bare))


def _key_without(url: str, name: str) -> int:
    return urls.key(urls.without_session(url, [name]))
