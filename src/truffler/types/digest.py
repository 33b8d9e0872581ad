"""What watching a collection reports."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class News:
    """One document in a digest."""

    id: int
    """The document's."""
    url: str
    title: str
    score: float | None
    sentence: str = ""
    """Of a new find or a match: one sentence of its text."""
    added: list[str] = field(default_factory=list)
    """Of a page that changed: the first of the sentences that it gained."""
    removed: list[str] = field(default_factory=list)
    since_version: int | None = None
    """Of a page that changed: its version before, to give to `diff`."""


@dataclass(frozen=True, slots=True)
class Delivery:
    """How the sending of a digest through one channel has gone."""

    channel: str
    sent_at: str | None
    problem: str | None


@dataclass(frozen=True, slots=True)
class Digest:
    """What is new since the digest before. Each list has the best score first."""

    id: int
    uuid: str
    """Names it in feeds and webhooks."""
    started_at: str
    ended_at: str
    requests: int
    new: list[News]
    changed: list[News]
    gone: list[News]
    off_topic: list[News]
    matches: dict[str, list[News]]
    """The new matches of each alert that has any, by its query."""
    unreadable: dict[str, str]
    """The sites that could not be read, each with the reason."""
    is_quiet: bool
    """It names no document, and no site that was readable in the turn before."""
    deliveries: list[Delivery]


@dataclass(frozen=True, slots=True)
class Alert:
    id: int
    query: str
    created_at: str
