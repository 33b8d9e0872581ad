"""Tells a format by its bytes. A name or a content type decides only between formats that are all plain text."""

import re
from pathlib import PurePosixPath

from truffler.reading.documents.archive import GZIP, ZipParts, encrypted_error
from truffler.reading.feed_parser import root_name
from truffler.types.errors import UnreadableError
from truffler.types.reading import Original
from truffler.web.charset import decode_markup

RECORD_TYPE = "application/x-truffler-record+json"
SPREADSHEETS = frozenset({"xlsx", "xlsb", "xls", "ods"})

_HEAD = 4096
_SIGNATURES = re.compile(
    rb"""(?P<zip>PK\x03\x04|PK\x05\x06) | (?P<ole>\xd0\xcf\x11\xe0) | (?P<rtf>(?:\xef\xbb\xbf)?\s*\{\\rtf)
    | (?P<pdf>\s*%PDF-) | (?P<postscript>%!PS)
    | (?P<image>\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|RIFF....WEBP|BM....\x00{4})""",
    re.VERBOSE | re.DOTALL,
)
_FIRST_TAG = re.compile(rb"(?:\s|<\?.*?>|<!--.*?-->)*+<(!doctype\s+)?([a-z][\w:.-]*)(?=[\s/>\[])", re.DOTALL | re.I)
_PAGE_TAGS = frozenset({b"html", b"head", b"body"})
_FRAGMENT_TAG = re.compile(rb"title|meta|link|script|style|div|p|h[1-6]|table|a|b|br|font|center|iframe|ul|pre|main")
# The bytes that the WHATWG sniffing standard calls binary, less those that word processors leave in text.
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_MAIL_HEADER = re.compile(rb"^(from|to|subject|date|received|message-id|mime-version|content-type):", re.I | re.M)
_MAIL_START = re.compile(rb"From \S+ .*\n[\w-]+:|[\w-]+:")
_SUFFIXES = {
    "csv": "csv", "tsv": "csv", "tab": "csv", "md": "markdown", "markdown": "markdown", "txt": "text",
    "json": "json", "jsonl": "json", "ndjson": "json", "yaml": "yaml", "yml": "yaml", "xml": "xml", "eml": "eml",
    "mht": "eml", "mhtml": "eml", "html": "html", "htm": "html", "xhtml": "html", "css": "code", "js": "code",
}  # fmt: skip
_SUBTYPES = {
    "html": "html", "xhtml+xml": "html", "csv": "csv", "tab-separated-values": "csv", "markdown": "markdown",
    "x-markdown": "markdown", "json": "json", "yaml": "yaml", "x-yaml": "yaml", "xml": "xml", "rfc822": "eml",
    "css": "code", "javascript": "code", "x-javascript": "code",
}  # fmt: skip
_OPEN_DOCUMENTS = {b"opendocument.text": "odt", b"opendocument.spreadsheet": "ods", b"opendocument.presentation": "odp",
                   b"opendocument.graphics": "odg", b"epub": "epub"}  # fmt: skip
_OFFICE_PARTS = {"word/": "docx", "ppt/": "pptx", "xl/workbook.bin": "xlsb", "xl/": "xlsx"}
_OLE_STREAMS = {"WordDocument": "doc", "Workbook": "xls", "Book": "xls", "PowerPoint Document": "ppt"}


def detect(original: Original) -> str:
    """A lower-case word. Besides the readable formats: zip (an archive of files), gzip, image and binary."""
    if original.content_type == RECORD_TYPE:
        return "record"
    head = original.body[:_HEAD]
    if head.startswith(GZIP):
        return "gzip"
    if signature := _SIGNATURES.match(head):
        if signature.lastgroup == "zip":
            return _zip_format(ZipParts(original.body))
        return _ole_format(original.body) if signature.lastgroup == "ole" else str(signature.lastgroup)
    return _text_format(decode_markup(head, original.content_type).encode(), original)


def _text_format(head: bytes, original: Original) -> str:
    first = _FIRST_TAG.match(head)
    tag = first[2].lower() if first else b""
    if tag in _PAGE_TAGS:
        return "html"
    # Readers accept a PDF whose header follows some stray output of the script that served it.
    if b"%PDF-1." in head[:1024] and b"%%EOF" in original.body[-1024:]:
        return "pdf"
    if len(_BINARY.findall(head)) > 1 + len(head) // 100:
        return "binary"
    hint = _hint(original)
    if tag:
        return _markup_format(tag, head, hint)
    if head.lstrip().startswith(b"<?xml") and hint != "html":
        return "xml"
    if hint in ("", "eml") and _is_mail(head):
        return "eml"
    return hint if hint not in ("", "eml", "xml") else "text"


def _markup_format(tag: bytes, head: bytes, hint: str) -> str:
    if tag == b"svg":
        return "drawing"
    is_declared = head.lstrip().startswith(b"<?xml") and not _FRAGMENT_TAG.fullmatch(tag)
    if is_declared or tag == b"rdf:rdf" or root_name(head.decode()):
        return "xml"
    return hint or ("html" if _FRAGMENT_TAG.fullmatch(tag) else "xml")


def _is_mail(head: bytes) -> bool:
    headers = re.split(rb"\r?\n\r?\n", head, maxsplit=1)[0]
    return bool(_MAIL_START.match(head)) and len(_MAIL_HEADER.findall(headers)) >= 2


def _hint(original: Original) -> str:
    subtype = original.content_type.partition(";")[0].strip().lower().partition("/")[2]
    if claimed := _SUBTYPES.get(subtype) or _SUBTYPES.get(subtype.rpartition("+")[2]):
        return claimed
    name = original.name or original.url.partition("?")[0]
    named = _SUFFIXES.get(PurePosixPath(name.lower().removesuffix(".gz")).suffix[1:], "")
    return named or ("text" if subtype == "plain" else "")


def _zip_format(archive: ZipParts) -> str:
    if "mimetype" in archive:
        declared = archive.read("mimetype")[:200]
        return next((kind for mark, kind in _OPEN_DOCUMENTS.items() if mark in declared), "zip")
    if "META-INF/container.xml" in archive:
        return "epub"
    if "[Content_Types].xml" in archive:
        for prefix, kind in _OFFICE_PARTS.items():
            if any(name.startswith(prefix) for name in archive.names()):
                return kind
    return "zip"


def _ole_format(body: bytes) -> str:
    import io

    import olefile

    try:
        container = olefile.OleFileIO(io.BytesIO(body))
    except Exception:  # olefile lets every kind of error through on a corrupt file.
        raise UnreadableError("damaged", "its container is cut short or corrupt") from None
    if container.exists("EncryptedPackage"):
        raise encrypted_error()
    return next((kind for stream, kind in _OLE_STREAMS.items() if container.exists(stream)), "binary")
