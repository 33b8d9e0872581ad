"""Finds search endpoints in the pages that a crawl reads, and promotes the links that may lead to one."""

import math
import re
from collections import Counter
from itertools import islice

import numpy as np

from truffler.discovery.forms import link_cues, oai
from truffler.discovery.forms.history import FormHistory
from truffler.discovery.forms.markup import FormPage
from truffler.discovery.forms.page_endpoints import OAI, FormEndpoint, form_endpoints, is_same_domain, services
from truffler.discovery.forms.submitter import FIRST_AT_SEED
from truffler.discovery.queue import UrlQueue
from truffler.discovery.views import FocusView
from truffler.frontier.candidates import Candidate
from truffler.ingest.parse import ParsedPage
from truffler.ingest.payloads import original_of
from truffler.store.urls import UrlRecord
from truffler.types.outcome import Fetched
from truffler.types.reading import NOFOLLOW
from truffler.web import urls

DESCRIPTION = " description file"
"""Ends the `via` of a request for a service's description, after its kind."""

_PROMISING = re.compile(rb"<form[\s>]|opensearch|oai|verb=", re.IGNORECASE)
_SERVICE_PRIORITY = 0.95
_LINKS_PER_HOST, _LINKS_PER_PAGE, _SERVICES_PER_HOST = 6, 10, 3
# A site repeats the same few forms on all its pages, so past these only a sample of them is looked at.
_FIRST_PAGES, _THEN_EVERY = 20, 10


class EndpointFinder:
    def __init__(self, queue: UrlQueue, focus: FocusView, form_history: FormHistory) -> None:
        self._queue, self._frontier = queue, queue.view
        self._focus = focus
        self._form_history = form_history
        self._cue_counts = form_history.cues()
        self._pages: Counter[int] = Counter()
        self._promoted: Counter[int] = Counter()
        self._services: Counter[int] = Counter()
        self._promoted_ids: set[int] = set()
        self._described: dict[int, int] = {}

    def endpoints(self, address: UrlRecord, fetched: Fetched, parsed: ParsedPage) -> list[FormEndpoint]:
        """The page's usable forms. The descriptions of its services are queued."""
        if "nofollow" in parsed.reading.robots:
            return []
        if parsed.reading.type == "xml" and oai.is_reply(original_of(fetched).body):
            self._request_description(OAI, f"{address.url.partition('?')[0]}?verb=ListSets", address)
        if parsed.reading.type != "html" or not self._is_due(address):
            return []
        original = original_of(fetched)
        if not _PROMISING.search(original.body):
            return []
        page = FormPage.of(original)
        for kind, url in services(page):
            self._request_description(kind, url, address)
        return form_endpoints(page)

    def learn(self, address: UrlRecord, has_led: bool) -> None:
        """Notes whether the link to a page led to an endpoint that was not known."""
        if has_led or address.id in self._promoted_ids:
            for word in link_cues.cues_of(address.url, address.anchor):
                tried, led = self._cue_counts.get(word, (0, 0))
                self._cue_counts[word] = tried + 1, led + has_led
                self._form_history.note_cue(word, *self._cue_counts[word])

    def promote_likely_links(self, address: UrlRecord, parsed: ParsedPage, is_kept: bool) -> None:
        """Only near a seed or a find: the search form of any site on the web is no likelier to pay than its links."""
        if not (is_kept or address.depth == 0 or address.id in self._promoted_ids):
            return
        ranked = sorted(
            (-chance, place, key)
            for place, (key, url, anchor, kind) in enumerate(islice(parsed.links, 1000))
            if kind != NOFOLLOW
            and (address.depth == 0 or is_same_domain(url, address.url))
            and (chance := link_cues.chance_of_form(url, anchor, self._cue_counts)) >= link_cues.LIKELY
        )[:_LINKS_PER_PAGE]
        for (against, _, _), id in zip(ranked, self._frontier.find([key for *_, key in ranked]).tolist(), strict=True):
            ids = np.array([id])
            if id < 0 or not self._frontier.is_queued(id) or not math.isnan(self._frontier.pins_of(ids)[0]):
                continue
            host = int(self._frontier.hosts_of(ids)[0])
            if self._promoted[host] < _LINKS_PER_HOST:
                self._promoted[host] += 1
                self._promoted_ids.add(id)
                self._queue.pin(id, max(-against, float(self._focus.priorities(ids)[0])))

    def redirected(self, source: int, target: int) -> None:
        if source in self._promoted_ids:
            self._promoted_ids.add(target)
        if source in self._described:
            self._described[target] = self._described.pop(source)

    def awaiting(self, is_idle: bool) -> set[int]:
        """The hosts whose pages have named a service's description that is still on its way."""
        coming = (id for id in self._described if self._frontier.addresses.get(id).state == "queued" and not is_idle)
        self._described = {id: self._described[id] for id in coming}
        return set(self._described.values())

    def _is_due(self, address: UrlRecord) -> bool:
        self._pages[address.host] += 1
        count = self._pages[address.host]
        is_likely = address.id in self._promoted_ids or address.depth == 0
        is_likely = (
            is_likely or link_cues.chance_of_form(address.url, address.anchor, self._cue_counts) >= link_cues.LIKELY
        )
        return is_likely or count <= _FIRST_PAGES or count % _THEN_EVERY == 0

    def _request_description(self, kind: str, url: str, page: UrlRecord) -> None:
        # A key of its own, since an ordinary link may lead to the same URL.
        key = urls.key(url, "GET", DESCRIPTION)
        if self._frontier.find([key])[0] < 0 and self._services[page.host] < _SERVICES_PER_HOST:
            self._services[page.host] += 1
            priority = FIRST_AT_SEED if page.depth == 0 else _SERVICE_PRIORITY
            candidate = Candidate(key, url, "", kind + DESCRIPTION, pinned=priority)
            self._described[int(self._queue.enqueue_requests([candidate], page, page.depth)[0])] = page.host
