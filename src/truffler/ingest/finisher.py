"""Gives kept documents their careful reading, keyphrases and vector. The queue is the database, so it resumes."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import aclosing

from truffler.ingest.background import in_batches
from truffler.ingest.examiner import ADDED_TOKENS, CRAWLED_TOKENS, Examiner, Finish
from truffler.ingest.pool import Pool
from truffler.ingest.shelf import READER_VERSION, store_finish
from truffler.model.errors import UnreadableError
from truffler.model.progress import Progress, silent
from truffler.model.reading import ReadOptions
from truffler.store.store import Store

log = logging.getLogger(__name__)

Stage = Callable[[Store], None]
"""Brings something that is derived from documents, such as the index, up to the end of the change log."""

_QUEUE = "select id, hash, options, added from documents where kept and not finished"


class Finisher:
    def __init__(self, store: Store, examiner: Examiner, pool: Pool, stages: Sequence[Stage]) -> None:
        self._store = store
        self._examiner = examiner
        self._pool = pool
        self._stages = stages

    async def drain(self, progress: Progress = silent) -> None:
        """Leaves no work over."""
        await self.finish(progress)
        await self.derive()
        self._store.database.fold_log()

    async def finish(self, progress: Progress = silent) -> None:
        """Finishes the documents that wait now."""
        database = self._store.database
        waiting = database.execute(_QUEUE).fetchall()
        jobs = (self._read(*row) for row in waiting)
        done = 0
        async with aclosing(in_batches(jobs, ahead=8 * self._pool.size)) as batches:
            async for batch in batches:
                with database.transaction():
                    for id, hash, finish in batch:
                        self._store_one(id, hash, finish)
                done += len(batch)
                progress("Finishing", done, len(waiting))

    async def derive(self) -> None:
        await asyncio.to_thread(self._run_stages)

    def _run_stages(self) -> None:
        try:
            for stage in self._stages:
                stage(self._store)
        finally:
            self._store.database.close()

    async def _read(self, id: int, hash: str, options: str, added: bool) -> tuple[int, str, Finish | None]:
        if not self._is_current(id, hash):
            return id, hash, None
        record, max_tokens = self._store.archive.record(id), ADDED_TOKENS if added else CRAWLED_TOKENS
        try:
            return (
                id,
                hash,
                await self._pool.run(self._examiner.finish, record, ReadOptions.from_json(options), max_tokens),
            )
        except UnreadableError as error:
            log.warning("Document #%d keeps its fast reading (%s).", id, error)
            return id, hash, None

    def _store_one(self, id: int, hash: str, finish: Finish | None) -> None:
        if not self._is_current(id, hash):
            return
        if finish:
            store_finish(self._store, id, finish)
        else:
            self._store.database.update("documents", id, finished=READER_VERSION)
            self._store.documents.touch([id])

    def _is_current(self, id: int, hash: str) -> bool:
        """False if the document was replaced or removed while it waited."""
        return bool(self._store.database.value("select hash = ? from documents where id = ?", hash, id))
