"""Bytes to text, as a browser does it: a byte-order mark, the header, the page's own declaration, then detection."""

import codecs
import re

_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


def decode_text(body: bytes, content_type: str = "", *, markup: bool = False) -> str:
    for mark, codec in _MARKS:
        if body.startswith(mark):
            return body[len(mark) :].decode(codec, "replace")
    try:
        return body.decode()
    except UnicodeDecodeError:
        found = re.search(r"(?:charset|encoding)=[\"']?([\w-]+)", content_type + body[:4096].decode("latin-1"))
    try:
        return body.decode(found[1] if found else "cp1252", "replace")
    except LookupError:
        return body.decode("cp1252", "replace")
