"""`Collection.show`: one document's graded passages, versions and original bytes."""

import logging
from collections import Counter
from dataclasses import replace

from truffler.store.store import Store
from truffler.types.errors import TrufflerError
from truffler.types.reading import Original
from truffler.types.view import Version, View

log = logging.getLogger(__name__)


class DocumentViewer:
    """A document is named by its address, its file's path or name, its record's id, or its own id."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def __call__(self, name: str | int, *, version: int | None = None) -> View:
        """The document with its text cut into passages, each graded as core, related or background."""
        from truffler.export.passages import Grader

        document = self._store.documents.get(self._store.documents.find(name))
        versions = self._versions(document.id, version)
        version = version or versions[-1].number
        older = self._store.database.value(
            "select text from versions where document = ? and number = ?", document.id, version
        )
        passages = Grader(self._store).marked(document if older is None else replace(document, text=older, markdown=""))
        counts = Counter[str]()
        for passage in passages:
            counts.update(passage.topic_words)
        return View(document, version, versions, passages, dict(counts.most_common()))

    def original(self, name: str | int, *, version: int | None = None) -> bytes:
        """The bytes that the publisher or the user gave."""
        id = self._store.documents.find(name)
        self._versions(id, version)
        if version is None and "device_excerpt" in self._store.documents.get(id).metadata:
            log.warning("A device sent only the text of #%d, so this is not its original. A refresh fetches that.", id)
        return stored_original(self._store, id, version).body

    def _versions(self, id: int, wanted: int | None) -> list[Version]:
        rows = self._store.database.execute("select number, fetched_at from versions where document = ? order by 1", id)
        versions = [Version(*row) for row in rows]
        if wanted is not None and all(version.number != wanted for version in versions):
            raise TrufflerError(f"Document #{id} has no version {wanted}. Its latest is {versions[-1].number}.")
        return versions


def stored_original(store: Store, id: int, version: int | None = None) -> Original:
    from truffler.ingest.payloads import original_of
    from truffler.store import warc

    return original_of(warc.unpack(store.archive.record(id, version)).payload)
