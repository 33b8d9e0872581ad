"""The words on a PDF's first pages, in the order in which they are drawn."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, BinaryIO

from ..errors import EncryptedError
from .pdf_fonts import UNKNOWN, Font
from .pdf_objects import Pdf, Stream, listed

_MOST_PAGES, _MOST_FONTS, _DEEPEST = 20, 8, 5
_WORD_GAP = -170  # thousandths of the font's size; kerning is less
_SHIFT = "\uffff"
"""Stands for a move along the line. Some writers make one for each word, and others for each letter."""
_ILLEGIBLE = re.compile(f"[{UNKNOWN}\0-\x08\x0e-\x1a\ue000-\uf8ff]")
_A_CAPTION = 100  # characters for each page


def pdf_text(file: BinaryIO, enough: int) -> str | None:
    """None if it is a scan, or in fonts that do not say what their letters are. May raise `EncryptedError`."""
    pdf = Pdf(file)
    if "Encrypt" in pdf.trailer:
        raise EncryptedError
    reader, pages = _Reader(pdf, enough), 0
    for contents, resources in islice(_pages(pdf, pdf.get(pdf.trailer["Root"])["Pages"], None, 0), _MOST_PAGES):
        pages += 1
        for stream in listed(pdf.get(contents)):
            if reader.length < enough:
                reader.draw(pdf.get(stream), resources, 0)
    text = "".join(reader.pieces)
    text = text.replace(_SHIFT, "" if text.count(" ") > len(text) / 20 or text.count(_SHIFT) > len(text) / 3 else " ")
    text = re.sub(r"\s+", " ", re.sub(r"-\n+(?=[a-z])", "", text)).strip()
    is_scan = reader.has_pictures and len(text) < _A_CAPTION * (pages + 1)
    return None if is_scan or len(_ILLEGIBLE.findall(text)) >= len(text) / 5 else text


def _pages(pdf: Pdf, node: Any, resources: Any, depth: int) -> Iterator[tuple[Any, Any]]:
    node = pdf.get(node)
    resources = node.get("Resources", resources)
    if "Kids" not in node:
        yield node.get("Contents"), resources
    elif depth < 2 * _DEEPEST:
        kids, node = pdf.get(node["Kids"])[:_MOST_PAGES], None
        for kid in kids:
            yield from _pages(pdf, kid, resources, depth + 1)


class _Reader:
    def __init__(self, pdf: Pdf, enough: int) -> None:
        self._pdf = pdf
        self._enough = enough
        self._fonts: dict[str, Font] = {}
        self._font = Font(pdf, {})
        self._height = self._base = 0.0
        self.pieces: list[str] = []
        self.length = 0
        self.has_pictures = False

    def draw(self, stream: Stream, resources: Any, depth: int) -> None:
        pdf = self._pdf
        resources = pdf.get(resources) or {}
        fonts, forms = (pdf.get(resources.get(name)) or {} for name in ("Font", "XObject"))
        for word, values, _ in pdf.operations(pdf.data(stream)):
            if self.length >= self._enough:
                return
            if word in ("Tj", "TJ", "'", '"') and values:
                self._show(values[-1], is_new_line=word[0] != "T")
            elif word in ("Td", "TD", "Tm", "T*", "BT"):
                self._move(word, values)
            elif word == "Tf" and values:
                self._choose(fonts.get(values[0]))
            elif word == "Do" and (form := pdf.get(forms.get(values[0]))) and form.head.get("Subtype") == "Form":
                if depth < _DEEPEST // 2:
                    self.draw(form, form.head.get("Resources", resources), depth + 1)
            elif word in ("Do", "BI"):
                self.has_pictures = True

    def _show(self, shown: Any, *, is_new_line: bool) -> None:
        if is_new_line:
            self.pieces.append("\n")
        for item in listed(shown):
            if isinstance(item, bytes) and self.length < self._enough:
                self.pieces.append(self._font.text(item[: self._enough]))
                self.length += len(self.pieces[-1])
            elif isinstance(item, float) and item < _WORD_GAP:
                self._separate(" ")

    def _move(self, word: str, values: list[Any]) -> None:
        if word == "BT":
            self._base = 0.0
            return
        self._base = self._base - 10 if word == "T*" else values[-1] + (0 if word == "Tm" else self._base)
        self._separate(_SHIFT if abs(self._base - self._height) < 0.01 else "\n")
        self._height = self._base

    def _separate(self, mark: str) -> None:
        if self.pieces and self.pieces[-1] in (_SHIFT, mark):
            self.pieces.pop()
        self.pieces.append(mark)

    def _choose(self, font: Any) -> None:
        """The fonts last used stay at hand."""
        key = repr(font)
        self._font = self._fonts.pop(key) if key in self._fonts else Font(self._pdf, self._pdf.get(font) or {})
        self._fonts[key] = self._font
        if len(self._fonts) > _MOST_FONTS:
            del self._fonts[next(iter(self._fonts))]
