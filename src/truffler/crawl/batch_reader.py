"""Hands the pages that wait for a worker over in batches, which are read faster than one page after another."""

import asyncio
from contextlib import suppress

from truffler.ingest.parse import PageParser, ParsedPage
from truffler.types.errors import UnreadableError
from truffler.types.outcome import Fetched
from truffler.workers.pool import WorkerPool

# A worker holds the trees of a whole batch at once, and they take about twenty times the size of their pages.
_MOST_PAGES, _MOST_BYTES = 16, 300_000
_COMPRESSION_RATIO = 5
_BATCHES_A_WORKER = 3

_Answer = asyncio.Future[ParsedPage | None]


class BatchReader:
    """No page waits for a batch to fill. Batches form only while every worker is busy."""

    def __init__(self, parser: PageParser, pool: WorkerPool) -> None:
        self._parser = parser
        self._pool = pool
        self._waiting: dict[_Answer, Fetched] = {}
        self._slots = asyncio.Semaphore(_BATCHES_A_WORKER * pool.size)

    async def read(self, fetched: Fetched) -> ParsedPage:
        """A page whose batch fails is read again alone, so that only the page at fault raises `UnreadableError`."""
        # Files and plug-in judges may take seconds, for which other pages should not wait.
        is_quick = "html" in (fetched.header("Content-Type") or "") and not self._parser.judge
        parsed = await self._in_batch(fetched) if is_quick and _size(fetched) < _MOST_BYTES else None
        return parsed or await self._pool.run(self._parser.examine, fetched)

    async def _in_batch(self, fetched: Fetched) -> ParsedPage | None:
        answer: _Answer = asyncio.get_running_loop().create_future()
        self._waiting[answer] = fetched
        try:
            async with self._slots:
                if answer in self._waiting:
                    await self._read_batch(self._take_batch(answer))
            return await answer
        finally:
            self._waiting.pop(answer, None)

    def _take_batch(self, first: _Answer) -> dict[_Answer, Fetched]:
        batch = {first: self._waiting.pop(first)}
        size = _size(batch[first])
        for answer in list(self._waiting)[: _MOST_PAGES - 1]:
            if (size := size + _size(self._waiting[answer])) > _MOST_BYTES:
                break
            batch[answer] = self._waiting.pop(answer)
        return batch

    async def _read_batch(self, batch: dict[_Answer, Fetched]) -> None:
        pages: list[ParsedPage | None] = [None] * len(batch)
        try:
            with suppress(UnreadableError):
                pages = await self._pool.run(self._parser.examine_all, list(batch.values()))
        finally:
            for answer, page in zip(batch, pages, strict=True):
                if not answer.cancelled():
                    answer.set_result(page)


def _size(fetched: Fetched) -> int:
    return len(fetched.body) * (_COMPRESSION_RATIO if fetched.header("Content-Encoding") else 1)
