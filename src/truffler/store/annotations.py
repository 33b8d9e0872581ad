"""Validates and edits one document's tags, notes and attributes. Only users' own actions come here."""

import unicodedata
from collections.abc import Callable, Iterable
from functools import partial

from truffler.reading.documents.builder import one_line, printable
from truffler.store.database import Database
from truffler.store.documents import Documents
from truffler.store.querylog import attribute_key
from truffler.types import clock
from truffler.types.errors import TrufflerError, UsageError

LONGEST = {"tag": 100, "name": 100, "value": 2_000, "note": 100_000}


def checked(what: str, text: object) -> str:
    """`text` as it is stored. Only a note keeps its lines."""
    clean = unicodedata.normalize("NFC", printable(str(text)).strip() if what == "note" else one_line(str(text)))
    clean = clean.rstrip(":： ") if what == "name" else clean
    if not (attribute_key(clean) if what == "name" else clean):
        raise UsageError(f"A {what} is empty. Give some text.")
    if len(clean) > LONGEST[what]:
        raise UsageError(
            f"A {what} may have up to {LONGEST[what]:,} characters, and one has {len(clean):,}. Shorten it."
        )
    return clean


def value_key(value: str) -> str:
    """The form in which attribute values are compared."""
    return "".join(value.casefold().split())


def same(value: str, other: str) -> bool:
    return value_key(value) == value_key(other)


class AnnotationWriter:
    """Edits the annotations of one document. Use it inside a transaction."""

    def __init__(self, database: Database, document: int) -> None:
        self._database = database
        self._documents = Documents(database)
        self._document = document

    def give(self, name: str, values: Iterable[object]) -> None:
        """Replaces an attribute's values."""
        name, wanted = self._spelling(name), [checked("value", value) for value in values]
        self._delete("attribute", name, lambda value: value not in wanted)
        self.add(name, wanted)

    def add(self, name: str, values: Iterable[object]) -> None:
        """Gives an attribute these values, beside those that it has."""
        name, wanted = self._spelling(name), [checked("value", value) for value in values]
        self._delete("rejected", name, lambda value: not value or any(same(value, other) for other in wanted))
        for value in wanted:
            self._insert("attribute", name, value)

    def remove(self, name: str, values: Iterable[object]) -> None:
        """Takes these values from an attribute, and leaves its others."""
        name = checked("name", name)
        for value in dict.fromkeys(checked("value", value) for value in values):
            is_exact = any(value == other for _, other in self._rows("attribute", name))
            if not self._delete("attribute", name, value.__eq__ if is_exact else partial(same, value)):
                raise self._lacking("attribute", f"{name}={value}")

    def has(self, name: str, value: str) -> bool:
        return any(same(value, given) for _, given in self._rows("attribute", name))

    def reject(self, name: str, value: str = "") -> None:
        """Turns down one value, or without one the attribute as a whole."""
        name, value = self._spelling(name), value and checked("value", value)
        if any(not value or same(value, given) for _, given in self._rows("attribute", name)):
            raise TrufflerError(f"Document #{self._document} was given {name}. Take it back first with --unset.")
        self._insert("rejected", name, value)

    def unreject(self, name: str, value: str = "") -> None:
        """Takes back one rejection, and leaves the values that were given."""
        name = checked("name", name)
        if not self._delete("rejected", name, partial(same, value)):
            raise self._lacking("rejection of", f"{name}={value}" if value else name)

    def unset(self, name: str) -> None:
        """Takes back all that was given or rejected under a name."""
        name = checked("name", name)
        if not sum(self._delete(kind, name, lambda _: True) for kind in ("attribute", "rejected")):
            raise self._lacking("attribute", name)

    def tag(self, tag: str) -> None:
        tag = checked("tag", tag)
        if all(tag.casefold() != other.casefold() for _, other in self._rows("tag")):
            self._insert("tag", "", tag)

    def untag(self, tag: str) -> None:
        tag = checked("tag", tag)
        if not self._delete("tag", "", lambda other: tag.casefold() == other.casefold()):
            raise self._lacking("tag", tag)

    def note(self, note: str) -> None:
        self._insert("note", "", checked("note", note))

    def unnote(self, notes: Iterable[str | int]) -> None:
        """A string is a note's text. An integer is its number from 1, as the notes stood before."""
        texts = [text for _, text in self._rows("note")]
        names: dict[str | int, str] = {name: text for number, text in enumerate(texts, 1) for name in (number, text)}
        chosen = set()
        for note in (note if isinstance(note, int) else checked("note", note) for note in notes):
            if note not in names:
                raise self._lacking("note", str(note))
            chosen.add(names[note])
        self._delete("note", "", chosen.__contains__)

    def _spelling(self, name: str) -> str:
        """The name as it is already written in the collection, so that "zoom" and "Zoom" stay one attribute."""
        name = checked("name", name)
        known = self._database.column("select distinct name from annotations where kind = 'attribute'")
        return next((other for other in known if attribute_key(other) == attribute_key(name)), name)

    def _rows(self, kind: str, name: str = "") -> list[tuple[int, str]]:
        rows = self._database.execute(
            "select id, name, value from annotations where document = ? and kind = ? order by id", self._document, kind
        )
        return [(id, value) for id, other, value in rows if attribute_key(other) == attribute_key(name)]

    def _insert(self, kind: str, name: str, value: str) -> None:
        self._documents.add_annotation(self._document, kind, name, value, clock.now())

    def _delete(self, kind: str, name: str, matches: Callable[[str], bool]) -> int:
        chosen = [id for id, value in self._rows(kind, name) if matches(value)]
        self._documents.delete_annotations(chosen)
        return len(chosen)

    def _lacking(self, what: str, name: str) -> TrufflerError:
        return TrufflerError(
            f"Document #{self._document} has no {what} {name!r}. `truffler show {self._document}` lists what it has."
        )
