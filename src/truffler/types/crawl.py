"""What a crawl reports: while it runs, when it ends, and when asked afterwards."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from truffler.types.device import Device
from truffler.types.keeping import PageKind
from truffler.types.plugins import FieldCount, Verdict
from truffler.types.service import OperationChange
from truffler.types.signal import Signal

Stop = Literal[
    "max pages", "max time", "max storage", "no links left", "finds dried up", "hosts unreachable", "no start"
]


@dataclass(frozen=True, slots=True)
class Find:
    url: str
    title: str
    score: float | None
    """None in a collection without a topic, unless a plug-in has judged the page."""


@dataclass(frozen=True, slots=True)
class Entry:
    """A document without its text."""

    id: int
    url: str
    title: str
    kind: PageKind
    score: float | None
    kept: bool


@dataclass(frozen=True, slots=True)
class CrawlProgress:
    """The counts are those of the current budget, interruptions included."""

    requests: int
    budget: int | None
    """In a refresh, the requests that it now expects to make."""
    kept: int
    queued: int
    seconds: float
    latest: tuple[Find, ...]

    @property
    def harvest_rate(self) -> float:
        return self.kept / self.requests if self.requests else 0.0


Watcher = Callable[[CrawlProgress], None]


@dataclass(frozen=True, slots=True)
class Status:
    topic: str | None
    model: str | None
    policy: dict[str, Any]
    state: str
    """running, interrupted, never crawled, or why the last run stopped."""
    requests: int
    documents: int
    kept: int
    harvest_rate: float
    """Crawled documents that are kept, over requests."""
    queued: int
    left_to_find: int | None
    """An estimate, made when a crawl last judged its pages."""
    words: int
    """In the kept documents."""
    size: int
    """Bytes on disk."""
    skipped: dict[str, int]
    failed: dict[str, int]
    unreachable: dict[str, str]
    """Hosts whose URLs wait, each with the cause."""
    needs_browser: int
    gone: int
    devices: list[Device] = field(default_factory=list)
    unmatched: int = 0
    """Pages in which `select` or `between` matched no text."""
    left_out: dict[str, int] = field(default_factory=dict)
    """The pages on the topic, if there is one, that are not kept for their kind or their address, by kind."""
    fields: list[FieldCount] = field(default_factory=list)
    plugins: dict[str, str] = field(default_factory=dict)
    """By kind, the names of the plug-ins and of the language model that have shaped the collection."""
    verdicts: int = 0
    """The documents that have one of theirs."""


@dataclass(frozen=True, slots=True)
class CrawlResult:
    stopped: Stop
    requests: int
    kept: int
    """Kept documents that this budget brought."""
    seconds: float
    status: Status
    sample: list[Find] = field(default_factory=list)
    """A few of all the kept pages, from the best to the worst."""
    patterns: dict[str, int] = field(default_factory=dict)
    """Their commonest URL patterns."""


@dataclass(frozen=True, slots=True)
class RefreshResult:
    """URLs, by what became of them. Each page that was to be asked for is under one head."""

    stopped: Stop | Literal["interrupted", "stopped"]
    """The last two are for a refresh that can be resumed, and one that was ended in the browser."""
    requests: int
    new: list[str]
    changed: list[str]
    gone: list[str]
    failed: list[str]
    unchanged: int
    started_at: str
    operations: Sequence[OperationChange] = ()
    """What has changed in the web services among them."""
    off_topic: list[str] = field(default_factory=list)
    """Pages that were kept, and have left the topic."""
    causes: dict[str, str] = field(default_factory=dict)
    """The reason for each of `failed`."""
    not_kept: int = 0
    """URLs that gave no kept page before or now: dropped pages, duplicates, redirects, pages that stay gone."""
    not_compared: int = 0
    """Stored pages whose turn did not come before the refresh stopped."""


@dataclass(frozen=True, slots=True)
class Step:
    url: str
    via: str
    anchor: str
    score: float | None


@dataclass(frozen=True, slots=True)
class Trace:
    """What became of one URL, and why."""

    url: str
    state: str
    """kept, dropped, gone, read (but no document, as a sitemap), queued, skipped or failed."""
    reason: str
    path: list[Step]
    """From a starting point to the URL, and on through its redirects."""
    link_signals: list[Signal]
    """What gave the link its priority."""
    score: float | None
    threshold: float | None
    page_signals: list[Signal]
    document: int | None
    kind: PageKind | None = None
    """That of its document."""
    verdict: Verdict | None = None


@dataclass(frozen=True, slots=True)
class TopicView:
    """How the topic is understood, and what has been learned."""

    words: str
    threshold: float
    examples: list[str]
    unwanted: list[str]
    vetoed: list[str]
    widened: list[str]
    contrast: list[str]
    concepts: list[str]
    """Those of the collection's ontology that the topic means."""
    telling_words: dict[str, float]
    telling_addresses: dict[str, float]
    rich_sites: list[tuple[str, int, int]]
    """Each site with its kept and its read pages."""
    marks: int
    wanted: str
    """`words` without their lead-ins and exclusions."""
    kind: str
    """The kind of page that they ask for, if any: individual, instructions, biographies, research, news or reviews."""
    excluded: list[str]
    """What they rule out. `unwanted` has the phrases that were given apart from them."""
    literal: bool
    """Whether the words are taken as they stand."""
