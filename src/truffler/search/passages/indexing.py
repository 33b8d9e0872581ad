"""Works on the passage index's queue: cuts the documents that wait, and has the transformer read their passages.

Nothing of this is done in a crawl. It is done when a search first needs it, and a kill loses a second or two of it.
"""

import logging
import math
import os
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from truffler.language.encoder import NO_MODEL, Encoder
from truffler.reading.passages.cutter import cut
from truffler.search import index
from truffler.search.analysis import text_terms
from truffler.search.passages import storage, vectors
from truffler.search.passages.storage import CutDocument, PassageTables, Row
from truffler.store.store import Store
from truffler.types.document import Document
from truffler.types.progress import Progress, silent
from truffler.types.view import Passage

log = logging.getLogger(__name__)

_A_COMMIT = 200
"""Passages."""
_MOST_THREADS = 8
_WORTH_A_NOTICE = 200


def catch_up(
    store: Store,
    encoder: Encoder | None,
    seconds: float | None = None,
    progress: Progress = silent,
    first: Callable[[], Sequence[int]] = list,
) -> int:
    """Works on the queue until it is empty or `seconds` have passed, and returns how many documents still wait.

    `first` gives the documents to start with if time is short. They are cut in any case, and so found by their words.
    """

    def work() -> int:
        with index.translating_errors(store), closing(PassageTables(store)) as tables:
            tables.enqueue_changes()
            if not (queued := tables.queued(only_uncut=encoder is None)):
                return 0
            urgent = [] if seconds is None else [id for id in first() if id in queued]
            if seconds is None and encoder and len(queued.keys() - tables.known()) > _WORTH_A_NOTICE:
                log.warning(
                    "Reading the passages of %s documents, once. If it is stopped, the next search goes on from there. "
                    "--wait SECONDS answers sooner, from a part of them.",
                    f"{len(queued):,}",
                )
            _Worker(store, tables, encoder, queued, seconds, progress).run(urgent)
            return len(tables.queued(only_uncut=encoder is None))

    try:
        return work()
    except index.DamagedError as error:
        log.info("%s", error)
    for path in store.index_folder().glob(f"{storage.FILE_NAME}*"):
        path.unlink(missing_ok=True)
    return work()


def digest_of(document: Document) -> str:
    """A hash of all that its passages' rows are made from."""
    parts = (document.language, document.title, document.text, document.markdown, str(document.metadata.get("anchors")))
    return xxh3_64_hexdigest("\0".join(parts).encode(errors="replace"))


class _Worker:
    def __init__(
        self,
        store: Store,
        tables: PassageTables,
        encoder: Encoder | None,
        queued: dict[int, int],
        seconds: float | None,
        progress: Progress,
    ) -> None:
        self._store, self._tables, self._encoder, self._queued = store, tables, encoder, queued
        self._deadline = math.inf if seconds is None else time.monotonic() + seconds
        self._progress, self._done = progress, 0
        self._width = encoder.width if encoder else 0
        self._needs_vectors = store.model not in (None, NO_MODEL)

    def run(self, urgent: list[int]) -> None:
        pool = ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1))
        try:
            # All of them are stored before the transformer takes any of the time.
            for batch in list(self._batches(urgent)):
                self._finish(batch, pool)
            rest = self._batches(sorted(self._queued.keys() - urgent))
            while time.monotonic() < self._deadline and (following := next(rest, None)) is not None:
                self._finish(following, pool)
        finally:
            pool.shutdown(cancel_futures=True)

    def _batches(self, ids: list[int]) -> Iterator[list[tuple[CutDocument, str, list[Passage]]]]:
        """Documents with their titles and passages, stored with the vectors that they had before."""
        batch: list[tuple[CutDocument, str, list[Passage]]] = []
        unchanged, size = {}, 0
        for number, document in enumerate(self._store.documents.load(ids), 1):
            if self._tables.is_complete(document.id, digest := digest_of(document)):
                unchanged[document.id], size = self._queued[document.id], size + 1
            else:
                passages = cut(document)
                batch.append((self._rows(document, digest, passages), document.title, passages))
                size += len(passages) + 1
            if size >= _A_COMMIT or number == len(ids):
                self._tables.dequeue(unchanged)
                self._write([one for one, _, _ in batch])
                self._done += len(unchanged)
                yield batch
                batch, unchanged, size = [], {}, 0

    def _rows(self, document: Document, digest: str, passages: list[Passage]) -> CutDocument:
        known, rows = self._tables.vectors_by_input(document.id), []
        for passage in passages:
            text = vectors.in_context(document.title, passage)
            # Its own heading counts twice, as a document's title does.
            terms = text_terms("\n".join([text, *passage.headings[-1:]]), document.language)
            key = xxh3_64_intdigest(text.encode(errors="replace")) >> 1
            rows.append(Row(passage.id.partition("-")[2], key, storage.packed_terms(Counter(terms)), known.get(key)))
        return CutDocument(document.id, self._queued[document.id], digest, [one.start for one in passages], rows)

    def _finish(self, batch: list[tuple[CutDocument, str, list[Passage]]], pool: ThreadPoolExecutor) -> None:
        missing = [
            (document, number, title, passage)
            for document, title, passages in batch
            for number, passage in enumerate(passages)
            if self._encoder and not document.rows[number].vector
        ]
        places = {document.id: place for place, (document, _, _) in enumerate(batch)}
        for start in range(0, len(missing), 2 * _A_COMMIT):
            touched = {}
            jobs = [(one, pool.submit(self._vector, *one[2:])) for one in missing[start : start + 2 * _A_COMMIT]]
            for (document, number, _, _), job in jobs:
                if vector := job.result():
                    document.rows[number] = document.rows[number]._replace(vector=vector)
                    touched[document.id] = document
                self._progress("Reading the passages of documents", self._done + places[document.id], len(self._queued))
            self._write(list(touched.values()))
        self._done += len(batch)
        self._progress("Reading the passages of documents", self._done, len(self._queued))

    def _vector(self, title: str, passage: Passage) -> bytes | None:
        if not self._encoder or time.monotonic() >= self._deadline:
            return None
        return vectors.packed(vectors.passage_vectors(self._encoder, title, [passage])).tobytes()

    def _write(self, documents: list[CutDocument]) -> None:
        if documents:
            self._tables.write(documents, self._width, needs_vectors=self._needs_vectors)
