"""Tables whose rows are documents."""

import json
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_hexdigest

from truffler.model.errors import UnreadableError
from truffler.model.reading import Original, Reading
from truffler.reading.columns import BadRow, Columns, Row, as_date, as_text, column_key
from truffler.reading.documents.draft import Draft, one_line
from truffler.reading.tables import rows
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
          "lang": "language", "abstract": "description", "abstract note": "description",
          "description": "description", "summary": "description"}  # fmt: skip
_MAX_PAIR_VALUE = 500
_EXPORTED = frozenset({"found_at", "word_count", "duplicate_of"})
"""Columns by which truffler's own export is known. In other tables, a `source_id` beside an `id` names a source."""
_COLUMNS = Columns(COLUMNS)


@dataclass(frozen=True, slots=True)
class Record:
    source_id: str
    title: str
    text: str
    url: str
    """Empty unless the row has a web address."""
    original: bytes
    """The row as JSON, which `read_record` reads."""


def records(path: Path, known_as: str | None = None) -> Iterator[Record | BadRow]:
    """Raises UnreadableError if the file as a whole cannot be read. `known_as` stands for a path that will not last."""
    file_key = _digest(known_as or str(path.resolve()))[:8]
    first_lines: dict[str, int] = {}
    # Namesakes are found in a reading of their own, and a pipe can be read only once.
    piped = None if path.is_file() else list(rows(path, COLUMNS))
    keys: _Keys | None = None
    for row in piped or rows(path, COLUMNS):
        if isinstance(row, BadRow):
            yield row
            continue
        if not row.values and not row.others:
            continue
        title, text, url, _ = _parts(row)
        source_id = _given_id(row, first_lines)
        if not source_id:
            keys = keys or _Keys(piped or rows(path, COLUMNS, quiet=True))
            source_id = f"{one_line(path.name)}#{file_key}-{keys.take(row)}"
        elif source_id in first_lines:
            yield BadRow(row.line, f"its id {source_id!r} is taken by line {first_lines[source_id]}; give it another")
            continue
        else:
            first_lines[source_id] = row.line
        original = json.dumps(row.source, ensure_ascii=False).encode("utf-8", "backslashreplace")
        yield Record(source_id, title, text, url, original)


def _given_id(row: Row, taken: Container[str]) -> str:
    own = row.identifier("id")
    if _EXPORTED.isdisjoint(row.source) or "source_id" not in row.source:
        return own
    # A collection's records come from many tables, so their ids may repeat.
    first = one_line(as_text(row.source["source_id"])) or own
    return f"{first}#{own}" if first in taken else first


class _Keys:
    """Keys for rows with no id, from as little of a row as tells it from the others, and never from its place."""

    def __init__(self, table: Iterable[Row | BadRow]) -> None:
        self._contents: dict[str, set[str]] = defaultdict(set)
        self._taken: Counter[str] = Counter()
        for row in table:
            if isinstance(row, Row) and not row.identifier("id"):
                *partial, whole = _digests(row)
                for key in partial:
                    self._contents[key].add(whole)

    def take(self, row: Row) -> str:
        key = next(key for key in _digests(row) if len(self._contents.get(key, ())) < 2)
        self._taken[key] += 1
        return key + (f"-{self._taken[key]}" if self._taken[key] > 1 else "")


def _digests(row: Row) -> list[str]:
    """Of the row's name; of that with its title and author; with all its fields; and with its text too."""
    title, text, url, fields = _parts(row)
    pairs = sorted((column_key(name), value) for name, value in _pairs(fields))
    authors = [value for name, value in pairs if _FACTS.get(name) == "author"]
    parts = [url or title or text, repr([title, authors]), repr(pairs), repr(sorted(text.splitlines()))]
    return [_digest("\n".join(parts[:count]))[:12] for count in range(1, len(parts) + 1)]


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
    facts = [(fact, value) for name, value in pairs if (fact := _FACTS.get(column_key(name)))]
    facts = [(fact, as_date(value) if fact == "date" else value) for fact, value in facts]
    # The first statement of a fact stands, so the fullest date and description go first.
    for fact, value in sorted(facts, key=lambda pair: -len(pair[1]) if pair[0] in ("date", "description") else 1):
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
