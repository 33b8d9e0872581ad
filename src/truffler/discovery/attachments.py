"""For a crawl without a topic: the documents that its pages link to, wherever on their site those are filed."""

from truffler.discovery.queue import UrlQueue
from truffler.discovery.source import UrlSource
from truffler.frontier.url_filter import ATTACHMENT, DOCUMENT_URL
from truffler.ingest.visit import Visit
from truffler.store.urls import UrlRecord
from truffler.web import urls
from truffler.web.domains import registrable_domain


class Attachments(UrlSource):
    """Sites keep uploads apart from their pages, as in /files/. A document of another site is only cited."""

    def __init__(self, queue: UrlQueue) -> None:
        self._queue = queue

    def visited(self, address: UrlRecord, visit: Visit, is_kept: bool) -> None:
        if visit.parsed is None or visit.parsed.reading.type != "html" or address.via == ATTACHMENT:
            return
        _, links, _ = visit.parsed.links.columns()
        keys = [urls.key(url) for url in filter(DOCUMENT_URL.match, links) if _owner(url) == _owner(address.url)]
        for id in self._queue.view.find(keys).tolist() if keys else ():
            if id >= 0:
                self._queue.admit_attachment(id)


def _owner(url: str) -> str:
    return registrable_domain(url.split("/", 3)[2])
