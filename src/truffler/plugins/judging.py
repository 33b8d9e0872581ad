"""Calls a page judge, and turns its answer into a verdict."""

import asyncio
import inspect
from typing import Any

from truffler.plugins.loading import Plugin
from truffler.types.document import Document
from truffler.types.errors import UnreadableError
from truffler.types.plugins import PLUGIN_FAILED, Page, PageJudge, Verdict
from truffler.types.reading import Reading

LONGEST_REASON = 200


def page_of(url: str, source: Reading | Document) -> Page:
    return Page(url, source.title, source.text, source.language, source.kind, dict(source.metadata))


def is_for_judges(reading: Reading) -> bool:
    """False for the replies that never become documents."""
    return not (reading.type in ("sitemap", "feed") or reading.block or reading.is_error_page)


async def verdict_on(page: Page, judge: Plugin[PageJudge]) -> Verdict:
    """The judge runs in a thread, so that a slow one holds up no request. Its failure raises `UnreadableError`."""
    try:
        answer: Any = await asyncio.to_thread(judge.target, page)
        answer = await answer if inspect.isawaitable(answer) else answer
    except Exception as error:
        raise UnreadableError(PLUGIN_FAILED, judge.failure(error)) from error
    score, reason = answer if isinstance(answer, tuple) and len(answer) == 2 else (answer, "")
    if score is not None and not (hasattr(score, "__float__") and not getattr(score, "ndim", 0) and 0 <= score <= 1):
        raise UnreadableError(PLUGIN_FAILED, f"{judge} gave {answer!r:.60}, not True, False, None or a number in 0..1")
    printable = "".join(filter(str.isprintable, " ".join(str(reason or "").split())[:LONGEST_REASON]))
    return Verdict(judge.name, None if score is None else float(score), printable)
