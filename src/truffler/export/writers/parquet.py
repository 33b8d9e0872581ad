"""Parquet, with a document or a passage a row. A column's type follows from its name, never from its values."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import IO, Any

from truffler.export.batch import Batch
from truffler.export.records import FIELDS, OPTIONAL_FIELDS, PASSAGE_FIELDS
from truffler.export.writers.json import line
from truffler.export.writers.passages import passage_records
from truffler.types.errors import missing_extra

try:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter
except ImportError:
    raise missing_extra("Parquet", "parquet") from None

GROUP_ROWS = 4096
_GROUP_CHARACTERS = 32_000_000

_TEXT, _TEXTS, _TIME = pa.string(), pa.list_(pa.string()), pa.timestamp("ms", "UTC")
_CONCEPT = pa.struct({"label": _TEXT, "concept": _TEXT, "confidence": pa.float64(), "words": _TEXTS})
_NUMBERS = ("id", "word_count", "cluster", "duplicate_of", "depth", "passage", "page", "start", "end")
# Many readers have no map type, so fields with names of their own inside, such as `metadata`, are text that holds JSON.
_TYPES = {
    **dict.fromkeys((*FIELDS, *OPTIONAL_FIELDS, *PASSAGE_FIELDS), _TEXT),
    **dict.fromkeys(_NUMBERS, pa.int64()),
    **dict.fromkeys(("kept", "mark"), pa.bool_()),
    **dict.fromkeys(("keywords", "tags", "notes", "reservations", "links", "headings", "footnotes"), _TEXTS),
    **dict.fromkeys(("found_at", "changed_at", "checked_at", "gone_at"), _TIME),
    "score": pa.float64(),
    "concepts": pa.list_(_CONCEPT),
}


def write_documents(batch: Batch, stream: IO[bytes]) -> None:
    _write(batch.records(), _schema(batch, ()), stream)


def write_passages(batch: Batch, stream: IO[bytes]) -> None:
    _write(passage_records(batch), _schema(batch, PASSAGE_FIELDS), stream)


def _schema(batch: Batch, own: tuple[str, ...]) -> pa.Schema:
    columns = {name: _type_of(name, own) for name in (*batch.fields, *own)}
    if batch.vectors:
        columns |= {"vector": pa.list_(pa.float32(), batch.vectors.width), "vector_model": _TEXT}
    if batch.sync:
        columns |= {"deleted": pa.bool_(), "synced_at": _TEXT}
    return pa.schema(columns)


def _type_of(name: str, own: tuple[str, ...]) -> pa.DataType:
    """A named field or an attribute may have several values."""
    if name in (*FIELDS, *OPTIONAL_FIELDS, *own):
        return _TYPES[name]
    return _TEXT if name.startswith("metadata.") else _TEXTS


def _write(rows: Iterable[dict[str, Any]], schema: pa.Schema, stream: IO[bytes]) -> None:
    with ParquetWriter(stream, schema, compression="zstd") as writer:
        for group in _row_groups(rows):
            columns = [_column([row.get(field.name) for row in group], field.type) for field in schema]
            writer.write_table(pa.table(columns, schema=schema))


def _row_groups(rows: Iterable[dict[str, Any]]) -> Iterator[list[dict[str, Any]]]:
    group, characters = [], 0
    for row in rows:
        group.append(row)
        characters += sum(len(value) for value in row.values() if isinstance(value, str))
        characters += sum(map(len, row.get("links") or ()))
        if len(group) >= GROUP_ROWS or characters >= _GROUP_CHARACTERS:
            yield group
            group, characters = [], 0
    if group:
        yield group


def _column(values: list[Any], type: pa.DataType) -> pa.Array:
    if type == _TIME:
        values = [value and datetime.fromisoformat(value) for value in values]
    elif type == _TEXT:
        values = [value if value is None else _text(value) for value in values]
    elif type == _TEXTS:
        values = [value and list(map(_text, value)) for value in values]
    return pa.array(values, type)


def _text(value: Any) -> bytes:
    """A page's JSON may hold half a surrogate pair, which has no UTF-8 form."""
    return value.encode(errors="replace") if isinstance(value, str) else line(value)
