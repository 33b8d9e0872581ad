"""`--vectors`: each row's embedding by the collection's model, and that model's name."""

from typing import Any

from truffler.export.redaction import public_model
from truffler.ingest.vectors import of_added
from truffler.language.encoder import NO_MODEL, load_encoder, unit
from truffler.language.vector_types import TransformerVectors
from truffler.search.passages.vectors import passage_vectors
from truffler.store.store import Store
from truffler.types.document import Document
from truffler.types.errors import TrufflerError
from truffler.types.view import Passage


class RowVectors:
    """The transformer's own unit vectors, not centred or packed, so that any copy of the model can embed a query."""

    def __init__(self, store: Store) -> None:
        if (encoder := load_encoder(store.model or NO_MODEL)) is None:
            remedy = f"Give it one with: truffler topic --model NAME -c {store.folder}"
            raise TrufflerError(f"This collection has no model, and so no vectors. {remedy}")
        self._documents = store.documents
        self._encoder = encoder
        self.model, self.width = public_model(encoder.name) or "", encoder.width

    def of_document(self, document: Document) -> dict[str, Any]:
        """The stored one. A document that is not kept has none, and gets one now."""
        _, stored = self._documents.vectors([document.id])
        return self._fields(unit(stored[0]) if len(stored) else of_added(self._encoder, document.title, document.text))

    def of_passage(self, document: Document, passage: Passage) -> dict[str, Any]:
        return self._fields(passage_vectors(self._encoder, document.title, [passage])[0])

    def of_query(self, text: str) -> list[float]:
        return _numbers(self._encoder.embed_query(text))

    def _fields(self, vector: TransformerVectors) -> dict[str, Any]:
        return {"vector": _numbers(vector), "vector_model": self.model}


def _numbers(vector: TransformerVectors) -> list[float]:
    return list(vector.astype(float).round(6).tolist())
