"""A table's rows under the column names that a caller wants, and their cells as text or dates."""

import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache
from typing import Any

from truffler.reading.dates import written_date
from truffler.reading.documents.builder import one_line, printable

Wanted = Mapping[str, Sequence[str]]
"""For each column that the caller wants, its other names, best first."""

_SPREADSHEET_EPOCH = date(1899, 12, 30)


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    """Where it starts in the file; for rows wrapped in a JSON object, its place among them."""
    values: dict[str, Any]
    """The wanted columns that are filled, under the caller's names."""
    others: dict[str, Any]
    """The remaining columns that are filled, under the file's names."""
    source: dict[str, Any]
    """The whole row, under the file's names."""
    sheet: str | None = None
    """The name of its sheet: "" in CSV, and None in JSON."""

    @property
    def place(self) -> str:
        return _place(self.line, self.sheet)

    def text(self, name: str) -> str:
        return as_text(self.values.get(name))

    def identifier(self, name: str) -> str:
        """007 stays 007, and 12.0, which is what data frames make of 12, is 12."""
        return re.sub(r"^(0|[1-9]\d*)\.0$", r"\1", one_line(self.text(name)))

    def texts(self, name: str) -> list[str]:
        """The items of a JSON list, or the one value."""
        value = self.values.get(name)
        return [text for item in (value if isinstance(value, list) else [value]) if (text := as_text(item))]


@dataclass(frozen=True, slots=True)
class BadRow:
    line: int
    reason: str
    sheet: str | None = None

    @property
    def place(self) -> str:
        return _place(self.line, self.sheet)

    def __str__(self) -> str:
        return f"{self.place}: {self.reason}"


def _place(line: int, sheet: str | None) -> str:
    return f"line {line} of the sheet {sheet!r}" if sheet else f"line {line}"


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return printable(value).strip()
    if isinstance(value, list) and not any(isinstance(item, list) for item in value):
        texts = [text for item in value if (text := as_text(item))]
        return ("\n" if any(len(text) > 80 for text in texts) else "; ").join(texts)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else printable(json.dumps(value, ensure_ascii=False))


@lru_cache(maxsize=4096)
def as_date(text: str) -> str:
    """A cell's date as `written_date` gives it. A spreadsheet's serial number is a date too."""
    if serial := re.fullmatch(r"([1-6]\d{4})(?:[.,]\d+)?", text):
        return (_SPREADSHEET_EPOCH + timedelta(int(serial[1]))).isoformat()
    return written_date(text)


def column_key(name: str) -> str:
    return "".join(filter(str.isalnum, name[:200].casefold()))


class Columns:
    """Matches the names in a file to the columns that a caller wants."""

    def __init__(self, wanted: Wanted, required: Collection[str] = ()) -> None:
        self.required = required
        self._keys = {name: [column_key(alias) for alias in (name, *aliases)] for name, aliases in wanted.items()}

    def present(self, names: Iterable[str]) -> set[str]:
        keys = {column_key(name) for name in names if len(name) < 200}
        return {name for name, aliases in self._keys.items() if not keys.isdisjoint(aliases)}

    def count(self, names: Iterable[str]) -> int:
        return len(self.present(names))

    def row(self, line: int, source: dict[str, Any], sheet: str | None = None) -> Row:
        others = {name: value for name, value in source.items() if _is_filled(value)}
        names = {column_key(name): name for name in reversed(others)}
        values = {}
        for name, aliases in self._keys.items():
            if key := next((alias for alias in aliases if alias in names), None):
                values[name] = others.pop(names.pop(key))
        return Row(line, values, others, source, sheet)

    def checked_row(self, line: int, source: dict[str, Any], sheet: str | None = None) -> Row | BadRow:
        row = self.row(line, source, sheet)
        missing = [name for name in self.required if name not in row.values]
        return BadRow(line, f"it has no {' and no '.join(missing)}", sheet) if missing else row


def _is_filled(value: Any) -> bool:
    return bool(value) and not value.isspace() if isinstance(value, str) else value not in (None, [], {})
