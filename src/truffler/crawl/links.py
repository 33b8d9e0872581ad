"""Puts a page's links into the frontier."""

from dataclasses import dataclass

import numpy as np

from truffler.crawl.frontier import NOFOLLOW, Ids, Lead
from truffler.crawl.scout import Ground
from truffler.focus.sight import Sight
from truffler.ingest.examiner import Examined
from truffler.store.addresses import Address
from truffler.web import traps, urls

# Nothing in the anchor of a feed, or of the file that a bare page wraps, would earn it a turn.
_LIKELY = 0.9
_BARE_PAGE_WORDS = 100


@dataclass(frozen=True, slots=True)
class Followed:
    sight: Sight
    ids: Ids
    hosts: Ids
    is_new: np.ndarray
    new_urls: list[str]


class LinkFollower:
    def __init__(self, ground: Ground) -> None:
        self._frontier = ground.frontier
        self._feeds = ground.policy.sitemaps
        self._hosts_with_feed = set(ground.store.database.column("select host from addresses where via = 'feed file'"))

    def follow(self, page: Address, examined: Examined, *, barren: int = 0) -> Followed:
        listing = examined.reading.type if examined.reading.type in ("sitemap", "feed") else None
        leads, places = [], []
        for place, (key, url, anchor, kind) in enumerate(examined.links):
            if kind == "page":
                leads.append(Lead(key, url, anchor, listing or "link"))
            elif lead := self._special(Lead(key, url, anchor, kind), page, examined):
                leads.append(lead)
            else:
                continue
            places.append(place)
        look = traps.look_of if examined.looks is None else examined.looks.get
        first_new = len(self._frontier)
        ids = self._frontier.add(leads, page, page.depth + 1, barren=barren, look=look)
        followed = [at for at, lead in enumerate(leads) if lead.via != NOFOLLOW]
        sight = Sight.from_bytes(examined.sight or b"")
        if len(followed) < len(examined.links):
            sight = sight.only(np.array([places[at] for at in followed], np.int64))
        ids = ids[followed] if len(followed) < len(ids) else ids
        is_new = ids >= first_new
        new_urls = [leads[followed[at]].url for at in is_new.nonzero()[0].tolist()]
        return Followed(sight, ids, self._frontier.hosts_of(ids), is_new, new_urls)

    def _special(self, lead: Lead, page: Address, examined: Examined) -> Lead | None:
        if lead.via == "embed":
            is_wrapped = examined.word_count < _BARE_PAGE_WORDS and urls.site_of(lead.url) == urls.site_of(page.url)
            return lead._replace(pinned=_LIKELY if is_wrapped else None)
        if lead.via == "feed":
            # Blogs also offer a feed of each post's comments. The site's own comes first.
            if not self._feeds or page.host in self._hosts_with_feed:
                return None
            self._hosts_with_feed.add(page.host)
            return lead._replace(via="feed file", pinned=_LIKELY if page.depth == 0 else None)
        return lead if lead.via == NOFOLLOW else None
