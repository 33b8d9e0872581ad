"""Which encoding a page is in."""

from __future__ import annotations

import codecs
import re
from contextlib import suppress

_DECLARED_WITHIN, _TRIED_BYTES = 16_384, 65_536
_CHARSET = re.compile(rb"""charset\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
_META = re.compile(rb"<meta\s[^<>]{0,500}", re.IGNORECASE)
# A label means what it means in a browser.
_WIDER = {"ascii": "cp1252", "iso8859-1": "cp1252", "gb2312": "gb18030", "gbk": "gb18030", "shift_jis": "cp932"}
_MARKS = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}


def encoding_of(body: bytes, content_type: str) -> str:
    for mark, name in _MARKS.items():
        if body.startswith(mark):
            return name
    for claim in (content_type.encode(errors="replace"), *_META.findall(body[:_DECLARED_WITHIN])):
        if found := _CHARSET.search(claim):
            with suppress(LookupError, ValueError):
                name = codecs.lookup(found[1].decode()).name
                if b"<a>".decode(name, "replace") == "<a>":
                    return _WIDER.get(name, name)
    try:
        codecs.getincrementaldecoder("utf-8")().decode(body[:_TRIED_BYTES])
    except UnicodeDecodeError:
        return "cp1252"
    return "utf-8"
