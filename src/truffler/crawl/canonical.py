"""Decides under which URL a fetched page is stored: its canonical one, once that is known to hold the same page.

A canonical link is only a claim. Many sites give every page the home page's, and each part of an article the first
part's. So the page is stored where it was found, the claimed URL is requested next, and the document moves if the
same page comes back. That request is spared where the site's software declares the alias, and where the same
difference between two URLs (`/amp`, `?ref=home`) has proved harmless several times on the site.
"""

from collections import Counter
from dataclasses import replace
from os.path import commonprefix
from urllib.parse import unquote

from truffler.crawl.block_pages import REDIRECTS
from truffler.crawl.response import Response
from truffler.frontier.candidates import Candidate
from truffler.frontier.frontier import URGENT, Frontier
from truffler.frontier.url_filter import EXCLUDED, SEED
from truffler.ingest.aliases import is_declared_alias
from truffler.ingest.visit import DUPLICATE
from truffler.language.words import words
from truffler.steering.journal import CrawlJournal
from truffler.store.store import Store
from truffler.store.urls import ALIAS, REMOVED, UrlRecord
from truffler.types.policy import Policy
from truffler.web import urls

_PROOFS = 3
"""So many requests settle that a difference between URLs is harmless, or that a site's canonical links lead nowhere."""

_Difference = tuple[str, str, str]


class CanonicalUrls:
    """One run's handling of aliases. An alias is stored as a redirect, so it is never requested again."""

    def __init__(self, store: Store, policy: Policy, frontier: Frontier, journal: CrawlJournal) -> None:
        self._documents = store.documents
        self._policy = policy
        self._frontier = frontier
        self._addresses = frontier.addresses
        self._journal = journal
        self._checking: dict[int, UrlRecord] = {}
        """By the id of each claimed URL that waits for its request, the alias that named it."""
        self._confirmed: Counter[_Difference] = Counter()
        self._refuted: set[_Difference] = set()
        self._wasted: Counter[int] = Counter()
        """By host, the checks that found no page, less those that found one."""

    def resolve(self, page: Response) -> bool:
        """Gives a page from a sure alias its canonical URL as `address`. False if nothing is left to do with it."""
        address, canonical = page.address, page.parsed.reading.canonical
        if not canonical or address.body:
            return True
        if page.canonical_key == address.key:
            if len(canonical) < len(address.url) and not address.is_settled:  # Without its tracking parameters.
                self._addresses.respell(address.id, canonical, address.key, None)
                page.address = replace(address, url=canonical)
            return True
        if not self._is_sure(page, canonical):
            return True
        target = self._enter(address, canonical, address.via, address.hops + 1)
        if address.via == SEED and self._policy.scope != "web":
            self._frontier.make_seed(target)
            target = self._addresses.get(target.id)
        is_copy_of_own = address.document and target.reason == DUPLICATE and target.document == address.document
        is_free = bool(is_copy_of_own or not target.is_settled) and self._robots_allow(target)
        if not (is_free or target.reason in (REMOVED, EXCLUDED) or self._holds_document(target)):
            return True
        if address.state == "read" and address.document:
            # As after a permanent redirect, the document lives on at the target if that is the same page.
            self._documents.mark_gone(address.document)
            self._frontier.close(address.id, "read", REDIRECTS, f"to {canonical}", target=target.id)
        else:
            self._close_alias(address.id, target)
        if is_free:
            self._addresses.take_visit(target.id, address.id)
            self._frontier.hold(target.id)
            page.address = self._addresses.get(target.id)
        return is_free

    def check_claim(self, page: Response, document: int) -> None:
        """Has the URL that a stored page or its copy calls canonical requested next, if that has not been seen."""
        address, reading = page.address, page.parsed.reading
        if not reading.canonical or page.canonical_key == address.key or address.body or "nofollow" in reading.robots:
            return
        if self._wasted[address.host] >= _PROOFS or reading.type == "service":
            return
        target = self._enter(address, reading.canonical, "link", 0)
        if not target.is_settled:
            self._frontier.undefer(target.key)
            self._frontier.pin(target.id, URGENT)
            self._checking.setdefault(target.id, address)
        elif target.reason == DUPLICATE and target.document == document and address.state == "read":
            self._addresses.set_validators(target.id, None, None)

    def note_aliases(self, page: Response) -> None:
        """Enters the other URLs that a page gives for itself, such as its shortlink, so that none is requested."""
        address = page.address
        if page.canonical_key != address.key or address.body:
            return
        for url in page.parsed.reading.aliases:
            if urls.origin(url) == urls.origin(address.url) and urls.key(url) != address.key:
                alias = self._enter(address, url, "link", 0)
                if self._frontier.is_queued(alias.id) and alias.via != SEED:
                    self._close_alias(alias.id, address)

    def _is_sure(self, page: Response, canonical: str) -> bool:
        url, reading = page.address.url, page.parsed.reading
        if is_declared_alias(url, reading):
            return True
        if urls.site_of(canonical) != urls.site_of(url):
            return False
        self._count_checks()
        difference = _difference(url, canonical)
        if self._confirmed[difference] >= _PROOFS and difference not in self._refuted:
            return True
        # A removed page can no longer be compared, so its name has to do.
        id = int(self._frontier.find([page.canonical_key])[0])
        return id >= 0 and self._addresses.get(id).reason == REMOVED and _is_named_by(canonical, reading.title)

    def _count_checks(self) -> None:
        for target in self._addresses.get_all(list(self._checking)):
            if target.is_settled:
                alias = self._addresses.get(self._checking.pop(target.id).id)
                if alias.target == target.id:
                    self._confirmed[_difference(alias.url, target.url)] += 1
                else:
                    self._refuted.add(_difference(alias.url, target.url))
                self._wasted[alias.host] += -1 if target.state == "read" else 1

    def _enter(self, source: UrlRecord, url: str, via: str, hops: int) -> UrlRecord:
        ids = self._frontier.add([Candidate(urls.key(url), url, source.anchor, via)], source, source.depth, hops=hops)
        return self._addresses.get(int(ids[0]))

    def _close_alias(self, id: int, target: UrlRecord) -> None:
        self._frontier.close(id, "redirected", ALIAS, target=target.id, document=None)
        self._journal.redirect(id, target.id, target.host)

    def _holds_document(self, address: UrlRecord) -> bool:
        return address.state == "read" and address.document is not None and address.reason is None

    def _robots_allow(self, address: UrlRecord) -> bool:
        """A refresh could not ask for a URL that robots.txt forbids."""
        hosts = self._frontier.hosts
        robots = hosts.robots_of(hosts[address.host], urls.origin(address.url))
        return robots is not None and robots.allows(address.url)


def _difference(alias: str, canonical: str) -> _Difference:
    """The alias's origin, and what is left of each URL without their common start and end."""
    start = len(commonprefix([alias, canonical]))  # noqa: RUF071 (characters are meant, not folders)
    one, other = alias[start:][::-1], canonical[start:][::-1]
    end = len(commonprefix([one, other]))  # noqa: RUF071
    return urls.origin(alias), one[end:][::-1], other[end:][::-1]


def _is_named_by(url: str, title: str) -> bool:
    name = unquote(url.partition("?")[0][len(urls.origin(url)) :]).rstrip("/").rpartition("/")[2].partition(".")[0]
    return bool(named := set(words(name.replace("_", " ")))) and named <= set(words(title))
