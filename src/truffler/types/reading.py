"""What goes into a reader, and what comes out."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from truffler.types.keeping import PageKind

LinkKind = Literal["page", "embed", "feed", "sitemap"]

NOFOLLOW = "nofollow"
"""Stands for the kind of a link that must not be followed, and is the reason for which it is skipped."""


class Link(NamedTuple):
    url: str
    """Absolute, http or https, without a fragment; otherwise just as it should be requested."""
    anchor: str = ""
    context: str = ""
    """The words on either side of the anchor."""
    kind: LinkKind = "page"
    in_main: bool = True
    """False for a link in menus, footers and the like."""
    nofollow: bool = False
    is_wiki_redirect: bool = False
    """The wiki marks it as leading to another page's alias."""


@dataclass(frozen=True, slots=True)
class Original:
    """The bytes of a page or a file, with any HTTP content coding undone, and what is claimed about them."""

    body: bytes
    url: str = ""
    """The URL that links resolve against. Empty for a local file."""
    name: str = ""
    """A file name: a hint at the format, which the bytes overrule."""
    content_type: str = ""


@dataclass(frozen=True, slots=True)
class ReadOptions:
    select: str | None = None
    """A CSS selector: only what it matches is the text."""
    between: tuple[str, str] | None = None
    """Two markers: only what stands between them is the text."""
    ocr: bool = False
    drop: str | None = None
    """A CSS selector: what it matches is no part of the text."""

    def to_json(self) -> str:
        return json.dumps([self.select, self.between, self.ocr, *([self.drop] if self.drop else [])])

    @classmethod
    def from_json(cls, text: str) -> "ReadOptions":
        select, between, ocr, *drop = json.loads(text)
        return cls(select, between and tuple(between), ocr, *drop)


class Markdown(NamedTuple):
    text: str
    anchors: list[list[int | str]]
    """For each heading or defined term that can be linked to: where its line starts in `text`, and the URL fragment."""
    has_notes: bool = False
    """It holds notes or references that the plain text leaves out."""
    pairs: Sequence[list[str]] = ()
    """The names and values in its two-column tables and definition lists."""

    def metadata(self) -> dict[str, Any]:
        """Its entries in a document's metadata. An empty one is None."""
        return {"anchors": self.anchors or None, "has_notes": self.has_notes or None, "pairs": self.pairs or None}


@dataclass(slots=True)
class Reading:
    type: str
    """The format, as a lower-case word: html, pdf, docx, text, record, feed, sitemap…"""
    title: str = ""
    description: str = ""
    text: str = ""
    """The main text, plain, with a line for each paragraph, heading, list item or table row."""
    markdown: str = ""
    """The main text with its structure. Only a careful reading has it."""
    language: str = ""
    """An ISO 639-1 code, or empty when unknown."""
    links: list[Link] = field(default_factory=list)
    """Each URL once, in the order of first appearance."""
    metadata: dict[str, Any] = field(default_factory=dict)
    """JSON values, present only when stated: author, date, licence, doi, keywords, open_graph, json_ld…"""
    canonical: str | None = None
    is_alias: bool = False
    """The site's software says that it served the `canonical` page in place of the one asked for."""
    is_wiki: bool = False
    full_text: str | None = None
    """The URL of the paper that the page is the record of."""
    aliases: tuple[str, ...] = ()
    """Other URLs that the page gives for itself: its shortlink and its AMP version."""
    redirect: str | None = None
    """Where a meta refresh sends the reader."""
    robots: frozenset[str] = frozenset()
    """The robots directives that apply to truffler: noindex, nofollow, noarchive, nosnippet…"""
    needs_browser: bool = False
    """The page is an empty shell that scripts would fill."""
    is_error_page: bool = False
    """The page says that what was asked for does not exist."""
    block: str = ""
    """The kind of block page that it is, such as a bot check: one of `types.block.BLOCK_REASONS`, or empty."""
    kind: PageKind = "content"
    """Only a page from the web can be anything else."""
    write_markdown: Callable[[], Markdown] | None = None
    """Gives the Markdown of a page for which that was put off. It holds the parsed page, and cannot be pickled."""

    def set_markdown(self, markdown: Markdown) -> None:
        self.markdown = markdown.text
        self.metadata |= {name: value for name, value in markdown.metadata().items() if value}
