"""A stored document, as the API hands it out."""

from dataclasses import dataclass, field
from typing import Any

from truffler.types.keeping import PageKind
from truffler.types.plugins import Verdict

UPLOADS = "file://upload/"
"""How an uploaded file's URL begins. It names a host, so it is never taken for a path on this machine."""


@dataclass(frozen=True, slots=True)
class Assignment:
    """A concept under which a document is filed."""

    label: str
    concept: str
    """The concept's IRI, or the label again where no ontology names it."""
    confidence: float
    words: tuple[str, ...]
    """The document's words that speak for it."""


@dataclass(frozen=True, slots=True)
class Document:
    id: int
    url: str
    """The URL fetched, a file's `file:` URL, or a record's own URL if it has one."""
    public_url: str
    """`url`, but for a local file only its path within what was added: `notes/kiwi.txt`, `birds.csv#7`."""
    path: str | None
    """The absolute path of the added file, zip archive or table that it came from."""
    source_id: str | None
    """A record's id or a file's name."""
    type: str
    kind: PageKind
    """content, listing, talk or machinery."""
    title: str
    description: str
    text: str
    markdown: str
    language: str
    word_count: int
    links: list[str]
    metadata: dict[str, Any]
    keywords: list[str]
    score: float | None
    """From 0 to 1, how well it fits the topic. None until there is a topic to judge by."""
    kept: bool
    mark: bool | None
    """The user's verdict, which outranks the score."""
    concepts: list[Assignment]
    """Best first."""
    relation: str | None
    """How its concepts stand to the topic in the ontology: broader, on, narrower or related."""
    cluster: int | None
    tags: list[str]
    notes: list[str]
    attributes: dict[str, list[str]]
    """What users gave or accepted, and what the named fields found."""
    duplicate_of: int | None
    via: str
    """How it was reached: seed, link, redirect, sitemap, feed, file, record…"""
    found_on: str | None
    anchor: str
    depth: int | None
    found_at: str
    changed_at: str
    checked_at: str
    gone_at: str | None
    hash: str
    """The SHA-256 of the original's bytes."""
    reservations: list[str]
    """What the publisher reserves: noarchive, text and data mining, and the like."""
    verdict: Verdict | None = None
    """That of a plug-in, or else of a language model. It gives the score, unless the user has marked the document."""
    quotations: dict[str, str] = field(default_factory=dict)
    """By the name of a field that a language model filled in, the words of the page that hold its value."""
    rejected: list[tuple[str, str]] = field(default_factory=list)
    """The names and values that users have turned down. An empty value stands for all."""
