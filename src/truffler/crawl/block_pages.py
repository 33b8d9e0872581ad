"""What block pages and failing sites mean for the frontier: which addresses wait, and which are asked for again."""

import json
import re
from collections import Counter, defaultdict
from dataclasses import replace
from urllib.parse import urlsplit

from truffler.crawl.response import Response
from truffler.frontier.frontier import Frontier
from truffler.frontier.trap_detector import PROBES, template_of
from truffler.frontier.url_filter import SEED, SITEMAP_FILE
from truffler.ingest import block_detector
from truffler.ingest.block_detector import BlockDetector, Suspect
from truffler.ingest.dedup.deduplicator import Deduplicator
from truffler.ingest.visit import Visit
from truffler.store.database import AMONG, Database
from truffler.store.store import Store
from truffler.store.urls import SETTLED, UrlRecord
from truffler.types.outcome import Failed, Fetched, Redirected
from truffler.web import urls

REDIRECTS = "redirects"
"""The reason on a stored page's address whose redirect was followed."""

_LOGIN_ADDRESS = re.compile(r"(?<![a-z])(?:user)?(?:log|sign)[-_]?(?:in|on|up)(?![a-z])|register|oauth|/sso\b", re.I)
_BLOCKED_IN_A_ROW = 8
_REFUSED_IN_A_ROW = 3
_LINKED = ("seed", "link", "sitemap", "feed", "added document", "bookmark")


def is_login_address(url: str) -> bool:
    """Whether a login form is what belongs at `url`: it is named so, or it carries an address to return to."""
    parts = urlsplit(url)
    return block_detector.has_return_url(url) or _LOGIN_ADDRESS.search(f"{parts.path}?{parts.query}") is not None


def revisit_suspect(
    database: Database, deduplicator: Deduplicator, document: int, url: str, visit: Visit
) -> Suspect | None:
    """Why the reply for a stored document may be a block page, if it may. The reply is a page, a redirect or a 404."""
    outcome, parsed = visit.outcome, visit.parsed
    exact = database.value("select exact from documents where id = ? and gone_at is null", document)
    if exact is None and (parsed is None or parsed.reading.is_error_page):
        return None
    if parsed:
        is_copy = deduplicator.copy_of(parsed) not in (None, document)
        return block_detector.replaced(database, document, url, parsed, is_copy=is_copy)
    if isinstance(outcome, Redirected):
        return block_detector.redirected(url, outcome.location, exact)
    return block_detector.missing(url, exact)


class BlockPageHandler:
    """One run's knowledge of block pages. Unlike the counts of traps, none of it bars an address in a later run."""

    def __init__(self, store: Store, frontier: Frontier, deduplicator: Deduplicator, started_at: str) -> None:
        self._database = store.database
        self._documents = store.documents
        self._frontier = frontier
        self._deduplicator = deduplicator
        self._started_at = started_at
        self.detector = BlockDetector[Response](store.database, started_at)
        self._controlled: set[int] = set()
        self._targets: set[int] = set()
        """The addresses that a redirect has led to in this run."""
        self._answering: set[int] = set()
        self._refused: defaultdict[int, list[UrlRecord]] = defaultdict(list)
        """By host, the new addresses that have failed for good since its last real page."""
        self._streaks: dict[str, tuple[int, Failed]] = {}
        """By address template, the block pages in a row, and the latest."""
        self._spared: defaultdict[str, list[int]] = defaultdict(list)
        self._turns: Counter[str] = Counter()

    def suspect(self, address: UrlRecord, visit: Visit) -> Suspect | None:
        """Why a reply must wait for the site's others before it is believed, if it must."""
        fetched, parsed = visit.outcome, visit.parsed
        if address.state == "read" and address.document:
            return revisit_suspect(self._database, self._deduplicator, address.document, address.url, visit)
        if parsed is None or not isinstance(fetched, Fetched) or parsed.reading.is_error_page or address.body:
            return None
        sources = self.sources(address) if address.hops or address.id in self._targets else []
        stored = next((source.document for source in sources if source.state == "read" and source.document), None)
        if stored:
            suspect = block_detector.replaced(self._database, stored, address.url, parsed, is_copy=False)
            # Two pages are often merged into one, so the target counts as a new URL, which takes three sources.
            suspect = suspect and Suspect(address.url, "short", suspect.text, suspect.text, title=suspect.title)
        elif (
            address.via in _LINKED and not address.useless_ancestors
        ):  # In a likely trap, its counts need the verdict at once.
            suspect = block_detector.unfitting((sources or [address])[0].url, address.anchor, fetched, parsed)
        else:
            return None
        if suspect is None or (not stored and self._deduplicator.copy_of(parsed)):
            return None
        origin = urls.origin(address.url)
        own_links = [key for key, url, _, _ in parsed.links if urls.origin(url) == origin]
        if own_links and (self._frontier.find(own_links) < 0).any():
            return None
        return replace(suspect, url=address.url, sources={source.url for source in sources if not source.hops})

    def note_page(self, address: UrlRecord, *, was_held: bool = False) -> None:
        """The address has given a real page, so its site and its template are open."""
        if not was_held:
            self.detector.note_page(address.url)
        self._answering.add(address.host)
        self._refused.pop(address.host, None)
        if self._streaks and (template := template_of(address.url)) in self._streaks:
            del self._streaks[template]
            self._turns.pop(template, None)
            for id in self._spared.pop(template, []):
                self._frontier.reopen(id)

    def note_redirect(self, source: UrlRecord, target: UrlRecord) -> None:
        self._targets.add(target.id)
        self.detector.note_redirect(source.url, target.url)

    def note_refusal(self, address: UrlRecord) -> None:
        """A new address has failed in a way that would be final, were its site well."""
        self._refused[address.host].append(address)

    def fail(self, address: UrlRecord, failure: Failed) -> None:
        """Closes an address that gave a block page, and those that redirect to it. What is stored stays."""
        if address.state in ("read", "skipped"):
            if address.state == "read":
                self._frontier.close(address.id, "read", failure.reason, failure.detail)
        else:
            # The end of a redirect is asked for again only if something still leads there.
            attempts = 0 if address.hops else 1
            self._frontier.close(address.id, "failed", failure.reason, failure.detail, attempts=attempts, document=None)
            if not address.hops:
                self._count(address, failure)
        self.fail_sources(address, failure)

    def fail_sources(self, target: UrlRecord, failure: Failed) -> None:
        if target.hops or target.id in self._targets:
            for source in self.sources(target):
                self.fail_source(source, failure)

    def fail_source(self, source: UrlRecord, failure: Failed) -> None:
        """The address redirects to a block page, so it has neither moved nor gone."""
        if source.state == "read":
            self._frontier.close(source.id, "read", failure.reason, failure.detail, target=None)
            if source.document:
                self._documents.revive(source.document, self._started_at)
        else:
            attempts = 0 if source.hops else 1
            self._frontier.close(source.id, "failed", failure.reason, failure.detail, attempts=attempts, target=None)
            self._count(source, failure)

    def sources(self, target: UrlRecord) -> list[UrlRecord]:
        """The addresses that lead to `target` by one redirect or more."""
        query = (
            f"select id from addresses where {SETTLED} and state = 'redirected' and target {AMONG} union all "
            f"select id from addresses where {SETTLED} and state = 'read' and reason = '{REDIRECTS}' and target {AMONG}"
        )
        found, ends = {target.id: None}, [target.id]
        while ends := [id for id in self._database.column(query, *[json.dumps(ends)] * 2) if id not in found]:
            found |= dict.fromkeys(ends)
        return self._frontier.addresses.get_all(list(found)[1:])

    def spare(self, address: UrlRecord) -> bool:
        """Fails a new address without a request if its template has given only block pages, but for a few probes."""
        if not self._streaks or address.is_settled or address.pinned is not None:
            return False
        count, failure = self._streaks.get(template := template_of(address.url), (0, None))
        if failure is None or count < _BLOCKED_IN_A_ROW:
            return False
        self._turns[template] += 1
        if self._turns[template] in PROBES:
            return False
        detail = f"It was not asked for, since {count} addresses like it gave no page. {failure.detail}"
        self._frontier.close(address.id, "failed", failure.reason, detail, attempts=1)
        self._spared[template].append(address.id)
        return True

    def ask_controls(self) -> bool:
        """Queues a stored page of each site that is in doubt, once a run. False if there is none."""
        query = (
            f"select a.id from addresses a join documents d on d.address = a.id where {SETTLED} and state = 'read' "
            "and host = ? and reason is null and gone_at is null order by depth limit 50"
        )
        before = len(self._frontier.queued())
        for address in (response.address for response in self.detector.in_doubt()):
            if address.host not in self._controlled:
                self._controlled.add(address.host)
                held = self.detector.held()
                ids = set(self._database.column(query, address.host)) - {each.address.id for each in held}
                if ids:
                    self._frontier.revisit(min(ids))
        return len(self._frontier.queued()) > before

    def keep_refused_for_next_run(self) -> None:
        """A failure may be the site's if it gave no page afterwards. Those of seeds and known sites are tried again."""
        for host, refused in self._refused.items():
            if host in self._answering:
                is_first_time = [address for address in refused if address.visited_at is None]
                refused = is_first_time if len(is_first_time) >= _REFUSED_IN_A_ROW else []
            elif not self._frontier.hosts.has_given_pages(self._frontier.hosts[host]):
                refused = [address for address in refused if address.via == SEED]
            ids = [address.id for address in refused if address.via != SITEMAP_FILE]
            self._frontier.addresses.retry_in_next_run(ids)
        self._refused.clear()

    def _count(self, address: UrlRecord, failure: Failed) -> None:
        if template := template_of(address.url):
            self._streaks[template] = self._streaks.get(template, (0,))[0] + 1, failure
