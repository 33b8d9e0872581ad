"""An outline that is kept in a spreadsheet, with a column for each level."""

import re
from collections.abc import Iterable, Sequence

from truffler.reading.documents import delimited
from truffler.reading.documents.sheets import Sheet
from truffler.reading.tables import HEADER_WITHIN

_LEVEL = re.compile(r"\s*(?:level|tier|category|ebene|niveau|nivel|livello)[ _]?(\d{1,2})\s*", re.IGNORECASE)


def from_text(text: str) -> str:
    """As an indented outline if it has a header of levels, and otherwise as it is."""
    if len(_LEVEL.findall(text, 0, 10_000)) < 2:
        return text
    rows = delimited.split(text.splitlines(keepends=True), lambda cells: len(_levels(cells)))
    return _under_header([row.cells for row in rows]) or text


def from_sheets(book: Sequence[Sheet]) -> str:
    """The first sheet that has a header of levels, or else the largest, as text."""
    grids = [[row.cells for row in sheet.rows] for sheet in book]
    largest = ("\t".join(" ".join(cell.split()) for cell in row) for row in max(grids, key=len, default=[]))
    return next(filter(None, map(_under_header, grids)), None) or "\n".join(largest)


def _under_header(rows: list[list[str]]) -> str | None:
    """Titles above the header, and columns that are no level, are left out."""
    for at, header in enumerate(rows[:HEADER_WITHIN]):
        if len(columns := _levels(header)) > 1:
            cells = ((depth, row[n]) for row in rows[at + 1 :] for depth, n in enumerate(columns) if n < len(row))
            return "".join(f"{' ' * depth}{' '.join(cell.split())}\n" for depth, cell in cells) or "\n"
    return None


def _levels(cells: Iterable[str]) -> list[int]:
    """The columns that are headed as levels, from the top level down."""
    numbered = ((int(found[1]), column) for column, cell in enumerate(cells) if (found := _LEVEL.fullmatch(cell)))
    return [column for _, column in sorted(numbered)]
