"""The protocols through which users bring their own code, and the values that pass through them."""

import unicodedata
from collections.abc import Awaitable, Iterable, Sequence
from dataclasses import dataclass
from typing import IO, Any, Protocol, runtime_checkable

from truffler.types.keeping import PageKind

PLUGIN_FAILED = "plug-in failed"
"""The reason stored with a URL on which a plug-in raised an exception."""

Answer = bool | float | tuple[bool | float, str] | None
"""Keep or drop, or a score from 0 to 1, with a reason if wanted. None leaves the page to the built-in judge."""


@dataclass(frozen=True, slots=True)
class Page:
    """What a judge sees of a page."""

    url: str
    title: str
    text: str
    language: str
    kind: PageKind
    metadata: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Verdict:
    """What a plug-in or a language model said of a page."""

    judge: str
    """The plug-in's or the model's name."""
    score: float | None
    """None if the judge abstained."""
    reason: str

    def __str__(self) -> str:
        return f"the verdict of {self.judge}" + (f": {self.reason}" if self.reason else "")


@runtime_checkable
class UrlFilter(Protocol):
    def __call__(self, url: str, /) -> bool:
        """Whether the URL may be requested."""


@runtime_checkable
class PageJudge(Protocol):
    def __call__(self, page: Page, /) -> Answer | Awaitable[Answer]:
        """Whether the page is wanted."""


@runtime_checkable
class Embedder(Protocol):
    """Turns texts into vectors of one width, whose cosines say how well a document answers a query."""

    def embed_documents(self, texts: list[str], /) -> Iterable[Iterable[float]]: ...

    def embed_query(self, text: str, /) -> Iterable[float]: ...


@runtime_checkable
class ExportWriter(Protocol):
    def __call__(self, records: Iterable[dict[str, Any]], stream: IO[bytes], /) -> object:
        """Writes the records, which hold plain JSON values, to the stream."""


@dataclass(frozen=True, slots=True)
class FieldValue:
    """What the rule of a named field found in one page."""

    rule: str
    values: Sequence[str] = ()
    quotation: str = ""
    """The words of the page that a language model gave as its evidence."""
    model: str = ""


@dataclass(frozen=True, slots=True)
class FieldCount:
    """How a named field has fared in the kept documents."""

    name: str
    rule: str
    """A CSS selector, or a question."""
    found: int
    pages: int
    """The documents in which it was looked for."""
    waiting: int
    """Those in which it has not been yet."""


def folded(text: str) -> str:
    """The form in which a quotation is looked for in a page."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("’", "'").split())


def is_question(rule: str) -> bool:
    """Whether a field's rule is for a language model. No CSS selector ends in a question mark."""
    return rule.endswith(("?", "？", "؟"))
