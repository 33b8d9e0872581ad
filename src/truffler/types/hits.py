"""What a search finds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, overload

from truffler.types.signal import Signal
from truffler.types.view import Passage

Rank = Literal["hybrid", "bm25", "cosine", "lsa"]


@dataclass(frozen=True, slots=True)
class Snippet:
    """The part of a document that answers the query best. It is plain text: escape it before it goes into HTML."""

    text: str
    highlights: tuple[tuple[int, int], ...] = ()
    """The (start, end) in `text` of each word of the query, in order and without overlaps."""

    def pieces(self) -> list[tuple[str, bool]]:
        """`text` in pieces, each with whether it is highlighted."""
        edges = [0, *(edge for span in self.highlights for edge in span), len(self.text)]
        pieces = [(self.text[edges[n] : edges[n + 1]], n % 2 == 1) for n in range(len(edges) - 1)]
        return [piece for piece in pieces if piece[0]]


@dataclass(frozen=True, slots=True)
class Explanation:
    parts: tuple[Signal, ...]
    """The score is the sum of each part's value times its weight."""
    terms: dict[str, int]
    """How often each term of the query occurs in the document."""


@dataclass(frozen=True, slots=True)
class Hit:
    id: int
    url: str
    source_id: str | None
    title: str
    type: str
    score: float
    """Higher is better. Scores compare only within one search."""
    snippet: Snippet
    copies: tuple[int, ...] = ()
    """The other matching documents that have the same text, or nearly."""
    explanation: Explanation | None = None
    copy_urls: tuple[str, ...] = ()
    """The URL of each of `copies`."""
    link: str = ""
    """`url`, leading to the section or the PDF page that answers best, if that has an anchor."""
    headings: tuple[str, ...] = ()
    """Those of that section, the outermost first."""
    offset: int | None = None
    """Where in the document's text it matches. None if only its title, its notes or its meaning as a whole do."""
    passage: Passage | None = None
    """In a search by passage, the one that was found."""


@dataclass(frozen=True, slots=True)
class Hits(Sequence[Hit]):
    """One page of hits, best first."""

    hits: tuple[Hit, ...] = ()
    total: int = 0
    """How many hits there are on all pages."""
    suggestion: str | None = None
    """The query with its spelling corrected, if the collection lacks one of its words and has one like it."""
    facets: dict[str, dict[str, int]] = field(default_factory=dict)
    """On request: for each filter, such as "site", its commonest values among all hits, with their counts."""
    pending: int = 0
    """In a search by passage with a time limit: how many documents are not yet searched in full."""

    @overload
    def __getitem__(self, index: int) -> Hit: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Hit]: ...
    def __getitem__(self, index: int | slice) -> Hit | Sequence[Hit]:
        return self.hits[index]

    def __len__(self) -> int:
        return len(self.hits)


@dataclass(frozen=True, slots=True)
class Similarity:
    score: float
    """From 0, nothing in common, to 1, the same."""
    parts: tuple[Signal, ...]
    terms: tuple[str, ...]
    """The shared terms that count most."""
