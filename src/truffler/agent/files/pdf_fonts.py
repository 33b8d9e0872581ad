"""What the bytes of a PDF's strings mean, font by font."""

from __future__ import annotations

import re
from bisect import bisect_right
from typing import Any

from .pdf_objects import Pdf, Stream

UNKNOWN = "\ufffd"

_MOST_RANGES = 8000
_GLYPHS = {"space": " ", "hyphen": "-", "period": ".", "comma": ",", "quoteright": "'", "germandbls": "ß"}
_LETTERS = re.compile(
    r"([A-Za-z]|ff?[il]|ff|[AO]E|[ao]e)(?:acute|grave|circumflex|dieresis|tilde|cedilla|ring|caron|slash)?"
)
_ASCII_NAME = re.compile("[a-z]{3,}")


class Font:
    def __init__(self, pdf: Pdf, font: dict[str, Any]) -> None:
        self._width = 2 if font.get("Subtype") == "Type0" else 1
        encoding = pdf.get(font.get("Encoding"))
        base = encoding.get("BaseEncoding") if isinstance(encoding, dict) else encoding
        self._codec = "mac_roman" if base == "MacRomanEncoding" else "cp1252"
        self._ranges: list[tuple[int, int, str]] = []
        """The first code, the last, and the text of the first."""
        if isinstance(cmap := pdf.get(font.get("ToUnicode")), Stream):
            self._read_map(pdf, pdf.data(cmap))
        elif isinstance(encoding, dict):
            self._read_differences(pdf.get(encoding.get("Differences")) or [])
        self._ranges.sort()
        self._firsts = [first for first, _, _ in self._ranges]
        self._known: dict[bytes, str] = {}

    def text(self, string: bytes) -> str:
        if not self._ranges and self._width == 1:
            return string.decode(self._codec, "replace")
        codes = (string[at : at + self._width] for at in range(0, len(string), self._width))
        return "".join([self._known.get(code) or self._look_up(code) for code in codes])

    def _look_up(self, code: bytes) -> str:
        number = int.from_bytes(code, "big")
        at = bisect_right(self._firsts, number)
        first, last, text = self._ranges[at - 1] if at else (0, -1, "")
        if number <= last and text:
            text = text[:-1] + chr(min(ord(text[-1]) + number - first, 0x10FFFF))
        else:
            text = code.decode(self._codec, "replace") if self._width == 1 else UNKNOWN
        self._known[code] = text
        return text

    def _read_map(self, pdf: Pdf, cmap: bytes) -> None:
        for word, values, _ in pdf.operations(cmap):
            if word == "endbfchar":
                for code, text in zip(values[::2], values[1::2]):
                    self._add(_number(code), _number(code), text)
            elif word == "endbfrange":
                for first, last, texts in zip(map(_number, values[::3]), map(_number, values[1::3]), values[2::3]):
                    if isinstance(texts, list):
                        for code, text in enumerate(texts, first):
                            self._add(code, code, text)
                    else:
                        self._add(first, last, texts)
            if len(self._ranges) >= _MOST_RANGES:
                return

    def _add(self, first: int, last: int, text: Any) -> None:
        if isinstance(text, bytes) and len(self._ranges) < _MOST_RANGES:
            self._ranges.append((first, last, text[:16].decode("utf-16-be", "replace")))

    def _read_differences(self, differences: list[Any]) -> None:
        code = 0
        for item in differences[:600]:
            if isinstance(item, str):
                self._ranges.append((code, code, _glyph(item)))
            code = code + 1 if isinstance(item, str) else int(item)


def _number(code: bytes) -> int:
    return int.from_bytes(code[:4], "big")


def _glyph(name: str) -> str:
    """Accents are dropped, as the relevance model drops them. Other standard names are of digits and signs."""
    name = name.partition(".")[0].replace("_", "")
    if letters := _LETTERS.fullmatch(name):
        return letters[1]
    if re.fullmatch("uni[0-9A-F]{4}", name):
        return chr(int(name[3:], 16))
    return _GLYPHS.get(name) or (" " if _ASCII_NAME.fullmatch(name) else UNKNOWN)
