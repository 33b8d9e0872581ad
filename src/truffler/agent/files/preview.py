"""`--dry-run`: lists what would leave, and notes nothing."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence

from ..agent import Agent
from .folder import Folder
from .scan import survey

log = logging.getLogger(__name__)


async def preview(agent: Agent, folders: Sequence[Folder], say: Callable[[str], None]) -> None:
    files = size = 0
    # No model has this name, so files that wait or were left are judged again.
    async for judged in survey(folders, agent.state, agent.relevance, "-"):
        for entry, verdict in judged:
            if verdict.goes:
                files, size = files + 1, size + entry.size
                why = "unjudged" if verdict.score is None else f"{verdict.score:.2f}"
                say(f"{why:>8}  {entry.size:>11,}  {entry.shown}")
    log.info("Would leave: %s, %.1f MB. No file was sent.", f"{files:,} file{'s' * (files != 1)}", size / 1e6)
