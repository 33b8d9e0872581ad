"""Enters the links of fetched pages into the frontier."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from truffler.focus.features.page import LINK, PageFeatures
from truffler.frontier.arrays import Ids
from truffler.frontier.candidates import CandidateBatch, DiscoveryPath
from truffler.frontier.frontier import Frontier
from truffler.frontier.url_filter import FEED_FILE
from truffler.ingest.parse import ParsedPage
from truffler.steering.journal import ObservedPage
from truffler.store.database import Database
from truffler.store.urls import UrlRecord
from truffler.types.policy import Policy
from truffler.types.reading import NOFOLLOW
from truffler.web import urls

# Nothing in the anchor of a feed, or of the file that a bare page wraps, would earn it a turn.
_LIKELY = 0.9
_BARE_PAGE_WORDS = 100


class FollowedLinks(NamedTuple):
    """The links of one page that may be followed: their features for the focus, and their ids in the frontier."""

    features: PageFeatures
    ids: Ids
    hosts: Ids
    is_new: NDArray[np.bool_]
    urls: Sequence[str]

    def seen_on(self, page: UrlRecord) -> ObservedPage:
        return ObservedPage(page.id, page.host, self.features, self.ids, self.hosts)

    def new_urls(self) -> Iterator[str]:
        yield from compress(self.urls, self.is_new.tolist())


class LinkFollower:
    """Enqueues the links of many pages in one batch. The caller tells the focus."""

    def __init__(self, frontier: Frontier, database: Database, policy: Policy) -> None:
        self._frontier = frontier
        self._feeds = policy.sitemaps
        self._hosts_with_feed = set(database.column("select host from addresses where via = ?", FEED_FILE))

    def follow(self, page: UrlRecord, parsed: ParsedPage, *, useless_ancestors: int = 0) -> FollowedLinks:
        return self.follow_all([(page, parsed)], useless_ancestors=useless_ancestors)[0]

    def follow_all(
        self, pages: Sequence[tuple[UrlRecord, ParsedPage]], *, useless_ancestors: int = 0
    ) -> list[FollowedLinks]:
        batched = [self._batches_of(page, parsed, useless_ancestors) for page, parsed in pages]
        ids, is_new = self._frontier.enqueuer.add_all(
            [candidates for batches, _, _ in batched for candidates in batches]
        )
        hosts, start, followed = self._frontier.hosts_of(ids), 0, []
        for batches, features, addresses in batched:
            own = slice(start, start + len(addresses))
            followed.append(FollowedLinks(features, ids[own], hosts[own], is_new[own], addresses))
            start += sum(len(candidates.urls) for candidates in batches)
        return followed

    def _batches_of(
        self, page: UrlRecord, parsed: ParsedPage, useless_ancestors: int
    ) -> tuple[list[CandidateBatch], PageFeatures, Sequence[str]]:
        """The links that enter the frontier, the followed ones first; and the features and the URLs of those."""
        links = parsed.links
        features = PageFeatures.from_bytes(parsed.sight) if parsed.sight else PageFeatures(np.zeros(len(links), LINK))
        via = parsed.reading.type if parsed.reading.type in ("sitemap", "feed") else "link"
        candidates = CandidateBatch(
            *links.columns(),
            DiscoveryPath(page.id, page.depth + 1, useless_ancestors),
            via,
            None,
            None,
            links.pattern_refusals,
        )
        if not links.unusual:
            return [candidates], features, candidates.urls
        places = [at for at in range(len(links)) if at not in links.unusual]
        batches = [candidates.only(places)]
        for at, kind in links.unusual.items():
            if special := self._special(kind, candidates.urls[at], page, parsed):
                batches.append(candidates.only([at])._replace(**special))
                places.append(at)
        barred = candidates.only([at for at, kind in links.unusual.items() if kind == NOFOLLOW])._replace(via=NOFOLLOW)
        return [*batches, barred], features.only(places), [candidates.urls[at] for at in places]

    def _special(self, kind: str, url: str, page: UrlRecord, parsed: ParsedPage) -> dict[str, Any] | None:
        """How a link to something other than a page is entered, if it is."""
        if kind == "embed":
            is_own = urls.site_of(url) == urls.site_of(page.url) or url.partition("?")[0].lower().endswith(".pdf")
            is_wrapped = parsed.word_count < _BARE_PAGE_WORDS and is_own
            return {"via": kind, "pinned": _LIKELY if is_wrapped else None}
        # Blogs also offer a feed of each post's comments. The site's own comes first.
        if kind == "feed" and self._feeds and page.host not in self._hosts_with_feed:
            self._hosts_with_feed.add(page.host)
            return {"via": FEED_FILE, "pinned": _LIKELY if page.depth == 0 else None}
        return None
