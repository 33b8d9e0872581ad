"""Moves stored documents from an alias to their canonical URL. A crawl's own rules are in `crawl/canonical.py`."""

from truffler.ingest.visit import DUPLICATE
from truffler.store.store import Store
from truffler.store.urls import ALIAS, UrlRecord, UrlTable
from truffler.types.reading import Reading
from truffler.web import urls


def is_declared_alias(url: str, reading: Reading) -> bool:
    """Whether the site's software says that it has served another of its own pages at `url`, as a wiki's redirect."""
    return reading.is_alias and urls.origin(reading.canonical or "") == urls.origin(url)


def identity_of(address: UrlRecord) -> str:
    """What tells a crawled document from all others: the normalised URL, and the fields of a POST."""
    return urls.canonical(address.url) + (f" {address.body}" if address.body else "")


def move_document(store: Store, document: int, old: int, new: UrlRecord) -> None:
    """Gives a document the URL `new`, and with it the marks and the features that the journal has for URL id `old`."""
    store.documents.set_url(document, new.url, identity_of(new), address=new.id)
    store.journal.move_page(old, new.id)


def move_to_canonical(store: Store, document: int, reading: Reading, addresses: UrlTable) -> bool:
    """Moves a crawled document to the canonical URL that `reading`, its archived page, names. True if it has moved.

    No request is made, so the claim needs other proof: a declared alias, or a crawl that found the same page there.
    If that URL has a document of its own, this one becomes its duplicate. Call it in a transaction, with the crawl
    lock held; `addresses` may be a `BulkUrlLookup`.
    """
    id = store.database.value("select address from documents where id = ? and gone_at is null", document)
    if id is None or not reading.canonical:
        return False
    alias, target = addresses.get(id), addresses.find(reading.canonical)
    if alias.body or urls.key(reading.canonical) == alias.key:
        return False
    is_same_page = target is not None and target.reason == DUPLICATE and target.document == document
    if not (is_same_page or is_declared_alias(alias.url, reading)):
        return False
    target = target or addresses.add_canonical(reading.canonical, alias)
    if target.state == "read" and target.document:
        store.documents.set_duplicate_of(document, target.document)
    if not (is_same_page or target.state == "queued"):
        return False
    addresses.set_state(target.id, "read", document=document, target=None)
    addresses.take_visit(target.id, alias.id)
    addresses.set_state(alias.id, "redirected", ALIAS, target=target.id, document=None)
    move_document(store, document, alias.id, target)
    return True
