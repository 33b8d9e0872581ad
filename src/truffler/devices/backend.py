"""The backend that `--devices` chooses: it listens for devices, takes their files and has them fetch."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager

from truffler.agent.pairing import parse_address
from truffler.crawl.backend import Backend, RunnerInputs
from truffler.crawl.runner import Runner
from truffler.devices.file_scoring import FileScorer
from truffler.devices.files import FileReceiver
from truffler.devices.listener import EVERY_NETWORK, DeviceListener
from truffler.devices.model_sync import ModelSync
from truffler.devices.runner import DeviceRunner
from truffler.ingest.document_writer import DocumentWriter
from truffler.ingest.scoring import extractor_of
from truffler.ingest.stages import Stage, StageRunner
from truffler.store.urls import UrlTable
from truffler.types.device import Invitation, Inviter
from truffler.types.errors import UsageError

log = logging.getLogger(__name__)


class DeviceBackend:
    """Adds devices to the `base` backend, which parses everything and fetches what no device can."""

    listens = True

    def __init__(
        self, base: Backend, listen: str | None, invite: Inviter | None, stages: Sequence[Stage], *, only: bool = False
    ) -> None:
        try:
            host, port = parse_address(listen or "")
        except ValueError as error:
            raise UsageError(f"--listen: {error}.") from None
        self._address = host or EVERY_NETWORK, port
        self._invite = invite or _log_invitation
        self._stages = stages
        self._only = only
        self._base = base
        self.missing_browser = base.missing_browser
        self.parsing_pool = base.parsing_pool
        self.crawl_pool = base.crawl_pool

    @asynccontextmanager
    async def runner(self, inputs: RunnerInputs) -> AsyncIterator[Runner]:
        async with self._base.runner(inputs) as fallback:
            runner = DeviceRunner(inputs, fallback, only=self._only)
            async with self._listening(inputs, runner):
                yield runner

    @asynccontextmanager
    async def _listening(self, inputs: RunnerInputs, runner: DeviceRunner) -> AsyncIterator[None]:
        store, budget, parser, pool = inputs.store, inputs.budget, inputs.parser, inputs.pool
        assert parser.topic
        models = ModelSync(store, extractor_of(store, parser.topic), budget)
        scorer = FileScorer(store, parser, pool)
        await models.renew()
        try:
            async with AsyncExitStack() as stack:
                document_writer = stack.enter_context(DocumentWriter.open(store))
                listener = DeviceListener(store.database, document_writer, models)
                FileReceiver(store, budget, document_writer, parser, pool, listener.routes)
                runner.register(listener.routes)
                tasks = await stack.enter_async_context(asyncio.TaskGroup())
                for work in (listener.watch(), scorer.keep_up(), models.keep_fresh(listener.sessions.values())):
                    stack.callback(tasks.create_task(work).cancel)
                await stack.enter_async_context(listener.listen(*self._address, self._invite))
                yield
        except ExceptionGroup as group:
            raise group.exceptions[0] from None
        except asyncio.CancelledError:
            # Ctrl-C is the usual end of listening, so what has come is still made searchable.
            await scorer.catch_up()
            await StageRunner(store, self._stages).run()
            if not UrlTable(store.database).count_queued():
                # Nothing is left to resume, so the next run gets the whole of its --max-time.
                budget.save("no links left")
            raise
        await scorer.catch_up()


def _log_invitation(invitation: Invitation) -> None:
    log.warning("Listening for devices on %s. Pairing code: %s", invitation.address, invitation.code)
