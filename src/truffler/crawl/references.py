"""Leads a crawl out of a wiki, by the references of the articles that it keeps."""

from truffler.crawl.leads import Lead
from truffler.crawl.scout import Ground
from truffler.ingest.examiner import Examined
from truffler.ingest.outlinks import NOFOLLOW
from truffler.model.reading import Link
from truffler.sources.engines.engine import Result
from truffler.sources.engines.ranking import rank
from truffler.sources.gauge import Gauge
from truffler.store.addresses import Address
from truffler.web import urls

REFERENCE = "reference"

_MOST_READ = 60
_PINNED = 3
_PRIORITY = 0.8


def follow_references(ground: Ground, article: Address, examined: Examined, gauge: Gauge) -> None:
    """MediaWiki marks every outward link nofollow, against spam. Here those are the links that were asked for."""
    if "nofollow" in examined.reading.robots:
        return
    site, frontier = urls.site_of(article.url), ground.frontier
    outward = [
        Lead(key, url, anchor, REFERENCE)
        for key, url, anchor, kind in examined.links
        if kind == NOFOLLOW and urls.site_of(url) != site
    ]
    ids = frontier.add(outward, article, article.depth + 1)
    ground.learner.suggest_links(article.id, [Link(lead.url, lead.anchor) for lead in outward], ids, frontier)
    # A wiki's own links have the support of many pages, so a reference would wait for ever without a push.
    queued = set(frontier.queued(ids).tolist())
    waiting = {lead.url: (id, lead) for id, lead in zip(ids.tolist(), outward, strict=True) if id in queued}
    titled = [Result(url, lead.anchor, "") for url, (_, lead) in waiting.items() if " " in lead.anchor]
    for result, _ in rank(titled[-_MOST_READ:], gauge)[:_PINNED]:
        frontier.pin(waiting[result.url][0], _PRIORITY)
