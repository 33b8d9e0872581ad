"""The steps that turn fetched pages into documents: skip, deduplicate, enqueue links, judge, store."""

from collections import deque
from collections.abc import Iterator, Sequence

from truffler.crawl.budget import Budget
from truffler.crawl.canonical import CanonicalUrls
from truffler.crawl.response import Response
from truffler.discovery.links import FollowedLinks, LinkFollower
from truffler.frontier.frontier import Frontier
from truffler.frontier.kind_patterns import KindPatterns
from truffler.frontier.trap_detector import TrapDetector
from truffler.ingest.aliases import is_declared_alias, move_document
from truffler.ingest.dedup.deduplicator import StoredPage
from truffler.ingest.document_writer import DocumentWriter, NewDocument, Provenance
from truffler.ingest.parse import ParsedPage
from truffler.ingest.visit import DUPLICATE, SOFT_404
from truffler.steering.journal import CrawlJournal, FocusJournal
from truffler.store.store import Store
from truffler.store.urls import ALIAS, UrlRecord
from truffler.types import clock
from truffler.types.block import LOGIN
from truffler.types.crawl import Find
from truffler.types.keeping import UNFETCHED_KINDS
from truffler.types.plugins import Verdict
from truffler.types.policy import Policy
from truffler.web import urls


def independent_groups(pages: Sequence[Response]) -> Iterator[list[Response]]:
    """The pages in groups, within which none can be a copy of another: that takes one title, text or canonical link."""
    group, seen = list[Response](), set[object]()
    for page in pages:
        own = page.parsed.fingerprint.title, page.parsed.fingerprint.sketch or object(), page.canonical_key
        if not seen.isdisjoint(own):
            yield group
            group, seen = [], set()
        group.append(page)
        seen.update(own)
    if group:
        yield group


def _has_better_url(page: Response, original: StoredPage) -> bool:
    """Whether a stored document should move to the URL of its copy `page`.

    It should if it names that URL as canonical. A page that names itself takes it only from a URL of its own site that
    does not name itself, so no site gains another's document by copying it.
    """
    if page.address.body or page.canonical_key != page.address.key:
        return False
    if original.canonical == page.address.key:
        return True
    is_same_site = urls.site_of(original.url) == urls.site_of(page.address.url)
    return is_same_site and page.stated_key is not None and original.canonical != urls.key(original.url)


class PageCommitter:
    """Each step takes a group of pages, closes the URLs of those that end there, and hands the others on."""

    def __init__(
        self,
        store: Store,
        policy: Policy,
        budget: Budget,
        frontier: Frontier,
        journal: CrawlJournal,
        traps: TrapDetector,
        kinds: KindPatterns,
        writer: DocumentWriter,
    ) -> None:
        self._store = store
        self._database = store.database
        self._documents = store.documents
        self._stored_journal = store.journal
        self._policy = policy
        self._budget = budget
        self._frontier = frontier
        self._journal = journal
        self._traps = traps
        self._kinds = kinds
        self._writer = writer
        self._deduplicator = writer.deduplicator
        self._links = LinkFollower(frontier, store.database, policy)
        self._canonical = CanonicalUrls(store, policy, frontier, journal)
        self.latest: deque[Find] = deque(maxlen=5)

    def skip_non_documents(self, pages: list[Response]) -> list[Response]:
        """Takes only the links of sitemaps, feeds, noindex pages and soft 404s, and returns the other pages."""
        others = []
        for page in pages:
            address, reading = page.address, page.parsed.reading
            if not reading.is_error_page:
                # A wiki's redirect may lead into another namespace.
                target = reading.canonical if is_declared_alias(address.url, reading) else None
                self._kinds.note(target or address.url, reading.kind)
            if reading.type in ("sitemap", "feed"):
                self._score_new_links(address, self._links.follow(address, page.parsed))
                self._frontier.close(address.id, "read")
            elif "noindex" in reading.robots:
                # A stored page keeps its score, since its stored text stays as well.
                is_judged = address.state != "read" and reading.kind not in UNFETCHED_KINDS
                score = self._judge_one if is_judged else self._score_new_links
                score(address, self._links.follow(address, page.parsed))
                if reading.kind in UNFETCHED_KINDS and not address.is_settled:
                    self._journal.miss(address.id)
                self._skip(address, "noindex", "the page asks not to be indexed")
            elif reading.is_error_page:
                self._follow_useless(page, None)
                self._skip(address, SOFT_404, "the page says that it does not exist")
            else:
                others.append(page)
        return others

    def deduplicate(self, pages: list[Response]) -> tuple[list[Response], set[int]]:
        """Skips copies and renews stored documents. Returns the new pages, and the URL ids of kept renewed ones."""
        pages = list(filter(self._canonical.resolve, pages))
        may_be_stored = self._deduplicator.may_be_stored([(p.identity, p.canonical_key, p.parsed) for p in pages])
        new, kept = [], set()
        for page, may_be in zip(pages, may_be_stored, strict=True):
            address = page.address
            if not (may_be or address.is_settled or address.hops):
                new.append(page)
                continue
            document = self._own_document(page)
            original = self._original_of(page) if document is None else None
            if original and (original.is_gone or _has_better_url(page, original)):
                document = original.id
            if document is not None:
                kept |= {address.id} if self._renew(page, document) else set()
            elif original:
                self._follow_useless(page, original.url)
                self._frontier.close(address.id, "skipped", DUPLICATE, f"of {original.url}", document=original.id)
                self._check_claim(page, original.id)
            else:
                new.append(page)
        return new, kept

    def enqueue_links(self, pages: list[Response]) -> list[FollowedLinks]:
        links = self._links.follow_all([(page.address, page.parsed) for page in pages]) if pages else []
        for page, followed in zip(pages, links, strict=True):
            self._traps.note_page(page.address, page.parsed.lines, followed.new_urls())
        return links

    def judge(self, pages: list[Response], links: list[FollowedLinks]) -> Sequence[float | None]:
        """Each page's relevance, by the topic or else by a verdict. The focus learns, and ranks the pages' links."""
        for page in pages:
            self._note_verdict(page)
        observed = [followed.seen_on(page.address) for page, followed in zip(pages, links, strict=True)]
        scores = self._journal.observe_all(observed) if pages else []
        verdicts = (page.parsed.verdict for page in pages)
        return [v.score if score is None and v else score for score, v in zip(scores, verdicts, strict=True)]

    def store(self, pages: list[Response], links: list[FollowedLinks], scores: Sequence[float | None]) -> set[int]:
        """Archives the pages as new documents, and returns the URL ids of those that are kept."""
        threshold, options = self._journal.threshold, self._policy.read_options.to_json()
        rows = []
        for page, score in zip(pages, scores, strict=True):
            provenance = Provenance(page.identity, page.address.url, page.address.via, address=page.address.id)
            passes = score is None or score >= threshold
            columns = {"score": score and round(score, 4), "passes": passes, "canonical": page.stated_key}
            rows.append(NewDocument(page.parsed, provenance, columns | {"options": options}))
        documents, kept = self._writer.create_all(rows) if rows else [], set()
        self._journal.follow_rulings(documents)
        for page, followed, score, document in zip(pages, links, scores, documents, strict=True):
            self._frontier.close(page.address.id, "read", document=document, target=None)
            self._canonical.note_aliases(page)
            if score is None or score >= threshold / 2:  # It may yet be kept.
                self._canonical.check_claim(page, document)
            if self._is_kept(document):
                kept.add(page.address.id)
                self.latest.append(Find(page.address.url, page.parsed.reading.title, score))
            elif self._budget.is_refresh and score is not None and score < threshold:
                # Or one new link would turn a refresh into a whole crawl.
                self._frontier.defer(followed.ids[followed.is_new])
        return kept

    def mark_gone(self, address: UrlRecord) -> None:
        if address.document:
            self._documents.mark_gone(address.document)
        # It may live on at a duplicate's URL, whose turn may have passed.
        query = "select id from addresses where document = ? and reason = ? and visited_at >= ?"
        for id in self._database.column(query, address.document, DUPLICATE, self._budget.started_at):
            self._frontier.revisit(id)

    def mark_unchanged(self, address: UrlRecord) -> None:
        self._frontier.close(address.id, "read", target=None)
        if address.document:
            self._documents.set_checked_at(address.document, clock.now())

    def withdraw_if_stored(self, address: UrlRecord, block_page: ParsedPage) -> None:
        """A document that is itself this block page was stored by mistake. It is gone until the real page comes."""
        query = "select 1 from documents where id = ? and exact = ? and address = ? and mark is null"
        if self._database.value(query, address.document, block_page.fingerprint.exact, address.id):
            self.mark_gone(address)

    def skip_login_form(self, address: UrlRecord) -> None:
        """Where a login form is the page itself, it is as useless as a copy."""
        self._frontier.close(address.id, "skipped", LOGIN, "it is the site's login form", document=None)
        if not address.hops:
            self._traps.note_copy(address, None)
            self._kinds.note(address.url, "machinery")
            self._journal.miss(address.id)

    def _own_document(self, page: Response) -> int | None:
        """The document that this page is the latest version of: stored from its URL, or from one that moved there."""
        address = page.address
        own = address.document if address.state == "read" else self._documents.with_identity(page.identity)
        if own is None and address.hops and self._budget.is_refresh:
            for step in self._frontier.addresses.path(address)[-1 - address.hops : -1]:
                query = "select id from documents where address = ? and gone_at not null and title = ?"
                own = own or self._database.value(query, step.id, page.parsed.reading.title)
        return own

    def _original_of(self, page: Response) -> StoredPage | None:
        found = self._deduplicator.original_of(page.parsed, page.address.url, exact_only=not self._policy.skip_traps)
        kind = found and self._database.value("select kind from documents where id = ?", found.id)
        # A listing may show one post whole. The post is no copy of it.
        return None if kind == "listing" and page.parsed.reading.kind == "content" else found

    def _renew(self, page: Response, document: int) -> bool:
        """Brings a stored document up to date, and judges it again if it has changed or moved. True if it is kept."""
        address, followed = page.address, self._links.follow(page.address, page.parsed)
        old, gone_at = self._database.execute(
            "select address, gone_at from documents where id = ?", document
        ).fetchone()
        if moved := old != address.id:
            self._move(document, old, page, is_alias=not gone_at)
        if gone_at and gone_at < self._budget.started_at:
            self._documents.set_changed_at(document, clock.now())
        original = self._original_of(page)
        group = self._deduplicator.group_of(original.id) if original and original.id != document else None
        has_changed = self._writer.renew(document, page.parsed, canonical=page.stated_key) == "changed"
        if has_changed:
            # One that has become a copy keeps its versions, and is grouped with the rest.
            self._documents.set_duplicate_of(document, group)
            if isinstance(self._journal, FocusJournal) and not self._documents.verdicts([document]):
                self._journal.focus.add_verdict(address.id, Verdict("", None, ""))  # That on its old text has lapsed.
        self._note_verdict(page)
        if has_changed or moved or self._is_misjudged(address, followed):
            if (score := self._judge_one(address, followed)) is not None:
                self._documents.set_scores([(document, score)], self._journal.threshold)
        else:
            self._score_new_links(address, followed)
        self._frontier.close(address.id, "read", document=document, target=None)
        return self._check_claim(page, document)

    def _note_verdict(self, page: Response) -> None:
        if page.parsed.verdict and isinstance(self._journal, FocusJournal):
            self._journal.focus.add_verdict(page.address.id, page.parsed.verdict)

    def _is_kept(self, document: int) -> bool:
        return bool(self._database.value("select kept from documents where id = ?", document))

    def _check_claim(self, page: Response, document: int) -> bool:
        """Has the page's canonical link checked if its document is kept, and says whether it is."""
        if is_kept := self._is_kept(document):
            self._canonical.check_claim(page, document)
        return is_kept

    def _move(self, document: int, old: int | None, page: Response, *, is_alias: bool) -> None:
        """Ties a document to the page's URL. Its old URL has lost the page, unless it `is_alias`."""
        new = page.address
        if old is None:
            self._documents.set_url(document, new.url, page.identity, address=new.id)
            return
        if is_alias:
            self._frontier.close(old, "redirected", ALIAS, target=new.id)
        self._frontier.addresses.detach_document(old)
        move_document(self._store, document, old, new)
        self._journal.note_move(old, new, self._database.value("select mark from documents where id = ?", document))

    def _is_misjudged(self, address: UrlRecord, followed: FollowedLinks) -> bool:
        """Whether the focus last saw something else here than the stored text, such as a noindex block page."""
        seen = self._stored_journal.features_of(address.id)
        versions = self._database.value("select count(*) from versions where document = ?", address.document)
        return len(seen) > max(versions, 1) and seen[-1] not in (None, followed.features.to_bytes())

    def _follow_useless(self, page: Response, original: str | None) -> None:
        """Counts a copy or a soft 404 towards a trap. Its links are still followed: they may be its own."""
        address = page.address
        is_useful = original is not None and self._traps.leads_somewhere(address)
        followed = self._links.follow(
            address, page.parsed, useless_ancestors=1 if is_useful else address.useless_ancestors + 1
        )
        self._score_new_links(address, followed)
        if not address.is_settled and not (is_useful and followed.is_new.sum() > 1):
            self._traps.note_copy(address, original)
            self._journal.miss(address.id)

    def _skip(self, address: UrlRecord, reason: str, detail: str) -> None:
        if address.state == "read" and address.document:
            self.mark_gone(address)
            self._frontier.close(address.id, "read", reason, detail)
        else:
            self._frontier.close(address.id, "skipped", reason, detail, document=None)

    def _judge_one(self, address: UrlRecord, followed: FollowedLinks) -> float | None:
        return self._journal.observe_all([followed.seen_on(address)])[0]

    def _score_new_links(self, address: UrlRecord, followed: FollowedLinks) -> None:
        """Has the focus rank the links of a page that it does not learn from."""
        new = followed.is_new.nonzero()[0]
        self._journal.suggest(address.id, followed.features.only(new), followed.ids[new], followed.hosts[new])
