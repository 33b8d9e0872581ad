"""A snapshot of a crawl's progress, read from the database by another process."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class RecentDocument:
    """A crawled document."""

    id: int
    url: str
    title: str
    score: float | None
    kept: bool
    mark: bool | None


@dataclass(frozen=True, slots=True)
class SiteTally:
    site: str
    requests: int
    kept: int
    problem: str | None
    """Why its URLs wait."""


@dataclass(frozen=True, slots=True)
class FailedUrl:
    """A URL that gave no document."""

    url: str
    state: str
    """skipped or failed."""
    reason: str
    detail: str


@dataclass(frozen=True, slots=True)
class Activity:
    requests: int
    """Of the latest budget, as are `budget`, `kept` and `seconds`. The rest covers the whole collection."""
    budget: int | None
    kept: int
    seconds: float
    updated_at: str | None
    is_open: bool
    """The latest budget is running or was interrupted."""
    is_refresh: bool
    """The latest budget is that of a refresh."""
    ended_runs: int
    seeds: list[str]
    curve: list[tuple[float, float]]
    """After each number of requests, how many pages are kept."""
    latest: list[RecentDocument]
    """The newest finds first, with those that were marked down."""
    sites: list[SiteTally]
    """Those with most kept pages first."""
    losses: list[FailedUrl]
    """The newest first."""
