"""Finds what a printed page has around its text: running heads and feet, page numbers, and numbers of lines."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, pairwise

from truffler.reading.documents.reading_order import Fragment, Row, in_rows

_EDGE = 2
"""How many rows at the top and the bottom of a page may be furniture."""
_APART = 1.7
"""In ems, from one baseline to the next."""
_PAGE_NUMBER = re.compile(r"[-–—\[( ]*(?:\d{1,4}(?: ?(?:of|/) ?\d+)?|[ivx]{1,6})[-–—\]) ]*")
_NUMBER_AT_AN_END = re.compile(r"^\d+\b|\b\d+(?=(?: ?(?:of|/) ?\d+)?\W*$)")
_LEAST_NUMBERED_LINES = 10


def without_furniture(pages: list[list[Fragment]], body_size: float) -> Iterator[tuple[list[Fragment], list[str]]]:
    """Each page's own text, and the running heads and feet that appear on it for the first time."""
    in_order = [_without_line_numbers(in_rows(page)) for page in pages]
    edges = [list(_edges(rows, body_size)) for rows in in_order]
    patterns = Counter(chain(*({_pattern(row) for row, _ in edge} for edge in edges)))
    places = Counter(chain(*({_place(row) for row, apart in edge if apart} for edge in edges)))
    offsets = Counter(chain(*({n - at for row, _ in edge for n in _numbers(row)} for at, edge in enumerate(edges))))
    many, seen = max(3, len(pages) // 3), {"0"}
    for at, (rows, edge) in enumerate(zip(in_order, edges, strict=True)):
        dropped, firsts = set(), []
        for row, apart in edge:
            pattern = _pattern(row)
            is_number = apart and bool(_PAGE_NUMBER.fullmatch(_text(row)))
            # A head that names the chapter or the entry changes, but stands beside the number of the page.
            is_numbered = apart and any(offsets[number - at] >= many for number in _numbers(row))
            recurs = (patterns[pattern] >= many and len(rows) > 2 * _EDGE) or (apart and places[_place(row)] > 1)
            if is_number or is_numbered or recurs:
                dropped.add(id(row))
                firsts += [_text(row)] * (pattern not in seen and not is_number and not (is_numbered and at))
                seen.add(pattern)
        yield [fragment for row in rows if id(row) not in dropped for fragment in row], firsts


def _edges(rows: list[Row], body_size: float) -> Iterator[tuple[Row, bool]]:
    """The outermost rows that are no headings, and whether each stands apart from the text and is no part of a line."""
    for inward in (rows, rows[::-1]):
        gaps = [abs(one[0].baseline - other[0].baseline) for one, other in pairwise(inward[: _EDGE + 4])]
        wide = max(_APART * body_size, 1.3 * min(gaps, default=0) * (len(gaps) > 1))
        for at, row in enumerate(inward[: min(_EDGE, len(rows) // 2)]):
            if max(fragment.size for fragment in row) > 1.25 * body_size:
                break
            yield row, any(gap > wide for gap in gaps[at:_EDGE])


def _text(row: Row) -> str:
    return " ".join(fragment.text for fragment in row)


def _pattern(row: Row) -> str:
    return _NUMBER_AT_AN_END.sub("0", _text(row))


def _place(row: Row) -> tuple[str, int]:
    return _pattern(row), round(row[0].baseline)


def _numbers(row: Row) -> list[int]:
    """The numbers that stand alone at the ends of a row."""
    return [int(one.text) for one in (row[0], row[-1]) if one.text.isdecimal() and len(one.text) < 6]


def _without_line_numbers(rows: list[Row]) -> list[Row]:
    """Manuscripts and bills count their lines in the margin. A table that counts its rows has several more cells."""
    numbered = [row for row in rows if row[0].text.isdecimal() and len(row[0].text) < 6 and len(row) <= 2]
    steps = sum(int(other[0].text) - int(one[0].text) == 1 for one, other in pairwise(numbered))
    continuing = sum(row[-1].text[0].islower() for row in numbered)
    if steps < max(_LEAST_NUMBERED_LINES, 0.7 * len(rows)) or 3 * continuing < steps:
        return rows
    numbers = {row[0].drawn for row in numbered}
    return [rest for row in rows if (rest := [one for one in row if one.drawn not in numbers])]
