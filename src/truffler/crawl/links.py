"""Puts a page's links into the frontier."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from truffler.crawl.leads import Leads, Way
from truffler.crawl.learner import Seen
from truffler.crawl.mirror import Ids
from truffler.crawl.rules import FEED_FILE
from truffler.crawl.scout import Ground
from truffler.focus.sight import Sight
from truffler.ingest.examiner import Examined
from truffler.ingest.outlinks import NOFOLLOW
from truffler.store.addresses import Address
from truffler.web import urls

# Nothing in the anchor of a feed, or of the file that a bare page wraps, would earn it a turn.
_LIKELY = 0.9
_BARE_PAGE_WORDS = 100


class Followed(NamedTuple):
    sight: Sight
    ids: Ids
    hosts: Ids
    is_new: NDArray[np.bool_]
    urls: Sequence[str]

    def seen_on(self, page: Address) -> Seen:
        return Seen(page.id, page.host, self.sight, self.ids, self.hosts)

    def new_urls(self) -> Iterator[str]:
        yield from compress(self.urls, self.is_new.tolist())


class LinkFollower:
    def __init__(self, ground: Ground) -> None:
        self._frontier = ground.frontier
        self._feeds = ground.policy.sitemaps
        self._hosts_with_feed = set(ground.store.database.column("select host from addresses where via = ?", FEED_FILE))

    def follow(self, page: Address, examined: Examined, *, barren: int = 0) -> Followed:
        return self.follow_all([(page, examined)], barren=barren)[0]

    def follow_all(self, pages: Sequence[tuple[Address, Examined]], *, barren: int = 0) -> list[Followed]:
        sorted_out = [self._sort_out(page, examined, barren) for page, examined in pages]
        ids, is_new = self._frontier.intake.add_all([leads for groups, _, _ in sorted_out for leads in groups])
        hosts, start, followed = self._frontier.hosts_of(ids), 0, []
        for groups, sight, addresses in sorted_out:
            own = slice(start, start + len(addresses))
            followed.append(Followed(sight, ids[own], hosts[own], is_new[own], addresses))
            start += sum(len(leads.urls) for leads in groups)
        return followed

    def _sort_out(self, page: Address, examined: Examined, barren: int) -> tuple[list[Leads], Sight, Sequence[str]]:
        """The links that enter the frontier, the followed ones first; and the sight and the addresses of those."""
        links, sight = examined.links, Sight.from_bytes(examined.sight or b"")
        via = examined.reading.type if examined.reading.type in ("sitemap", "feed") else "link"
        leads = Leads(*links.columns(), Way(page.id, page.depth + 1, barren), via, None, None, links.looks)
        if not links.unusual:
            return [leads], sight, leads.urls
        places = [at for at in range(len(links)) if at not in links.unusual]
        groups = [leads.only(places)]
        for at, kind in links.unusual.items():
            if special := self._special(kind, leads.urls[at], page, examined):
                groups.append(leads.only([at])._replace(**special))
                places.append(at)
        barred = leads.only([at for at, kind in links.unusual.items() if kind == NOFOLLOW])._replace(via=NOFOLLOW)
        return [*groups, barred], sight.only(places), [leads.urls[at] for at in places]

    def _special(self, kind: str, url: str, page: Address, examined: Examined) -> dict[str, Any] | None:
        """How a link to something other than a page is entered, if it is."""
        if kind == "embed":
            is_wrapped = examined.word_count < _BARE_PAGE_WORDS and urls.site_of(url) == urls.site_of(page.url)
            return {"via": kind, "pinned": _LIKELY if is_wrapped else None}
        # Blogs also offer a feed of each post's comments. The site's own comes first.
        if kind == "feed" and self._feeds and page.host not in self._hosts_with_feed:
            self._hosts_with_feed.add(page.host)
            return {"via": FEED_FILE, "pinned": _LIKELY if page.depth == 0 else None}
        return None
