"""Decides what a fetched page is (a document, a copy, an error page, a list of links) and stores it as that."""

import sqlite3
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
from truffler.model.reading import Reading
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
            self._pass_over(address, examined, None)
            self._skip(address, SOFT_404, "the page says that it does not exist")
        elif (own := self._own_document(address, examined)) is not None:
            return self._renew(address, examined, own)
        # The catalogue groups a service's copies and versions itself, and two versions may differ in one word.
        elif reading.type != "service" and (original := self._original_of(address, examined)):
            if original["gone_at"]:
                return self._renew(address, examined, original["id"])
            self._pass_over(address, examined, original["url"])
            self._frontier.close(address.id, "skipped", DUPLICATE, f"of {original['url']}", document=original["id"])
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
        canonical = examined.reading.canonical
        document = self._shelf.create(
            examined,
            Provenance(_identity(address), address.url, address.via, address=address.id),
            score=round(score, 4),
            passes=is_kept,
            canonical=urls.key(canonical) if canonical else address.key,
            options=self._ground.policy.read_options.to_json(),
        )
        self._frontier.close(address.id, "read", document=document, target=None)
        if is_kept:
            self.latest.append(Find(address.url, examined.reading.title, score))
        elif self._ground.is_refresh:
            # Or one new link would turn a refresh into a whole crawl.
            self._frontier.hold(followed.ids[followed.is_new])
        return is_kept

    def _renew(self, address: Address, examined: Examined, document: int) -> bool:
        followed = self._links.follow(address, examined)
        had, gone_at = self._database.execute(
            "select address, gone_at from documents where id = ?", document
        ).fetchone()
        moved = self._move(had, address) if had != address.id else {}
        if gone_at and gone_at < self._ground.budget.started_at:
            self._database.update("documents", document, changed_at=clock.now())
        if self._shelf.renew(document, examined, **moved) == "changed" or moved:
            score = self._observe(address, followed)
            passes = score >= self._learner.focus.threshold
            self._database.update("documents", document, score=round(score, 4), passes=passes)
        else:
            self._suggest(address, followed)
        self._frontier.close(address.id, "read", document=document, target=None)
        return bool(self._database.value("select kept from documents where id = ?", document))

    def _move(self, old: int | None, new: Address) -> dict[str, Any]:
        """Parts a document from its old address, and returns the columns that tie it to the new one."""
        self._database.execute(
            "update addresses set document = null, state = iif(target is null, 'failed', 'redirected') where id = ?",
            old,
        )
        is_free = self._shelf.find(_identity(new)) is None
        return {"address": new.id, "url": new.url} | ({"identity": _identity(new)} if is_free else {})

    def _own_document(self, address: Address, examined: Examined) -> int | None:
        """The document that this page is the latest version of: stored from here, or from where it has moved."""
        own = address.document if address.state == "read" else self._shelf.find(_identity(address))
        if own is None and address.hops and self._ground.is_refresh:
            for step in self._frontier.addresses.path(address)[-1 - address.hops : -1]:
                query = "select id from documents where address = ? and gone_at not null and title = ?"
                own = own or self._database.value(query, step.id, examined.reading.title)
        return own

    def _original_of(self, address: Address, examined: Examined) -> sqlite3.Row | None:
        """The crawled document of which this page is a copy."""
        skips_near, reading = self._ground.policy.skip_traps, examined.reading
        select = (
            "select id, url, gone_at, title, text from documents join bodies on document = id where address not null"
        )
        copy: sqlite3.Row | None = self._database.execute(
            f"{select} and id = ? and (? or exact = ?)",
            self._shelf.copy_of(examined),
            skips_near,
            examined.fingerprint.exact,
        ).fetchone()
        if copy or not skips_near:
            return copy
        key = urls.key(reading.canonical) if reading.canonical else address.key
        # Many sites give every page the same canonical link by mistake, so title and text have to bear the claim out.
        rows = self._database.execute(f"{select} and canonical = ? limit 3", key)
        return next((row for row in rows if _are_alike(row["title"], row["text"], reading)), None)

    def _pass_over(self, address: Address, examined: Examined, original: str | None) -> None:
        """A useless page's links are still followed, since the same words can stand above other links."""
        is_useful = original is not None and self._waste.leads_somewhere(address)
        followed = self._links.follow(address, examined, barren=1 if is_useful else address.barren + 1)
        self._suggest(address, followed)
        if not address.is_settled and not (is_useful and len(followed.new_urls) > 1):
            self._waste.note_copy(address, original)
            self._learner.miss(address.id)

    def _skip(self, address: Address, reason: str, detail: str) -> None:
        if address.state == "read" and address.document:
            self.mark_gone(address)
            self._frontier.close(address.id, "read", reason, detail)
        else:
            self._frontier.close(address.id, "skipped", reason, detail, document=None)

    def _observe(self, address: Address, followed: Followed) -> float:
        return self._learner.observe(address.id, address.host, followed.sight, followed.ids, followed.hosts)

    def _suggest(self, address: Address, followed: Followed) -> None:
        new = followed.is_new.nonzero()[0]
        self._learner.suggest(address.id, followed.sight.only(new), followed.ids[new], followed.hosts[new])


def _identity(address: Address) -> str:
    return urls.canonical(address.url) + (f" {address.body}" if address.body else "")


def _are_alike(title: str, text: str, other: Reading) -> bool:
    """Whether one title holds the other's words, and the longer text most of the shorter's pairs of words."""
    one, two = set(words(title)), set(words(other.title))
    first, second = (set(pairwise(words(some[:20_000]))) for some in (text, other.text))
    return (one <= two or two <= one) and len(first & second) >= 0.75 * max(1, min(len(first), len(second)))
