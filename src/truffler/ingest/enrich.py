"""Gives kept documents their keyphrases and transformer vector. The queue is the database, so it resumes."""

import json
import logging
from collections.abc import Sequence
from contextlib import aclosing

from truffler.ingest.fields import apply_selectors
from truffler.ingest.parse import Enrichment, PageParser
from truffler.ingest.stages import Stage, StageRunner
from truffler.store.store import Store
from truffler.types.errors import TrufflerError, UnreadableError
from truffler.types.progress import Progress, silent
from truffler.types.reading import Markdown, Reading, ReadOptions
from truffler.workers.event_loop import in_batches
from truffler.workers.pool import WorkerPool

log = logging.getLogger(__name__)

_QUEUE = "select id from documents where kept and not finished"
_DOCUMENT = """
    select type, title, description, substr(text, 1, 100000) as text, language,
    json_extract(metadata, '$.keywords') as stated, hash, added, options,
    type = 'html' and address not null and word_count and markdown = '' as lacks_markdown
    from documents join bodies on document = id where id = ?
"""


class Enricher:
    """Computes keyphrases, vectors and missing Markdown in the pool, for the kept documents that lack them."""

    def __init__(self, store: Store, parser: PageParser, pool: WorkerPool, stages: Sequence[Stage]) -> None:
        self._store = store
        self._parser = parser
        self._pool = pool
        self.stage_runner = StageRunner(store, stages, pool)

    async def drain(self, progress: Progress = silent) -> None:
        """Enriches all that waits, fills in its named fields, and then runs the stages."""
        await self.enrich(progress)
        await apply_selectors(self._store, self._parser, self._pool, progress)
        # The index comes first, since it passes over documents that wait for their vectors.
        await self.stage_runner.run()
        if self._store.model not in (None, self._parser.model):
            self._store.documents.enrich_again_if_no_vector()
            log.warning("This job lacked the collection's model. The next one makes the vectors that it could not.")
        self._store.database.checkpoint()

    async def enrich(self, progress: Progress = silent) -> None:
        """Enriches the documents that wait now."""
        database = self._store.database
        waiting = database.column(_QUEUE)
        jobs = map(self._work_on, waiting)
        done = 0
        async with aclosing(in_batches(jobs, ahead=8 * self._pool.size)) as batches:
            async for batch in batches:
                with database.transaction():
                    for worked in batch:
                        self._store_one(*worked)
                done += len(batch)
                progress("Finishing", done, len(waiting))

    async def _work_on(self, id: int) -> tuple[int, str, Enrichment | None, Markdown | None]:
        row = self._store.database.execute(_DOCUMENT, id).fetchone()
        if row is None:
            return id, "", None, None
        reading = Reading(**{name: row[name] for name in ("type", "title", "description", "text", "language")})
        reading.metadata["keywords"] = json.loads(row["stated"] or "[]")
        try:
            enrichment = await self._pool.run(self._parser.finish, reading, bool(row["added"]))
        except UnreadableError as error:
            log.warning("Document #%d gets no keyphrases and no vector (%s).", id, error)
            enrichment = None
        return id, row["hash"], enrichment, await self._markdown(id, row["options"]) if row["lacks_markdown"] else None

    async def _markdown(self, id: int, options: str) -> Markdown | None:
        try:
            record = self._store.archive.record(id)
            return await self._pool.run(self._parser.markdown, record, ReadOptions.from_json(options))
        except TrufflerError as error:
            log.warning("Document #%d gets no Markdown (%s).", id, error)
            return None

    def _store_one(self, id: int, hash: str, enrichment: Enrichment | None, markdown: Markdown | None) -> None:
        if not self._is_current(id, hash):
            return
        if markdown and markdown.text:
            self._store.documents.set_markdown(id, markdown)
        if enrichment:
            self._store.documents.set_enrichment(id, enrichment.description, enrichment.keywords, enrichment.vector)
        else:
            self._store.documents.skip_enrichment(id)

    def _is_current(self, id: int, hash: str) -> bool:
        """False if the document was replaced or removed while it waited."""
        return bool(self._store.database.value("select hash = ? from documents where id = ?", hash, id))
