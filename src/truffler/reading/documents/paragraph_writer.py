"""What word processors have in common: paragraphs that hold fields, and that may stand in the cells of a table."""

import re

from truffler.reading.documents.builder import TextBuilder

FIELD_BEGIN, FIELD_RESULT, FIELD_END = "\x13", "\x14", "\x15"
"""Word's own marks around a field's instruction and the result that is shown."""

_INNERMOST_FIELD = re.compile("\x13([^\x13-\x15]*)(?:\x14([^\x13-\x15]*))?\x15")
_OPEN_INSTRUCTION = re.compile("\x13[^\x14]*")
_HYPERLINK = re.compile(r'\s*HYPERLINK\s+(?:"([^"]+)"|([^\s\\]\S*))', re.I)
_MAX_FIELD_DEPTH = 20


def hyperlink(target: str, words: str) -> str:
    quoted = target.replace('"', "%22")
    return f'{FIELD_BEGIN}HYPERLINK "{quoted}"{FIELD_RESULT}{words}{FIELD_END}' if target else words


class ParagraphWriter:
    """Writes a word processor's paragraphs to a `TextBuilder`, resolving fields and assembling tables."""

    def __init__(self, builder: TextBuilder) -> None:
        self.builder = builder
        self._cell: list[str] = []
        self._row: list[str] = []
        self._rows: list[list[str]] = []

    def paragraph(self, marked: str, *, level: int = 0, depth: int | None = None, in_cell: bool = False) -> None:
        """`level` is that of a heading, and `depth` that of a list item."""
        text = self.resolve_fields(marked)
        if in_cell:
            self._cell.append(text)
            return
        self.end_table()
        if level:
            self.builder.heading(text, level)
        elif depth is not None:
            self.builder.item(text, depth)
        else:
            self.builder.paragraph(text)

    def end_cell(self) -> None:
        self._row.append(" ".join(self._cell))
        self._cell = []

    def end_row(self) -> None:
        if any(self._cell):
            self.end_cell()
        self._rows.append(self._row)
        self._row = []

    def end_table(self) -> None:
        if self._rows or self._row or self._cell:
            self.end_row()
            self.builder.table(self._rows)
            self._rows, self._cell = [], []

    def resolve_fields(self, marked: str) -> str:
        """The text without its fields' instructions. Hyperlinks go to the builder."""
        links = []

        def result(field: re.Match[str]) -> str:
            if link := _HYPERLINK.match(field[1]):
                links.append((link[1] or link[2], field[2] or ""))
            return field[2] or ""

        for _ in range(_MAX_FIELD_DEPTH):
            marked, found = _INNERMOST_FIELD.subn(result, marked)
            if not found:
                break
        # A table of contents is one field over many paragraphs.
        text = _OPEN_INSTRUCTION.sub("", marked)
        for target, anchor in links:
            self.builder.link(target, anchor, text)
        return text
