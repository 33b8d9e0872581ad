"""Syncs the shared folders to home. The table of files is the queue, so a kill loses nothing."""

from __future__ import annotations

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Sequence

from ..agent import Agent, together
from ..errors import AgentError, OfflineError, WireError
from ..wire import Message
from .folder import Folder, FolderEntry
from .judging import FileDecision
from .scan import report_withheld, scan_folders
from .sending import ChangedError, send

log = logging.getLogger(__name__)

_RESCAN_SECONDS = 600
_AT_ONCE = 4
_BATCH = 200
_WAITING = "select path, size, stamp from files where state = 'waiting' and model = ? order by score desc"


class FilesJob:
    name = "files"

    def __init__(self, agent: Agent, folders: Sequence[Folder], *, once: bool, send_unread: bool) -> None:
        self._agent = agent
        self._state = agent.state
        self._uplink = agent.uplink
        self._folders = {folder.name: folder for folder in folders}
        self._once = once
        self._send_unread = send_unread
        self._sending: set[str] = set()
        self._is_scanning = False
        self._counts: Counter[str] = Counter()
        agent.uplink.on_connect.append(self._on_welcome)

    async def run(self) -> None:
        while True:
            inputs = self._scan_inputs()
            await self._round()
            await self._uplink.online.wait()
            await self._agent.model_is_current()
            if self._once and inputs == self._scan_inputs():
                return await self._finish()
            until = time.monotonic() + _RESCAN_SECONDS
            while inputs == self._scan_inputs() and time.monotonic() < until:
                await asyncio.sleep(1)

    async def _finish(self) -> None:
        if self._counts["put off"]:
            await self._uplink.delivered()
            raise AgentError("Some files changed or could not be read while they were sent. Run it again.")

    def _scan_inputs(self) -> tuple[str, str, bool]:
        """A change in any of these calls for a new scan."""
        return self._agent.model_version, self._state.get("token"), self._state.get("ocr", False)

    def _criteria(self) -> str:
        """Stored with each decision. One that was made by another model, or other consent, is made again."""
        return f"{self._agent.model_version} {'unread too' if self._send_unread else 'evidence only'}"

    def _on_welcome(self, welcome: Message) -> None:
        """Scans that home refused get another chance once it reads them."""
        if (ocr := bool(welcome.fields.get("ocr"))) != self._state.get("ocr", False):
            with self._state.transaction():
                self._state.set("ocr", ocr)
                self._state.execute("update files set state = 'left', model = '' where state = 'refused' and ?", ocr)

    async def _round(self) -> None:
        self._is_scanning = True
        self._counts.clear()
        await together(self._scan(), *(self._send_waiting() for _ in range(_AT_ONCE)))
        if self._counts or self._once:
            log.info("Files: %s.", self._summary())

    def _summary(self) -> str:
        return ", ".join(f"{number:,} {what}" for what, number in self._counts.items()) or "nothing new"

    async def _scan(self) -> None:
        model, logged_at, folders = self._criteria(), time.monotonic(), list(self._folders.values())
        async for judged in scan_folders(
            folders, self._state, self._agent.relevance, model, send_unread=self._send_unread
        ):
            with self._state.transaction():
                for entry, decision in judged:
                    self._note(entry, decision, model)
                self._agent.save_tally()
            self._counts["judged"] += len(judged)
            if time.monotonic() > logged_at + 10:
                log.info("Judged %d files so far.", self._counts["judged"])
                logged_at = time.monotonic()
        for folder in self._folders.values():
            await self._note_gone(folder)
        if self._counts and not self._uplink.online.is_set():
            log.info("Files: %s. The results wait here until home is in reach.", self._summary())
        if self._counts["judged"] or self._once:
            rows = self._state.execute("select path, state from files where state in ('unread', 'encrypted')")
            report_withheld(Counter(state for path, state in rows if path.partition("/")[0] in self._folders))
        self._is_scanning = False

    def _note(self, entry: FolderEntry, decision: FileDecision, model: str) -> None:
        known = self._state.execute("select stamp, is_home from files where path = ?", entry.path).fetchone()
        stamp, is_home = known or ("", False)
        if stamp != entry.stamp:
            self._agent.tally(entry.size)
        # What it has become is off the topic and stays here, so what it was is gone.
        if is_home and not decision.goes:
            self._uplink.post("gone", paths=[entry.path])
        self._state.execute(
            "insert or replace into files values (?, ?, ?, ?, ?, ?, ?)",
            *(
                *entry,
                "waiting" if decision.goes else decision.obstacle or "left",
                decision.score,
                model,
                is_home and decision.goes,
            ),
        )

    async def _note_gone(self, folder: Folder) -> None:
        query, last = (
            "select path, is_home from files where path > ? and path < ? order by path limit ?",
            f"{folder.name}/",
        )
        while rows := dict(self._state.execute(query, last, f"{folder.name}0", _BATCH)):
            last = max(rows)
            missing = await asyncio.to_thread(list[str], filter(folder.lacks, rows))
            if missing and not folder.is_there():
                log.info("%s is empty or missing, so its files are not taken for gone.", folder.root)
                return
            with self._state.transaction():
                for path in (missing := [path for path in missing if path not in self._sending]):
                    self._state.execute("delete from files where path = ?", path)
                if gone := [path for path in missing if rows[path]]:
                    self._uplink.post("gone", paths=gone)
                    self._counts["gone"] += len(gone)

    async def _send_waiting(self) -> None:
        while True:
            await self._uplink.online.wait()
            await self._agent.model_is_current()
            # A note that a file is gone must not overtake its return.
            await self._uplink.delivered()
            rows = map(FolderEntry._make, self._state.execute(_WAITING, self._criteria()))
            entry = next((entry for entry in rows if entry.path not in self._sending and self._folder(entry)), None)
            del rows
            if entry:
                await self._send(entry)
            elif self._is_scanning:
                await asyncio.sleep(0.2)
            else:
                return

    def _folder(self, entry: FolderEntry) -> Folder | None:
        return self._folders.get(entry.path.partition("/")[0])

    async def _send(self, entry: FolderEntry) -> None:
        folder, change = self._folder(entry), "update files set {} where path = ? and stamp = ?".format
        assert folder
        self._sending.add(entry.path)
        self._state.execute(change("is_home = 1"), entry.path, entry.stamp)
        try:
            refusal = await send(self._uplink, self._agent.meter, folder, entry)
        except (OfflineError, WireError):
            await asyncio.sleep(0.2)
        except ChangedError:
            log.info("%s has changed or cannot be read. It waits for the next look.", entry.shown)
            self._state.execute(change("model = ''"), entry.path, entry.stamp)
            self._counts["put off"] += 1
        else:
            outcome = "refused" if refusal else "sent"
            self._state.execute(change("state = ?"), outcome, entry.path, entry.stamp)
            self._counts[outcome] += 1
            log.info("%s %s%s", "Home refuses" if refusal else "Sent", entry.shown, f": {refusal}" if refusal else "")
        finally:
            self._sending.discard(entry.path)
