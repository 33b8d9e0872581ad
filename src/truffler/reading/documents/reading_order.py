"""Puts the text of a printed page in reading order: a recursive XY-cut, which cuts only between columns of prose."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, pairwise

from truffler.reading.documents.bidi import is_right_to_left

WIDEST_SPACE = 0.8
"""In ems, as are all distances here. A wider gap may be the gutter between two columns."""

_NARROWEST_COLUMN = 7
_SECTION_GAP = 3.5
_CELL_GAP = 2
_MOST_GUTTERS_TRIED = 12
_DEEPEST = 12


@dataclass(slots=True)
class Fragment:
    """A line of text, or the part of it between two wide gaps."""

    text: str
    left: float
    right: float
    baseline: float
    """It grows up the page."""
    size: float
    drawn: int
    """Its place in the order of drawing."""
    cells: int = 1
    """How many parts of a whole line stand as far apart as a table's cells do."""


Row = list[Fragment]


def in_rows(fragments: list[Fragment]) -> list[Row]:
    """From the top down, and each from left to right."""
    rows: list[Row] = []
    for fragment in sorted(fragments, key=lambda fragment: -fragment.baseline):
        if rows and _are_level(rows[-1][0], fragment):
            rows[-1].append(fragment)
        else:
            rows.append([fragment])
    return [sorted(row, key=lambda fragment: fragment.left) for row in rows]


def lines_in_order(fragments: list[Fragment]) -> list[Fragment]:
    """Whole lines, column after column. A page in Hebrew or Arabic is mirrored, so that its first column is left."""
    if is_right_to_left("".join(fragment.text for fragment in fragments)):
        fragments = [replace(fragment, left=-fragment.right, right=-fragment.left) for fragment in fragments]
    return [line for block in _blocks(in_rows(fragments), _DEEPEST) for line in _lines(block)]


def _are_level(one: Fragment, other: Fragment) -> bool:
    return abs(one.baseline - other.baseline) < 0.45 * min(one.size, other.size)


def _gap(above: Row, below: Row) -> float:
    return (above[0].baseline - below[0].baseline) / min(above[0].size, below[0].size)


def _blocks(rows: list[Row], depth: int) -> Iterator[list[Row]]:
    """Cuts at the gutter that has the most text beside it, and then does the same in each of the four parts."""
    starts = Counter(round(one.left - one.size / 3) for row in rows for one in row if _is_wide(one))
    margin = min(starts, default=0)
    gutters = [x for x, _ in starts.most_common(_MOST_GUTTERS_TRIED) if x > margin] if depth else []
    cuts = [(x, band) for x in gutters for band in _bands(rows, x)]
    for x, band in sorted(cuts, key=lambda cut: (-sum(map(len, rows[cut[1]])), cut[0])):
        fragments = list(chain(*rows[band]))
        left, right = [one for one in fragments if one.left < x], [one for one in fragments if one.left >= x]
        if _are_columns(left, right):
            for part in (rows[: band.start], in_rows(left), in_rows(right), rows[band.stop :]):
                yield from _blocks(part, depth - 1)
            return
    if rows:
        yield rows


def _bands(rows: list[Row], x: float) -> Iterator[slice]:
    """The stretches of rows through which a gutter at `x` runs unbroken."""
    start = 0
    for at, row in enumerate(rows):
        if any(one.left < x < one.right for one in row):
            # A heading of the text below the columns is too short to cross the gutter.
            is_heading = at > 1 and rows[at - 1][-1].left < x and _gap(rows[at - 2], rows[at - 1]) > 1.8
            yield slice(start, at - is_heading if at > start else at)
            start = at + 1
        elif at > start and _gap(rows[at - 1], row) > _SECTION_GAP:
            yield slice(start, at)
            start = at
    yield slice(start, len(rows))


def _is_wide(fragment: Fragment) -> bool:
    return fragment.right - fragment.left > _NARROWEST_COLUMN * fragment.size


def _are_columns(left: list[Fragment], right: list[Fragment]) -> bool:
    """The other thing that stands side by side is a table, which is read across."""
    wide = [[one for one in side if _is_wide(one)] for side in (left, right)]
    if not all(wide) or len(wide[0]) < 2:
        return False
    sides = [side for _, side in sorted([(one.drawn, 0) for one in left] + [(one.drawn, 1) for one in right])]
    if sum(one != other for one, other in pairwise(sides)) <= 2:
        return True
    return all(2 * len(lines) > len(side) and _is_prose(lines) for lines, side in zip(wide, (left, right), strict=True))


def _is_prose(lines: list[Fragment]) -> bool:
    """Whether most lines fill their column, and many begin in the middle of a sentence."""
    widths = sorted(line.right - line.left for line in lines)
    filled = sum(width > 0.8 * widths[len(widths) * 3 // 4] for width in widths)
    continuing = sum(line.text[0].isalpha() and not line.text[0].isupper() for line in lines)
    return len(lines) > 2 and filled >= 0.6 * len(lines) and continuing >= 0.35 * len(lines)


def _lines(rows: list[Row]) -> Iterator[Fragment]:
    """From the top down, but what was drawn as one stretch stays together, as the lines of a table's cell should."""
    places = {one.drawn: (number, one.left) for number, row in enumerate(rows) for one in row}
    stretches: list[Row] = []
    for one in sorted(chain(*rows), key=lambda one: one.drawn):
        last = stretches[-1][-1] if stretches else one
        if places[last.drawn] < places[one.drawn] and last.baseline - one.baseline < 1.6 * one.size:
            stretches[-1].append(one)
        else:
            stretches.append([one])
    line: Fragment | None = None
    for one in chain(*sorted(stretches, key=lambda stretch: places[stretch[0].drawn])):
        if line and _are_level(line, one) and one.left > line.left:
            cells = line.cells + (one.left - line.right > _CELL_GAP * one.size)
            main = max(line, one, key=lambda part: len(part.text))
            line = replace(main, text=f"{line.text} {one.text}", left=line.left, right=one.right, cells=cells)
            continue
        if line:
            yield line
        line = one
    if line:
        yield line
