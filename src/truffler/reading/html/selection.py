"""The part of a page that the user chose, by selectors or by two markers."""

import re
from bisect import bisect_right
from dataclasses import replace
from itertools import accumulate

from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from truffler.reading.html.layout import END_MARK, START_MARK, Layout, Line, normalise_line
from truffler.types.errors import UsageError
from truffler.types.reading import ReadOptions

_MARKUP = re.compile(r"<!--.*?(?:-->|\Z)|<(script|title)\b.*?(?:</\1\s*>|\Z)|<[a-z/?!][^>]*+>?", re.S | re.I)
_NO_MARKS = {ord(START_MARK): None, ord(END_MARK): None}


def check_options(options: ReadOptions) -> None:
    """Raises UsageError for a selector or markers that no page could match."""
    if options.select is not None:
        selected(LexborHTMLParser("<p>"), options.select)
    if options.drop is not None:
        selected(LexborHTMLParser("<p>"), options.drop, "--drop")
    if options.between and not all(marker.strip() for marker in options.between):
        raise UsageError("A marker of --between is empty. Give the text before the wanted part and the text after it.")


def selected(tree: LexborHTMLParser, selector: str, option: str = "--select") -> set[int]:
    try:
        return {node.mem_id for node in tree.css(selector)}
    except (SelectolaxError, ValueError):
        raise UsageError(f"{option} {selector!r} is not a CSS selector. Give one such as 'div.content'.") from None


def selected_lines(lines: list[Line], layout: Layout, chosen: set[int]) -> list[Line]:
    for box in layout.boxes:
        box.dropped = box.node.mem_id not in chosen and (box.parent is None or box.parent.dropped)
    return [line for line in lines if not line.box.dropped]


def mark_source(source: str, markers: tuple[str, str]) -> str:
    """Puts a comment beside each marker that is markup or part of it, so that the layout shows its place."""
    source = source.translate(_NO_MARKS)
    tags = [found.span() for found in _MARKUP.finditer(source)]
    places = []
    for marker, mark in zip(markers, (START_MARK, END_MARK), strict=True):
        for found in _pattern(marker).finditer(source):
            position = found.end() - 1 if mark == START_MARK else found.start()
            index = bisect_right(tags, position, key=lambda tag: tag[0]) - 1
            if index >= 0 and position < tags[index][1]:
                places.append((tags[index][mark == START_MARK], mark))
            elif "<" in marker or "&" in marker:
                places.append((position + (mark == START_MARK), mark))
    parts, done = [], 0
    for position, mark in sorted(places):
        # The body tag does nothing inside the body, and before it brings the comment in.
        parts += [source[done:position], f"<body><!--{mark}-->"]
        done = position
    return "".join(parts) + source[done:]


def lines_between(lines: list[Line], markers: tuple[str, str]) -> list[Line]:
    """Every stretch from a start marker to the next end marker. A marker found in the text outranks one in markup."""
    text = "\n".join(line.text for line in lines)
    starts = [0, *accumulate(len(line.text) + 1 for line in lines)]
    opening, closing = (
        pattern if pattern.search(text) else re.compile(mark)
        for pattern, mark in zip(map(_pattern, markers), (START_MARK, END_MARK), strict=True)
    )
    kept, position = [], 0
    while (first := opening.search(text, position)) and (last := closing.search(text, first.end())):
        for number in range(bisect_right(starts, first.end()) - 1, bisect_right(starts, last.start())):
            line, offset = lines[number], starts[number]
            part = line.text[max(first.end() - offset, 0) : last.start() - offset].translate(_NO_MARKS)
            if part.strip():
                part = part.strip("\n") if line.preformatted else normalise_line(part)
                kept.append(line if part == line.text else replace(line, text=part, end=line.start))
        position = last.end()
    return kept


def remove_marks(layout: Layout) -> None:
    layout.pieces[:] = [piece.translate(_NO_MARKS) for piece in layout.pieces]
    for anchor in layout.anchors:
        anchor.text = anchor.text.translate(_NO_MARKS)


def _pattern(marker: str) -> re.Pattern[str]:
    return re.compile(r"\s+".join(map(re.escape, marker.split())))
