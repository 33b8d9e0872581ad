"""Tables whose rows are documents."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_hexdigest

from truffler.model.errors import UnreadableError
from truffler.model.reading import Original, Reading
from truffler.reading.documents.draft import Draft, one_line
from truffler.reading.tables import BadRow, Columns, Row, as_text, column_key, rows
from truffler.web.urls import resolve

COLUMNS = {
    "id": ("source id", "doc id", "document id", "record id", "identifier", "uid", "uuid", "docno"),
    "title": ("name", "headline", "heading", "document title", "article title"),
    "text": ("body", "content", "contents", "full text", "page content", "abstract", "abstract note", "description",
             "summary"),
    "url": ("link", "uri", "href", "web address", "website"),
}  # fmt: skip
_FACTS = {"author": "author", "authors": "author", "creator": "author", "date": "date", "published": "date",
          "year": "date", "doi": "doi", "licence": "licence", "license": "licence", "language": "language",
          "lang": "language"}  # fmt: skip
_MAX_PAIR_VALUE = 500
_COLUMNS = Columns(COLUMNS)


@dataclass(frozen=True, slots=True)
class Record:
    source_id: str
    title: str
    text: str
    url: str
    """Empty unless the row has a web address."""
    fields: dict[str, Any]
    """The other columns that are filled."""
    original: bytes
    """The row as JSON, which `read_record` reads."""


def records(path: Path) -> Iterator[Record | BadRow]:
    """Raises UnreadableError if the file as a whole cannot be read."""
    file_key = _digest(str(path.resolve()))[:8]
    first_lines: dict[str, int] = {}
    namesakes: Counter[str] = Counter()
    for row in rows(path, COLUMNS):
        if isinstance(row, BadRow):
            yield row
            continue
        if not row.values and not row.others:
            continue
        title, text, url, fields = _parts(row)
        source_id = row.identifier("id")
        if not source_id:
            # Not the line number: a row keeps its id when the table is sorted, and when its text is corrected.
            key = _digest(url or title or text)[:12]
            namesakes[key] += 1
            source_id = f"{one_line(path.name)}#{file_key}-{key}" + (f"-{namesakes[key]}" if namesakes[key] > 1 else "")
        elif source_id in first_lines:
            yield BadRow(row.line, f"its id {source_id!r} is taken by line {first_lines[source_id]}; give it another")
            continue
        else:
            first_lines[source_id] = row.line
        original = json.dumps(row.source, ensure_ascii=False).encode("utf-8", "backslashreplace")
        yield Record(source_id, title, text, url, fields, original)


def read_record(original: Original) -> Reading:
    try:
        source = json.loads(original.body)
    except (ValueError, RecursionError):
        source = None
    if not isinstance(source, dict):
        raise UnreadableError("damaged", "the record is not a JSON object")
    title, text, _, fields = _parts(_COLUMNS.row(1, source))
    draft = Draft(original.url)
    draft.title = title
    if text:
        draft.block(text)
    pairs = _pairs(fields)
    draft.pairs((name, value) for name, value in pairs if len(value) <= _MAX_PAIR_VALUE)
    for name, value in pairs:
        if fact := _FACTS.get(column_key(name)):
            draft.state(**{fact: value})
    return draft.reading("record", structured=False)


def _parts(row: Row) -> tuple[str, str, str, dict[str, Any]]:
    address = row.text("url")
    url = resolve(address) or ""
    fields = row.others if url or not address else {"url": address} | row.others
    text = row.text("text")
    if not text and "text" not in _COLUMNS.present(row.source):
        text = "\n".join(f"{name}: {value}" for name, value in _pairs(fields))
    return one_line(row.text("title")), text, url, fields


def _pairs(fields: dict[str, Any]) -> list[tuple[str, str]]:
    """An object inside the row, such as `metadata`, gives its own names and values."""
    flat = (
        pair
        for name, value in fields.items()
        for pair in (value.items() if isinstance(value, dict) else [(name, value)])
    )
    return [(one_line(name), text) for name, value in flat if (text := one_line(as_text(value)))]


def _digest(text: str) -> str:
    return xxh3_64_hexdigest(text.encode("utf-8", "backslashreplace"))
