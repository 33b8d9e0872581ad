"""Brings in the sitemaps of the seeds' hosts, and of other hosts once they have proved rich."""

from collections import Counter
from collections.abc import Iterable

from truffler.crawl.ground import Ground
from truffler.frontier.candidates import Candidate
from truffler.frontier.frontier import URGENT
from truffler.frontier.url_filter import SEED, SITEMAP_FILE
from truffler.ingest.visit import Visit
from truffler.store.urls import UrlRecord
from truffler.types.job import Job
from truffler.web import urls

MAX_SITEMAPS = 50
"""For each host. They are not charged to the budget, so they need a bound of their own."""

_FINDS_FIRST = 3


class SitemapSource:
    def __init__(self, ground: Ground) -> None:
        self._ground = ground
        self._finds: Counter[int] = Counter()
        query = "select host, count(*) from addresses where via = ? group by host"
        self._files = Counter[int](dict(map(tuple, ground.store.database.execute(query, SITEMAP_FILE))))

    def claim(self, address: UrlRecord, visit: Visit) -> bool:
        reading = visit.parsed and visit.parsed.reading
        if address.via == SITEMAP_FILE and reading and reading.type not in ("sitemap", "feed"):
            self._ground.frontier.close_as_no_sitemap(address.id, "the reply is something else")
            return True
        return False

    def visited(self, address: UrlRecord, visit: Visit, is_kept: bool) -> None:
        if visit.parsed is None:
            return
        if visit.parsed.reading.type == "sitemap":
            self._add([url for _, url, _, kind in visit.parsed.links if kind == "sitemap"], address, address.depth)
            return
        self._finds[address.host] += is_kept
        if address.via == SEED or (is_kept and self._finds[address.host] == _FINDS_FIRST):
            hosts, origin = self._ground.hosts, urls.origin(address.url)
            robots = hosts.robots_of(hosts[address.host], origin)
            usual = [f"{origin}/sitemap.xml"] if address.via == SEED else []
            self._add((robots and robots.sitemaps) or usual, address, address.depth + 1)

    def plan(self, is_idle: bool) -> Iterable[Job]:
        return ()

    def _add(self, found: list[str], parent: UrlRecord, depth: int) -> None:
        frontier = self._ground.frontier
        if not self._ground.policy.sitemaps:
            return
        candidates = [Candidate(urls.key(url), url, "", SITEMAP_FILE, pinned=URGENT) for url in found]
        new = [
            candidate
            for candidate, id in zip(
                candidates, frontier.find([candidate.key for candidate in candidates]), strict=True
            )
            if id < 0
        ]
        new = new[: max(0, MAX_SITEMAPS - self._files[parent.host])]
        self._files[parent.host] += len(new)
        frontier.add(new, parent, depth)
