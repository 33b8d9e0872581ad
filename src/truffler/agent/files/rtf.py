"""The opening text of an RTF document."""

from __future__ import annotations

import re
from typing import BinaryIO

MAGIC = b"{\\rtf"

_MOST_BYTES, _DEEPEST = 2_000_000, 1000
_TOKEN = re.compile(
    rb"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|((?:\\'[0-9a-fA-F]{2}){1,4000})|\\(.)|([{}])|[^\\{}\r\n]+", re.S
)
# Groups that hold no text of the document. So is any group that begins with \*.
_NOT_TEXT = frozenset(b"fonttbl colortbl stylesheet info pict object fldinst listtable listoverridetable".split())
_BREAKS = frozenset(b"par line tab cell row sect page".split())


def rtf_text(file: BinaryIO, enough: int) -> str | None:
    text, codec, fallback = "", "cp1252", 1
    is_hidden, outer, follows_unicode = False, list[bool](), False
    for token in _TOKEN.finditer(file.read(_MOST_BYTES)):
        word, number, hexadecimal, symbol, brace = token.groups()
        # A \u character is followed by its spelling for readers that lack Unicode.
        skipped, follows_unicode = fallback if follows_unicode else 0, word == b"u"
        if brace == b"{":
            outer.append(is_hidden)
        elif brace:
            is_hidden = outer.pop() if outer else False
        elif word in _NOT_TEXT or symbol == b"*":
            is_hidden = True
        elif word == b"ansicpg" and number:
            codec = f"cp{int(number)}"
        elif word == b"uc" and number:
            fallback = int(number)
        elif is_hidden:
            pass
        elif word:
            text += chr(int(number) % 0x10000) if word == b"u" and number else " " * (word in _BREAKS)
        elif symbol:
            text += " "
        else:
            spelled = bytes.fromhex(hexadecimal.replace(b"\\'", b"").decode()) if hexadecimal else token[0]
            text += spelled[skipped:enough].decode(codec, "replace")
        if len(text) >= enough or len(outer) > _DEEPEST:
            break
    return text.strip() or None
