"""Calls a judge that exists only in the user's own process, such as a lambda, on the pages that any runner brings."""

import asyncio
from dataclasses import replace

from truffler.crawl.runner import Runner
from truffler.ingest.visit import Visit
from truffler.plugins.judging import is_for_judges, page_of, verdict_on
from truffler.plugins.loading import Plugin
from truffler.types.errors import UnreadableError
from truffler.types.outcome import Skipped
from truffler.types.plugins import PageJudge
from truffler.types.task import Task


class JudgingRunner:
    def __init__(self, runner: Runner, judge: Plugin[PageJudge]) -> None:
        self.capacity, self.reserve, self.robots = runner.capacity, runner.reserve, runner.robots
        self._runner = runner
        self._judge = judge
        self._one_at_a_time = asyncio.Lock()

    async def visit(self, task: Task) -> Visit:
        visit = await self._runner.visit(task)
        if not (visit.parsed and is_for_judges(visit.parsed.reading)):
            return visit
        try:
            async with self._one_at_a_time:
                verdict = await verdict_on(page_of(task.url, visit.parsed.reading), self._judge)
        except UnreadableError as error:
            return replace(visit, outcome=Skipped(error.reason, error.detail), parsed=None)
        return replace(visit, parsed=replace(visit.parsed, verdict=verdict))
