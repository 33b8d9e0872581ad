import asyncio
import os
from contextlib import aclosing

import pytest

from truffler.ingest.stages import StageRunner
from truffler.store.store import Store
from truffler.workers.pool import ProcessPool


def note_process(store):
    store.database.settings.left_to_find = os.getpid()


def fail(store):
    raise KeyError("a fault in a stage")


class Reader:
    def process(self):
        return os.getpid()


async def derive(store, stage, apart):
    async with aclosing(StageRunner(store, [stage])) as stage_runner:
        await stage_runner.run(apart=apart)


@pytest.mark.parametrize("apart", [False, True])
def test_the_stages_run_in_another_process_only_when_asked(tmp_path, apart):
    store = Store(tmp_path, create=True)
    asyncio.run(derive(store, note_process, apart))
    assert store.database.settings.left_to_find is not None
    assert (store.database.settings.left_to_find != os.getpid()) == apart


def test_a_reader_runs_the_stages_and_then_reads_on(tmp_path):
    store = Store(tmp_path, create=True)

    async def share():
        async with ProcessPool(Reader(), 1) as readers:
            async with aclosing(StageRunner(store, [note_process], readers)) as stage_runner:
                await stage_runner.run(apart=True)
            return await readers.run(Reader().process)

    assert asyncio.run(share()) == store.database.settings.left_to_find != os.getpid()


def test_a_fault_in_the_other_process_shows_as_itself(tmp_path):
    with pytest.raises(KeyError, match="a fault in a stage"):
        asyncio.run(derive(Store(tmp_path, create=True), fail, apart=True))
