"""Scouts find addresses in other ways than by following links."""

from collections.abc import Iterable
from typing import Protocol

from truffler.ingest.visit import Visit
from truffler.store.urls import UrlRecord
from truffler.types.errors import TrufflerError
from truffler.types.job import Job


class NoStartError(TrufflerError):
    """A scout that was to give the crawl its first addresses has none. That ends the run for good."""


class UrlSource(Protocol):
    """Each method is called inside a transaction. A scout queues addresses with `Frontier.add`."""

    def claim(self, address: UrlRecord, visit: Visit) -> bool:
        """Sees each fetched page first. True takes it: the scout then closes its address, and it is not stored."""

    def visited(self, address: UrlRecord, visit: Visit, is_kept: bool) -> None:
        """Sees each visit once it is recorded, failures too. Other pages may have been claimed since its own."""

    def plan(self, is_idle: bool) -> Iterable[Job]:
        """Called at every turn while the budget lasts. If the crawl `is_idle` and no scout acts, it ends."""
