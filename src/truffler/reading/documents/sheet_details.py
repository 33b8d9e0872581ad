"""Reads from a workbook what calamine does not report: its size before loading, links, number formats and scripts."""

import io
import re
import struct
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import accumulate, count, pairwise, product

from truffler.reading.documents.archive import ZipParts, encrypted_error
from truffler.reading.documents.builder import TextBuilder
from truffler.reading.documents.number_formats import BUILT_IN, Formatter, formatter
from truffler.reading.documents.office import run_rise
from truffler.reading.documents.open_document import Text, check_unlocked, repeats
from truffler.reading.documents.paragraph_writer import ParagraphWriter, shifted, with_scripts
from truffler.reading.xml import Element, attribute, parse_xml, text_of
from truffler.types.errors import UnreadableError

MAX_CELLS = 20_000_000
"""In the rectangle around a sheet's values, empty cells too: calamine sets memory aside for each."""

_FILLED_CELL = re.compile(rb"<(?:\w+:)?c\s[^<>]{0,500}?\br=[\"']([A-Za-z]{1,4})(\d{1,9})[\"'][^<>]*+(?<!/)>")
_LINK_FORMULA = re.compile(r'HYPERLINK\(\s*"([^"]+)"', re.I)
_XLS_PASSWORD, _XLS_SHEET, _XLS_LINK = 0x002F, 0x0085, 0x01B8
_XLS_URL_FOLLOWS = bytes.fromhex("e0c9ea79f9bace118c8200aa004ba90b")
_XLS_FORMAT, _XLS_STYLE, _XLS_NUMBERS, _XLS_NUMBER = 0x041E, 0x00E0, 0x00BD, (0x0006, 0x0203, 0x027E)
_XLS_FONT, _XLS_STRINGS, _XLS_STRING, _XLS_CONTINUE = 0x0031, 0x00FC, 0x00FD, 0x003C
_STYLE = re.compile(rb"\ss=[\"'](\d{1,9})")
_SHARED_STRING = re.compile(rb"\st=[\"']s[\"'][^<>]*>\s*<(?:\w+:)?v>(\d{1,9})<")
_STRING_END = re.compile(rb"</(?:\w+:)?si>|<(?:\w+:)?si/>")
_LONG_TIME = re.compile(r"PT(\d+)H(\d\d)M(\d\d)S")
_SHOWN_WITH_MEANING = re.compile(r"^0\d|[^\d\s.,'’eE+-]")

Place = tuple[int, int]
"""A cell's row number and column index."""


@dataclass(slots=True)
class Details:
    """Of one sheet."""

    targets: dict[Place, str] = field(default_factory=dict)
    """Its hyperlinks."""
    shown: dict[Place, str | Formatter] = field(default_factory=dict)
    """The cells whose values alone would mislead, each with its text or with what makes that of its number."""
    merged: dict[Place, int] = field(default_factory=dict)
    """The cells that span several rows, each with the last of them."""


def sheet_details(body: bytes, kind: str) -> dict[str, Details]:
    """By the sheet's name. Raises UnreadableError for a workbook that is locked or too large to load."""
    scan = {"xlsx": _scan_xlsx, "xlsb": _scan_xlsx, "ods": _scan_ods}.get(kind)
    return scan(ZipParts(body)) if scan else _scan_xls(body)


def check_area(height: int, width: int) -> None:
    if height * width > MAX_CELLS:
        raise UnreadableError("too large", f"a sheet spans over {MAX_CELLS:,} cells; delete stray cells or save as CSV")


def _column(letters: str) -> int:
    index = 0
    for letter in letters.upper():
        index = index * 26 + ord(letter) - ord("A") + 1
    return index - 1


def _scan_xlsx(archive: ZipParts) -> dict[str, Details]:
    """Checks the size of all that calamine will unpack. Sheets may be too large to parse, so they are searched."""
    formats, strings = _xlsx_formats(archive), {}
    found: dict[str, Details] = defaultdict(Details)
    for name in sorted(archive.names(), key=lambda name: not name.endswith("sharedstrings.xml")):
        if name.endswith((".xml", ".rels", ".bin")):
            body = archive.read(name)
            if name.endswith("sharedstrings.xml") and b"vertAlign" in body:
                strings = _xlsx_scripts(body)
            found[name].shown = _xlsx_cells(body, formats, strings)
            if b"hyperlink " in body or b"HYPERLINK(" in body:
                found[name].targets = _xlsx_targets(archive, name)
    if "xl/workbook.xml" not in archive:
        return {}
    parts = archive.relationships("xl/workbook.xml")
    return {
        sheet.get("name", ""): found[parts.get(attribute(sheet, "id"), ("", ""))[1].lower()]
        for sheet in archive.xml("xl/workbook.xml").iter("{*}sheet")
    }


def _xlsx_formats(archive: ZipParts) -> dict[int, Formatter]:
    """By the number of the style."""
    if "xl/styles.xml" not in archive:
        return {}
    styles = archive.xml("xl/styles.xml")
    codes = {str(id): code for id, code in BUILT_IN.items()}
    codes |= {own.get("numFmtId", ""): own.get("formatCode", "") for own in styles.iterfind("{*}numFmts/*")}
    used = (codes.get(style.get("numFmtId", ""), "") for style in styles.iterfind("{*}cellXfs/*"))
    return {number: shown for number, code in enumerate(used) if (shown := formatter(code))}


def _xlsx_scripts(strings: bytes) -> dict[int, str]:
    """The shared strings that have raised or lowered runs, by their number."""
    found = {}
    for number, string in enumerate(_STRING_END.split(strings)):
        if b"vertAlign" in string and (start := string.find(b"<r>")) >= 0:
            runs = parse_xml(b"<si>%s</si>" % string[start:], recover=True).iterfind("r")
            found[number] = with_scripts(
                "".join(shifted(run.findtext("t", ""), run_rise(run.find("rPr"))) for run in runs)
            )
    return found


def _xlsx_cells(body: bytes, formats: dict[int, Formatter], strings: dict[int, str]) -> dict[Place, str | Formatter]:
    shown: dict[Place, str | Formatter] = {}
    height, columns = 0, set()
    for cell in _FILLED_CELL.finditer(body):
        height = max(height, int(cell[2]))
        columns.add(cell[1])
        string = _SHARED_STRING.search(body, cell.start(), cell.end() + 30) if strings else None
        style = _STYLE.search(cell[0]) if formats else None
        if how := (string and strings.get(int(string[1]))) or (style and formats.get(int(style[1]))):
            shown[int(cell[2]), _column(cell[1].decode())] = how
    check_area(height, 1 + max((_column(letters.decode()) for letters in columns), default=0))
    return shown


def _xlsx_targets(archive: ZipParts, part: str) -> dict[Place, str]:
    sheet, outside = archive.xml(part), archive.relationships(part)
    found = [(link.get("ref"), outside.get(attribute(link, "id"), ("", ""))[1]) for link in sheet.iter("{*}hyperlink")]
    for formula in sheet.iter("{*}f"):
        if match := _LINK_FORMULA.search(text_of(formula)):
            found.append((formula.getparent().get("r"), match[1]))
    places = ((re.match(r"([A-Z]+)(\d+)", place or ""), target) for place, target in found)
    return {(int(place[2]), _column(place[1])): target for place, target in places if place and target}


def _scan_xls(body: bytes) -> dict[str, Details]:
    found: dict[str, Details] = defaultdict(Details)
    codes, styles = dict(BUILT_IN), list[Formatter | None]()
    rises: list[int] = []
    strings: dict[int, str] = {}
    for sheet, record, (data, *continued) in _xls_records(body):
        if record == _XLS_LINK and _XLS_URL_FOLLOWS in data:
            row, column = struct.unpack_from("<H2xH", data)
            target = data.partition(_XLS_URL_FOLLOWS)[2][4:].decode("utf-16-le", "replace")
            found[sheet].targets[row + 1, column] = target.partition("\0")[0]
        elif record == _XLS_FORMAT and len(data) > 4:
            # Excel 5 has no flag for wide characters, and a shorter count.
            code, encoding = data[3:] if data[3] else data[5:], "utf-16-le" if data[3:5] == b"\0\1" else "latin-1"
            codes[int.from_bytes(data[:2], "little")] = code.decode(encoding, "replace")
        elif record == _XLS_STYLE:
            styles.append(formatter(codes.get(int.from_bytes(data[2:4], "little"), "")))
        elif record == _XLS_FONT:
            # No font has the number 4.
            rises += [{b"\1": 1, b"\2": -1}.get(data[8:9], 0)] * (2 if len(rises) == 3 else 1)
        elif record == _XLS_STRINGS and any(rises):
            with suppress(struct.error, IndexError):
                strings.update(_xls_scripts([data[8:], *continued], rises))
        elif record in (_XLS_NUMBERS, _XLS_STRING, *_XLS_NUMBER) and len(data) >= 10:
            found[sheet].shown.update(_xls_cells(record, data, styles, strings))
    return found


def _xls_records(body: bytes) -> list[tuple[str, int, list[bytes]]]:
    """The records of [MS-XLS], each with the name of its sheet, its type, and its data and their continuations."""
    import olefile

    container = olefile.OleFileIO(io.BytesIO(body))
    stream = container.openstream("Workbook" if container.exists("Workbook") else "Book").read()
    names: dict[int, str] = {}
    records: list[tuple[str, int, list[bytes]]] = []
    at, sheet = 0, ""
    while at + 4 <= len(stream):
        record, size = struct.unpack_from("<HH", stream, at)
        data = stream[at + 4 : at + 4 + size]
        sheet = names.get(at, sheet)
        if record == _XLS_PASSWORD:
            raise encrypted_error()
        if record == _XLS_SHEET and size > 8:
            names[struct.unpack_from("<I", data)[0]] = data[8:].decode("utf-16-le" if data[7] else "latin-1", "replace")
        if record == _XLS_CONTINUE and records:
            records[-1][2].append(data)
        elif data:
            records.append((sheet, record, [data]))
        at += 4 + size
    return records


def _xls_cells(
    record: int, data: bytes, styles: list[Formatter | None], strings: dict[int, str]
) -> Iterator[tuple[Place, str | Formatter]]:
    row, first, string = struct.unpack_from("<HH2xI", data)
    if record == _XLS_STRING and string in strings:
        yield (row + 1, first), strings[string]
    for at in range({_XLS_NUMBERS: (len(data) - 6) // 6, _XLS_STRING: 0}.get(record, 1)):
        (style,) = struct.unpack_from("<H", data, 4 + 6 * at)
        if style < len(styles) and (how := styles[style]):
            yield (row + 1, first + at), how


def _xls_scripts(parts: list[bytes], rises: list[int]) -> Iterator[tuple[int, str]]:
    """The shared strings that have runs, by their number. `rises` are those of the fonts."""
    data, ends, at = b"".join(parts), list(accumulate(map(len, parts))), 0
    for number in count():
        if at >= len(data):
            return
        left, flags = struct.unpack_from("<HB", data, at)
        runs = struct.unpack_from("<H", data, at + 3)[0] if flags & 8 else 0
        at += 3 + 2 * bool(flags & 8) + 4 * bool(flags & 4)
        phonetic, text = struct.unpack_from("<I", data, at - 4)[0] if flags & 4 else 0, ""
        while left:
            # Characters that go on in the next part say again there how wide they are.
            if at == ends[bisect_left(ends, at)]:
                flags, at = data[at], at + 1
            width = 1 + flags % 2
            taken = min(left, (ends[bisect_left(ends, at)] - at) // width)
            if not taken and at not in ends:
                return
            text += data[at : at + taken * width].decode("utf-16-le" if width == 2 else "latin-1", "replace")
            at, left = at + taken * width, left - taken
        fonts = [(0, 0), *struct.iter_unpack("<HH", data[at : at + 4 * runs]), (len(text), 0)]
        at += 4 * runs + phonetic
        if any(rises[font] for _, font in fonts):
            marked = (shifted(text[start:end], rises[font]) for (start, font), (end, _) in pairwise(fonts))
            yield number, with_scripts("".join(marked))


def _scan_ods(archive: ZipParts) -> dict[str, Details]:
    check_unlocked(archive)
    content = archive.xml("content.xml")
    text = Text(TextBuilder(), content)
    return {attribute(table, "name"): _ods_details(table, text) for table in content.iter("{*}table")}


def _ods_details(table: Element, text: Text) -> Details:
    details, height, width = Details(), 0, 0
    for row in table.iter("{*}table-row"):
        number, column = height + 1, 0
        height += repeats(row, "number-rows-repeated")
        for cell in row:
            first, column = column, column + repeats(cell, "number-columns-repeated")
            if not len(cell) and not attribute(cell, "value-type"):
                continue
            check_area(height, width := max(width, column))
            if (link := cell.find(".//{*}a")) is not None:
                details.targets[number, first] = attribute(link, "href")
            elif formula := _LINK_FORMULA.search(attribute(cell, "formula")):
                details.targets[number, first] = formula[1]
            if (rows := repeats(cell, "number-rows-spanned")) > 1:
                details.merged[number, first] = number + rows - 1
            if shown := _ods_shown(cell, text):
                details.shown |= dict.fromkeys(product(range(number, height + 1), range(first, column)), shown)
    return details


def _ods_shown(cell: Element, text: Text) -> str:
    """OpenDocument stores what a cell shows beside its value."""
    kind, paragraphs = attribute(cell, "value-type"), cell.findall("{*}p")
    if kind == "time" and (time := _LONG_TIME.fullmatch(attribute(cell, "time-value"))):
        return ":".join(time.groups())
    if kind in ("percentage", "currency", "float"):
        shown = " ".join(map(text_of, paragraphs))
        return shown if _SHOWN_WITH_MEANING.search(shown) and any(map(str.isdigit, shown)) else ""
    if text.rises and any(attribute(span, "style-name") in text.rises for span in cell.iter("{*}span")):
        return "\n".join(ParagraphWriter(TextBuilder()).resolve_fields(text.words(one, [])) for one in paragraphs)
    return ""
