import asyncio
import os
import time
from functools import partial

from truffler.types.errors import UnreadableError
from truffler.workers.pool import ProcessPool


class Reader:
    def read(self, item):
        print("a library's chatter")
        if item == "hang":
            time.sleep(600)
        if item == "crash":
            os._exit(1)
        return 1 / item


def outcomes(items, **settings):
    async def main():
        reader = Reader()
        async with ProcessPool(reader, workers=1, **settings) as pool:
            return await asyncio.gather(*(pool.run(reader.read, item) for item in items), return_exceptions=True)

    return [outcome.reason if isinstance(outcome, UnreadableError) else outcome for outcome in asyncio.run(main())]


def test_a_crash_or_an_error_takes_down_only_its_own_task():
    assert outcomes([1, "crash", 2, 0, 4]) == [1, "reader crashed", 0.5, "reader failed", 0.25]


def test_a_hang_takes_down_only_its_own_task():
    assert outcomes([1, "hang", 2], task_seconds=2) == [1, "reader timed out", 0.5]


def test_a_long_function_has_a_time_limit_only_where_it_holds_up_all_tasks():
    async def outcome(workers):
        async with ProcessPool(None, workers, task_seconds=0.1) as pool:
            [result] = await asyncio.gather(pool.run_long(partial(time.sleep, 0.3)), return_exceptions=True)
            return result

    assert asyncio.run(outcome(2)) is None
    assert asyncio.run(outcome(1)).reason == "reader timed out"
