"""Takes a crawl out of a wiki, by the references of the articles that it keeps."""

from truffler.discovery.engines.engine import EngineResult
from truffler.discovery.engines.ranking import rank
from truffler.discovery.queue import UrlQueue
from truffler.focus.topic.similarity import TopicSimilarity
from truffler.ingest.parse import ParsedPage
from truffler.store.urls import UrlRecord
from truffler.types.reading import NOFOLLOW, Link
from truffler.web import urls

REFERENCE = "reference"

_MOST_READ = 60
_PINNED = 3
_PRIORITY = 0.8


def follow_references(queue: UrlQueue, article: UrlRecord, parsed: ParsedPage, similarity: TopicSimilarity) -> None:
    """MediaWiki marks every outward link nofollow, against spam. Here those are the links that were asked for."""
    if "nofollow" in parsed.reading.robots:
        return
    site = urls.site_of(article.url)
    links = [
        Link(url, anchor) for _, url, anchor, kind in parsed.links if kind == NOFOLLOW and urls.site_of(url) != site
    ]
    ids = queue.enqueue(links, REFERENCE, article, article.depth + 1).tolist()
    # A wiki's own links have the support of many pages, so a reference would wait for ever without a push.
    waiting = {link.url: (id, link) for id, link in zip(ids, links, strict=True) if queue.view.is_queued(id)}
    titled = [EngineResult(url, link.anchor, "") for url, (_, link) in waiting.items() if " " in link.anchor]
    for result, _ in rank(titled[-_MOST_READ:], similarity)[:_PINNED]:
        queue.pin(waiting[result.url][0], _PRIORITY)
