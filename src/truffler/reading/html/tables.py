"""Finds the table rows that hold data, as opposed to a page's layout."""

from collections.abc import Iterator
from itertools import groupby

from truffler.reading.html.layout import HEADINGS, Box, Layout, Line

_CELLS = ("td", "th")
_NOT_IN_DATA = HEADINGS | {"pre", "table"}
_MOST_LINES_IN_CELL = 12
_LONGEST_CELL = 1500

Row = list[Box]
"""The cells of a row. A row is the parent of its cells, and a table is the parent of its rows."""


class Tables:
    """A page's data tables: rows of short cells, with no headings or tables nested in them."""

    def __init__(self, layout: Layout) -> None:
        self._cells: dict[Box, Row] = {}
        self._cell_of: dict[Box, Box] = {}
        for box in layout.boxes:
            if box.parent is None:
                continue
            if box.tag in _CELLS:
                if outer := self._cell_of.get(box.parent):
                    self._cells.pop(outer.parent or outer, None)
                self._cell_of[box] = box
                self._cells.setdefault(box.parent, []).append(box)
            elif self._cell_of and (cell := self._cell_of.get(box.parent)):
                self._cell_of[box] = cell
        for box, cell in self._cell_of.items():
            if cell.parent in self._cells and (box.tag in _NOT_IN_DATA or _is_long(box, layout)):
                del self._cells[cell.parent]
        wide = {row.parent for row, cells in self._cells.items() if len(cells) > 1}
        self._cells = {row: cells for row, cells in self._cells.items() if row.parent in wide}

    def cell_of(self, line: Line) -> Box | None:
        return self._cell_of.get(line.box)

    def grouped(self, lines: list[Line]) -> Iterator[tuple[Row | None, list[Line]]]:
        """Runs of lines, each with the row that it makes up, or None."""
        if not self._cells:
            yield None, lines
            return
        for row, run in groupby(lines, self._row_of):
            yield self._cells[row] if row else None, list(run)

    def _row_of(self, line: Line) -> Box | None:
        cell = self._cell_of.get(line.box)
        return cell.parent if cell and cell.parent in self._cells else None


def _is_long(box: Box, layout: Layout) -> bool:
    return box.end - box.start > _MOST_LINES_IN_CELL or (
        sum(len(line.text) for line in layout.lines[box.start : box.end]) > _LONGEST_CELL
    )


def plain_text(lines: list[Line], tables: Tables) -> str:
    """A line for each paragraph and each table row, with tabs between cells."""
    parts = []
    for row, run in tables.grouped(lines):
        if row:
            parts.append("\t".join(" ".join(line.text for line in cell) for _, cell in groupby(run, tables.cell_of)))
        else:
            parts += [line.text for line in run]
    return "\n".join(parts)
