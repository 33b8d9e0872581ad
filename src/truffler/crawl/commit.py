"""Decides what a fetched page is (a document, a copy, an error page, a list of links) and stores it as that."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from truffler.crawl.ground import Ground
from truffler.discovery.links import FollowedLinks, LinkFollower
from truffler.frontier.trap_detector import TrapDetector
from truffler.ingest.dedup.deduplicator import StoredPage
from truffler.ingest.document_writer import DocumentWriter, NewDocument, Provenance
from truffler.ingest.parse import ParsedPage
from truffler.ingest.visit import DUPLICATE, SOFT_404
from truffler.store.urls import UrlRecord
from truffler.types import clock
from truffler.types.block import LOGIN
from truffler.types.crawl import Find
from truffler.web import urls


class FetchedPage(NamedTuple):
    address: UrlRecord
    parsed: ParsedPage

    @property
    def own_key(self) -> int:
        """That of the address which it calls its own."""
        canonical = self.parsed.reading.canonical
        return urls.key(canonical) if canonical else self.address.key


class PageCommitter:
    def __init__(self, ground: Ground, document_writer: DocumentWriter, trap_detector: TrapDetector) -> None:
        self._ground = ground
        self._database = ground.store.database
        self._frontier = ground.frontier
        self._journal = ground.journal
        self._document_writer = document_writer
        self._deduplicator = document_writer.deduplicator
        self._trap_detector = trap_detector
        self._links = LinkFollower(ground.frontier, ground.store.database, ground.policy)
        self.latest: deque[Find] = deque(maxlen=5)

    def take(self, pages: Sequence[FetchedPage]) -> set[int]:
        """Closes the addresses, and returns the ids of those whose pages are kept."""
        kept = set()
        for group in _unrelated(pages):
            familiar = self._familiar(group)
            verdicts = [self._take_unless_new(*page, page.address.id in familiar) for page in group]
            kept |= {page.address.id for page, is_kept in zip(group, verdicts, strict=True) if is_kept}
            kept |= self._create([page for page, is_kept in zip(group, verdicts, strict=True) if is_kept is None])
        return kept

    def mark_gone(self, address: UrlRecord) -> None:
        if address.document:
            self._ground.store.documents.mark_gone(address.document)
        # It may live on at a duplicate's address, whose turn may have passed.
        query = "select id from addresses where document = ? and reason = ? and visited_at >= ?"
        for id in self._database.column(query, address.document, DUPLICATE, self._ground.budget.started_at):
            self._frontier.ask_again(id)

    def withdraw_if_stored(self, address: UrlRecord, block_page: ParsedPage) -> None:
        """A document that is itself this block page was stored by mistake. It leaves until the real page comes."""
        query = "select 1 from documents where id = ? and exact = ? and address = ? and mark is null"
        if self._database.value(query, address.document, block_page.fingerprint.exact, address.id):
            self.mark_gone(address)

    def skip_login_form(self, address: UrlRecord) -> None:
        """Where a login form is the page itself, it is as useless as a copy."""
        self._frontier.close(address.id, "skipped", LOGIN, "it is the site's login form", document=None)
        if not address.hops:
            self._trap_detector.note_copy(address, None)
            self._journal.miss(address.id)

    def _familiar(self, pages: list[FetchedPage]) -> set[int]:
        """The ids of those that may have been stored before. Most were not, and two queries tell that of them all."""
        stored = self._deduplicator.may_be_stored([(_identity(p.address), p.own_key, p.parsed) for p in pages])
        return {a.id for (a, _), may_be in zip(pages, stored, strict=True) if may_be or a.is_settled or a.hops}

    def _take_unless_new(self, address: UrlRecord, parsed: ParsedPage, is_familiar: bool) -> bool | None:
        """Whether the page is kept, or None for one that is still to become a document."""
        reading = parsed.reading
        if reading.type in ("sitemap", "feed"):
            self._suggest(address, self._links.follow(address, parsed))
            self._frontier.close(address.id, "read")
        elif "noindex" in reading.robots:
            # A stored page keeps its score, since its stored text stays as well.
            (self._suggest if address.state == "read" else self._observe)(address, self._links.follow(address, parsed))
            self._skip(address, "noindex", "the page asks not to be indexed")
        elif reading.is_error_page:
            self._pass_over(address, parsed, None)
            self._skip(address, SOFT_404, "the page says that it does not exist")
        elif not is_familiar:
            return None
        elif (own := self._own_document(address, parsed)) is not None:
            return self._renew(address, parsed, own)
        elif original := self._original_of(address, parsed):
            if original.is_gone:
                return self._renew(address, parsed, original.id)
            self._pass_over(address, parsed, original.url)
            self._frontier.close(address.id, "skipped", DUPLICATE, f"of {original.url}", document=original.id)
        else:
            return None
        return False

    def _create(self, pages: list[FetchedPage]) -> set[int]:
        """Each step is taken for all pages before the next, so that its code stays in the processor's cache.

        That takes less than half the time of one page after another.
        """
        if not pages:
            return set()
        threshold, options = self._journal.focus.threshold, self._ground.policy.read_options.to_json()
        links = self._links.follow_all(pages)
        for (address, parsed), followed in zip(pages, links, strict=True):
            self._trap_detector.note_page(address, parsed.lines, followed.new_urls())
        scores = self._journal.observe_all([one.seen_on(page.address) for page, one in zip(pages, links, strict=True)])
        arrivals = []
        for page, score in zip(pages, scores, strict=True):
            address = page.address
            columns = {"score": round(score, 4), "passes": score >= threshold, "canonical": page.own_key}
            provenance = Provenance(_identity(address), address.url, address.via, address=address.id)
            arrivals.append(NewDocument(page.parsed, provenance, columns | {"options": options}))
        documents = self._document_writer.create_all(arrivals)
        kept = set()
        for (address, parsed), followed, score, document in zip(pages, links, scores, documents, strict=True):
            self._frontier.close(address.id, "read", document=document, target=None)
            if score >= threshold:
                kept.add(address.id)
                self.latest.append(Find(address.url, parsed.reading.title, score))
            elif self._ground.is_refresh:
                # Or one new link would turn a refresh into a whole crawl.
                self._frontier.set_aside(followed.ids[followed.is_new])
        return kept

    def _renew(self, address: UrlRecord, parsed: ParsedPage, document: int) -> bool:
        followed = self._links.follow(address, parsed)
        had, gone_at = self._database.execute(
            "select address, gone_at from documents where id = ?", document
        ).fetchone()
        moved = self._move(had, address) if had != address.id else {}
        if gone_at and gone_at < self._ground.budget.started_at:
            self._database.update("documents", document, changed_at=clock.now())
        if self._store_version(address, parsed, document, moved) or moved or self._is_misjudged(address, followed):
            score = self._observe(address, followed)
            passes = score >= self._journal.focus.threshold
            self._database.update("documents", document, score=round(score, 4), passes=passes)
        else:
            self._suggest(address, followed)
        self._frontier.close(address.id, "read", document=document, target=None)
        return bool(self._database.value("select kept from documents where id = ?", document))

    def _is_misjudged(self, address: UrlRecord, followed: FollowedLinks) -> bool:
        """Whether the focus last saw something else here than the stored text, such as a noindex block page."""
        sights = self._ground.store.journal.features_of(address.id)
        versions = self._database.value("select count(*) from versions where document = ?", address.document)
        return len(sights) > max(versions, 1) and bool(sights[-1] != followed.sight.to_bytes())

    def _store_version(self, address: UrlRecord, parsed: ParsedPage, document: int, columns: dict[str, Any]) -> bool:
        """Whether the page has changed. One that has become a copy keeps its versions, and is grouped with the rest."""
        original = self._original_of(address, parsed)
        first = self._deduplicator.group_of(original.id) if original and original.id != document else None
        has_changed = self._document_writer.renew(document, parsed, **columns) == "changed"
        if has_changed:
            self._database.update("documents", document, duplicate_of=None if first == document else first)
        return has_changed

    def _move(self, old: int | None, new: UrlRecord) -> dict[str, Any]:
        """Parts a document from its old address, and returns the columns that tie it to the new one."""
        self._frontier.addresses.detach_document(old)
        is_free = self._document_writer.find(_identity(new)) is None
        return {"address": new.id, "url": new.url} | ({"identity": _identity(new)} if is_free else {})

    def _own_document(self, address: UrlRecord, parsed: ParsedPage) -> int | None:
        """The document that this page is the latest version of: stored from here, or from where it has moved."""
        own = address.document if address.state == "read" else self._document_writer.find(_identity(address))
        if own is None and address.hops and self._ground.is_refresh:
            for step in self._frontier.addresses.path(address)[-1 - address.hops : -1]:
                query = "select id from documents where address = ? and gone_at not null and title = ?"
                own = own or self._database.value(query, step.id, parsed.reading.title)
        return own

    def _original_of(self, address: UrlRecord, parsed: ParsedPage) -> StoredPage | None:
        key = FetchedPage(address, parsed).own_key
        return self._deduplicator.original_of(parsed, key, exact_only=not self._ground.policy.skip_traps)

    def _pass_over(self, address: UrlRecord, parsed: ParsedPage, original: str | None) -> None:
        """A useless page's links are still followed, since the same words can stand above other links."""
        is_useful = original is not None and self._trap_detector.leads_somewhere(address)
        followed = self._links.follow(address, parsed, barren=1 if is_useful else address.barren + 1)
        self._suggest(address, followed)
        if not address.is_settled and not (is_useful and followed.is_new.sum() > 1):
            self._trap_detector.note_copy(address, original)
            self._journal.miss(address.id)

    def _skip(self, address: UrlRecord, reason: str, detail: str) -> None:
        if address.state == "read" and address.document:
            self.mark_gone(address)
            self._frontier.close(address.id, "read", reason, detail)
        else:
            self._frontier.close(address.id, "skipped", reason, detail, document=None)

    def _observe(self, address: UrlRecord, followed: FollowedLinks) -> float:
        return self._journal.observe_all([followed.seen_on(address)])[0]

    def _suggest(self, address: UrlRecord, followed: FollowedLinks) -> None:
        new = followed.is_new.nonzero()[0]
        self._journal.suggest(address.id, followed.sight.only(new), followed.ids[new], followed.hosts[new])


def _unrelated(pages: Sequence[FetchedPage]) -> Iterator[list[FetchedPage]]:
    """The pages in groups, within which none can be a copy of another: that takes one title, or one canonical link."""
    group, signs = list[FetchedPage](), set[object]()
    for page in pages:
        own = page.parsed.fingerprint.title, page.own_key
        if not signs.isdisjoint(own):
            yield group
            group, signs = [], set()
        group.append(page)
        signs.update(own)
    if group:
        yield group


def _identity(address: UrlRecord) -> str:
    return urls.canonical(address.url) + (f" {address.body}" if address.body else "")
