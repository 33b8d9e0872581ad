"""CSV and XLSX, as Excel wants them."""

import codecs
import json
import logging
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from truffler.export.batch import Batch
from truffler.export.records import printable

log = logging.getLogger(__name__)

CELL_UNITS = 32_767
"""Excel counts a cell's length in UTF-16 units."""
SHEET_ROWS = 1_048_575
"""Below the header."""

Cell = str | float | bool | None

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"-\d+(\.\d+)?", re.ASCII)
# Spreadsheets may split at semicolons and tabs as well as at commas, and what follows one could be a formula.
_NEEDS_QUOTES = re.compile('[,;\t"\r\n]')
_WIDE = ("url", "title", "description", "keywords", "concepts", "notes", "attributes", "text", "markdown", "found_on")


def write_csv(batch: Batch, stream: IO[bytes]) -> None:
    # Without the mark, Excel reads UTF-8 as the system's code page.
    stream.write(codecs.BOM_UTF8)
    stream.write(_csv_line(batch.fields))
    for number, row in enumerate(_rows(batch)):
        stream.write(_csv_line(map(_disarmed, row)))
        if number == SHEET_ROWS:
            log.warning("Excel opens only the first %s rows of a CSV file. XLSX holds more.", f"{SHEET_ROWS:,}")


def _csv_line(cells: Iterable[Cell]) -> bytes:
    texts = ("" if cell is None else str(cell) for cell in cells)
    line = ",".join('"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text for text in texts)
    # Readers skip a blank line, which a row of one empty cell would be.
    return (line or '""').encode() + b"\r\n"


def write_xlsx(batch: Batch, stream: IO[bytes]) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        # Given the stream itself, XlsxWriter would try to write to it again after it has failed.
        path = Path(scratch, "book.xlsx")
        book = Workbook(path, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        rows = _rows(batch)
        _write_sheet(book, batch.fields, islice(rows, SHEET_ROWS))
        for row in rows:
            _write_sheet(book, batch.fields, chain([row], islice(rows, SHEET_ROWS - 1)))
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
        with path.open("rb") as file:
            shutil.copyfileobj(file, stream)


def _write_sheet(book: Any, fields: Sequence[str], rows: Iterator[list[Cell]]) -> None:
    earlier = len(book.worksheets())
    sheet = book.add_worksheet(f"Documents {earlier + 1}" if earlier else "Documents")
    bold = book.add_format({"bold": True})
    for column, name in enumerate(fields):
        sheet.set_column(column, column, 45 if name in _WIDE else 24 if name.endswith("_at") else 14)
        sheet.write_string(0, column, name, bold)
    sheet.freeze_panes(1, 0)
    number = 0
    for number, row in enumerate(rows, 1):
        for column, cell in enumerate(row):
            if not isinstance(cell, str):
                sheet.write(number, column, cell)
            elif cell:
                # XlsxWriter takes a string between these two tags for markup, and copies it into the file unescaped.
                is_like_markup = cell.startswith("<r>") and cell.endswith("</r>")
                sheet.write_string(number, column, cell + " " * is_like_markup)
    sheet.autofilter(0, 0, number, len(fields) - 1)


def _rows(batch: Batch) -> Iterator[list[Cell]]:
    cut = 0
    for record in batch.records():
        whole = [_cell(name, value) for name, value in record.items()]
        row = [_fitted(cell) if isinstance(cell, str) else cell for cell in whole]
        cut += row != whole
        yield row
    if cut:
        log.warning(
            "Text too long for a cell was cut in %s of the rows, and ends in […]. JSON Lines keeps it all.",
            f"{cut:,}",
        )


def _cell(name: str, value: Any) -> Cell:
    if name == "concepts":
        value = [concept["label"] for concept in value]
    elif name == "attributes":
        value = [f"{key}: {each}" for key, values in value.items() for each in values]
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = ("\n" if name in ("notes", "links", "footnotes") else "; ").join(value)
    elif isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False)
    cell: Cell = printable(value) if isinstance(value, str) else value
    return cell


def _fitted(text: str) -> str:
    # One unit stays free for the character that keeps a cell from being read as a formula or as markup.
    room = CELL_UNITS - 1
    if len(text) <= room // 2 or len(units := text[: room + 1].encode("utf-16-le")) <= 2 * room:
        return text
    return units[: 2 * (room - 3)].decode("utf-16-le", "ignore") + "[…]"


def _disarmed(cell: Cell) -> Cell:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
