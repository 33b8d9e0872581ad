"""Leads a crawl out of a wiki, by the references of the articles that it keeps."""

from truffler.crawl.ground import Ground
from truffler.discovery.engines.engine import EngineResult
from truffler.discovery.engines.ranking import rank
from truffler.focus.topic.similarity import TopicSimilarity
from truffler.frontier.candidates import Candidate
from truffler.ingest.outlinks import NOFOLLOW
from truffler.ingest.parse import ParsedPage
from truffler.store.urls import UrlRecord
from truffler.types.reading import Link
from truffler.web import urls

REFERENCE = "reference"

_MOST_READ = 60
_PINNED = 3
_PRIORITY = 0.8


def follow_references(ground: Ground, article: UrlRecord, parsed: ParsedPage, gauge: TopicSimilarity) -> None:
    """MediaWiki marks every outward link nofollow, against spam. Here those are the links that were asked for."""
    if "nofollow" in parsed.reading.robots:
        return
    site, frontier = urls.site_of(article.url), ground.frontier
    outward = [
        Candidate(key, url, anchor, REFERENCE)
        for key, url, anchor, kind in parsed.links
        if kind == NOFOLLOW and urls.site_of(url) != site
    ]
    ids = frontier.add(outward, article, article.depth + 1)
    ground.journal.suggest_links(
        article.id, [Link(candidate.url, candidate.anchor) for candidate in outward], ids, frontier
    )
    # A wiki's own links have the support of many pages, so a reference would wait for ever without a push.
    queued = set(frontier.queued(ids).tolist())
    waiting = {
        candidate.url: (id, candidate) for id, candidate in zip(ids.tolist(), outward, strict=True) if id in queued
    }
    titled = [
        EngineResult(url, candidate.anchor, "") for url, (_, candidate) in waiting.items() if " " in candidate.anchor
    ]
    for result, _ in rank(titled[-_MOST_READ:], gauge)[:_PINNED]:
        frontier.pin(waiting[result.url][0], _PRIORITY)
