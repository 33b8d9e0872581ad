"""What word processors have in common: paragraphs with fields, scripts and notes, which may stand in a table."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import NamedTuple

from truffler.reading.documents.builder import TextBuilder
from truffler.reading.notation import subscript, superscript

FIELD_BEGIN, FIELD_RESULT, FIELD_END = "\x13", "\x14", "\x15"
"""Word's own marks around a field's instruction and the result that is shown."""

_INNERMOST_FIELD = re.compile("\x13([^\x13-\x15]*)(?:\x14([^\x13-\x15]*))?\x15")
_OPEN_INSTRUCTION = re.compile("\x13[^\x14]*")
_HYPERLINK = re.compile(r'\s*HYPERLINK\s+(?:"([^"]+)"|([^\s\\]\S*))', re.I)
_MAX_FIELD_DEPTH = 20
_RAISED, _LOWERED, _SHIFT_END = "\ufdd2", "\ufdd3", "\ufdd4"
_SHIFTED = re.compile("([\ufdd2\ufdd3])[^\ufdd2-\ufdd4]*\ufdd4(?:\\1[^\ufdd2-\ufdd4]*\ufdd4)*")
_NO_SHIFTS = dict.fromkeys(map(ord, _RAISED + _LOWERED + _SHIFT_END))
_SHOWN = re.compile("[^\x00-\x1f]+")
MAX_COLUMNS = 63
"""Word's own limit."""
_SAME_EDGE = 60
"""In twentieths of a point."""


class _Row(NamedTuple):
    cells: list[str]
    merged_up: set[int]
    edges: Sequence[int]


def shifted(text: str, rise: float) -> str:
    """Marks a run as raised or lowered, by the sign of `rise`. One exponent may come in several runs."""
    return _SHOWN.sub(f"{_RAISED if rise > 0 else _LOWERED}\\g<0>{_SHIFT_END}", text) if rise else text


def with_scripts(marked: str) -> str:
    """The text with its `shifted` runs written as superscripts and subscripts."""
    if _SHIFT_END not in marked:
        return marked
    return _SHIFTED.sub(
        lambda runs: (superscript if runs[1] == _RAISED else subscript)(runs[0].translate(_NO_SHIFTS)), marked
    ).translate(_NO_SHIFTS)


def hyperlink(target: str, words: str) -> str:
    quoted = target.replace('"', "%22")
    return f'{FIELD_BEGIN}HYPERLINK "{quoted}"{FIELD_RESULT}{words}{FIELD_END}' if target else words


class ParagraphWriter:
    """Writes a word processor's paragraphs to a `TextBuilder`, resolving fields and assembling tables."""

    def __init__(self, builder: TextBuilder) -> None:
        self.builder = builder
        self._cell: list[str] = []
        self._row: list[str] = []
        self._merged_up: set[int] = set()
        self._rows: list[_Row] = []
        self._note: list[str] | None = None

    def paragraph(self, marked: str, *, level: int = 0, depth: int | None = None, in_cell: bool = False) -> None:
        """`level` is that of a heading, and `depth` that of a list item."""
        text = self.resolve_fields(marked)
        if in_cell or self._note is not None:
            (self._cell if self._note is None else self._note).append(text)
            return
        self.end_table()
        if level:
            self.builder.heading(text, level)
        elif depth is not None:
            self.builder.item(text, depth)
        else:
            self.builder.paragraph(text)

    @contextmanager
    def note(self, number: int) -> Iterator[None]:
        """The paragraphs that are written within are the note of this number."""
        self.end_table()
        self._note = paragraphs = list[str]()
        yield
        self._note = None
        self.builder.note(number, " ".join(paragraphs))

    def end_cell(self, *, merged_up: bool = False) -> None:
        """A cell that is merged with the one above repeats it, so that its row can be read alone."""
        if merged_up:
            self._merged_up.add(len(self._row))
        self._row.append(" ".join(self._cell))
        self._cell = []

    def end_row(self, edges: Sequence[int] = (), merged_up: Sequence[int] = ()) -> None:
        """RTF and Word 97 describe cells with their row: by their right edges, and by which are merged upward."""
        if any(self._cell):
            self.end_cell()
        self._rows.append(_Row(self._row, self._merged_up.union(merged_up), edges))
        self._row, self._merged_up = [], set()

    def end_table(self) -> None:
        if self._rows or self._row or self._cell:
            self.end_row()
            self.builder.table(_grid(self._rows))
            self._rows, self._cell = [], []

    def resolve_fields(self, marked: str) -> str:
        """The text without its fields' instructions. Hyperlinks go to the builder."""
        links = []

        def result(field: re.Match[str]) -> str:
            if link := _HYPERLINK.match(field[1].translate(_NO_SHIFTS)):
                links.append((link[1] or link[2], with_scripts(field[2] or "")))
            return field[2] or ""

        for _ in range(_MAX_FIELD_DEPTH):
            marked, found = _INNERMOST_FIELD.subn(result, marked)
            if not found:
                break
        # A table of contents is one field over many paragraphs.
        text = with_scripts(_OPEN_INSTRUCTION.sub("", marked))
        for target, anchor in links:
            self.builder.link(target, anchor, text)
        return text


def _grid(rows: list[_Row]) -> Iterator[list[str]]:
    """Each row with its cells in their own columns."""
    lines: list[int] = []
    # Rows with as many cells as each other have the same columns, however unevenly they are ruled.
    if len({len(row.cells) for row in rows if row.cells}) > 1:
        for edge in sorted(set(chain(*(row.edges for row in rows)))):
            lines += [edge] if not lines or edge - lines[-1] > _SAME_EDGE else []
    above: list[str] = []
    for row in rows:
        cells: list[str] = []
        for at, cell in enumerate(row.cells):
            cells.append(cell.strip() or "".join(above[len(cells) : len(cells) + (at in row.merged_up)]))
            if at < len(row.edges) and len(lines) <= MAX_COLUMNS:
                cells += [""] * (min(bisect_left(lines, row.edges[at] - _SAME_EDGE) + 1, len(lines)) - len(cells))
        yield (above := cells)
