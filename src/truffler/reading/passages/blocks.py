"""Finds the blocks of the Markdown that truffler's readers write, or the paragraphs of a plain text."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

Span = tuple[int, int]

CONTAINERS = r"(?:[ >]|- |\d{1,9}\. |\[\^[^\]\s]+\]: )*+"
"""What opens a line inside lists, quotations and footnotes."""
LINK_TARGET = r"\]\(https?://[^)\s]*\)"
NOTE_MARK = r"\[\^[^\]\s]{1,40}\]"

_LINE = re.compile(rf"^{CONTAINERS}(?:(?P<fence>`{{3,}})[^`\n]*$|(?P<heading>#{{1,6}}) |(?P<row>\|))?(.*)", re.M)
_SIGNAL = re.compile("# |```")
_INLINE = re.compile(rf"\\([!-/:-@\[-`{{-~])|(`++)(.{{1,500}}?)\2|{LINK_TARGET}|{NOTE_MARK}|[*\[|]")
# In text that is wrapped by hand, a line's end is a paragraph's only before a blank line or after a sentence.
_PARAGRAPH_END = re.compile(r"\n\s*\n|(?<=[.!?:。！？])[ \t]*\n")


class Block(NamedTuple):
    kind: Literal["heading", "code", "table", "prose"]
    start: int
    end: int
    lines: list[Span]
    """Those that say something: no fence, no blank line, and no rule under a table's header."""
    level: int = 0
    """Of a heading, from 1."""


def markdown_blocks(markdown: str) -> Iterator[Block]:
    """Headings, code blocks, tables, and lines of prose. The readers give a paragraph or a list item one line."""
    lines = _LINE.finditer(markdown)
    rows: list[Span] = []
    for line in lines:
        if line["row"]:
            rows.append(line.span())
            continue
        if rows:
            yield _table(markdown, rows)
            rows = []
        if fence := line["fence"]:
            code, last = [], line
            for last in lines:
                if last["fence"] == fence:
                    break
                code += [last.span()] if last[0].strip() else []
            yield Block("code", line.start(), last.end(), code)
        elif line["heading"]:
            yield Block("heading", *line.span(), [line.span()], len(line["heading"]))
        elif line[0].strip(" >"):
            yield Block("prose", *line.span(), [line.span()])
    if rows:
        yield _table(markdown, rows)


def heading_blocks(markdown: str, end: int) -> Iterator[Block]:
    """The headings before `end`, found without reading the lines between them."""
    fence, done = "", 0
    for found in _SIGNAL.finditer(markdown, 0, end):
        if found.start() < done or not (line := _LINE.match(markdown, markdown.rfind("\n", 0, found.start()) + 1)):
            continue
        done = line.end()
        if line["fence"] and fence in ("", line["fence"]):
            fence = "" if fence else line["fence"]
        elif line["heading"] and not fence:
            yield Block("heading", *line.span(), [line.span()], len(line["heading"]))


def _table(markdown: str, rows: list[Span]) -> Block:
    filled = [(start, end) for start, end in rows[:1] + rows[2:] if markdown[start:end].strip(" >|")]
    return Block("table", rows[0][0], rows[-1][1], filled)


def text_blocks(text: str) -> Iterator[Block]:
    start = 0
    for end, following in [*(found.span() for found in _PARAGRAPH_END.finditer(text)), (len(text), 0)]:
        if text[start:end].strip():
            yield Block("prose", start, end, [(start, end)])
        start = following


def plain(markdown: str) -> str:
    """The words of some prose or of a table's rows, without markup and without the addresses of links."""
    return _INLINE.sub(lambda found: found[1] or found[3] or "", markdown)
