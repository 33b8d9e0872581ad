"""Shorthand for running the real fetcher."""

import asyncio

from truffler.types.task import Task
from truffler.web.fetcher import Fetcher, FetchSettings
from truffler.web.guard import Guard

LOOPBACK = Guard.for_user_urls(["http://127.0.0.1/"])


def fetch_all(tasks, guard=LOOPBACK, **settings):
    """The outcomes of tasks or addresses, fetched one after another by one fetcher."""

    async def run():
        async with Fetcher(FetchSettings(guard, **settings)) as fetcher:
            return [await fetcher.fetch(Task(task) if isinstance(task, str) else task) for task in tasks]

    return asyncio.run(run())


def fetch(task, **settings):
    return fetch_all([task], **settings)[0]


def raw(data):
    """A route that sends exactly `data` and hangs up."""

    def answer(request):
        request.connection.wfile.write(data)

    return answer
