"""Wires the listener and each kind of work into a crawl."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager

from truffler.agent.pairing import parse_address
from truffler.crawl.runner import Runner
from truffler.devices.file_scoring import FileScorer
from truffler.devices.files import FileReceiver
from truffler.devices.listener import EVERY_NETWORK, DeviceListener
from truffler.devices.model_sync import ModelSync
from truffler.devices.runner import DeviceRunner
from truffler.discovery.source import Ground
from truffler.ingest.document_writer import DocumentWriter
from truffler.ingest.parse import PageParser
from truffler.ingest.stages import Stage, StageRunner
from truffler.types.device import Invitation, Inviter
from truffler.types.errors import UsageError
from truffler.workers.pool import WorkerPool

log = logging.getLogger(__name__)


class Hosting:
    def __init__(
        self, listen: str | None, invite: Inviter | None, stages: Sequence[Stage], *, only: bool = False
    ) -> None:
        try:
            host, port = parse_address(listen or "")
        except ValueError as error:
            raise UsageError(f"--listen: {error}.") from None
        self._address = host or EVERY_NETWORK, port
        self._invite = invite or _log_invitation
        self._stages = stages
        self._only = only

    @asynccontextmanager
    async def __call__(
        self, ground: Ground, parser: PageParser, pool: WorkerPool, own: Runner
    ) -> AsyncIterator[Runner]:
        runner = DeviceRunner(ground, parser, pool, own, only=self._only)
        models = ModelSync(ground)
        verdicts = FileScorer(ground, parser, pool)
        await models.renew()
        try:
            async with AsyncExitStack() as stack:
                document_writer = stack.enter_context(DocumentWriter.open(ground.store))
                listener = DeviceListener(ground.store.database, document_writer, models)
                FileReceiver(ground, document_writer, parser, pool, listener.desks)
                runner.sit_at(listener.desks)
                tasks = await stack.enter_async_context(asyncio.TaskGroup())
                for chore in (listener.watch(), verdicts.keep_up(), models.keep_fresh(listener.sessions.values())):
                    stack.callback(tasks.create_task(chore).cancel)
                await stack.enter_async_context(listener.listen(*self._address, self._invite))
                yield runner
        except ExceptionGroup as group:
            raise group.exceptions[0] from None
        except asyncio.CancelledError:
            # Ctrl-C is the usual end of listening, so what has come is still made searchable.
            await verdicts.catch_up()
            await StageRunner(ground.store, self._stages).derive()
            if not len(ground.frontier.queued()):
                # Nothing is left to resume, so the next run gets the whole of its --max-time.
                ground.budget.save("no links left")
            raise
        await verdicts.catch_up()


def _log_invitation(invitation: Invitation) -> None:
    log.warning("Listening for devices on %s. Pairing code: %s", invitation.address, invitation.code)
