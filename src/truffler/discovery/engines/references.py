"""Takes a crawl out of a wiki, by the references of the articles that it keeps."""

from functools import cached_property

from truffler.discovery.engines.engine import EngineResult
from truffler.discovery.engines.ranking import rank
from truffler.discovery.queue import UrlQueue
from truffler.discovery.source import UrlSource
from truffler.focus.features.extractor import FeatureExtractor
from truffler.focus.topic.similarity import TopicSimilarity
from truffler.frontier.url_filter import SEED
from truffler.ingest.visit import Visit
from truffler.language.encoder import load_encoder
from truffler.store.database import Database
from truffler.store.urls import UrlRecord
from truffler.types.reading import NOFOLLOW, Link
from truffler.web import urls

REFERENCE = "reference"

_MOST_READ = 60
_PINNED = 3
_PRIORITY = 0.8


class WikiReferences(UrlSource):
    """A wiki marks every outward link nofollow, against spam. On one that the user chose, they are what is wanted."""

    def __init__(self, queue: UrlQueue, database: Database, extractor: FeatureExtractor, engine: str | None) -> None:
        """`engine` is the URL of the wiki that serves as the search engine, if one does."""
        self._queue = queue
        self._extractor = extractor
        self._engine_origin = engine and urls.origin(engine)
        self._seed_hosts = set(database.column("select distinct host from addresses where via = ?", SEED))

    def visited(self, address: UrlRecord, visit: Visit, is_kept: bool) -> None:
        if address.via == SEED:
            self._seed_hosts.add(address.host)
        if not is_kept or (parsed := visit.parsed) is None or "nofollow" in parsed.reading.robots:
            return
        is_seed_wiki = parsed.reading.is_wiki and address.host in self._seed_hosts
        if is_seed_wiki or urls.origin(address.url) == self._engine_origin:
            site = urls.site_of(address.url)
            barred = (Link(url, anchor) for _, url, anchor, kind in parsed.links if kind == NOFOLLOW)
            self._follow(address, [link for link in barred if urls.site_of(link.url) != site])

    def _follow(self, article: UrlRecord, links: list[Link]) -> None:
        queue = self._queue
        ids = queue.enqueue(links, REFERENCE, article, article.depth + 1).tolist()
        # A wiki's own links have the support of many pages, so a reference would wait for ever without a push.
        waiting = {link.url: (id, link) for id, link in zip(ids, links, strict=True) if queue.view.is_queued(id)}
        if titled := [EngineResult(url, link.anchor, "") for url, (_, link) in waiting.items() if " " in link.anchor]:
            for result, _ in rank(titled[-_MOST_READ:], self._similarity)[:_PINNED]:
                queue.pin(waiting[result.url][0], _PRIORITY)

    @cached_property
    def _similarity(self) -> TopicSimilarity:
        return TopicSimilarity(self._extractor.topic, load_encoder(self._extractor.model))
