"""Brings in the sitemaps of the seeds' hosts, and of other hosts once they have proved rich."""

from collections import Counter

from truffler.discovery.queue import UrlQueue
from truffler.discovery.source import UrlSource
from truffler.frontier.candidates import Candidate
from truffler.frontier.frontier import URGENT
from truffler.frontier.url_filter import NO_SITEMAP, SEED, SITEMAP_FILE
from truffler.ingest.visit import Visit
from truffler.store.database import Database
from truffler.store.urls import UrlRecord
from truffler.web import urls

MAX_SITEMAPS = 50
"""For each host. They are not charged to the budget, so they need a bound of their own."""

_FINDS_FIRST = 3


class SitemapSource(UrlSource):
    """Requests the sitemap files. The pages that they list enter the frontier as any page's links do."""

    def __init__(self, queue: UrlQueue, database: Database, *, is_wanted: bool) -> None:
        self._queue = queue
        self._is_wanted = is_wanted
        self._finds: Counter[int] = Counter()
        query = "select host, count(*) from addresses where via = ? group by host"
        self._files = Counter[int](dict(map(tuple, database.execute(query, SITEMAP_FILE))))

    def claim(self, address: UrlRecord, visit: Visit) -> bool:
        reading = visit.parsed and visit.parsed.reading
        if address.via == SITEMAP_FILE and reading and reading.type not in ("sitemap", "feed"):
            self._queue.close(address.id, "skipped", NO_SITEMAP, "the reply is something else")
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
            hosts, origin = self._queue.view.hosts, urls.origin(address.url)
            robots = hosts.robots_of(hosts[address.host], origin)
            usual = [f"{origin}/sitemap.xml"] if address.via == SEED else []
            self._add((robots and robots.sitemaps) or usual, address, address.depth + 1)

    def _add(self, found: list[str], parent: UrlRecord, depth: int) -> None:
        if not self._is_wanted:
            return
        files = [Candidate(urls.key(url), url, "", SITEMAP_FILE, pinned=URGENT) for url in found]
        ids = self._queue.view.find([file.key for file in files])
        room = max(0, MAX_SITEMAPS - self._files[parent.host])
        new = [file for file, id in zip(files, ids, strict=True) if id < 0][:room]
        self._files[parent.host] += len(new)
        self._queue.enqueue_requests(new, parent, depth)
