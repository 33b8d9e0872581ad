"""Erases what the database holds of removed documents outside their own rows."""

import json
from collections.abc import Sequence
from dataclasses import replace

from truffler.discovery.forms.history import FormHistory
from truffler.focus.features.page import PageFeatures
from truffler.focus.token_vectors import NO_TOKEN
from truffler.services.files import Files
from truffler.steering.examples import Examples
from truffler.store.bookmarks import BookmarkTable
from truffler.store.database import AMONG
from truffler.store.store import Store
from truffler.store.urls import UrlTable
from truffler.web import urls


def erase(store: Store, ids: Sequence[int]) -> None:
    """Call it in the transaction that deletes the documents, while their rows are still there."""
    database, among = store.database, json.dumps(list(ids))
    _forget_examples(store, ids)
    # A record only cites its URL, and another document may live on at it.
    added = database.column(
        f"select url from documents d where id {AMONG} and address is null and source_id is null and url like 'http%' "
        f"and not exists (select 1 from documents where url = d.url and id not {AMONG})",
        *(among, among),
    )
    UrlTable(database).remove({urls.key(url): url for url in added})
    UrlTable(database).remove_of_documents(list(ids))
    erase_of_removed_urls(store)
    Files(store).delete_imported_only_by(ids)


def erase_of_removed_urls(store: Store) -> None:
    """Erases the anchors to and from removed URLs, their bookmarks, their entries in results, and their features."""
    database = store.database
    store.documents.note_anchors_erased(UrlTable(database).erase_traces_of_removed())
    BookmarkTable(database).delete_of_removed_urls()
    FormHistory(database).erase_removed_results()
    store.journal.erase_removed(_links_only)


def _links_only(features: bytes) -> bytes:
    """Of a page, the journal keeps only which URLs it led to and how promising they were."""
    links = PageFeatures.from_bytes(features).links.copy()
    links["label"] = NO_TOKEN
    return PageFeatures(links).to_bytes()


def _forget_examples(store: Store, ids: Sequence[int]) -> None:
    """An example is the opening of a document's title and text."""
    topic = store.topic
    if topic is None or not topic.examples:
        return
    examples, theirs = Examples.of(store, topic), set[str]()
    for document in store.documents.load(ids):
        theirs.update(filter(f"{document.title}\n{document.text}".startswith, topic.examples))
        # The page may have changed since it was read as an example.
        if document.source_id is None and document.url in examples.sources:
            examples = examples.without([document.url])
    examples = replace(examples, texts=tuple(text for text in examples.texts if text not in theirs))
    examples.save(store)
    store.set_topic(replace(topic, examples=examples.texts))
    if (saved := store.database.settings.bookmark_examples)["texts"]:
        texts = [text for text in saved["texts"] if text not in theirs]
        store.database.settings.bookmark_examples = saved | {"texts": texts}
