"""Where a crawl can start: bookmarks, and sites that a search engine knows."""

from dataclasses import dataclass

from truffler.types.signal import Signal


@dataclass(frozen=True, slots=True)
class SavedLink:
    """What is said of a URL in saving it."""

    url: str
    title: str = ""
    note: str = ""
    tags: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()
    """The folders that hold it, from the outermost in."""
    saved_at: str | None = None


@dataclass(frozen=True, slots=True)
class Bookmark(SavedLink):
    """A URL, with all that its savers have said about it."""

    people: int = 1
    """How many saved it. A file or an account counts as one person."""


@dataclass(frozen=True, slots=True)
class RankedBookmark:
    bookmark: Bookmark
    score: float
    """The total of its signals."""
    signals: list[Signal]


@dataclass(frozen=True, slots=True)
class BookmarkImport:
    new: int
    known: int
    """Those that this source had given before. They are brought up to date."""
    skipped: int
    """Entries that are no web URL, such as bookmarklets and local files."""
    problems: list[str]
    """A line for each source that could not be read, or not to its end."""


@dataclass(frozen=True, slots=True)
class SiteEvidence:
    url: str
    title: str
    """Empty if the engine's terms forbid keeping it."""
    cosine: float
    found_by: str
    """The query, or the article that cites it."""


@dataclass(frozen=True, slots=True)
class RankedSite:
    url: str
    """Its front page."""
    score: float
    evidence: list[SiteEvidence]
    """Its pages that are near the topic, best first."""

    @property
    def seeds(self) -> list[str]:
        """Where to start a crawl of it."""
        return list(dict.fromkeys([self.url, *(page.url for page in self.evidence[:3])]))
