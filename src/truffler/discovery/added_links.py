"""Enters the links of added documents into the frontier."""

from truffler.discovery.queue import UrlQueue
from truffler.ingest.parse import PageParser
from truffler.store import warc
from truffler.store.archive import Archive
from truffler.store.database import Database
from truffler.store.documents import Documents
from truffler.store.journal import unpack
from truffler.store.urls import UrlTable
from truffler.types.document import Document
from truffler.types.errors import TrufflerError
from truffler.types.outcome import Fetched
from truffler.types.reading import NOFOLLOW, Link
from truffler.web import robots, urls

_VIA = "added document"


def enqueue_links_of_added(queue: UrlQueue, database: Database, documents: Documents, archive: Archive) -> None:
    """The links inside the user's own documents are followed like any other. Prefiltered files set off no request.

    Call `Frontier.reconsider` afterwards, for the URLs that it knew.
    """
    done = database.settings.linked_up_to
    ids = database.column(
        # A crawled page has no URL either, once `check` has had to drop the queue.
        "select id from documents where kept and address is null and id > ? "
        "and via in ('file', 'record', 'upload', 'address', 'warc', 'collection')",
        done,
    )
    first_new, refused, followed = len(queue.view), set[int](), set[int]()
    for document in documents.load(ids):
        allowed = _followable(archive, document) if document.links else set()
        links = {urls.key(url): Link(url, context=document.title) for url in document.links if url in allowed}
        found = queue.enqueue(list(links.values()), _VIA, None, 1)
        barred = [Link(url, nofollow=True) for url in document.links if url not in allowed]
        refused.update(id for id in queue.enqueue(barred, _VIA, None, 1).tolist() if id < first_new)
        followed.update(found.tolist())
        database.settings.linked_up_to = document.id
    if not done:
        _withdraw(database, refused - followed)


def _followable(archive: Archive, document: Document) -> set[str]:
    """A document's stored links do not say which are nofollow, so its original is asked. A lost one allows none."""
    if document.via == "record":
        return set(document.links)
    try:
        payload = warc.unpack(archive.record(document.id)).payload
        if isinstance(payload, Fetched) and "nofollow" in robots.header_directives(payload.all_headers("X-Robots-Tag")):
            return set()
        if document.type != "html":
            return set(document.links)
        reading = PageParser("none").read(payload)
    except TrufflerError:
        return set()
    if "nofollow" in reading.robots:
        return set()
    barred = {link.url for link in reading.links if link.nofollow}
    return set(document.links) - (barred - {link.url for link in reading.links if not link.nofollow})


def _withdraw(database: Database, ids: set[int]) -> None:
    """Skips the nofollow links that format 1 queued, unless a crawled page links to them too."""
    if not ids:
        return
    for (packed,) in database.execute("select links from journal where links not null and address not null"):
        ids.difference_update(unpack(packed).tolist())
    UrlTable(database).skip_unvisited(sorted(ids), _VIA, NOFOLLOW)
