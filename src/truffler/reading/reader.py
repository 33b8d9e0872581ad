"""Turns the bytes of any page or file into a reading."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from truffler.language.detect import detect_language
from truffler.reading.documents import (
    epub,
    mail,
    ocr,
    office,
    open_document,
    pdf,
    plain,
    powerpoint97,
    rtf,
    sheets,
    word97,
)
from truffler.reading.documents.archive import GZIP, gunzip
from truffler.reading.documents.builder import one_line
from truffler.reading.formats import SPREADSHEETS, detect
from truffler.reading.html import read_html
from truffler.reading.listings import read_listing
from truffler.reading.records import read_record
from truffler.reading.services import recognising
from truffler.reading.services.imports import Imports
from truffler.types.errors import UnreadableError
from truffler.types.reading import Original, Reading, ReadOptions

_READERS: dict[str, Callable[[Original, str], Reading]] = {
    "text": plain.read_text,
    "json": plain.read_text,
    "yaml": plain.read_text,
    "csv": plain.read_csv,
    "markdown": plain.read_markdown,
    "xml": plain.read_xml,
    "docx": office.read_docx,
    "pptx": office.read_pptx,
    "doc": word97.read_doc,
    "ppt": powerpoint97.read_ppt,
    "rtf": rtf.read_rtf,
    "epub": epub.read_epub,
    "eml": mail.read_mail,
    **dict.fromkeys(("odt", "odp", "odg"), open_document.read_open_document),
    **dict.fromkeys(SPREADSHEETS, sheets.read_workbook),
}
_UNSUPPORTED = {
    "zip": "it is a zip archive; give it to `truffler add` to read the files in it",
    "image": "it is an image; use --ocr to read the text in it",
    "drawing": "it is an SVG drawing",
    "code": "it is a script or a style sheet",
    "postscript": "it is PostScript; convert it to PDF",
}
_DATA = frozenset({"csv", "json", "yaml", "xml", "service", "catalogue", *SPREADSHEETS})
"""Formats whose first line is no title."""
_MAY_DESCRIBE = frozenset({"json", "yaml", "xml", "text", "code", "html"})
"""Servers label descriptions of services as any of these."""
_PAGE_START = re.compile(rb"\s*<(?:!doctype html|html)", re.IGNORECASE)
_MAX_TITLE = 150
_MAX_DESCRIPTION = 300
_MAX_GZIP_LAYERS = 3


def read(original: Original, options: ReadOptions, *, careful: bool, put_off: bool = False) -> Reading:
    """Raises UnreadableError for a file that cannot be read, whatever is wrong with it.

    With `put_off`, a page's Markdown, anchors and pairs are left to `Reading.write_markdown`.
    """
    for _ in range(_MAX_GZIP_LAYERS):
        if original.body.startswith(GZIP):
            original = replace(original, body=gunzip(original.body))
    if not original.body or original.body.isspace():
        raise UnreadableError("empty", "there is nothing in it")
    kind = detect(original)
    reading = _service(original, kind) or (
        read_html(original, options, careful=careful, put_off=put_off)
        if kind == "html"
        else _document(original, kind, options)
    )
    # Looking for services in a whole page would slow every crawl. On the web, those who want them look themselves.
    if not original.url or (reading.type == "html" and len(reading.text) < recognising.SHELL_CHARACTERS):
        reading = _with_services(original, reading)
    if not careful:
        reading.markdown = ""
    if reading.type != "html" or not reading.language:
        reading.language = detect_language(reading.text or reading.title, reading.language)
    if not reading.title and reading.type != "record":
        reading.title = _title(reading, original)
    reading.description = reading.description or _description(reading)
    return reading


def _service(original: Original, kind: str) -> Reading | None:
    if kind not in _MAY_DESCRIBE or _PAGE_START.match(original.body):
        return None
    imports = Imports(original.url)
    found = recognising.read_file(original, imports)
    return recognising.as_reading(found, imports) if found else None


def _with_services(original: Original, reading: Reading) -> Reading:
    """A page that describes a service stays a page, unless it is only the frame around a description."""
    imports = Imports(original.url)
    found = recognising.read_within(original, reading, imports)
    is_held = any(service.format.startswith("OpenAPI") for service in found.services)
    if is_held and len(reading.text) < recognising.SHELL_CHARACTERS:
        return replace(recognising.as_reading(found, imports), robots=reading.robots, links=reading.links)
    recognising.note(reading, found, imports)
    return reading


def _document(original: Original, kind: str, options: ReadOptions) -> Reading:
    if kind == "record":
        return read_record(original)
    # A list of URLs on a site is a sitemap. Among a user's files it is a text like any other.
    if (kind == "xml" or (kind == "text" and original.url)) and (listing := read_listing(original)):
        return listing
    try:
        reading = _dispatch(original, kind, options)
    except UnreadableError:
        raise
    except (MemoryError, RecursionError):
        raise UnreadableError("too large", "it needs too much memory or nests too deeply") from None
    except Exception as error:
        # A corrupt file can trip a parser anywhere.
        raise UnreadableError("damaged", f"it is not a valid {kind} file ({type(error).__name__})") from error
    if not reading.text.strip():
        raise UnreadableError("empty", "there is no text in it")
    return reading


def _dispatch(original: Original, kind: str, options: ReadOptions) -> Reading:
    if kind == "pdf":
        return pdf.read_pdf(original, ocr=options.ocr)
    if kind == "image" and options.ocr:
        return ocr.read_image(original)
    if kind not in _READERS:
        raise UnreadableError("unsupported format", _UNSUPPORTED.get(kind, "it is not a page, a document or text"))
    return _READERS[kind](original, kind)


def _title(reading: Reading, original: Original) -> str:
    """The first line if it could be a heading, or else the file's name."""
    first = one_line(reading.text[:1000].lstrip().partition("\n")[0])
    if reading.type not in _DATA and len(first) <= _MAX_TITLE and any(map(str.isalpha, first)):
        return first
    name = original.name or unquote(urlsplit(original.url).path)
    return one_line(PurePosixPath(name.removesuffix(".gz")).stem) or _shortened(first, _MAX_TITLE)


def _description(reading: Reading) -> str:
    """The opening of the first paragraph that is longer than a heading."""
    lines = [line for line in reading.text[:3000].split("\n") if line.strip() != reading.title]
    start = next((at for at, line in enumerate(lines) if len(line) >= 60), 0)
    return _shortened(" ".join(" ".join(lines[start:])[: 2 * _MAX_DESCRIPTION].split()), _MAX_DESCRIPTION)


def _shortened(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    if (stop := text.rfind(". ", limit // 5, limit)) > 0:
        return text[: stop + 1]
    space = text.rfind(" ", limit // 2, limit)
    return text[: space if space > 0 else limit - 1] + "…"
