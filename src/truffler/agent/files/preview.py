"""`--dry-run`: lists what would leave, and notes nothing."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Callable, Sequence

from ..agent import Agent
from .folder import Folder
from .scan import report_withheld, scan_folders

log = logging.getLogger(__name__)


async def preview(agent: Agent, folders: Sequence[Folder], say: Callable[[str], None], *, send_unread: bool) -> None:
    files = size = 0
    withheld: Counter[str] = Counter()
    # No model has this name, so files that wait or were left are judged again.
    async for judged in scan_folders(folders, agent.state, agent.relevance, "-", send_unread=send_unread):
        for entry, decision in judged:
            if decision.goes:
                files, size = files + 1, size + entry.size
                why = decision.obstacle or ("service" if decision.score is None else f"{decision.score:.2f}")
                say(f"{why:>8}  {entry.size:>11,}  {entry.shown}")
            else:
                withheld[decision.obstacle] += 1
    log.info("Would leave: %s, %.1f MB. No file was sent.", f"{files:,} file{'s' * (files != 1)}", size / 1e6)
    report_withheld(withheld)
