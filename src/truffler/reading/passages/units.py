"""The pieces that passages are made of: whole blocks where they fit, and otherwise sentences, rows or lines."""

import re
from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

from truffler.language.sentences import sentence_ends
from truffler.language.words import MARKS, count_words
from truffler.reading.passages.blocks import CONTAINERS, LINK_TARGET, NOTE_MARK, Block, plain
from truffler.reading.passages.outline import Outline

# Text with no spaces, such as Base64, must not count as one word.
_LONGEST_WORD = 40
_LONGEST_LABEL = 12
_CONTAINERS = re.compile(CONTAINERS)
_MARKUP = re.compile(
    rf"\\.|(`++).{{1,300}}?\1|\[(?:\\.|[^\]\\]){{0,300}}{LINK_TARGET}|{NOTE_MARK}|(\*\*?)[^*\s][^*]{{0,300}}\2"
)
_STOP_WITH_NOTES = re.compile(rf"[.!?](?:{NOTE_MARK})+")


class Break(IntEnum):
    """How good a place it is to end a passage."""

    POOR = 0
    SENTENCE = 1
    PARAGRAPH = 2


class Unit(NamedTuple):
    block: Block
    start: int
    end: int
    words: int
    after: Break


def _after(pattern: str) -> Callable[[str], Iterable[int]]:
    compiled = re.compile(pattern, re.S)
    return lambda text: (found.end() for found in compiled.finditer(text))


_SPLITTERS: tuple[Callable[[str], Iterable[int]], ...] = (
    lambda text: sentence_ends(text.replace("\n", " "), 0, len(text)),
    _after(r"\n+"),
    _after(r"\S\s+"),
    _after(rf"(?:\x01+|.){{1,4}}[{MARKS}]*\s*"),
)
_LAST_RESORT = _after(r".{1,8}\s*")


class Splitter:
    """Splits the blocks of one document into units."""

    def __init__(self, outline: Outline) -> None:
        self._source, self._is_markdown = outline.source, outline.is_markdown

    def units(self, block: Block, whole: int, most: int) -> list[Unit]:
        """The block as one unit if it has up to `whole` words. Else as units of up to `most`, but for table rows."""
        lines = [Unit(block, start, end, self.count(block, start, end), Break.SENTENCE) for start, end in block.lines]
        words = sum(line.words for line in lines)
        if words <= whole or block.kind == "heading":
            return [Unit(block, block.start, block.end, words, Break.PARAGRAPH)]
        if block.kind != "table":
            lines = [part for line in lines for part in self.split(line, most)]
        elif len(lines) > 1 and lines[0].start == block.start:
            lines[:2] = [lines[1]._replace(words=lines[0].words + lines[1].words)]
        if block.kind == "code":
            lines = [line if self._source.startswith("\n\n", line.end) else _poor(line) for line in lines]
        lines[0] = lines[0]._replace(start=block.start)
        lines[-1] = lines[-1]._replace(end=block.end, after=Break.PARAGRAPH)
        return lines

    def split(self, unit: Unit, most: int, depth: int = 0) -> Iterator[Unit]:
        """Its sentences. One of more than `most` words is split further: into lines, words, or a few characters."""
        text = self._source[unit.start : unit.end]
        if depth == len(_SPLITTERS):
            ends = _LAST_RESORT(text)
        else:
            ends = _SPLITTERS[depth](_masked(text) if self._is_markdown and unit.block.kind == "prose" else text)
        start = unit.start
        # Code has no sentences.
        for end in [*(() if unit.block.kind == "code" and not depth else (unit.start + end for end in ends)), unit.end]:
            if not self._source[start:end].strip():
                continue
            after = unit.after if end == unit.end else Break.SENTENCE if depth < 2 else Break.POOR
            part = Unit(unit.block, start, end, self.count(unit.block, start, end) or 1, after)
            yield from self.split(part, most, depth + 1) if part.words > most and depth < len(_SPLITTERS) else [part]
            start = end

    def count(self, block: Block, start: int, end: int) -> int:
        text = self._source[start:end]
        if self._is_markdown and block.kind != "code":
            text = plain(_CONTAINERS.sub("", text, 1) if start == block.start else text)
            text = text.lstrip("#") if block.kind == "heading" else text
        return max(count_words(text), len(text.strip()) // _LONGEST_WORD)

    def introduces(self, unit: Unit) -> bool:
        """Whether it makes no sense without what follows: a heading, a term, or a line that ends in a colon."""
        if unit.block.kind != "prose":
            return unit.block.kind == "heading"
        text = self._source[unit.start : unit.end].strip()
        is_label = unit.words <= _LONGEST_LABEL and text[-1] not in ".!?。！？" and not text.startswith("- ")
        return unit.end == unit.block.end and (text[-1] in ":：" or is_label)


def _poor(unit: Unit) -> Unit:
    return unit._replace(after=Break.POOR)


def _masked(markdown: str) -> str:
    """Of the same length, with nothing to split at inside links, code and emphasis."""
    markdown = _STOP_WITH_NOTES.sub(lambda found: ".".rjust(len(found[0]), "\x01"), markdown)
    return _MARKUP.sub(lambda found: "\x01" * len(found[0]), markdown)
