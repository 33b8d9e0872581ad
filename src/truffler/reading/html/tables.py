"""Finds the table rows that hold data, as opposed to a page's layout."""

from collections.abc import Callable, Iterator
from itertools import groupby, pairwise

from truffler.reading.html.hints import Hint
from truffler.reading.html.layout import HEADINGS, Box, Layout, Line

_CELLS = ("td", "th")
_NOT_IN_DATA = HEADINGS | {"table"}
_MOST_LINES_IN_CELL = 12
_LONGEST_CELL = 1500
_LONGEST_REPEATED = 200
MAX_COLUMNS = 100
MAX_SPANNED = 100_000
"""Places on one page that merged cells may fill, so that a small page cannot give a huge text."""

Row = list[Box]
"""The cells of a row. A row is the parent of its cells, and a table is the parent of its rows."""


class Tables:
    """A page's data tables: rows with no headings or tables in them, whose cells are short or have a header."""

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
        self._rows: dict[Box | None, list[Row]] = {}
        for row, cells in self._cells.items():
            self._rows.setdefault(row.parent, []).append(cells)
        self._columns: dict[Box | None, dict[Box, list[Box | None]]] = {}
        self._spare = MAX_SPANNED
        headed = {table for table, rows in self._rows.items() if len(rows) > 1 and _is_header(rows[0])}
        for box, cell in self._cell_of.items():
            if cell.parent in self._cells:
                cells = self._cells[cell.parent]
                has_header = cell.parent.parent in headed or (cells[0].tag == "th" and len(cells) > 1)
                if box.tag in _NOT_IN_DATA or (not has_header and (box.tag == "pre" or _is_long(box, layout))):
                    del self._cells[cell.parent]
        wide = {row.parent for row, cells in self._cells.items() if len(cells) > 1}
        # A lone row with one filled cell only places an icon beside some text.
        wide -= {table for table, rows in self._rows.items() if len(rows) == 1 and _filled(rows[0]) < 2}
        self._cells = {row: cells for row, cells in self._cells.items() if row.parent in wide}

    def cell_of(self, line: Line) -> Box | None:
        return self._cell_of.get(line.box)

    def grouped(self, lines: list[Line]) -> Iterator[tuple[Row | None, list[Line]]]:
        """Runs of lines, each with the row that it makes up, or None."""
        if not self._cells:
            yield None, lines
            return
        for row, run in groupby(lines, self.row_of):
            yield self._cells[row] if row else None, list(run)

    def row_of(self, line: Line) -> Box | None:
        """The row of a data table that the line is in."""
        cell = self._cell_of.get(line.box)
        return cell.parent if cell and cell.parent in self._cells else None

    def columns(self, row: Row, lines: list[Line], write: Callable[[Line], str], texts: dict[Box, str]) -> list[str]:
        """The row's text under each column. `texts` remembers the cells so far, for those that span several rows."""
        for cell, run in groupby(lines, self.cell_of):
            if cell:
                texts[cell] = _joined(list(run), write)
        tr = row[0].parent
        assert tr is not None
        if tr.parent not in self._columns:
            self._columns[tr.parent] = columns = {}
            for cells, spread in _place_cells(self._rows[tr.parent], tr.parent):
                self._spare -= max(len(spread) - len(cells), 0)
                if self._spare < 0:
                    break
                columns[cells[0]] = spread
        placed = self._columns[tr.parent].get(row[0]) or row
        found = [texts.get(cell, "") if cell else "" for cell in placed]
        if placed is not row:
            for column, cell in enumerate(placed):
                is_repeat = cell and (cell.parent is not tr or (column and placed[column - 1] is cell))
                if is_repeat and len(found[column]) > _LONGEST_REPEATED:
                    found[column] = ""
        return found


def _filled(row: Row) -> int:
    return sum(cell.end > cell.start for cell in row)


def _is_header(row: Row) -> bool:
    return len(row) > 1 and row[-1].tag == "th" and all(cell.tag == "th" or cell.start == cell.end for cell in row)


def _is_long(box: Box, layout: Layout) -> bool:
    count = box.end - box.start
    if count == 1:
        return len(layout.lines[box.start].text) > _LONGEST_CELL
    return count > _MOST_LINES_IN_CELL or (
        sum(len(line.text) for line in layout.lines[box.start : box.end]) > _LONGEST_CELL
    )


def _joined(lines: list[Line], write: Callable[[Line], str]) -> str:
    """A cell on one line, with commas between the items of a list."""
    text = write(lines[0])
    for before, line in pairwise(lines):
        is_item = (
            line.box.tag == before.box.tag == "li" and line.box is not before.box and before.text[-1] not in ",.:;"
        )
        text += (", " if is_item else " ") + write(line)
    return text


def _place_cells(rows: list[Row], table: Box | None) -> Iterator[tuple[Row, list[Box | None]]]:
    """Each row of a table with merged cells, with the cell under each column.

    A cell is repeated down the rows that it spans, and a header across its columns, so that each row reads alone.
    """
    if table is None or not table.node.css_first("[rowspan], [colspan]"):
        return
    above: dict[int, tuple[int, Box | None]] = {}
    for number, row in enumerate(rows):
        above = {column: held for column, held in above.items() if held[0] > number}
        cells: list[Box | None] = []
        is_header = _is_header(row)
        for cell in row:
            if cell.hint == Hint.HIDDEN:
                continue
            while len(cells) in above:
                cells.append(above[len(cells)][1])
            attributes = cell.node.attributes
            height = whole_number(attributes.get("rowspan"), 1) or len(rows)
            for part in range(max(min(whole_number(attributes.get("colspan"), 1), MAX_COLUMNS - len(cells)), 1)):
                cells.append(cell if is_header or not part else None)
                if height > 1 and len(cells) <= MAX_COLUMNS:
                    above[len(cells) - 1] = (number + height, cells[-1])
        cells += [above.get(column, (0, None))[1] for column in range(len(cells), max(above, default=-1) + 1)]
        yield row, cells


def whole_number(text: str | None, default: int) -> int:
    text = (text or "").strip()
    return int(text) if text.isdecimal() and len(text) < 9 else default


def plain_text(lines: list[Line], tables: Tables) -> str:
    """A line for each paragraph and each table row, with tabs between cells."""
    parts: list[str] = []
    texts: dict[Box, str] = {}
    for row, run in tables.grouped(lines):
        if row:
            parts.append("\t".join(tables.columns(row, run, _on_one_line, texts)).rstrip("\t"))
        else:
            parts += [line.text for line in run]
    return "\n".join(parts)


def _on_one_line(line: Line) -> str:
    return " ".join(line.text.split()) if line.preformatted else line.text
