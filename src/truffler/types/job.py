"""Asynchronous work whose result is stored in the crawl loop's next transaction."""

from collections.abc import Awaitable, Callable

Commit = Callable[[], None]
Job = Awaitable[Commit]
"""Work that runs beside the crawl. It writes nothing itself: it returns what to call in the next transaction."""
