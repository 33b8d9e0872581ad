"""The text index."""

import tantivy

from truffler.language.words import stems, words
from truffler.store.store import Store


def open_index(store: Store) -> tantivy.Index:
    builder = tantivy.SchemaBuilder().add_integer_field("id", indexed=True, fast=True)
    (store.folder / "index").mkdir(exist_ok=True)
    return tantivy.Index(
        builder.add_text_field("text", tokenizer_name="whitespace").build(), str(store.folder / "index")
    )


def catch_up(store: Store) -> None:
    """Brings the index up to the end of the change log."""
    with store.database.lock("index"):
        index, mark = open_index(store), store.folder / "index" / "position"
        ids, position = store.documents.changed_since(int(mark.read_text()) if mark.exists() else 0)
        if not ids:
            return
        with index.writer(30_000_000, 1) as writer:
            for id in ids:
                writer.delete_documents_by_term("id", id)
            for document in store.documents.load(ids):
                if document.kept and not document.gone_at:
                    text = " ".join(stems(words(f"{document.title} {document.text}"), document.language or "en"))
                    writer.add_document(tantivy.Document(id=document.id, text=text))
        mark.write_text(str(position))
