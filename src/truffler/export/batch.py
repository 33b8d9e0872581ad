"""`Batch`, the input of every format's writer."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from truffler.export.records import record
from truffler.export.redaction import Redactor
from truffler.export.sync import Sync
from truffler.store.store import Store
from truffler.types.document import Document
from truffler.types.errors import TrufflerError
from truffler.types.view import PASSAGE_WORDS

if TYPE_CHECKING:
    from truffler.export.vectors import RowVectors

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Batch:
    """The documents of one export, with the options that a writer needs."""

    store: Store
    redactor: Redactor
    documents: Iterator[Document]
    """They are redacted already, and can be gone through once."""
    fields: tuple[str, ...]
    since: str = ""
    grades: frozenset[str] | None = None
    """The passages to write, for a format that cuts the text itself."""
    size: int = PASSAGE_WORDS
    overlap: int = 0
    """In words, for such a format."""
    vectors: "RowVectors | None" = None
    sync: Sync | None = None
    compressed: bool = False
    """For a format that does its own compression."""
    left_out: int = 0
    failed: int = 0
    """Those of `left_out` that could not be written."""
    passages: int = 0
    """How many have been written."""

    def records(self) -> Iterator[dict[str, Any]]:
        vectors = self.vectors
        return self.synced(
            record(document, self.fields) | (vectors.of_document(document) if vectors else {})
            for document in self.documents
        )

    def synced(self, rows: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        return self.sync.rows(rows) if self.sync else iter(rows)

    def leave_out(self, document: Document, error: TrufflerError) -> None:
        log.warning("Not exported: %s: %s", document.url, error)
        self.left_out += 1
        self.failed += 1
