"""The vectors of a user's own embedder, which take the model's place in the hybrid rank.

They are stored apart from the model's, which the focus, the classifier and the clusters go on using.
"""

import logging
import threading
from collections.abc import Iterable, Sequence
from typing import Any, cast

import numpy as np

from truffler.ingest.vectors import opening_of
from truffler.language.encoder import Vectors, unit
from truffler.language.vector_types import TransformerVectors
from truffler.plugins.loading import Plugin
from truffler.search.text_index import Ids
from truffler.store.store import Store
from truffler.types.document import Document
from truffler.types.errors import TrufflerError
from truffler.types.plugins import Embedder
from truffler.web.secrets import without_secrets

log = logging.getLogger(__name__)

_BATCH = 32
_WORTH_A_NOTICE = 1024
# Its vector tells whether an embedder is the one that made the stored vectors, which a class's name does not.
_PROBE = "Is this the same embedder as before?"
_NOISE = 0.05
_LACKING = "select id from documents where kept and gone_at is null and id not in (select document from plugin_vectors)"


class PluginVectors:
    """Embeds the kept documents that lack a vector when a query comes, and searches them all exactly."""

    def __init__(self, store: Store, embedder: Plugin[Embedder]) -> None:
        self.reason = f"meaning (by {embedder})"
        self._store = store
        self._embedder = embedder
        self._loading = threading.Lock()
        self._position = -1
        self._rows: dict[int, int] = {}
        self._vectors = self._centre = np.zeros(0, np.float32)

    def query(self, text: str) -> TransformerVectors:
        with self._loading:
            if self._position != (position := self._store.documents.position()):
                self._load()
                self._position = position
        return cast(TransformerVectors, unit(self._embed_query(text) - self._centre))

    def of(self, ids: Sequence[int]) -> TransformerVectors:
        """A row for each of `ids`; zeros for one that has no vector."""
        return cast(TransformerVectors, self._vectors[[self._rows.get(id, -1) for id in ids]])

    def nearest(self, vector: TransformerVectors, among: Ids, wanted: int) -> list[int]:
        ids = np.array([id for id in among if id in self._rows], np.int64)
        return list(ids[np.argsort(-(self.of(ids.tolist()) @ vector), kind="stable")[:wanted]].tolist())

    def _load(self) -> None:
        database, documents, probe = self._store.database, self._store.documents, self._embed_query(_PROBE)
        stored = np.array(database.settings.embedder_probe, np.float32)
        if stored.shape != probe.shape or np.linalg.norm(stored - probe) > _NOISE:
            with database.transaction():
                documents.forget_plugin_vectors()
                database.settings.embedder_probe = probe.tolist()
                database.settings.plugins |= {self._embedder.kind: self._embedder.name}
        lacking = database.column(_LACKING)
        for start in range(0, len(lacking), _BATCH):
            if len(lacking) > _WORTH_A_NOTICE and start % _WORTH_A_NOTICE == 0:
                log.warning("Embedding: %s of %s", f"{start:,}", f"{len(lacking):,}")
            documents.set_plugin_vectors(self._embedded(list(documents.load(lacking[start:][:_BATCH])), len(probe)))
        rows = database.execute(
            "select v.* from plugin_vectors v join documents on id = document where kept"
        ).fetchall()
        vectors = np.frombuffer(b"".join(row["vector"] for row in rows), np.float16).reshape(len(rows), len(probe))
        # Many models put all texts close together, and the rank takes a high cosine for a match.
        self._centre = vectors.sum(axis=0, dtype=np.float32) / (len(rows) + 1)
        self._vectors = np.vstack([unit(vectors - self._centre), np.zeros_like(probe)])
        self._rows = {row["document"]: number for number, row in enumerate(rows)}

    def _embedded(self, documents: list[Document], width: int) -> dict[int, bytes]:
        """A batch that fails is tried again one by one, so that a document fails alone."""
        texts = [without_secrets(opening_of(document.title, document.text)) for document in documents]
        try:
            vectors = _finite(self._embedder.target.embed_documents(texts)).reshape(len(texts), width)
        except Exception as error:
            if len(documents) > 1:
                return {id: vector for one in documents for id, vector in self._embedded([one], width).items()}
            for document in documents:
                log.warning("%s is found by its words alone: %s", document.url, self._embedder.failure(error))
            return {}
        return {d.id: vector.astype(np.float16).tobytes() for d, vector in zip(documents, vectors, strict=True)}

    def _embed_query(self, text: str) -> Vectors:
        try:
            return _finite([self._embedder.target.embed_query(text)]).ravel()
        except Exception as error:
            raise TrufflerError(
                f"The search failed: {self._embedder.failure(error)}. Mend it, or leave it out."
            ) from error


def forget_embedder(store: Store) -> None:
    settings = store.database.settings
    with store.database.transaction():
        store.documents.forget_plugin_vectors()
        settings.plugins = {kind: name for kind, name in settings.plugins.items() if kind != "embedder"}
        del settings.embedder_probe


def _finite(vectors: Iterable[Iterable[Any]]) -> Vectors:
    return unit(np.asarray_chkfinite([list(vector) for vector in vectors], np.float32))
