"""Starts the turns of the collections that are watched. A turn is a refresh job, shown, paused and stopped as one."""

import logging
import sqlite3
from functools import partial

from truffler.server.collection_folders import CollectionFolders
from truffler.server.crawls import Crawls
from truffler.server.job_log import Job
from truffler.server.settings import Settings
from truffler.server.watches import Watches, sender_of
from truffler.types.errors import TrufflerError
from truffler.watching.schedule import Schedule, interval_of

log = logging.getLogger(__name__)

_SCHEDULE = "the schedule"
"""Stands for the user in the jobs that nobody asked for by hand. No user's name has a space."""


class Turns:
    def __init__(self, collections: CollectionFolders, settings: Settings, crawls: Crawls) -> None:
        self.watches = Watches(collections.state)
        self._collections = collections
        self._allow_private = settings.allow_private
        self._crawls = crawls
        self._schedule = Schedule(self._resend)
        self._server_url = ""

    def open(self, server_url: str) -> None:
        """Starts the schedules. The links in what is sent begin with `server_url`."""
        self._server_url = server_url
        for name in self.watches.all():
            self.reschedule(name)
        self._schedule.start()

    def close(self) -> None:
        self._schedule.close()

    def reschedule(self, name: str) -> None:
        """Follows the collection's stored settings."""
        if every := self.watches.get(name).every:
            self._schedule.set(name, interval_of(every), partial(self._last_turn, name), partial(self._on_time, name))
        else:
            self._schedule.remove(name)

    def next_turn(self, name: str) -> str | None:
        return self._schedule.next_turn(name)

    def start(self, name: str, user: str) -> Job:
        turn = {"server_url": self._server_url, "allow_private": self._allow_private}
        # Starting a job would end a paused crawl for good.
        return self._crawls.start(name, user, {"turn": turn}, "refresh", unless_paused=True)

    def _on_time(self, name: str) -> None:
        try:
            self.start(name, _SCHEDULE)
        except TrufflerError:  # A crawl is running or paused, or the collection cannot be opened just now.
            self._schedule.postpone(name)

    def _last_turn(self, name: str) -> str | None:
        try:
            return self._collections.open(name).watch._table.last_turn()
        except (TrufflerError, sqlite3.DatabaseError):
            return None

    def _resend(self) -> None:
        for name, settings in self.watches.all().items():
            if name in self._collections.folders() and (settings.webhook or settings.notify):
                channels = settings.channels(allow_private=self._allow_private)
                try:
                    self._collections.open(name).watch._resend(sender_of(name, self._server_url), channels)
                except (TrufflerError, sqlite3.DatabaseError) as error:
                    log.warning("The digests of %s cannot be sent. %s", name, error)
