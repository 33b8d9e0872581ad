"""Passages, and one document as `show` presents it."""

from dataclasses import dataclass, field
from typing import Literal

from truffler.types.document import Document

Grade = Literal["core", "related", "background"]

PASSAGE_WORDS = 200
"""The most words in a passage, unless the user says otherwise. The default model reads about so many."""


@dataclass(frozen=True, slots=True)
class Passage:
    id: str
    """Its document's id and a hash of its text, so it lasts while that text does."""
    headings: tuple[str, ...]
    """Those that it stands under, the outermost first."""
    link: str
    """The document's URL, with `anchor` as its fragment."""
    anchor: str
    """The id of its section in the page, or `page=N` in a PDF. Empty if there is none."""
    page: int | None
    text: str
    markdown: str
    start: int
    end: int
    """Where `text` starts and ends in the document's text."""
    grade: Grade | None = None
    """How near it is to the topic. None in a collection that has no topic, and in a search's hits."""
    topic_words: dict[str, int] = field(default_factory=dict)
    """How often it has each of the topic's words, in any inflection, most frequent first."""
    marks: tuple[tuple[int, int], ...] = ()
    """Where those words start and end in `text`."""


@dataclass(frozen=True, slots=True)
class Version:
    number: int
    fetched_at: str


@dataclass(frozen=True, slots=True)
class View:
    document: Document
    """As it is now, whichever version is shown."""
    version: int
    versions: list[Version]
    passages: list[Passage]
    """Joined, their texts are that of the version: each takes in the bare headings before it and the space after."""
    topic_words: dict[str, int]
