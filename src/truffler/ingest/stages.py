"""Runs the stages that follow the change log, such as the index."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from truffler.language.files import ModelUnavailableError
from truffler.store.store import Store
from truffler.types.errors import UnreadableError
from truffler.workers.pool import ProcessPool, WorkerPool

Stage = Callable[[Store], None]
"""Brings something that is derived from documents, such as the index, up to the end of the change log."""

_TIMEOUT_SECONDS = 24 * 3600.0
_SECONDS_TO_START = 0.01


@dataclass(frozen=True)
class _Stages:
    folder: Path
    stages: Sequence[Stage]

    def run(self) -> None:
        store = Store(self.folder)
        try:
            for stage in self.stages:
                try:
                    stage(store)
                except ModelUnavailableError as error:
                    # It keeps its place in the change log. The stages after it, such as the index, need no model.
                    error.warn("Concepts and services are brought up to date once it can be had.")
        finally:
            store.database.close()


class StageRunner:
    """Runs the stages in order, in a thread or in another process."""

    def __init__(self, store: Store, stages: Sequence[Stage], readers: WorkerPool | None = None) -> None:
        """If the `readers` are on this machine, one of them is that process, which saves about 40 MB."""
        self._readers = readers if isinstance(readers, ProcessPool) else None
        self._stages = _Stages(store.folder.absolute(), stages)
        self._process: ProcessPool | None = None
        self._held = AsyncExitStack()

    async def run(self, *, apart: bool = False) -> None:
        """With `apart`, this and later runs go to another process, until `aclose`.

        A busy crawl needs that. SQLite gives up the interpreter's lock at every statement, and would wait 5 ms each
        time to get it back from a thread that is indexing.
        """
        if apart and not self._process:
            self._process = self._readers or await self._held.enter_async_context(
                ProcessPool(None, 1, _TIMEOUT_SECONDS)
            )
        if self._process:
            # What fails there is done again here, where it has more memory and a fault shows its traceback.
            with suppress(UnreadableError):
                await self._process.run_long(self._stages.run)
                return
        await asyncio.to_thread(self._stages.run)

    @asynccontextmanager
    async def in_background(self) -> AsyncIterator[None]:
        """Runs the stages in another process, if they have one, while the block runs."""
        if not self._process:
            yield
            return
        running = asyncio.create_task(self.run())
        try:
            await asyncio.sleep(_SECONDS_TO_START)
            yield
            await running
        finally:
            running.cancel()

    async def aclose(self) -> None:
        await self._held.aclose()
        self._process = None
