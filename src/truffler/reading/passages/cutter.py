"""The one cutter, which serves export, search, `show`, the server and the MCP tools."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate
from math import ceil

from xxhash import xxh3_64_hexdigest

from truffler.reading.escaping import code_fence, escape, escape_start
from truffler.reading.passages.blocks import NOTE_MARK
from truffler.reading.passages.outline import Outline, Section
from truffler.reading.passages.units import Break, Splitter, Unit
from truffler.types.document import Document
from truffler.types.errors import UsageError
from truffler.types.view import PASSAGE_WORDS, Passage
from truffler.web.secrets import without_secrets

_LEAST_SIZE = 20
# A passage ends with the first paragraph that gives it enough words, so that an edit moves few of the later cuts.
_ENOUGH, _SLACK = 60, 140
_NOTE_MARK = re.compile(NOTE_MARK)
_NOTE = re.compile(rf"^({NOTE_MARK}): .*(?:\n+    .*)*", re.M)
_CODE_TYPES = ("code", "json", "yaml")


def check_size(size: int, overlap: int) -> None:
    if size < _LEAST_SIZE:
        raise UsageError(f"A passage's size is in words, and must be {_LEAST_SIZE} or more.")
    if not 0 <= overlap <= size // 2:
        raise UsageError(f"The overlap is in words, and at most half a passage's size. Give 0 to {size // 2}.")


def cut(
    document: Document, size: int = PASSAGE_WORDS, overlap: int = 0, around: Iterable[int] | None = None
) -> list[Passage]:
    """The document's passages, of at most `size` words each. Only a table's row or a heading can make one longer.

    Within a section, each repeats up to `overlap` words of the prose before it. With `around`, only the sections
    that hold those offsets in the text are cut, and the ids of passages that repeat one another may be wrong.
    """
    check_size(size, overlap)
    return list(_Cutter(document, size, overlap).passages(around))


class _Cutter:
    def __init__(self, document: Document, size: int, overlap: int) -> None:
        self._document, self._size, self._overlap = document, size, overlap
        self._room = size - overlap
        self._enough = max(self._room - _SLACK, min(_ENOUGH, self._room // 2))
        self._outline = Outline(document)
        self._source = self._outline.source
        self._splitter = Splitter(self._outline)
        self._seen = Counter[str]()

    def passages(self, around: Iterable[int] | None) -> Iterator[Passage]:
        sections = [*self._outline.sections, Section()]
        for number in range(len(sections) - 1) if around is None else sorted(set(map(self._outline.number_at, around))):
            section, following = sections[number : number + 2]
            is_in_next_path = following.headings[: len(section.headings)] == section.headings
            before: list[Unit] = []
            for units in self._packed(self._units(section)):
                is_bare_heading = units[-1].block.kind == "heading" and (len(section.blocks) > 1 or is_in_next_path)
                if not is_bare_heading and (passage := self._passage(section, self._repeated(before, units) + units)):
                    yield passage
                before = units

    def _units(self, section: Section) -> list[Unit]:
        units: list[Unit] = []
        for block in section.blocks:
            whole = self._room - self._enough // 2 if block.kind == "prose" else self._size
            units += self._splitter.units(block, whole, self._room)
        joined = 0
        for number in reversed(range(len(units))):
            unit = units[number]
            if joined and joined + unit.words <= self._room and self._splitter.introduces(unit):
                units[number], joined = unit._replace(after=Break.POOR), joined + unit.words
            else:
                joined = unit.words
        return units

    def _packed(self, units: list[Unit]) -> Iterator[list[Unit]]:
        totals = [0, *accumulate(unit.words for unit in units)]
        paragraph_ends = [end for end, unit in enumerate(units, 1) if unit.after == Break.PARAGRAPH]
        start = 0
        while start < len(units):
            room = self._room - self._header_words(units[start])
            last = max(start + 1, bisect_right(totals, totals[start] + room) - 1)
            filled = {end: totals[end] - totals[start] for end in range(start + 1, last + 1)}
            paragraphs = [end for end in filled if units[end - 1].after == Break.PARAGRAPH]
            if last == len(units):
                # A few last words do not stand alone.
                paragraphs = [end for end in paragraphs if totals[-1] - totals[end] >= self._enough // 3] + [last]
            end = next((end for end in paragraphs if filled[end] >= self._enough or end == len(units)), 0)
            if not end and paragraphs and filled[paragraphs[-1]] >= self._enough // 2:
                end = paragraphs[-1]
            if not end:
                rest = totals[paragraph_ends[bisect_right(paragraph_ends, last)]] - totals[start]
                even = rest / ceil(rest / max(room, 1) or 1)
                fair = (end for end in filled if units[end - 1].after and filled[end] >= self._enough // 2)
                end = min(fair, key=lambda end: abs(filled[end] - even), default=last)
            yield units[start:end]
            start = end

    def _header_words(self, unit: Unit) -> int:
        block = unit.block
        if block.kind != "table" or unit.start == block.start:
            return 0
        return self._splitter.count(block, block.start, self._source.index("\n", block.start))

    def _repeated(self, before: list[Unit], units: list[Unit]) -> list[Unit]:
        """The last sentences of the passage before, or its last words if no sentence is short enough."""
        left = min(self._overlap, self._size - sum(unit.words for unit in units))
        repeated: list[Unit] = []
        for unit in reversed(before):
            if left <= 0 or unit.block.kind != "prose":
                break
            for part in reversed(list(self._splitter.split(unit, self._size if repeated else left))):
                if part.words > left:
                    return repeated[::-1]
                repeated.append(part)
                left -= part.words
        return repeated[::-1]

    def _passage(self, section: Section, units: list[Unit]) -> Passage | None:
        """None for notes and lists of references, which are no part of the text."""
        document = self._document
        start, end = self._outline.in_text(units[0].start), self._outline.in_text(units[-1].end)
        whole = document.text[start:end]
        if not (text := whole.strip()):
            return None
        start += len(whole) - len(whole.lstrip())
        # An export hides the secrets in addresses, and must give the same ids as a search.
        digest = xxh3_64_hexdigest(" ".join(without_secrets(text).split()).encode(errors="replace"))[:12]
        self._seen[digest] += 1
        id = f"{document.id}-{digest}" + f"-{self._seen[digest]}" * (self._seen[digest] > 1)
        markdown = self._markdown(units[0], units[-1]) if self._outline.is_markdown else self._as_markdown(text)
        place = (section.headings, section.link(document.url), section.anchor, section.page)
        return Passage(id, *place, text, markdown, start, start + len(text))

    def _markdown(self, first: Unit, last: Unit) -> str:
        """Valid on its own: with its table's header, its code's fences and its notes."""
        source, opened, closed = self._source, first.block, last.block
        markdown = source[first.start : last.end].rstrip()
        if opened.kind == "prose" and first.start and source[first.start - 1] != "\n":
            markdown = escape_start(markdown.lstrip())
        elif first.start > opened.start:
            head = source[opened.start : first.start].split("\n", 2)[: 2 if opened.kind == "table" else 1]
            markdown = "\n".join([*head, markdown])
        if closed.kind == "code" and last.end < closed.end:
            markdown += source[source.rindex("\n", 0, closed.end) : closed.end]
        # Out of its list, what is indented so far would read as code.
        if (indent := len(markdown) - len(markdown.lstrip(" "))) > 3:
            markdown = re.sub(f"(?m)^ {{1,{indent}}}", "", markdown)
        marks = list(dict.fromkeys(_NOTE_MARK.findall(markdown)))
        seen = set(marks)
        for mark in marks:  # A note may cite others.
            cited = [new for new in dict.fromkeys(_NOTE_MARK.findall(self._notes.get(mark, ""))) if new not in seen]
            marks += cited
            seen.update(cited)
        notes = (self._notes.get(mark, "") for mark in marks)
        return "\n\n".join([markdown, *(note for note in notes if note[:40] not in markdown)])

    def _as_markdown(self, text: str) -> str:
        if self._document.type in _CODE_TYPES:
            return f"{code_fence(text, 3)}\n{text}\n{code_fence(text, 3)}"
        return "\n".join(escape(line.strip()) for line in text.split("\n"))

    @cached_property
    def _notes(self) -> dict[str, str]:
        return {note[1]: note[0] for note in _NOTE.finditer(self._source)}
