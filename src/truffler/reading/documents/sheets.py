"""Spreadsheets: XLSX, XLS and ODS."""

import datetime
import io
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from truffler.reading.documents.archive import ZipParts, encrypted_error
from truffler.reading.documents.builder import TextBuilder
from truffler.reading.documents.delimited import Cells
from truffler.reading.documents.open_document import add_headers_and_footers, check_unlocked, repeats
from truffler.reading.xml import Element, attribute, text_of
from truffler.types.errors import UnreadableError
from truffler.types.reading import Original, Reading

MAX_CELLS = 20_000_000
"""In the rectangle around a sheet's values, empty cells too: calamine sets memory aside for each."""

_FILLED_CELL = re.compile(rb"<(?:\w+:)?c\s[^<>]{0,500}?\br=[\"']([A-Za-z]{1,4})(\d{1,9})[\"'][^<>]*+(?<!/)>")
_DEFAULT_NAME = re.compile(r"(Sheet|Tabelle|Feuil|Hoja|Foglio|Blad|Лист) ?\d+")
_LINK_FORMULA = re.compile(r'HYPERLINK\(\s*"([^"]+)"', re.I)
_XLS_PASSWORD, _XLS_SHEET, _XLS_LINK = 0x002F, 0x0085, 0x01B8
_XLS_URL_FOLLOWS = bytes.fromhex("e0c9ea79f9bace118c8200aa004ba90b")

Targets = dict[tuple[int, int], str]
"""Hyperlinks by row number and column index."""


@dataclass(frozen=True, slots=True)
class Sheet:
    name: str
    rows: list[Cells]
    targets: Targets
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

    scan = {"xlsx": _scan_xlsx, "xlsb": _scan_xlsx, "ods": _scan_ods}.get(kind)
    try:
        targets = scan(ZipParts(body)) if scan else _scan_xls(body)
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(body))
        if builder:
            stated = book.workbook_properties
            builder.set_metadata(title=stated.title, description=stated.description, keywords=stated.keywords)
            builder.set_metadata(author=stated.creator, date=stated.created)
        for about in book.sheets_metadata:
            if about.typ == calamine.SheetTypeEnum.WorkSheet:
                rows = list(_rows(book.get_sheet_by_name(about.name)))
                hidden = about.visible != calamine.SheetVisibleEnum.Visible
                yield Sheet(about.name, rows, targets.get(about.name, {}), hidden)
    except calamine.PasswordError:
        raise encrypted_error() from None
    except UnreadableError:
        raise
    except BaseException as error:
        # A panic in Rust arrives as a class that cannot be imported and is no Exception.
        if isinstance(error, Exception) or type(error).__name__ == "PanicException":
            raise UnreadableError("damaged", "the workbook is cut short or corrupt") from None
        raise


def _rows(sheet: Any) -> Iterator[Cells]:
    if sheet.start is None:
        return
    _check_area(sheet.height, sheet.width)
    top, left = sheet.start
    for number, row in enumerate(sheet.to_python(), top + 1):
        if row.count("") < len(row) and any(cells := [_shown(value) for value in row]):
            yield Cells(number, [""] * left + cells)


def _shown(value: object) -> str:
    """A value as a spreadsheet would show it: 12, not 12.0, and 0.3, not 0.30000000000000004."""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e18 else f"{value:.15g}"
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    return str(value).strip()


def _check_area(height: int, width: int) -> None:
    if height * width > MAX_CELLS:
        raise UnreadableError("too large", f"a sheet spans over {MAX_CELLS:,} cells; delete stray cells or save as CSV")


def _column(letters: str) -> int:
    index = 0
    for letter in letters.upper():
        index = index * 26 + ord(letter) - ord("A") + 1
    return index - 1


def _scan_xlsx(archive: ZipParts) -> dict[str, Targets]:
    """Checks the size of all that calamine will unpack, and finds the hyperlinks, which it does not report."""
    linked = set()
    for name in archive.names():
        if name.endswith((".xml", ".rels", ".bin")):
            body = archive.read(name)
            height, columns = 0, set()
            for cell in _FILLED_CELL.finditer(body):
                height = max(height, int(cell[2]))
                columns.add(cell[1])
            _check_area(height, 1 + max((_column(letters.decode()) for letters in columns), default=0))
            if b"hyperlink " in body or b"HYPERLINK(" in body:
                linked.add(name)
    if not linked or "xl/workbook.xml" not in archive:
        return {}
    parts = archive.relationships("xl/workbook.xml")
    return {
        sheet.get("name", ""): _xlsx_targets(archive, part)
        for sheet in archive.xml("xl/workbook.xml").iter("{*}sheet")
        if (part := parts.get(attribute(sheet, "id"), ("", ""))[1]).lower() in linked
    }


def _xlsx_targets(archive: ZipParts, part: str) -> Targets:
    sheet, outside = archive.xml(part), archive.relationships(part)
    found = [(link.get("ref"), outside.get(attribute(link, "id"), ("", ""))[1]) for link in sheet.iter("{*}hyperlink")]
    for formula in sheet.iter("{*}f"):
        if match := _LINK_FORMULA.search(text_of(formula)):
            found.append((formula.getparent().get("r"), match[1]))
    places = ((re.match(r"([A-Z]+)(\d+)", place or ""), target) for place, target in found)
    return {(int(place[2]), _column(place[1])): target for place, target in places if place and target}


def _scan_xls(body: bytes) -> dict[str, Targets]:
    """Finds the password and the hyperlinks, which calamine does not report, among the records of [MS-XLS]."""
    import olefile

    container = olefile.OleFileIO(io.BytesIO(body))
    stream = container.openstream("Workbook" if container.exists("Workbook") else "Book").read()
    names: dict[int, str] = {}
    found: dict[str, Targets] = {}
    at, sheet = 0, ""
    while at + 4 <= len(stream):
        record, size = struct.unpack_from("<HH", stream, at)
        data = stream[at + 4 : at + 4 + size]
        sheet = names.get(at, sheet)
        if record == _XLS_PASSWORD:
            raise encrypted_error()
        if record == _XLS_SHEET and size > 8:
            names[struct.unpack_from("<I", data)[0]] = data[8:].decode("utf-16-le" if data[7] else "latin-1", "replace")
        elif record == _XLS_LINK and _XLS_URL_FOLLOWS in data:
            row, column = struct.unpack_from("<H2xH", data)
            target = data.partition(_XLS_URL_FOLLOWS)[2][4:].decode("utf-16-le", "replace")
            found.setdefault(sheet, {})[row + 1, column] = target.partition("\0")[0]
        at += 4 + size
    return found


def _scan_ods(archive: ZipParts) -> dict[str, Targets]:
    check_unlocked(archive)
    return {attribute(table, "name"): _ods_targets(table) for table in archive.xml("content.xml").iter("{*}table")}


def _ods_targets(table: Element) -> Targets:
    targets, height, width = {}, 0, 0
    for row in table.iter("{*}table-row"):
        number, column = height + 1, 0
        height += repeats(row, "number-rows-repeated")
        for cell in row:
            if (link := cell.find(".//{*}a")) is not None:
                targets[number, column] = attribute(link, "href")
            elif formula := _LINK_FORMULA.search(attribute(cell, "formula")):
                targets[number, column] = formula[1]
            column += repeats(cell, "number-columns-repeated")
            if len(cell) or attribute(cell, "value-type"):
                width = max(width, column)
                _check_area(height, width)
    return targets
