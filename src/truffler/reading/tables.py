"""The one reader for the tables that users bring: JSON Lines, JSON, CSV and spreadsheets, as people save them."""

import gzip
import logging
import re
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, cast

from truffler.reading import json_rows
from truffler.reading.columns import BadRow, Columns, Row, Wanted
from truffler.reading.documents import delimited
from truffler.reading.documents.archive import GZIP, gunzip
from truffler.reading.documents.builder import one_line
from truffler.reading.documents.delimited import Cells
from truffler.reading.documents.sheets import Sheet, sheets
from truffler.reading.formats import SPREADSHEETS, detect
from truffler.types.errors import UnreadableError
from truffler.types.reading import Original

log = logging.getLogger(__name__)

HEADER_WITHIN = 30
"""A header is looked for in so many rows, since titles may stand above it."""

_JSON_START = re.compile(r'\s*(\{\s*("|\}|$)|\[\s*([\[{"\]]|$))')
_JSON_LINES = frozenset({".jsonl", ".ndjson"})
_TEXT_FORMATS = frozenset({"csv", "text", "json", "markdown", "yaml", "eml", "code"})

_Notice = Callable[[str], None]


def rows(
    path: Path, wanted: Wanted, required: Collection[str] = (), *, headerless: Sequence[str] = (), quiet: bool = False
) -> Iterator[Row | BadRow]:
    """The rows of a table. Column names match whatever their case, spacing and punctuation.

    A row with nothing in a `required` column is a BadRow. `headerless` names the columns of a table that turns out to
    have no header. Raises UnreadableError if the file cannot be read, has no rows, or lacks a required column.
    `quiet` is for a second reading, which should not repeat the notices of the first.
    """

    def notice(text: str) -> None:
        if not quiet:
            log.warning("%s: %s.", path.name, text)

    found = _rows(path, Columns(wanted, required), headerless, notice)
    if (first := next(found, None)) is None:
        raise UnreadableError("empty", "the table has no rows")
    yield first
    yield from found


def _rows(path: Path, columns: Columns, headerless: Sequence[str], notice: _Notice) -> Iterator[Row | BadRow]:
    with opened(path, hidden=True) as content:
        if isinstance(content, list):
            yield from _sheet_rows(content, columns, headerless, notice)
            return
        head = list(islice(content, HEADER_WITHIN))
        text = chain(head, content)
        if is_json(head, path):
            by_line = not _JSON_LINES.isdisjoint(map(str.lower, path.suffixes))
            for line, value in json_rows.items(text, columns.count, by_line=by_line):
                yield _json_row(line, value, columns, headerless)
        else:
            prose = bool(headerless) and ".csv" not in path.name.lower()
            yield from _grid_rows(delimited.split(text, columns.count, prose=prose), columns, headerless, notice)


@contextmanager
def opened(path: Path, *, hidden: bool = False) -> Iterator[list[Sheet] | Iterator[str]]:
    """The sheets of a workbook, with `hidden` those too, or the lines of a text file."""
    try:
        with path.open("rb") as file:
            stream: IO[bytes] = file if file.seekable() else BytesIO(file.read())
            packed = stream.read(2) == GZIP
            stream.seek(0)
            content = cast(IO[bytes], gzip.GzipFile(fileobj=stream)) if packed else stream
            head = content.read(4096)
            content.seek(0)
            if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
                stream.seek(0)
                head = gunzip(stream.read()) if packed else stream.read()
            kind = detect(Original(head, content_type="text/plain"))
            if kind in SPREADSHEETS:
                yield [sheet for sheet in sheets(head, kind) if sheet.rows and (hidden or not sheet.hidden)]
            elif kind in _TEXT_FORMATS:
                yield delimited.lines(content)
            else:
                raise UnreadableError("unsupported format", f"it is {kind}; save it as CSV, XLSX or JSON Lines")
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise UnreadableError("damaged", "the gzip data is cut short or corrupt") from None
    except OSError as error:
        raise UnreadableError("cannot be opened", f"{path}: {error.strerror}") from None


def is_json(head: Sequence[str], path: Path) -> bool:
    """Whether a file that starts with these lines is JSON. Only a file named so may start with something else."""
    starts = [bool(_JSON_START.match(line)) for line in head if line.strip()]
    return any(starts if {".json", *_JSON_LINES} & set(map(str.lower, path.suffixes)) else starts[:1])


def _json_row(line: int, value: Any, columns: Columns, headerless: Sequence[str]) -> Row | BadRow:
    if isinstance(value, dict):
        return columns.checked_row(line, value)
    if isinstance(value, str) and headerless:
        return columns.checked_row(line, dict.fromkeys(_assumed(headerless, columns, 1), value))
    return BadRow(line, str(value) if isinstance(value, ValueError) else "it is not a JSON object")


def _sheet_rows(
    book: list[Sheet], columns: Columns, headerless: Sequence[str], notice: _Notice
) -> Iterator[Row | BadRow]:
    """Reads the sheets that fit best or have two known columns, which passes over a cover sheet or one of notes."""
    for sheet in book:
        if sheet.hidden:
            notice(f"the sheet {sheet.name!r} was left out, as it is hidden")
    book = [sheet for sheet in book if not sheet.hidden]
    fits = [max(columns.count(row.cells) for row in sheet.rows[:HEADER_WITHIN]) for sheet in book]
    for sheet, fit in zip(book, fits, strict=True):
        if fit == max(fits) or (fit > 1 and not columns.required):
            yield from _grid_rows(iter(sheet.rows), columns, headerless, notice, sheet.name if len(book) > 1 else "")
        else:
            notice(f"the sheet {sheet.name!r} was left out, as it lacks the columns of the others")


def _grid_rows(
    grid: Iterator[Cells], columns: Columns, headerless: Sequence[str], notice: _Notice, sheet: str = ""
) -> Iterator[Row | BadRow]:
    head = list(islice(grid, HEADER_WITHIN))
    if not head:
        return
    at = _header_index(head, columns, certain=bool(columns.required) and not headerless)
    header = head[at].cells
    if headerless and not columns.count(header):
        names, body = _assumed(headerless, columns, _span(header)), head
        header = names
    else:
        names, body = _names(header), head[at + 1 :]
        # Titles are narrower. Rows as wide may be data, above a row whose values happen to be known names.
        if columns.count(header) and sum(_span(row.cells) >= _span(header) > 1 for row in head[:at]) > 1:
            notice(
                f"line {head[at].line} was taken for the header, and the {at} rows above it were left out. "
                f"If another line is the header, use these names in it: {', '.join(sorted(columns.present(header)))}"
            )
    if missing := [name for name in columns.required if name not in columns.present(names)]:
        found = one_line(", ".join(names))[:200]
        raise UnreadableError("missing column", f"name one column {missing[0]!r}; the columns are: {found}")
    for row in chain(body, grid):
        cells = [cell.strip() for cell in row.cells]
        if row.fault:
            yield BadRow(row.line, row.fault, sheet)
        elif _span(cells) > len(header):
            reason = "it has more cells than the header; put quotes around a cell that has a separator"
            yield BadRow(row.line, reason, sheet)
        elif row.cells != header:
            yield columns.checked_row(row.line, _by_name(names, cells), sheet)


def _by_name(names: list[str], cells: list[str]) -> dict[str, str]:
    """Columns with neither a name nor a value are the margins of a sheet."""
    pairs = zip(chain(names, [""] * len(cells)), cells + [""] * (len(names) - len(cells)), strict=False)
    return {name or f"column {number}": cell for number, (name, cell) in enumerate(pairs, 1) if name or cell}


def _header_index(head: list[Cells], columns: Columns, *, certain: bool) -> int:
    """The row with the most known names, or else the first that is as wide as the table: titles are narrower.

    One known name below that row is taken for data, unless it is `certain` that the header has one.
    """
    filled = [sum(bool(cell.strip()) for cell in row.cells) for row in head]
    spans = Counter(_span(row.cells) for row in head)
    usual = max(spans, key=lambda span: (spans[span] > 1 and span > 1, spans[span], span))
    wide = (at for at, row in enumerate(head) if _span(row.cells) >= usual and filled[at] >= min(2, max(filled)))
    first_wide = next(wide, 0)
    best = max(range(len(head)), key=lambda at: (columns.count(head[at].cells), filled[at] > 1))
    known = columns.count(head[best].cells)
    return best if known > 1 or (known and (best <= first_wide or certain)) else first_wide


def _span(cells: list[str]) -> int:
    return next((at for at in range(len(cells), 0, -1) if cells[at - 1].strip()), 0)


def _assumed(headerless: Sequence[str], columns: Columns, width: int) -> list[str]:
    """A table too narrow for all the columns is taken to hold the required ones."""
    required = [name for name in headerless if name in columns.required]
    return required if required and width < len(headerless) else list(headerless)


def _names(header: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    names = []
    for name in map(one_line, header):
        seen[name] += 1
        names.append(f"{name} ({seen[name]})" if name and seen[name] > 1 else name)
    return names
