"""Reads the characters of a PDF page, with their places, into fragments of lines."""

import ctypes
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any

from truffler.reading.documents.bidi import RIGHT_TO_LEFT, logical_order
from truffler.reading.documents.builder import one_line
from truffler.reading.documents.reading_order import WIDEST_SPACE, Fragment, in_rows
from truffler.reading.notation import subscript, superscript

# PDFium marks a hyphen at the end of a line, and lets the next line follow without a space.
_LINE_END_HYPHENS = "\x02\ufffe"
_WORD = re.compile(f"[^\\s{_LINE_END_HYPHENS}]+[{_LINE_END_HYPHENS}]?|[{_LINE_END_HYPHENS}]")
# Words whose two ends do not tell where all their characters stand.
_UNEVEN = re.compile(f"\\d|[{RIGHT_TO_LEFT}]|\\w[^\\w{_LINE_END_HYPHENS}]\\W")
_HAS_RIGHT_TO_LEFT = re.compile(f"[{RIGHT_TO_LEFT}]")
_LIGATURE = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\u2f00-\u2fd5]")
_ACCENTS = {"¨": "\u0308", "´": "\u0301", "ˆ": "\u0302", "˜": "\u0303", "ˇ": "\u030c", "¸": "\u0327"}
_LOOSE_ACCENT = re.compile("[¨´ˆ][aeiıouAEIOU]|˜[anoN]|ˇ[cerszCRSZ]|¸[cC]")
_STACKED_FRACTION = re.compile(r"(?<![^\W\d])([⁰¹²³⁴-⁹]+)([₀-₉]+)(?!\w)")
_LONGEST_SCRIPT = 15


@dataclass(slots=True)
class _Run:
    """Characters of one size on one baseline. Its place is measured along and across its own direction."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    angle: int
    follows_space: bool


def page_fragments(layer: Any) -> tuple[list[Fragment], list[str]]:
    """The fragments that run in the page's main direction, and the texts that do not, such as stamps and watermarks."""
    runs = _with_vertical_lines(list(_runs(layer)))
    angles: Counter[int] = Counter()
    for run in runs:
        angles[run.angle] += len(run.text)
    main = max(angles, key=angles.__getitem__, default=0)
    turned = [_text(piece) for piece in _pieces([run for run in runs if run.angle != main])]
    pieces = _mended(list(_pieces([run for run in runs if run.angle == main])))
    fragments = [_fragment(piece, number) for number, piece in enumerate(pieces)]
    return [fragment for fragment in fragments if fragment.text], list(filter(None, turned))


def _letters(text: str) -> str:
    """Ligatures and Arabic shapes as letters, and accents put on their letters: TeX prints "ö" as "¨" and then "o"."""
    if text.isascii():
        return text
    text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    return _LOOSE_ACCENT.sub(
        lambda found: unicodedata.normalize("NFC", found[0][1].replace("ı", "i") + _ACCENTS[found[0][0]]), text
    )


def _runs(layer: Any) -> Iterator[_Run]:
    """Asking PDFium for each character's place is slow, so most words are measured by their first and last."""
    import pypdfium2.raw as raw

    text = layer.get_text_range()
    if len(text) != layer.count_chars():
        text = "".join(chr(min(raw.FPDFText_GetUnicode(layer, n), 0x10FFFF)) for n in range(layer.count_chars()))
    measure = _measurer(layer.raw, text)
    for word in _WORD.finditer(text):
        start, end = word.span()
        run = measure(start)
        last = measure(end - 1) if end - start > 1 else run
        if _continues(run, last) and not _UNEVEN.search(word[0]):
            run.text, run.right = word[0], last.right
            yield run
        else:
            is_apart = bool(_HAS_RIGHT_TO_LEFT.search(word[0]))
            for following in map(measure, range(start + 1, end)):
                if not is_apart and _continues(run, following):
                    run.text, run.right = run.text + following.text, following.right
                else:
                    yield run
                    run = following
            yield run


def _with_vertical_lines(runs: list[_Run]) -> list[_Run]:
    """Chinese and Japanese may run down the page in upright characters. Such a line counts as a turned one."""
    stacked = set()
    for at, (one, other) in enumerate(pairwise(runs)):
        is_below = (
            0.5 < (one.baseline - other.baseline) / one.size < 1.5 and abs(one.left - other.left) < one.size * 0.7
        )
        if is_below and len(one.text) == len(other.text) == 1 and max(one.text, other.text) >= "\u2e80":
            stacked |= {at, at + 1}
    if 2 * len(stacked) < len(runs):
        return runs
    return [
        run if run.angle else _Run(run.text, -run.baseline, run.size - run.baseline, run.left, run.size, 270, False)
        for run in runs
    ]


def _measurer(handle: Any, text: str) -> Callable[[int], _Run]:
    import pypdfium2.raw as raw

    box, matrix, x, y = raw.FS_RECTF(), raw.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()

    def measure(index: int) -> _Run:
        raw.FPDFText_GetLooseCharBox(handle, index, box)
        raw.FPDFText_GetMatrix(handle, index, matrix)
        raw.FPDFText_GetCharOrigin(handle, index, x, y)
        stated, spaced = raw.FPDFText_GetFontSize(handle, index), text[index - 1].isspace()
        turn = math.atan2(matrix.b, matrix.a) + math.pi * (stated < 0)
        cos, sin = math.cos(turn), math.sin(turn)
        size = abs(stated * (matrix.d * cos - matrix.c * sin))
        # A bitmap font has its scale in itself.
        size = round(size if size > 2 else max(min(box.top - box.bottom, 1000), 1), 1)
        # The lines of a recognised scan lean a little.
        if abs(sin) < 0.1 < cos:
            return _Run(text[index], box.left, box.right, y.value, size, 0, spaced)
        left, right = sorted((box.left * cos + box.bottom * sin, box.right * cos + box.top * sin))
        angle = round(math.degrees(turn) / 10) * 10 % 360
        return _Run(text[index], left, right, y.value * cos - x.value * sin, size, angle, spaced)

    return measure


def _continues(run: _Run, last: _Run) -> bool:
    return run.size == last.size and abs(run.baseline - last.baseline) < 0.05 * run.size and last.left >= run.left


def _pieces(runs: list[_Run]) -> Iterator[list[_Run]]:
    """The runs that were drawn one after another on a line, up to a gap that could part two columns."""
    piece: list[_Run] = []
    left = right = 0.0
    for run in runs:
        if piece:
            before = piece[-1]
            size = max(run.size, before.size)
            gap = max(run.left - right, left - run.right)
            rise = abs(run.baseline - before.baseline) / size
            if rise > (0.3 if run.left < before.left - size else 0.8) or gap > WIDEST_SPACE * size:
                yield piece
                piece = []
        left, right = (min(left, run.left), max(right, run.right)) if piece else (run.left, run.right)
        piece.append(run)
    if piece:
        yield piece


def _mended(pieces: list[list[_Run]]) -> list[list[_Run]]:
    """Joins the pieces of a line that touch, though they were drawn apart."""
    mended: dict[int, list[_Run]] = {}
    for row in in_rows([_fragment(piece, number, worded=False) for number, piece in enumerate(pieces)]):
        last: Fragment | None = None
        for one in row:
            gap = (one.left - last.right) / one.size if last else math.inf
            if last and -0.5 < gap < WIDEST_SPACE and abs(one.baseline - last.baseline) < 0.1 * one.size:
                mended[last.drawn] += pieces[one.drawn]
                last.right = one.right
            else:
                mended[one.drawn], last = pieces[one.drawn], one
    return [mended[number] for number in sorted(mended)]


def _main_run(piece: list[_Run]) -> _Run:
    """A run of the size and on the baseline that the others are raised or lowered from."""
    sizes: dict[float, int] = {}
    for run in piece:
        sizes[run.size] = sizes.get(run.size, 0) + len(run.text)
    usual = max(sizes, key=sizes.__getitem__)
    size = usual if sizes[usual] > _LONGEST_SCRIPT else max(size for size in sizes if size < 2 * usual)
    return max((run for run in piece if run.size == size), key=lambda run: len(run.text))


def _fragment(piece: list[_Run], drawn: int, *, worded: bool = True) -> Fragment:
    main = _main_run(piece)
    left, right = min(run.left for run in piece), max(run.right for run in piece)
    return Fragment(_text(piece) if worded else "", left, right, main.baseline, main.size, drawn)


def _text(piece: list[_Run]) -> str:
    main = _main_run(piece)
    if any(_HAS_RIGHT_TO_LEFT.match(run.text) for run in piece):
        return one_line(_letters(logical_order(_glyphs(piece, main.size))))
    shifts = [_shift(run, main) for run in piece]
    words = [piece[0].text]
    for (before, run), (one, other) in zip(pairwise(piece), pairwise(shifts), strict=True):
        gap = (run.left - before.right) / main.size
        # PDFium breaks the line at every change of baseline, and that is no space.
        words.append(" " * (gap > 0.15 or (run.follows_space and one is other)) + run.text)
    groups = groupby(zip(shifts, words, strict=True), key=lambda pair: pair[0])
    text = "".join(shift("".join(word for _, word in group)) for shift, group in groups)
    text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "ignore")
    text = re.sub(f"[{_LINE_END_HYPHENS}]|\xad$", "-", text)
    return one_line(_STACKED_FRACTION.sub(r"\1⁄\2", _letters(text)))


def _shift(run: _Run, main: _Run) -> Callable[[str], str]:
    if not 0.4 * main.size < run.size < 0.9 * main.size or len(run.text) > _LONGEST_SCRIPT:
        return str
    rise = (run.baseline - main.baseline) / main.size
    return superscript if rise > 0.15 else subscript if rise < -0.05 else str


def _glyphs(piece: list[_Run], size: float) -> list[str]:
    """What is seen from left to right: spaces, and glyphs with their marks. PDFium's own order is only half turned."""
    glyphs: list[str] = []
    before: _Run | None = None
    marks = [run for run in piece if unicodedata.combining(run.text[0])]
    bases = sorted((run for run in piece if not unicodedata.combining(run.text[0])), key=lambda run: run.left)
    for mark in marks if bases else ():
        min(bases, key=lambda run: abs(run.left + run.right - mark.left - mark.right)).text += mark.text
    main = _main_run(piece)
    for run in bases:
        if before and (run.left, run.right) == (before.left, before.right):
            # The letters of a ligature share its place. PDFium has turned them round, and lam always precedes alef.
            glyphs[-1] = glyphs[-1] + run.text if glyphs[-1] == "ل" and run.text in "اأإآ" else run.text + glyphs[-1]
        else:
            glyphs += [" "] * bool(before and run.left - before.right > 0.15 * size)
            text = _shift(run, main)(run.text)
            glyphs += [text] if _HAS_RIGHT_TO_LEFT.match(text) else text
        before = run
    return glyphs
