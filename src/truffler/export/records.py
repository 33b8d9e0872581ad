"""A document as named fields: what every format is written from."""

import dataclasses
import json
import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from truffler.types.document import Document
from truffler.types.errors import UsageError

if TYPE_CHECKING:
    from truffler.store.database import Database

FIELDS = (
    *("id", "url", "source_id", "title", "description", "author", "date", "licence", "doi", "site", "language"),
    *("type", "kind", "word_count", "score", "kept", "mark", "keywords", "concepts", "relation", "cluster"),
    *("tags", "notes", "attributes", "duplicate_of", "via", "found_on", "anchor", "depth"),
    *("found_at", "changed_at", "checked_at", "gone_at", "hash", "reservations"),
    *("text", "markdown", "links", "metadata", "verdict", "quotations"),
)
BRIEF_FIELDS = FIELDS[: FIELDS.index("text")]
PATH = "path"
"""The field with a local file's absolute path. No format holds it unless the user names it."""
OPTIONAL_FIELDS = (PATH, "footnotes")
"""Those that can be named besides `FIELDS`."""
PASSAGE_FIELDS = ("passage", "passage_id", "headings", "link", "page", "start", "end", "grade", "text", "markdown")
FACTS = ("author", "date", "licence", "doi")

_NESTED = ("attributes", "metadata")
_METADATA = "select metadata from bodies"
# What XML forbids, and what would steer a terminal.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def split_names(names: str | Iterable[str]) -> list[str]:
    listed = names.replace(";", ",").split(",") if isinstance(names, str) else names
    return [name.strip() for name in listed if name.strip()]


def chosen_fields(names: Iterable[str], named: Sequence[str] = ()) -> tuple[str, ...]:
    """Checks a user's choice. `attributes.Zoom` and `metadata.pages` reach inside those two fields.

    `named` are the collection's named fields.
    """
    if fields := tuple(dict.fromkeys(_field(name, named) for name in names)):
        return fields
    raise UsageError("No field is named. Give some, such as --fields url,title,text.")


def column_of(named: str) -> str:
    """A named field goes by its name, unless one of truffler's own has that."""
    own = field_key(named)
    return (
        own
        if own in FACTS and own == named.lower()
        else f"attributes.{named}"
        if own in (*FIELDS, *OPTIONAL_FIELDS)
        else named
    )


def require_known(database: "Database", fields: Iterable[str], named: Sequence[str]) -> None:
    """Refuses a name inside `attributes` or `metadata` that no document has, which would be a column of nulls."""
    for head, dot, rest in (field.partition(".") for field in fields):
        if dot and head == "attributes":
            known = [*named, *database.column("select distinct name from annotations where kind = 'attribute'")]
            if rest.casefold() not in map(str.casefold, known):
                hint = f"They are {', '.join(known[:30])}." if known else "Make one with `truffler fields`."
                raise UsageError(f"No document has the attribute {rest!r}. {hint}")
        elif dot and all(_inside(json.loads(text), rest) is None for (text,) in database.execute(_METADATA)):
            raise UsageError(f"No document has {rest!r} in its metadata. `--fields metadata` shows what they have.")


def field_key(name: str) -> str:
    return re.sub("[ -]", "_", name.lower()).replace("license", "licence")


def _field(name: str, named: Sequence[str]) -> str:
    head, dot, rest = name.partition(".")
    head = field_key(head)
    if head in (_NESTED if dot else (*FIELDS, *OPTIONAL_FIELDS)):
        return head + dot + rest
    if not dot and (own := next((other for other in named if field_key(other) == head), None)):
        return own
    if close := get_close_matches(head, [*FIELDS, *named], 1):
        raise UsageError(f"There is no field {name!r}. Did you mean {close[0]!r}?")
    raise UsageError(f"There is no field {name!r}. The fields are {', '.join([*FIELDS, *named])}.")


def record(document: Document, fields: Iterable[str] = FIELDS) -> dict[str, Any]:
    """Plain JSON values."""
    return {name: _value(document, name) for name in fields}


def fact(document: Document, name: str) -> str:
    """One of `FACTS`, or "". An attribute of that name, which a user gave, outranks what the document says."""
    return "; ".join(_inside(document.attributes, name) or ()) or _stated(document, name)


def _stated(document: Document, name: str) -> str:
    """What the document says, unless a user has turned that down."""
    from truffler.store.annotations import same

    stated = str(document.metadata.get(name, ""))
    refused = [value for other, value in document.rejected if field_key(other) == name]
    return "" if any(not value or same(value, stated) for value in refused) else stated


def iso_date_of(document: Document) -> str:
    """Its date as YYYY-MM-DD, YYYY-MM or YYYY, however a user or the document spelled it; "" if it names no year."""
    from truffler.reading.dates import written_date

    stated = [*(_inside(document.attributes, "date") or ()), _stated(document, "date")]
    return next(filter(None, map(written_date, stated)), "")


def site(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2] if url.startswith(("http://", "https://")) else ""


def _value(document: Document, name: str) -> Any:
    if name in FACTS:
        return fact(document, name)
    if name == "footnotes":
        from truffler.reading.passages.outline import footnotes

        return footnotes(document)
    if name == "site":
        return site(document.url)
    if name == "concepts":
        return [dataclasses.asdict(concept) | {"words": list(concept.words)} for concept in document.concepts]
    if name == "verdict":
        return document.verdict and dataclasses.asdict(document.verdict)
    head, dot, rest = name.partition(".")
    if dot:
        return _inside(getattr(document, head), rest)
    return getattr(document, name) if name in FIELDS or name == PATH else _inside(document.attributes, name)


def _inside(values: Any, path: str) -> Any:
    """The value under a name, whatever its case. Names may have dots of their own, as in `meta.dc.title`."""
    if not isinstance(values, dict):
        return None
    folded, path = {name.casefold(): value for name, value in values.items()}, path.casefold()
    head, dot, rest = path.partition(".")
    return folded[path] if path in folded else _inside(folded.get(head), rest) if dot else None


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("", text)


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def provenance(document: Document) -> str:
    """When and how it was found, its hash and its terms, for formats that have no fields for these."""
    where = f" on {document.found_on}" if document.found_on else ""
    parts = [f"Found {document.found_at} ({document.via}{where})", f"SHA-256: {document.hash}"]
    parts += [f"Licence: {licence}"] if (licence := fact(document, "licence")) else []
    parts += [f"Reservations: {', '.join(document.reservations)}"] if document.reservations else []
    return ". ".join(parts) + "."
