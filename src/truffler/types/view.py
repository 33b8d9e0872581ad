"""One document as `show` presents it."""

from dataclasses import dataclass
from typing import Literal

from truffler.types.document import Document

Grade = Literal["core", "related", "background"]


@dataclass(frozen=True, slots=True)
class Passage:
    text: str
    grade: Grade | None
    """How near it is to the topic. None in a collection that has no topic."""
    topic_words: dict[str, int]
    """How often it has each of the topic's words, in any inflection, most frequent first."""
    marks: tuple[tuple[int, int], ...]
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
    """Joined, they are the text of that version."""
    topic_words: dict[str, int]
