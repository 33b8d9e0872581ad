"""Spreadsheets: XLSX, XLS and ODS."""

import datetime
import io
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from truffler.reading.documents.archive import ZipParts, encrypted_error
from truffler.reading.documents.builder import TextBuilder
from truffler.reading.documents.delimited import Cells
from truffler.reading.documents.number_formats import plain_number
from truffler.reading.documents.open_document import add_headers_and_footers
from truffler.reading.documents.sheet_details import Details, Place, check_area, sheet_details
from truffler.types.errors import UnreadableError
from truffler.types.reading import Original, Reading

_DEFAULT_NAME = re.compile(r"(Sheet|Tabelle|Feuil|Hoja|Foglio|Blad|Лист) ?\d+")


@dataclass(frozen=True, slots=True)
class Sheet:
    name: str
    rows: list[Cells]
    targets: dict[Place, str]
    """Its hyperlinks."""
    hidden: bool


def read_workbook(original: Original, kind: str) -> Reading:
    builder = TextBuilder(original.url)
    for sheet in sheets(original.body, kind, builder):
        if sheet.rows and not sheet.hidden:
            if not _DEFAULT_NAME.fullmatch(sheet.name):
                builder.heading(sheet.name, 2, may_be_title=False)
            by_line = {row.line: row.cells for row in sheet.rows} if sheet.targets else {}
            for (line, column), target in sheet.targets.items():
                cells = by_line.get(line, [])
                builder.link(target, "".join(cells[column : column + 1]), " ".join(cells))
            builder.table(row.cells for row in sheet.rows)
    if kind == "ods":
        add_headers_and_footers(ZipParts(original.body), builder)
    return builder.reading(kind)


def sheets(body: bytes, kind: str, builder: TextBuilder | None = None) -> Iterator[Sheet]:
    """The workbook's properties go to `builder`."""
    import python_calamine as calamine

    try:
        details = sheet_details(body, kind)
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(body))
        if builder:
            stated = book.workbook_properties
            builder.set_metadata(title=stated.title, description=stated.description, keywords=stated.keywords)
            builder.set_metadata(author=stated.creator, date=stated.created)
        for about in book.sheets_metadata:
            if about.typ == calamine.SheetTypeEnum.WorkSheet:
                own = details.get(about.name, Details())
                rows = _rows(book.get_sheet_by_name(about.name), own)
                hidden = about.visible != calamine.SheetVisibleEnum.Visible
                yield Sheet(about.name, rows, own.targets, hidden)
    except calamine.PasswordError:
        raise encrypted_error() from None
    except UnreadableError:
        raise
    except BaseException as error:
        # A panic in Rust arrives as a class that cannot be imported and is no Exception.
        if isinstance(error, Exception) or type(error).__name__ == "PanicException":
            raise UnreadableError("damaged", "the workbook is cut short or corrupt") from None
        raise


def _rows(sheet: Any, details: Details) -> list[Cells]:
    if sheet.start is None:
        return []
    check_area(sheet.height, sheet.width)
    top, left = sheet.start
    values = sheet.to_python()

    def has(line: int, column: int) -> bool:
        return bool(0 < line - top <= sheet.height and 0 <= column - left < sheet.width)

    for (line, column), shown in details.shown.items():
        if has(line, column):
            value = values[line - top - 1][column - left]
            if isinstance(shown, str) or (type(value) in (int, float) and math.isfinite(value * 100)):
                values[line - top - 1][column - left] = shown if isinstance(shown, str) else shown(float(value))
    filled = {number: row for number, row in enumerate(values, top + 1) if row.count("") < len(row)}
    ranges = {(first + 1, column): last + 1 for (first, column), (last, _) in sheet.merged_cell_ranges or ()}
    # A cell that spans several rows is repeated in each, so that a row can be read alone.
    for (line, column), last in (details.merged | ranges).items():
        for below in range(line + 1, min(last, top + sheet.height) + 1) if line in filled and has(line, column) else ():
            if below in filled:
                filled[below][column - left] = filled[line][column - left]
    rows = (Cells(number, [""] * left + [_shown(value) for value in row]) for number, row in filled.items())
    return [row for row in rows if any(row.cells)]


def _shown(value: object) -> str:
    """A value as a spreadsheet would show it, but dates always as 2024-04-15."""
    if isinstance(value, float):
        return plain_number(value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value).strip()
