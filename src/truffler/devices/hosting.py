"""Wires the listener and each kind of work into a crawl."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager

from truffler.agent.pairing import parse_address
from truffler.crawl.runner import Runner
from truffler.crawl.scout import Ground
from truffler.devices.files import FileDesk
from truffler.devices.listener import EVERY_NETWORK, Listener
from truffler.devices.models import Models
from truffler.devices.runner import DeviceRunner
from truffler.devices.verdicts import Verdicts
from truffler.ingest.deriver import Deriver, Stage
from truffler.ingest.examiner import Examiner
from truffler.ingest.pool import Readers
from truffler.ingest.shelf import Shelf
from truffler.model.device import Invitation, Inviter
from truffler.model.errors import UsageError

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
    async def __call__(self, ground: Ground, examiner: Examiner, pool: Readers, own: Runner) -> AsyncIterator[Runner]:
        runner = DeviceRunner(ground, examiner, pool, own, only=self._only)
        models = Models(ground)
        verdicts = Verdicts(ground, examiner, pool)
        await models.renew()
        try:
            async with AsyncExitStack() as stack:
                shelf = stack.enter_context(Shelf.open(ground.store))
                listener = Listener(ground.store.database, shelf, models)
                FileDesk(ground, shelf, examiner, pool, listener.desks)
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
            await Deriver(ground.store, self._stages).derive()
            if not len(ground.frontier.queued()):
                # Nothing is left to resume, so the next run gets the whole of its --max-time.
                ground.budget.save("no links left")
            raise
        await verdicts.catch_up()


def _log_invitation(invitation: Invitation) -> None:
    log.warning("Listening for devices on %s. Pairing code: %s", invitation.address, invitation.code)
