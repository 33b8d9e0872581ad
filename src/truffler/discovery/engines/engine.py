"""The interface of a search engine: a request for a query, and results from its reply."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from truffler.discovery.api_client import ApiError
from truffler.types.outcome import Fetched
from truffler.types.task import Task
from truffler.web import urls

MAX_RESULTS = 100


class EngineQuery(NamedTuple):
    words: str
    page: int = 0
    """From 0."""
    seen: int = 0
    """The results on the pages before."""


class EngineResult(NamedTuple):
    url: str
    title: str
    description: str


@dataclass(frozen=True, slots=True)
class EngineReply:
    results: list[EngineResult]
    has_more: bool
    rest: float = 0.0
    """Seconds for which the engine must now be left alone."""


class Engine:
    name: str
    url: str
    """Where the queries go."""
    pause = 0.0
    """The least seconds between requests, whatever the crawl's delay."""
    allows_storing = True
    """False if its terms forbid keeping anything of a result but the URL."""
    takes_site = False
    """It knows the operator site:example.org."""
    is_api = True
    """False if its answers are ordinary pages, for which robots.txt holds."""

    def task(self, query: EngineQuery) -> Task:
        """Its URL holds no secret, so that it can be stored."""
        raise NotImplementedError

    def read(self, fetched: Fetched, query: EngineQuery) -> EngineReply:
        """Raises ApiError for an answer that reports a failure."""
        raise NotImplementedError

    def remedy(self, error: ApiError) -> str | None:
        """What to do about a failure that is peculiar to this engine."""
        return None


def results(found: Iterable[tuple[Any, str, str]]) -> list[EngineResult]:
    """Those that have a http(s) URL, each once."""
    unique: dict[int, EngineResult] = {}
    for written, title, description in found:
        if isinstance(written, str) and (url := urls.resolve(written)) and len(unique) < MAX_RESULTS:
            unique.setdefault(urls.key(url), EngineResult(url, title, description))
    return list(unique.values())
