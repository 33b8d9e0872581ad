"""Collects a document's blocks, as plain text and as Markdown at once."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from truffler.reading.escaping import escape
from truffler.types.errors import UnreadableError
from truffler.types.reading import Link, Reading
from truffler.web.urls import resolve

MAX_TEXT_CHARACTERS = 50_000_000
MAX_LINKS = 10_000
MAX_PAIRS = 200
_MAX_PAIR_NAME = 80
_CONTEXT = 120

_UNPRINTABLE = re.compile(
    "\x1b\\[[0-9;]*[A-Za-z]|[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\ud800-\udfff\ufeff\ufffe\uffff]"
)
_LINE_BREAK = re.compile("\r\n?|[\x0b\x0c\x85\u2028\u2029]")
_URL = re.compile(r"(?:\bhttps?://|(?<![\w./@-])www\.)[^\s<>\"“”«»`\u3000-\u303f\uff08\uff09\uff0c]{1,2000}", re.I)
_PLACEHOLDER_TITLE = re.compile(
    r"(untitled|unknown|no title|title|document|slide|(powerpoint )?presentation)[ -]?\d*|microsoft \w+ - .*"
    r"|.*\.(docx?|dvi|tex|pdf|rtf|indd|qxd|odt|pptx?|xlsx?)",
    re.I,
)
# Noncharacters, which Unicode sets aside for a program's own use, carry a note's number through escaping.
_NOTE_MARK = re.compile("\ufdd0(\\d+)\ufdd1([(:]?)")
_OPENERS = {")": "(", "]": "[", "}": "{"}


def printable(text: str) -> str:
    """Without control characters, colour codes and lone surrogates, and with one kind of space and of line break."""
    if text.isprintable():
        return text
    return _UNPRINTABLE.sub("", _LINE_BREAK.sub("\n", text)).replace("\xa0", " ").replace("\u202f", " ")


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def note_mark(number: int) -> str:
    """Stands in a paragraph for a reference to a note. Markdown gets a footnote's mark there, and the text nothing."""
    return f"\ufdd0{number}\ufdd1"


def _unmarked(text: str) -> str:
    return _NOTE_MARK.sub(r"\2", text) if "\ufdd0" in text else text


def bare_urls(text: str) -> Iterator[tuple[str, int, int]]:
    """Each URL written out in running text, with its start and end, less the punctuation of the sentence."""
    for match in _URL.finditer(text):
        written = match[0].partition("](")[0]
        while (last := written[-1]) in ".,;:!?'’*|" or (
            last in _OPENERS and written.count(last) > written.count(_OPENERS[last])
        ):
            written = written[:-1]
        scheme = "" if written[:4].lower() == "http" else "http://"
        yield scheme + written, match.start(), match.start() + len(written)


class TextBuilder:
    """Builds the `Reading` of a document from its paragraphs, headings, lists, tables, links and metadata."""

    def __init__(self, base: str = "") -> None:
        self.title = ""
        self.description = ""
        self.language = ""
        self.metadata: dict[str, Any] = {}
        self._base = base
        self._lines: list[str] = []
        self._blocks: list[str] = []
        self._links: dict[str, Link] = {}
        self._characters = 0
        self._markdown_length = 0
        self._first_heading = ""
        self._list_depth = -1

    def paragraph(self, text: str) -> None:
        for line in printable(text).split("\n"):
            if line := " ".join(line.split()):
                self.block(line, escape(line))

    def heading(self, text: str, level: int = 1, *, may_be_title: bool = True) -> None:
        if line := one_line(text):
            if may_be_title and len(self._lines) < 3:
                self._first_heading = self._first_heading or _unmarked(line)
            self.block(line, f"{'#' * min(max(level, 1), 6)} {escape(line)}")

    def item(self, text: str, depth: int = 0) -> None:
        if line := one_line(text):
            # A deeper jump would render as code.
            depth = min(depth, self._list_depth + 1)
            self.block(line, f"{'  ' * depth}- {escape(line)}", tight=self._list_depth >= 0)
            self._list_depth = depth

    def note(self, number: int, text: str) -> None:
        """The note that `note_mark` refers to."""
        line = one_line(text)
        self.block(line, f"[^{number}]: {escape(line)}")

    def table(self, rows: Iterable[Sequence[str]]) -> None:
        cleaned = [[cell and one_line(cell) for cell in row] for row in rows]
        used = sorted({column for row in cleaned for column, cell in enumerate(row) if cell})
        filled = [[row[column] for column in used[: bisect_left(used, len(row))]] for row in cleaned if any(row)]
        if len(used) < 2:
            self.paragraph("\n".join(row[0] for row in filled))
            return
        if len(used) == 2:
            self.pairs(row for row in filled if len(row) == 2)
        for number, row in enumerate(filled):
            cells = row if number else row + [""] * (len(used) - len(row))
            markdown = f"| {' | '.join(cell and escape(cell) for cell in cells)} |"
            rule = "" if number else "\n|" + " --- |" * len(used)
            self.block("\t".join(row).strip(), markdown + rule, tight=number > 0)

    def pairs(self, pairs: Iterable[Sequence[str]]) -> None:
        for name, value in pairs:
            if len(self.metadata.get("pairs", ())) >= MAX_PAIRS:
                break
            if value and len(name) <= _MAX_PAIR_NAME and any(map(str.isalpha, name)):
                self.metadata.setdefault("pairs", []).append([_unmarked(name).rstrip(": "), _unmarked(value)])

    def block(self, text: str, markdown: str = "", *, tight: bool = False) -> None:
        """Adds printable text and its Markdown as they are. A tight block follows the last with no blank line."""
        if "\ufdd0" in text:
            text = _unmarked(text)
            markdown = _NOTE_MARK.sub(lambda mark: f"[^{mark[1]}]" + (mark[2] and "\\" + mark[2]), markdown)
        self._characters += len(text)
        if self._characters > MAX_TEXT_CHARACTERS:
            raise UnreadableError("too large", f"its text is over {MAX_TEXT_CHARACTERS:,} characters; split it")
        self._lines.append(text)
        self._blocks.append(("" if not self._blocks else "\n" if tight else "\n\n") + markdown)
        self._markdown_length += len(self._blocks[-1])
        self._list_depth = -1
        if "://" in text or "www." in text:
            for written, start, end in bare_urls(text):
                self.link(written, "", f"{text[max(start - _CONTEXT, 0) : start]} {text[end : end + _CONTEXT]}")

    def anchor(self, fragment: str, after: str = "") -> None:
        """Records that a link ending in #`fragment` leads to the next paragraph, `after` these opening words."""
        offset = self._markdown_length + 2 * bool(self._blocks) + len(escape(after))
        self.metadata.setdefault("anchors", []).append([offset, fragment])

    def link(self, target: str, anchor: str = "", paragraph: str = "") -> None:
        if len(self._links) >= MAX_LINKS or target.startswith("#") or not target.strip():
            return
        url = resolve(printable(target), self._base)
        if url and url != self._base and not (url in self._links and (self._links[url].anchor or not anchor)):
            anchor, paragraph = _unmarked(anchor), _unmarked(paragraph)
            before, _, after = paragraph.partition(anchor) if anchor else ("", "", paragraph)
            context = f"{before[-_CONTEXT:]} {after[: _CONTEXT if before else 2 * _CONTEXT + 1]}"
            self._links[url] = Link(url, one_line(anchor)[: 2 * _CONTEXT], one_line(context))

    def set_metadata(self, **values: object) -> None:
        """Notes what the file says about itself. The first statement of a fact stands."""
        for name, stated in values.items():
            if not (value := one_line(str(stated or ""))):
                continue
            if name == "title" and _PLACEHOLDER_TITLE.fullmatch(value):
                continue
            if name in ("title", "description", "language"):
                setattr(self, name, getattr(self, name) or value)
            elif name == "keywords":
                self.metadata.setdefault(name, [word.strip() for word in re.split("[,;]", value) if word.strip()])
            elif name != "date":
                self.metadata.setdefault(name, value)
            # Programs write the start of their calendar (such as 1601) when they have no date.
            elif (date := re.match(r"\d{4}(-\d\d){0,2}", value)) and date[0][:4] not in ("0000", "0101", "1601"):
                self.metadata.setdefault(name, date[0])

    def reading(self, kind: str, *, structured: bool = True) -> Reading:
        return Reading(
            type=kind,
            title=self.title or self._first_heading,
            description=self.description,
            text="\n".join(self._lines),
            markdown="".join(self._blocks).strip() if structured else "",
            language=self.language,
            links=list(self._links.values()),
            metadata=self.metadata,
        )
