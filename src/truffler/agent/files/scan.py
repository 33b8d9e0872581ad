"""Walks the shared folders and judges what is new or changed, a batch at a time, off the event loop."""

from __future__ import annotations

import asyncio
import logging
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from itertools import islice

from ..relevance import Relevance
from ..state import State
from .folder import Folder, FolderEntry
from .judging import LARGEST, FileDecision, is_document, judge

log = logging.getLogger(__name__)

_BATCH = 20
_IS_SETTLED = "select 1 from files where path = ? and stamp = ? and (state in ('sent', 'refused') or model = ?)"


async def scan_folders(
    folders: Sequence[Folder], state: State, relevance: Relevance, model: str, *, send_unread: bool
) -> AsyncIterator[list[tuple[FolderEntry, FileDecision]]]:
    """Files that `model` has already judged as they are now are left out, and so are those that home has."""
    for folder in folders:
        walk = filter(is_document, folder.walk())
        while entries := await asyncio.to_thread(list[FolderEntry], islice(walk, _BATCH)):
            if fresh := [entry for entry in entries if not state.value(_IS_SETTLED, entry.path, entry.stamp, model)]:
                yield await asyncio.to_thread(_judge_all, folder, fresh, relevance, send_unread)


def report_withheld(counts: Counter[str]) -> None:
    """Tells the owner how many files stay because their text could not be had. The keys are the obstacles."""
    if counts["unread"]:
        log.info(
            "Files that stay unread, such as scans: %d. Their names do not fit the topic. --send-unread sends them "
            "whatever they hold; add --dry-run to list them first.",
            counts["unread"],
        )
    if counts["encrypted"]:
        log.info("Encrypted files, which never leave: %d.", counts["encrypted"])


def _judge_all(
    folder: Folder, entries: list[FolderEntry], relevance: Relevance, send_unread: bool
) -> list[tuple[FolderEntry, FileDecision]]:
    judged = []
    for entry in entries:
        try:
            decision = judge(folder, entry, relevance, send_unread=send_unread)
        except OSError as error:
            log.info("Cannot read %s (%s).", entry.shown, error.strerror or error)
            continue
        if decision.goes and entry.size > LARGEST:
            log.info("%s stays here: home reads files up to %d MB.", entry.shown, LARGEST // 10**6)
            decision = FileDecision(False, decision.score)
        judged.append((entry, decision))
    return judged
