"""Decides what a fetched page is (a document, a copy, an error page, a list of links) and stores it as that."""

from collections import deque
from itertools import pairwise
from typing import Any

from truffler.crawl.links import Followed, LinkFollower
from truffler.crawl.scout import Ground
from truffler.crawl.waste import Waste
from truffler.ingest.examiner import Examined
from truffler.ingest.shelf import Provenance, Shelf
from truffler.language.words import words
from truffler.model import clock
from truffler.model.crawl import Find
from truffler.store.addresses import Address
from truffler.web import urls

DUPLICATE, SOFT_404 = "duplicate", "soft 404"


class PageKeeper:
    def __init__(self, ground: Ground, shelf: Shelf, waste: Waste) -> None:
        self._ground = ground
        self._database = ground.store.database
        self._frontier = ground.frontier
        self._learner = ground.learner
        self._shelf = shelf
        self._waste = waste
        self._links = LinkFollower(ground)
        self.latest: deque[Find] = deque(maxlen=5)

    def take(self, address: Address, examined: Examined) -> bool:
        """Closes the address. True if the page is kept."""
        reading = examined.reading
        if reading.type in ("sitemap", "feed"):
            self._suggest(address, self._links.follow(address, examined))
            self._frontier.close(address.id, "read")
        elif "noindex" in reading.robots:
            self._observe(address, self._links.follow(address, examined))
            self._skip(address, "noindex", "the page asks not to be indexed")
        elif reading.is_error_page:
            self._pass_over(address, examined)
            self._skip(address, SOFT_404, "the page says that it does not exist")
        elif (known := address.document or self._shelf.find(urls.canonical(address.url))) is not None:
            return self._renew(address, examined, known)
        elif (original := self._original_of(address, examined)) is not None:
            self._pass_over(address, examined)
            first = self._database.value("select url from documents where id = ?", original)
            self._frontier.close(address.id, "skipped", DUPLICATE, f"of {first}", document=original)
        else:
            return self._create(address, examined)
        return False

    def mark_gone(self, address: Address) -> None:
        self._database.execute(
            "update documents set gone_at = coalesce(gone_at, ?) where id = ?", clock.now(), address.document
        )
        self._ground.store.documents.touch([address.document] if address.document else [])

    def _create(self, address: Address, examined: Examined) -> bool:
        followed = self._links.follow(address, examined)
        self._waste.note_page(address, examined.reading.text, followed.new_urls)
        score = self._observe(address, followed)
        is_kept = score >= self._learner.focus.threshold
        identity = urls.canonical(address.url) + (f" {address.body}" if address.body else "")
        canonical = examined.reading.canonical
        document = self._shelf.create(
            examined,
            Provenance(identity, address.url, address.via, address=address.id),
            score=round(score, 4),
            passes=is_kept,
            canonical=urls.key(canonical) if canonical else address.key,
            options=self._ground.policy.read_options.to_json(),
        )
        self._frontier.close(address.id, "read", document=document)
        if is_kept:
            self.latest.append(Find(address.url, examined.reading.title, score))
        elif self._ground.is_refresh:
            # Or one new link would turn a refresh into a whole crawl.
            self._frontier.hold(followed.ids[followed.is_new])
        return is_kept

    def _renew(self, address: Address, examined: Examined, document: int) -> bool:
        followed = self._links.follow(address, examined)
        had = self._database.value("select address from documents where id = ?", document)
        moved: dict[str, Any] = {}
        if had != address.id:
            moved = {"address": address.id, "url": address.url}
            if self._shelf.find(identity := urls.canonical(address.url)) is None:
                moved["identity"] = identity
        if self._shelf.renew(document, examined, **moved) == "changed" or moved:
            score = self._observe(address, followed)
            passes = score >= self._learner.focus.threshold
            self._database.update("documents", document, score=round(score, 4), passes=passes)
        else:
            self._suggest(address, followed)
        self._frontier.close(address.id, "read", document=document)
        return bool(self._database.value("select kept from documents where id = ?", document))

    def _original_of(self, address: Address, examined: Examined) -> int | None:
        """The crawled document of which this page is a copy."""
        copy = self._shelf.copy_of(examined)
        if copy and self._database.value(
            "select address not null and gone_at is null from documents where id = ?", copy
        ):
            return copy
        canonical = examined.reading.canonical
        rows = self._database.execute(
            "select id, text from documents join bodies on document = id "
            "where canonical = ? and gone_at is null limit 3",
            urls.key(canonical) if canonical else address.key,
        )
        # Many sites give every page the same canonical link by mistake, so the text has to bear the claim out.
        return next((id for id, text in rows if _overlap(text, examined.reading.text) >= 0.6), None)

    def _pass_over(self, address: Address, examined: Examined) -> None:
        """A useless page's links are still followed, since the same words can stand above other links."""
        self._waste.note_copy(address)
        self._learner.miss(address.id)
        self._suggest(address, self._links.follow(address, examined, barren=address.barren + 1))

    def _skip(self, address: Address, reason: str, detail: str) -> None:
        if address.document is None:
            self._frontier.close(address.id, "skipped", reason, detail)
        else:
            self.mark_gone(address)
            self._frontier.close(address.id, "read", reason, detail)

    def _observe(self, address: Address, followed: Followed) -> float:
        return self._learner.observe(address.id, address.host, followed.sight, followed.ids, followed.hosts)

    def _suggest(self, address: Address, followed: Followed) -> None:
        new = followed.is_new.nonzero()[0]
        self._learner.suggest(address.id, followed.sight.only(new), followed.ids[new], followed.hosts[new])


def _overlap(one: str, other: str) -> float:
    """The share of the shorter text's pairs of words that the longer has too."""
    first, second = (set(pairwise(words(text[:20_000]))) for text in (one, other))
    return len(first & second) / max(1, min(len(first), len(second)))
