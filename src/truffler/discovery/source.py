"""The protocol of a source of URLs: anything that finds them in another way than by following links."""

from collections.abc import Iterable
from typing import Protocol

from truffler.ingest.visit import Visit
from truffler.store.urls import UrlRecord
from truffler.types.errors import TrufflerError
from truffler.types.job import Job


class NoStartError(TrufflerError):
    """A source that was to give the crawl its first URLs has none. That ends the run for good."""


class UrlSource(Protocol):
    """Hooks that the crawl loop calls, each inside a transaction. A subclass overrides those that it needs.

    `wiring.url_sources` builds a source with a `UrlQueue`, and with the views in `views.py` that it asks for.
    """

    def claim(self, address: UrlRecord, visit: Visit) -> bool:
        """Sees each fetched page first. True takes it: the source then closes its URL, and it is not stored."""
        return False

    def visited(self, address: UrlRecord, visit: Visit, is_kept: bool) -> None:
        """Sees each visit once it is recorded, failures too. Other pages may have been claimed since its own."""
        return

    def plan(self, is_idle: bool) -> Iterable[Job]:
        """Called at every turn while the budget lasts. If the crawl `is_idle` and no source acts, it ends."""
        return ()
