"""Reads documents from the database, finds them by the names that users give, and follows the change log."""

import json
import os
import re
import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, cast
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

from truffler.language.vector_types import TransformerVectors
from truffler.store import local_paths, packing
from truffler.store.database import AMONG, Database
from truffler.store.querylog import attribute_key
from truffler.types import clock
from truffler.types.document import Assignment, Document
from truffler.types.errors import DamageError, TrufflerError
from truffler.types.plugins import PLUGIN_FAILED, FieldCount, FieldValue, Verdict, is_question
from truffler.web.secrets import without_secrets

if TYPE_CHECKING:
    from truffler.store.urls import UrlTable

LANGUAGE_MODEL = "language model"
"""Among the plug-ins in the settings, the key of the model whose verdicts count."""

NEXT_CHANGE_TIME = "coalesce((select at + 1 from changes order by position desc limit 1), 0)"

_BATCH = 200
_CHOICES = 10
_KEPT, _IS_HTML = "kept and gone_at is null", "type = 'html'"
_SELECT = f"""
    select d.*, b.*, a.anchor, a.depth, parent.url as found_on
    from documents d join packed_bodies b on b.document = d.id
    left join addresses a on a.id = d.address left join addresses parent on parent.id = a.parent
    where d.id {AMONG}
"""


class AmbiguousNameError(TrufflerError):
    """A name stands for several documents, such as records that share a URL."""

    def __init__(self, name: str, titles: dict[int, str]) -> None:
        self.ids = list(titles)
        choices = [f"#{id} ({titles[id][:40]})" if titles[id] else f"#{id}" for id in self.ids[:_CHOICES]]
        more = f" and {len(titles) - _CHOICES:,} more" if len(titles) > _CHOICES else ""
        self.choices = ", ".join(choices) + more
        super().__init__(f"{len(titles):,} documents go by {name}. Name one by its id: {self.choices}.")


class DocumentReader:
    """Finds and loads documents. `Documents` adds the writing."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def ids(self, *, kept_only: bool = True) -> list[int]:
        return self._database.column("select id from documents where kept or not ? order by id", kept_only)

    def finds_since(self, moment: str) -> int:
        """How many kept documents crawls have brought."""
        query = "select count(*) from documents where kept and address not null and found_at >= ?"
        return int(self._database.value(query, moment))

    def get(self, id: int) -> Document:
        for document in self.load([id]):
            return document
        raise self._unknown(id)

    def load(self, ids: Sequence[int]) -> Iterator[Document]:
        """Those of `ids` that exist, in the same order, a batch at a time."""
        for start in range(0, len(ids), _BATCH):
            batch = [int(id) for id in ids[start : start + _BATCH]]
            rows = {row["id"]: row for row in self._database.execute(_SELECT, json.dumps(batch))}
            assignments = self._rows_of("assignments", batch, order="rank")
            annotations = self._rows_of("annotations", batch, order="id")
            fields, verdicts = self._rows_of("fields", batch, order="name"), self.verdicts(batch)
            for id in filter(rows.__contains__, batch):
                try:
                    document = _document(rows[id], assignments[id], annotations[id], fields[id], verdicts.get(id))
                except (ValueError, TypeError, zlib.error) as error:
                    raise DamageError(f"What is stored of document #{id} is garbled") from error
                yield document

    def with_identity(self, identity: str) -> int | None:
        id: int | None = self._database.value("select id from documents where identity = ?", identity)
        return id

    def find(self, name: str | int, addresses: "UrlTable | None" = None, *, sure: bool = False) -> int:
        """The id of the document that a user means by a URL, a path, a source id, or an id (`7` or `#7`).

        With `sure`, a URL does not count that was taken for an alias by its name alone, and never requested.
        """
        name = str(name) if isinstance(name, Path) else name
        if isinstance(name, int) or (name.startswith("#") and name[1:].isdecimal()):
            found = self._by_id(str(name).lstrip("#"))
        else:
            found = self._by_source(name) or self._by_address(name, addresses, sure=sure) or self._by_id(name)
        if found is None:
            raise self._unknown(name)
        return found

    def within(self, name: str | Path) -> list[int]:
        """The documents that came from a file, table, zip archive or folder, whether or not it still exists.

        `name` is a path, which may lead into a zip archive after `!/`, or a `file:` URL such as an upload's. A table
        or a zip archive also goes by the end of its path, as in an export.
        """
        name = str(name)
        if not name.strip() or "\0" in name or ("://" in name and not name.startswith("file:")):
            return []
        addresses = {name} if name.startswith("file:") else {_file_uri(name), _file_uri(name).replace("%21/", "!/")}
        query = """
            select id from documents where identity = ?1 or (identity >= ?1 || '/' and identity < ?1 || '0')
            or (identity >= ?1 || '#' and identity < ?1 || '$') or (identity >= ?1 || '!/' and identity < ?1 || '!0')
        """
        found = {id for address in addresses for id in self._database.column(query, address.rstrip("/"))}
        return sorted(found) or self._within_file_named(name)

    def vectors(self, ids: Sequence[int] | None = None) -> tuple[NDArray[np.int64], TransformerVectors]:
        """The ids, ascending, and the transformer vectors of those of `ids` that have one; by default of all kept."""
        if ids is None:
            rows = self._database.execute("select v.* from vectors v join documents on id = document where kept")
        else:
            rows = self._database.execute(f"select * from vectors where document {AMONG}", json.dumps([*map(int, ids)]))
        pairs = sorted(map(tuple, rows))
        vectors = packing.unpack_vectors([vector for _, vector in pairs])
        return np.array([id for id, _ in pairs], np.int64), cast(TransformerVectors, vectors)

    def wanted(self) -> str:
        """The topic as a language model is told it. Its verdicts count only for the topic that they were given for."""
        topic = self._database.settings.topic
        return "\n".join([topic.get("words", ""), *(f"Not wanted: {text}" for text in topic.get("unwanted", ()))])

    def verdicts(self, ids: Sequence[int] | None = None) -> dict[int, Verdict]:
        """By document, in the order of their giving, those that count. A plug-in's outranks the language model's."""
        model = self._database.settings.plugins.get(LANGUAGE_MODEL)
        rows = self._database.execute(
            "select document, judge, score, reason from verdicts where score not null "
            f"and (wanted = '' or (judge = ? and wanted = ?)) {'' if ids is None else f'and document {AMONG}'} "
            "order by wanted = '', rowid",
            *(model, model and self.wanted(), *([] if ids is None else [json.dumps(ids)])),
        )
        return {id: Verdict(*verdict) for id, *verdict in rows}

    def judge_failure(self, id: int) -> str | None:
        """How a plug-in judge failed on this document after it was stored, if it did."""
        query = "select reason from verdicts where document = ? and wanted = '' and score is null and reason like ?"
        reason: str | None = self._database.value(query, id, f"{PLUGIN_FAILED}: %")
        return reason and reason.partition(": ")[2]

    def lacking_fields(self, rules: Mapping[str, str]) -> dict[int, dict[str, str]]:
        """By document, the best first, the rules that it waits for. Only kept documents are worth a question."""
        lacking = defaultdict[int, dict[str, str]](dict)
        for name, rule in rules.items():
            for id in self._database.column(
                f"select id from documents where {_KEPT if is_question(rule) else _IS_HTML} and not exists "
                "(select 1 from fields where document = id and name = ? and rule = ?) order by score desc, id",
                *(name, rule),
            ):
                lacking[id][name] = rule
        return lacking

    def count_field(self, name: str, rule: str) -> FieldCount:
        found, pages, waiting = self._database.execute(
            "select total(found != '[]'), count(found), total(found is null) from documents "
            "left join fields on document = id and name = ? and rule = ? "
            f"where {_KEPT} and (? or {_IS_HTML})",
            *(name, rule, is_question(rule)),
        ).fetchone()
        return FieldCount(name, rule, int(found), pages, int(waiting))

    def differs_in_fields(self, id: int, fields: Mapping[str, FieldValue]) -> bool:
        """Whether one of these rules has found something else in the stored version."""
        query = "select 1 from fields where document = ? and name = ? and rule = ? and found != ?"
        return any(
            self._database.value(query, id, name, new.rule, json.dumps(new.values)) for name, new in fields.items()
        )

    def position(self) -> int:
        """The end of the change log."""
        return int(self._database.value("select coalesce(max(position), 0) from changes"))

    def changed_since(self, position: int) -> tuple[list[int], int]:
        """The documents changed or removed after `position`, and the position to ask from next time."""
        rows = self._database.execute("select * from changes where position > ? order by position", position).fetchall()
        return [row["document"] for row in rows], rows[-1]["position"] if rows else position

    def standings_since(self, position: int) -> list[sqlite3.Row]:
        """For each entry after `position`: the document, the entry's position, and whether the document is searched."""
        query = f"select document, position, {_KEPT} from changes left join documents on id = document"
        return self._database.execute(f"{query} where position > ?", position).fetchall()

    def changed_from(self, moment: str) -> list[int]:
        """The documents changed or removed at `moment` or later."""
        query = "select document from changes where at >= ? order by document"
        return self._database.column(query, round(datetime.fromisoformat(moment).timestamp() * 1000))

    def next_change_time(self) -> str:
        """A moment after every change that is committed, and not after any that will be."""
        since_1970 = timedelta(milliseconds=self._database.value(f"select {NEXT_CHANGE_TIME}"))
        return clock.stamp(datetime(1970, 1, 1, tzinfo=UTC) + since_1970)

    def _by_id(self, text: str) -> int | None:
        if not text.isdecimal() or len(text) > 18:
            return None
        found: int | None = self._database.value("select id from documents where id = ?", int(text))
        return found

    def _by_source(self, name: str) -> int | None:
        uri = name if "://" in name or "\0" in name else _file_uri(name)
        found = self._database.column("select id from documents where url in (?, ?)", name, uri)
        found = found or self._database.column("select id from documents where source_id = ?", name)
        found = found or self._database.column("select id from documents where relative_path = ?", name)
        if len(found) > 1:
            query = f"select id, title from documents where id {AMONG} order by id"
            raise AmbiguousNameError(name, dict(map(tuple, self._database.execute(query, json.dumps(found)))))
        return found[0] if found else None

    def _within_file_named(self, name: str) -> list[int]:
        ending = "/" + quote(os.fsencode(name.replace(os.sep, "/"))).replace("%21/", "!/")
        query = "select id, identity from documents where identity like 'file:%' and instr(identity, ?) order by id"
        pattern, by_file = re.compile(f".*?{re.escape(ending)}(?=#|!/)"), defaultdict(list)
        for id, identity in self._database.execute(query, ending):
            if file := pattern.match(identity):
                by_file[file[0]].append(id)
        if len(by_file) > 1:
            paths = ", ".join(local_paths.shown(file) for file in list(by_file)[:_CHOICES])
            raise TrufflerError(f"{len(by_file):,} added files go by {name}. Name one by its path: {paths}.")
        return next(iter(by_file.values()), [])

    def _by_address(self, name: str, addresses: "UrlTable | None", *, sure: bool) -> int | None:
        from truffler.store.urls import ALIAS, UrlTable

        addresses = addresses or UrlTable(self._database)
        address = addresses.find(name)
        if address and (address.state, address.reason) == ("skipped", ALIAS) and address.detail and not sure:
            address = addresses.find(address.detail.rpartition(" ")[2])  # The detail ends with what it stands for.
        return (addresses.destination(address).document if address else None) or self._by_exported_url(name)

    def _by_exported_url(self, name: str) -> int | None:
        """Exports show a URL without its secrets."""
        query = "select id, url from documents where url >= ?1 || ';' and url < ?1 || '@'"
        rows = self._database.execute(query, name.partition("?")[0]) if name.startswith("http") else ()
        found = {id: url for id, url in rows if without_secrets(url) == name}
        if len(found) > 1:
            raise AmbiguousNameError(name, found)
        return next(iter(found), None)

    def _rows_of(self, table: str, ids: list[int], order: str) -> dict[int, list[sqlite3.Row]]:
        rows = defaultdict(list)
        query = f"select * from {table} where document {AMONG} order by {order}"
        for row in self._database.execute(query, json.dumps(ids)):
            rows[row["document"]].append(row)
        return rows

    @staticmethod
    def _unknown(name: str | int) -> TrufflerError:
        return TrufflerError(
            f"The collection has no document {name}. `truffler search` finds documents, and `truffler why URL` tells "
            "what became of an address."
        )


def _file_uri(path: str) -> str:
    return Path(path).expanduser().resolve().as_uri() if path.startswith("~/") else Path(path).resolve().as_uri()


def _public_url(row: sqlite3.Row) -> str:
    url: str = row["url"]
    return (row["relative_path"] or local_paths.relative_path(url) or url) if local_paths.is_local(url) else url


def _found_by(fields: list[sqlite3.Row], annotations: list[sqlite3.Row]) -> dict[str, list[str]]:
    """The named fields' values. What a user gave for a name replaces them, and what a user rejected is left out."""
    found = {}
    for field in fields:
        own = [a for a in annotations if attribute_key(a["name"]) == attribute_key(field["name"])]
        barred = {a["value"] * (a["kind"] == "rejected") for a in own}
        if values := [value for value in json.loads(field["found"]) if barred.isdisjoint(("", value))]:
            found[field["name"]] = values
    return found


def _document(
    row: sqlite3.Row,
    assignments: list[sqlite3.Row],
    annotations: list[sqlite3.Row],
    fields: list[sqlite3.Row],
    verdict: Verdict | None,
) -> Document:
    plain = "id url source_id type title language word_count score cluster duplicate_of via found_on"
    plain += " kind relation depth found_at changed_at checked_at gone_at hash"
    body = packing.unpack_body(row["packed"])
    found, attributes = _found_by(fields, annotations), defaultdict(list)
    for annotation in annotations:
        if annotation["kind"] == "attribute":
            attributes[annotation["name"]].append(annotation["value"])
    return Document(
        **{name: row[name] for name in plain.split()},
        description=body["description"],
        text=body["text"],
        metadata=json.loads(body["metadata"]),
        keywords=json.loads(body["keywords"]),
        reservations=json.loads(row["reservations"]),
        public_url=_public_url(row),
        path=local_paths.whole_path(row["identity"]),
        markdown=body["markdown"],
        links=zlib.decompress(row["links"]).decode().splitlines() if row["links"] else [],
        kept=bool(row["kept"]),
        mark=None if row["mark"] is None else bool(row["mark"]),
        anchor=row["anchor"] or "",
        concepts=[
            Assignment(a["label"], a["concept"], a["confidence"], tuple(json.loads(a["words"]))) for a in assignments
        ],
        tags=[annotation["value"] for annotation in annotations if annotation["kind"] == "tag"],
        notes=[annotation["value"] for annotation in annotations if annotation["kind"] == "note"],
        attributes=found | dict(attributes),
        verdict=verdict,
        rejected=[(a["name"], a["value"]) for a in annotations if a["kind"] == "rejected"],
        quotations={f["name"]: f["quotation"] for f in fields if f["quotation"] and f["name"] in found},
    )
