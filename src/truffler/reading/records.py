"""Tables whose rows are documents."""

import json
import logging
from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_hexdigest

from truffler.reading.columns import BadRow, Columns, Row, as_date, as_text, column_key
from truffler.reading.dates import is_ambiguous, order_shown, written_date
from truffler.reading.documents.builder import TextBuilder, one_line
from truffler.reading.summary_rows import without_summary_rows
from truffler.reading.tables import rows
from truffler.types.errors import UnreadableError
from truffler.types.reading import Original, Reading
from truffler.web.urls import resolve

log = logging.getLogger(__name__)

COLUMNS = {
    "id": ("source id", "doc id", "document id", "record id", "identifier", "uid", "uuid", "docno"),
    "title": ("name", "headline", "heading", "document title", "article title"),
    "text": ("body", "content", "contents", "full text", "page content", "abstract", "abstract note", "description",
             "summary"),
    "url": ("link", "uri", "href", "web address", "website"),
}  # fmt: skip
_FACT_COLUMNS = {
    "author": ("authors", "creator"),
    "date": ("year", "published", "issued", "publication date", "publication year", "date published", "year published",
             "published date", "published at", "published on", "date of publication", "year of publication",
             "pub date", "pub year", "date issued", "issue date", "dc:date", "dc:date issued", "dcterms:issued"),
    "description": ("abstract", "abstract note", "summary"),
    "doi": (),
    "language": ("lang",),
    "licence": ("license",),
}  # fmt: skip
_FACTS = {column_key(name): fact for fact, names in _FACT_COLUMNS.items() for name in (fact, *names)}
_SETTLED = "truffler:dates"
"""The key in a record's original for the dates that only the rest of its table could settle."""
_LONG_VALUE = 500
"""A longer value is prose, and keeps its line breaks."""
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
    key: str
    """What tells it from the table's other rows: its id, and more if that is repeated."""
    other_keys: tuple[str, ...]
    """The keys that it would have among fewer or more namesakes. No other row has them."""


def records(path: Path, known_as: str | None = None) -> Iterator[Record | BadRow]:
    """Raises UnreadableError if the file as a whole cannot be read. `known_as` stands for a path that will not last."""

    def notice(text: str) -> None:
        log.warning("%s: %s.", path.name, text)

    def table(*, quiet: bool) -> Iterator[Row | BadRow]:
        found = without_summary_rows(rows(path, COLUMNS, quiet=quiet), (lambda _: None) if quiet else notice)
        return (row for row in found if isinstance(row, BadRow) or row.values or row.others)

    # Namesakes and the order of dates are found in a reading of their own, and a pipe can be read only once.
    piped = None if path.is_file() else list(table(quiet=False))
    keys, dates = _Keys(f"{one_line(path.name)}#{_digest(known_as or str(path.resolve()))[:8]}-"), TableDates()
    # A file that breaks off still gives the rows before the break, and then the same error.
    with suppress(UnreadableError):
        for row in table(quiet=True) if piped is None else piped:
            if isinstance(row, Row):
                keys.see(row)
                dates.see(row)
    given: set[str] = set()
    for row in table(quiet=False) if piped is None else piped:
        if isinstance(row, BadRow):
            yield row
            continue
        title, text, url, _ = _parts(row)
        key, other_keys = keys.take(row)
        if source_id := _given_id(row, given):
            given.add(source_id)
        original = json.dumps(dates.settled(row), ensure_ascii=False).encode("utf-8", "backslashreplace")
        yield Record(source_id or key, title, text, url, original, key, other_keys)
    if keys.repeated:
        notice(f"several rows have the id {keys.repeated!r}; each row is kept as a document of its own")
    if dates.unsettled:
        notice(dates.unsettled_notice())


class TableDates:
    """Settles the dates of a table's records that cannot be read alone. It must `see` all the rows first."""

    def __init__(self) -> None:
        self._orders: dict[tuple[str | None, str], set[str]] = defaultdict(set)
        self.unsettled = 0
        self._first_unsettled = ""

    def see(self, row: Row) -> None:
        for name, cell in _date_cells(row):
            if order := order_shown(cell):
                self._orders[row.sheet, name].add(order)

    def settled(self, row: Row) -> dict[str, Any]:
        """The row's source, with such dates added in full under `_SETTLED`."""
        dates = {}
        for name, cell in _date_cells(row):
            orders = self._orders[row.sheet, name]
            if (date := written_date(cell, orders)) != written_date(cell):
                dates[cell] = date
            if is_ambiguous(cell, orders):
                self.unsettled += 1
                self._first_unsettled = self._first_unsettled or f"{cell[:30]!r} in {row.place}"
        return row.source | {_SETTLED: dates} if dates else row.source

    def unsettled_notice(self) -> str:
        more = f" and {self.unsettled - 1:,} more" if self.unsettled > 1 else ""
        return (
            f"the date {self._first_unsettled}{more} could be read in several ways, so at most the year counts. "
            "Write dates as YYYY-MM-DD and add the table again"
        )


def _date_cells(row: Row) -> list[tuple[str, str]]:
    cells = ((name, value) for name, value in _flat(row.others) if _FACTS.get(column_key(name)) == "date")
    return [(name, one_line(as_text(value))) for name, value in cells]


def _given_id(row: Row, taken: Container[str]) -> str:
    own = row.identifier("id")
    if _EXPORTED.isdisjoint(row.source) or "source_id" not in row.source:
        return own
    # A collection's records come from many tables, so their ids may repeat.
    first = one_line(as_text(row.source["source_id"])) or own
    return f"{first}#{own}" if first in taken else first


class _Keys:
    """Keys for rows, from as little of a row as tells it from the others, and never from its line."""

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._first_content: dict[str, str] = {}
        self._shared: set[str] = set()
        self._taken: Counter[str] = Counter()
        self.repeated = ""
        """The first id that several rows have."""

    def see(self, row: Row) -> None:
        *partial, whole = self._candidates(row)
        for key in partial:
            if self._first_content.setdefault(key, whole) != whole:
                self._shared.add(key)

    def take(self, row: Row) -> tuple[str, tuple[str, ...]]:
        """The row's key, and its other candidates."""
        candidates = self._candidates(row)
        key = next(key for key in candidates if key not in self._shared)
        self._taken[key] += 1
        if (key != candidates[0] or self._taken[key] > 1) and row.identifier("id") == candidates[0]:
            self.repeated = self.repeated or candidates[0]
        if self._taken[key] > 1:
            return f"{key}{'#' if _given_id(row, ()) else '-'}{self._taken[key]}", ()
        return key, tuple(other for other in candidates if other != key)

    def _candidates(self, row: Row) -> list[str]:
        """From the least particular to the whole row."""
        if not (id := _given_id(row, ())):
            return [self._prefix + digest for digest in _digests(row)]
        # In truffler's own export, the document's number tells the records of several tables apart.
        own = row.identifier("id")
        within = f"{id}#{own}" if own != id else f"{id}#{row.sheet}" if row.sheet else id
        name = row.text("url") or row.text("title")
        return [id, within, *(f"{within}#{_digest(part)[:12]}" for part in (name, repr(row.source)))]


def _digests(row: Row) -> list[str]:
    """Of the row's name; of that with its title and author; with all its fields; and with its text too."""
    title, text, url, fields = _parts(row)
    pairs = sorted((column_key(name), value) for name, value in _pairs(fields))
    authors = [value for name, value in pairs if _FACTS.get(name) == "author"]
    parts = [url or title or text, repr([title, authors]), repr(pairs), repr(sorted(text.splitlines()))]
    return [_digest("\n".join(parts[:count]))[:12] for count in range(1, len(parts) + 1)]


def stored_row(original: bytes) -> Row:
    try:
        source = json.loads(original)
    except (ValueError, RecursionError):
        source = None
    if not isinstance(source, dict):
        raise UnreadableError("damaged", "the record is not a JSON object")
    return _COLUMNS.row(1, source)


def read_record(original: Original) -> Reading:
    row = stored_row(original.body)
    settled = row.others.pop(_SETTLED, None)
    dates = settled if isinstance(settled, dict) else {}
    title, text, _, fields = _parts(row)
    builder = TextBuilder(original.url)
    builder.title = title
    if text:
        builder.block(text)
    pairs = _pairs(fields)
    if pairs:
        cells = ((one_line(name).rstrip(": "), as_text(value)) for name, value in _flat(fields))
        builder.metadata["pairs"] = [
            [name, cell if len(cell) > _LONG_VALUE else one_line(cell)] for name, cell in cells if cell
        ]
    facts = [(fact, value) for name, value in pairs if (fact := _FACTS.get(column_key(name)))]
    stated = [str(dates.get(value, as_date(value))) for fact, value in facts if fact == "date"]
    if date := max(stated, key=len, default=""):
        builder.metadata["date"] = date
    # The first statement of a fact stands, so the fullest description goes first.
    for fact, value in sorted(facts, key=lambda pair: -len(pair[1]) if pair[0] == "description" else 1):
        if fact != "date":
            builder.set_metadata(**{fact: value})
    return builder.reading("record", structured=False)


def _parts(row: Row) -> tuple[str, str, str, dict[str, Any]]:
    address = row.text("url")
    url = resolve(address) or ""
    fields = row.others if url or not address else {"url": address} | row.others
    text = row.text("text")
    if not text and "text" not in _COLUMNS.present(row.source):
        text = "\n".join(f"{name}: {value}" for name, value in _pairs(fields))
    return one_line(row.text("title")), text, url, fields


def _flat(fields: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """An object inside the row, such as `metadata`, gives its own names and values."""
    for name, value in fields.items():
        yield from value.items() if isinstance(value, dict) else [(name, value)]


def _pairs(fields: dict[str, Any]) -> list[tuple[str, str]]:
    return [(one_line(name), text) for name, value in _flat(fields) if (text := one_line(as_text(value)))]


def _digest(text: str) -> str:
    return xxh3_64_hexdigest(text.encode("utf-8", "backslashreplace"))
