"""Looks for doors in the pages that a crawl reads, and hurries along the links that may lead to one."""

import math
import re
from collections import Counter
from itertools import islice

import numpy as np

from truffler.crawl.deep.ledger import Ledger
from truffler.crawl.leads import Lead
from truffler.crawl.scout import Ground
from truffler.ingest.examiner import Examined, original_of
from truffler.ingest.outlinks import NOFOLLOW
from truffler.model.outcome import Fetched
from truffler.sources import oai
from truffler.sources.forms import cues
from truffler.sources.forms.doors import OAI, FormDoor, form_doors, is_same_body, services
from truffler.sources.forms.markup import Page
from truffler.store.addresses import Address
from truffler.web import urls

DESCRIPTION = " description file"
"""Ends the `via` of a request for a service's description, after its kind."""

_PROMISING = re.compile(rb"<form[\s>]|opensearch|oai|verb=", re.IGNORECASE)
_SERVICE_PRIORITY = 0.95
_LINKS_A_HOST, _LINKS_A_PAGE, _SERVICES_A_HOST = 6, 10, 3
# A site repeats the same few forms on all its pages, so past these only a sample of them is looked at.
_FIRST_PAGES, _THEN_EVERY = 20, 10


class Seeker:
    def __init__(self, ground: Ground, ledger: Ledger) -> None:
        self._frontier = ground.frontier
        self._focus = ground.learner.focus
        self._ledger = ledger
        self._record = ledger.cues()
        self._pages: Counter[int] = Counter()
        self._hurried: Counter[int] = Counter()
        self._services: Counter[int] = Counter()
        self._sought: set[int] = set()
        self._described: dict[int, int] = {}

    def doors(self, address: Address, fetched: Fetched, examined: Examined) -> list[FormDoor]:
        """The page's usable forms. The descriptions of its services are queued."""
        if "nofollow" in examined.reading.robots:
            return []
        if examined.reading.type == "xml" and oai.is_reply(original_of(fetched).body):
            self._describe(OAI, f"{address.url.partition('?')[0]}?verb=ListSets", address)
        if examined.reading.type != "html" or not self._is_due(address):
            return []
        original = original_of(fetched)
        if not _PROMISING.search(original.body):
            return []
        page = Page.of(original)
        for kind, url in services(page):
            self._describe(kind, url, address)
        return form_doors(page)

    def learn(self, address: Address, has_led: bool) -> None:
        """Notes whether the link to a page led to a door that was not known."""
        if has_led or address.id in self._sought:
            for word in cues.cues_of(address.url, address.anchor):
                tried, led = self._record.get(word, (0, 0))
                self._record[word] = tried + 1, led + has_led
                self._ledger.note_cue(word, *self._record[word])

    def hurry(self, address: Address, examined: Examined, is_kept: bool) -> None:
        """Only near a seed or a find: the search form of any site on the web is no likelier to pay than its links."""
        if not (is_kept or address.depth == 0 or address.id in self._sought):
            return
        ranked = sorted(
            (-chance, place, key)
            for place, (key, url, anchor, kind) in enumerate(islice(examined.links, 1000))
            if kind != NOFOLLOW
            and (address.depth == 0 or is_same_body(url, address.url))
            and (chance := cues.chance_of_form(url, anchor, self._record)) >= cues.LIKELY
        )[:_LINKS_A_PAGE]
        for (against, _, _), id in zip(ranked, self._frontier.find([key for *_, key in ranked]).tolist(), strict=True):
            ids = np.array([id])
            if id < 0 or not len(self._frontier.queued(ids)) or not math.isnan(self._frontier.pins_of(ids)[0]):
                continue
            host = int(self._frontier.hosts_of(ids)[0])
            if self._hurried[host] < _LINKS_A_HOST:
                self._hurried[host] += 1
                self._sought.add(id)
                self._frontier.pin(id, max(-against, float(self._focus.priorities(ids)[0])))

    def redirected(self, source: int, target: int) -> None:
        if source in self._sought:
            self._sought.add(target)
        if source in self._described:
            self._described[target] = self._described.pop(source)

    def awaiting(self, is_idle: bool) -> set[int]:
        """The hosts whose pages have named a service's description that is still on its way."""
        coming = (id for id in self._described if self._frontier.addresses.get(id).state == "queued" and not is_idle)
        self._described = {id: self._described[id] for id in coming}
        return set(self._described.values())

    def _is_due(self, address: Address) -> bool:
        self._pages[address.host] += 1
        count = self._pages[address.host]
        is_likely = address.id in self._sought or address.depth == 0
        is_likely = is_likely or cues.chance_of_form(address.url, address.anchor, self._record) >= cues.LIKELY
        return is_likely or count <= _FIRST_PAGES or count % _THEN_EVERY == 0

    def _describe(self, kind: str, url: str, page: Address) -> None:
        # A key of its own, since an ordinary link may lead to the same address.
        key = urls.key(url, "GET", DESCRIPTION)
        if self._frontier.find([key])[0] < 0 and self._services[page.host] < _SERVICES_A_HOST:
            self._services[page.host] += 1
            lead = Lead(key, url, "", kind + DESCRIPTION, pinned=_SERVICE_PRIORITY)
            self._described[int(self._frontier.add([lead], page, page.depth)[0])] = page.host
