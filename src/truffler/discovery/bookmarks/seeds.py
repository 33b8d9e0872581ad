"""Starts a crawl from the bookmarks that fit its topic best."""

import logging
from dataclasses import dataclass, field, replace

from truffler.discovery.bookmarks.relevance import rank_bookmarks
from truffler.discovery.queue import UrlQueue
from truffler.focus.topic.similarity import TopicSimilarity
from truffler.frontier.frontier import URGENT
from truffler.frontier.url_filter import UrlFilter
from truffler.language.encoder import NO_MODEL, load_encoder
from truffler.steering.examples import read_examples
from truffler.store.bookmarks import BookmarkTable
from truffler.store.store import Store
from truffler.types.errors import TrufflerError
from truffler.types.outcome import Fetched
from truffler.types.policy import Policy
from truffler.types.reading import Link
from truffler.types.starts import RankedBookmark
from truffler.types.topic import Topic
from truffler.web.polite import PoliteFetcher

log = logging.getLogger(__name__)

BOOKMARK = "bookmark"
MAX_SEEDS = 500

_EXAMPLES = 5
# An example reshapes the topic, so it takes more than one sign.
_EXAMPLE_SCORE = 0.4


@dataclass(frozen=True, slots=True)
class BookmarkSeeds:
    """The bookmarks that a crawl starts from, and the pages of those that were fetched as examples."""

    topic: Topic
    """With the best bookmarks as examples."""
    best: list[RankedBookmark] = field(default_factory=list)
    examples: dict[str, list[str]] = field(default_factory=lambda: {"urls": [], "texts": []})
    at_hand: dict[str, Fetched] = field(default_factory=dict)

    def save(self, store: Store) -> None:
        store.database.settings.bookmark_examples = self.examples

    def enqueue(self, queue: UrlQueue) -> None:
        links = [Link(one.bookmark.url, one.bookmark.title[:200], " ".join(one.bookmark.tags)) for one in self.best]
        pins = [URGENT if one.bookmark.url in self.examples["urls"] else min(1.0, 0.4 + one.score) for one in self.best]
        first_new = len(queue.view)
        ids = queue.enqueue(links, BOOKMARK, None, 0, scored=lambda id: id >= first_new, sets_scope=True)
        for id, pin, before in zip(ids.tolist(), pins, queue.view.pins_of(ids).tolist(), strict=True):
            if queue.view.is_queued(id) and not before >= pin:
                queue.pin(id, pin)


def fitting_bookmarks(store: Store, topic: Topic, policy: Policy) -> list[RankedBookmark]:
    """The best for the topic, if the crawl is to start from bookmarks."""
    return _best(store, _without_bookmarks(store, topic)) if policy.bookmarks else []


async def bookmark_seeds(
    store: Store, topic: Topic, best: list[RankedBookmark], policy: Policy, web: PoliteFetcher
) -> BookmarkSeeds:
    examples, topic = _stored_examples(store), _without_bookmarks(store, topic)
    if not policy.bookmarks:
        return BookmarkSeeds(topic)
    pages = dict[str, Fetched]()
    # Other examples would mean judging every page again, so those of an earlier run stay while they fit.
    if not examples["texts"] or not set(examples["urls"]) <= {one.bookmark.url for one in best}:
        url_filter = UrlFilter(replace(policy, scope="web"))
        sure = (one.bookmark.url for one in best if one.score >= _EXAMPLE_SCORE)
        # Their requests count toward the budget, and each may take a few.
        chosen = [url for url in sure if not url_filter.refusal(url, BOOKMARK, 0)][
            : min(_EXAMPLES, (policy.max_pages or 99) // 5)
        ]
        texts, pages = await read_examples(store, chosen, web) if chosen else ({}, {})
        examples = {"urls": chosen, "texts": [text for text in texts if text not in topic.examples]}
    return BookmarkSeeds(replace(topic, examples=(*topic.examples, *examples["texts"])), best, examples, pages)


def _stored_examples(store: Store) -> dict[str, list[str]]:
    return store.database.settings.bookmark_examples


def _without_bookmarks(store: Store, topic: Topic) -> Topic:
    taken = _stored_examples(store)["texts"]
    return replace(topic, examples=tuple(text for text in topic.examples if text not in taken))


def _best(store: Store, topic: Topic) -> list[RankedBookmark]:
    bookmarks = BookmarkTable(store.database).all()
    if not bookmarks:
        raise TrufflerError(f"{store.folder} has no bookmarks. Run: truffler bookmarks import FILE -c {store.folder}")
    best = rank_bookmarks(bookmarks, TopicSimilarity(topic, load_encoder(store.model or NO_MODEL)))[:MAX_SEEDS]
    log.warning("%s of %s bookmarks fit the topic.", f"{len(best):,}", f"{len(bookmarks):,}")
    return best
