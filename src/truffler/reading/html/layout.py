"""A page as lines of text in nested boxes. `walk.py` makes it, and all else builds on it."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from truffler.reading.html.hints import Hint

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
# Noncharacters, which Unicode sets aside for a program's own use. A comment that holds one becomes that text.
START_MARK, END_MARK = "\ufdd0", "\ufdd1"

_CONTROL = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x9f\xad\u200b\ufeff]")
_CODE_BREAK = re.compile("\r\n?|[\v\f\x1c-\x1f]")


@dataclass(slots=True, eq=False)
class Box:
    """A block element. It holds the lines from `start` up to `end`."""

    tag: str
    parent: "Box | None"
    node: LexborNode
    hint: Hint
    start: int
    end: int = 0
    score: float = 0.0
    dropped: bool = False


@dataclass(slots=True, eq=False)
class Line:
    text: str
    box: Box
    linked: int
    """How many of its characters are in links."""
    start: int
    end: int
    """The range of its pieces; empty if the text no longer matches them."""
    preformatted: bool = False


@dataclass(slots=True)
class Anchor:
    node: LexborNode
    href: str
    relation: str
    classes: str
    """These three attributes are read of every link. A dict of all would take a third of a layout's memory."""
    text: str
    start: int
    end: int
    line: int
    box: Box


class NoteMark(NamedTuple):
    """A reference to a footnote. It is no part of the text, and an empty piece holds its place."""

    piece: int
    line: int
    label: str
    href: str


@dataclass(slots=True)
class Layout:
    boxes: list[Box]
    """Each before those inside it. The first holds the whole page."""
    lines: list[Line] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)
    """The text nodes as they are, with a newline after each line."""
    anchors: list[Anchor] = field(default_factory=list)
    """Links, frames and embedded objects."""
    styles: dict[int, tuple[int, LexborNode]] = field(default_factory=dict)
    """For a piece at which code, emphasis or a link starts: the piece before which it ends, and its element."""
    formulas: dict[int, str] = field(default_factory=dict)
    """The TeX of each piece that is a formula."""
    marks: list[NoteMark] = field(default_factory=list)


def normalise_line(text: str) -> str:
    """One line, without invisible and control characters."""
    if text.isprintable() and "  " not in text:
        return text.strip()
    text = " ".join(text.split())
    return text if text.isprintable() else " ".join(_CONTROL.sub("", text).split())


def visible(text: str) -> str:
    """Without the characters that `normalise_line` drops, and with its white space as it is."""
    return text if text.isprintable() else _CONTROL.sub("", text.replace("\x85", " "))


def tidy_code(text: str) -> str:
    """Without blank lines at either end, but with the first line's indentation."""
    text = visible(_CODE_BREAK.sub("\n", text)).replace("\xa0", " ").rstrip()
    return text[text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1 :]
