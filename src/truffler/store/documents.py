"""The only writer of documents: the table `documents`, and those that hold their texts, vectors, fields and verdicts.

Each method enters what it changes in the change log (`changes`), which the index and the other stages follow. Scores
alone are not logged, since a crawl revises them all the time. A method of several statements belongs in a transaction.
"""

import json
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from typing import Any

from truffler.store import packing
from truffler.store.archive import RecordLocation
from truffler.store.database import AMONG, NULL
from truffler.store.document_reader import NEXT_CHANGE_TIME, DocumentReader
from truffler.types import clock
from truffler.types.document import Assignment
from truffler.types.errors import DamageError
from truffler.types.keeping import KeepRules
from truffler.types.plugins import FieldValue, Verdict, folded
from truffler.types.policy import Policy
from truffler.types.reading import Markdown

READER_VERSION = 2
"""Stored with each enriched document. Raise it when reading changes enough to be worth doing again."""

Columns = Mapping[str, Any]

_OPENING, _PIECE = 3000, 15  # characters: as many as a language model judges by, and a few words
_STORED_AS = {"changed_at": "changed_later_at", "checked_at": "checked_later_at", "url": "other_url"}
_DEFAULTS_TO = {"changed_at": "found_at", "checked_at": "found_at", "url": "identity"}


class Documents(DocumentReader):
    """`store.documents`: reads documents, and records what happens to them."""

    # Content and versions

    def insert_all(
        self, heads: Sequence[Columns], bodies: Sequence[Columns], places: Sequence[RecordLocation]
    ) -> list[int]:
        """Adds documents, each with its rows of `documents` and `bodies` and the archived record of version 1."""
        ids = [self._database.insert("documents", **_stored(head)) for head in heads]
        for id, body in zip(ids, bodies, strict=True):
            packed = packing.pack_body({"keywords": "[]", **body})
            self._database.insert("packed_bodies", document=id, links=body["links"], packed=packed)
        columns = dict(zip(RecordLocation._fields, zip(*places, strict=True), strict=False))
        dates = [head["found_at"] for head in heads]
        self._database.insert_many("versions", {"number": 1}, document=ids, fetched_at=dates, **columns)
        self.apply_keep_rules(ids)
        self._log(ids)
        return ids

    def add_version(self, id: int, head: Columns, body: Columns, place: RecordLocation, date: str) -> None:
        """Replaces a document's content. The old text stays with its version, and the new one waits to be enriched."""
        database = self._database
        number = database.value("select max(number) from versions where document = ?", id)
        database.execute(
            "update versions set text = (select text from bodies where document = ?1) "
            "where document = ?1 and number = ?2",
            *(id, number),
        )
        self._forget_outdated_findings(id, head["title"], body["text"])
        database.update("documents", id, finished=0, **_stored(head))
        database.update("packed_bodies", id, links=body["links"], packed=packing.pack_body({"keywords": "[]", **body}))
        database.execute("delete from vectors where document = ?", id)
        database.execute("delete from plugin_vectors where document = ?", id)
        database.insert("versions", document=id, number=number + 1, fetched_at=date, **place._asdict())
        self.apply_keep_rules([id])
        self._log([id])

    def _forget_outdated_findings(self, id: int, title: str, text: str) -> None:
        """An answer stands while its quotation is in the page, and a verdict unless the page was rewritten."""
        database = self._database
        for name, quotation in database.execute("select name, quotation from fields where document = ?", id).fetchall():
            if not (quotation and folded(quotation) in folded(f"{title} {text}")):
                database.execute("delete from fields where document = ? and name = ?", id, name)
        has_verdict = database.value("select 1 from verdicts where document = ?", id)
        if has_verdict and _is_rewritten(self._body(id)["text"], text):
            database.execute("delete from verdicts where document = ?", id)

    def set_reading(self, id: int, head: Columns, body: Columns) -> bool:
        """Replaces what was read from the current version. True if that differs.

        Its keyphrases and vector stay until it is enriched again, so that it can be found meanwhile.
        """
        database, names = self._database, ("title", "kind", "language", "text", "markdown")
        row = database.execute("select title, kind, language, finished from documents where id = ?", id).fetchone()
        old, new = {**row, **self._body(id)}, {**head, **body}
        # A crawl for services adds them to the metadata, with what the page's imports say.
        metadata, old_metadata = json.loads(body["metadata"]), json.loads(old["metadata"])
        metadata |= {"services": old_metadata["services"]} if "services" in old_metadata else {}
        differs = metadata != old_metadata or any(old[name] != new[name] for name in names)
        is_enriched = not differs and old["finished"] == READER_VERSION
        # Enrichment may have given it its description.
        body = {**body, "metadata": json.dumps(metadata), "description": (old if is_enriched else body)["description"]}
        database.update("packed_bodies", id, links=body["links"], packed=packing.pack_body(old | body))
        self._change(id, **head)
        if not is_enriched:
            database.update("documents", id, finished=0)
            self._log([id])
        return bool(differs)

    def set_older_texts(self, id: int, texts: Mapping[int, str]) -> None:
        """Replaces the texts of earlier versions, by their numbers."""
        query = "update versions set text = ? where document = ? and number = ?"
        self._database.connection.executemany(query, ((text, id, number) for number, text in texts.items()))

    def keep_version(self, id: int, links: bytes, reservations: str, *, is_added_again: bool) -> None:
        """A document came again with the same text. If a user added it again, the stages look at it again too."""
        self._database.update("packed_bodies", id, links=links)
        self._change(id, reservations=reservations)
        self._log([id] if is_added_again else [])

    def add_reservations(self, id: int, uses: Iterable[str]) -> None:
        stored = json.loads(self._database.value("select reservations from documents where id = ?", id))
        self._change(id, reservations=json.dumps(sorted({*stored, *uses})))

    def restore_original(self, id: int, place: RecordLocation, hash: str) -> None:
        """The current version's record was lost, and has been archived again."""
        settings, query = self._database.settings, "select rowid, archive from versions where document = ?"
        row, archive = self._database.execute(f"{query} and text is null", id).fetchone()
        settings.archives_with_remains = sorted({*settings.archives_with_remains, archive})
        self._database.update("versions", row, lost=False, **place._asdict())
        self._change(id, hash=hash)

    def move_record(self, version_row: int, place: RecordLocation) -> None:
        self._database.update("versions", version_row, **place._asdict())

    def move_first_records(self, places: Mapping[int, RecordLocation]) -> None:
        """Takes the new places of version 1, by document."""
        self._database.connection.executemany(
            "update versions set (archive, offset, length, digest, part) = (?, ?, ?, ?, ?) "
            "where document = ? and number = 1",
            ((*place, id) for id, place in places.items()),
        )

    def set_lost(self, version_rows: Iterable[int], lost: bool) -> None:
        """A lost record keeps its place, so that a file which is put back from a copy counts again."""
        query = f"update versions set lost = ? where rowid {AMONG}"
        self._database.execute(query, lost, json.dumps(list(version_rows)))

    def delete(self, ids: Sequence[int]) -> None:
        """Deletes documents' rows. The first copy that stays takes the place of a deleted original."""
        among = json.dumps(list(ids))
        heirs = f"select duplicate_of, min(id) from documents where duplicate_of {AMONG} and id not {AMONG} group by 1"
        for original, heir in self._database.execute(heirs, among, among).fetchall():
            self.hand_over_copies(original, heir)
        self._database.execute(f"delete from documents where id {AMONG}", among)
        self._log(ids)

    # Whereabouts

    def mark_seen(self, id: int, at: str, **columns: Any) -> None:
        """A document was fetched or added again, so it is not gone. `columns` are what is new, such as its URL."""
        self.set_checked_at(id, at)
        self._change(id, **{"gone_at": None} | columns)

    def set_checked_at(self, id: int, at: str) -> None:
        self._database.update("documents", id, checked_later_at=at)

    def set_changed_at(self, id: int, at: str) -> None:
        self._change(id, changed_at=at)

    def mark_gone(self, id: int) -> None:
        """Its page or file no longer exists. One that was gone already keeps its date."""
        self._write("update documents set gone_at = ? where id = ? and gone_at is null returning id", clock.now(), id)

    def revive(self, id: int, since: str) -> None:
        """Takes back `mark_gone`, if that was at `since` or later."""
        self._write("update documents set gone_at = null where id = ? and gone_at >= ? returning id", id, since)

    def set_url(self, id: int, url: str, identity: str, **columns: Any) -> None:
        """The identity stays as it is if another document has the new one."""
        self._database.execute(
            "update or ignore documents set identity = ?, other_url = url where id = ?", identity, id
        )
        self._change(id, url=url, **columns)

    def note_anchors_erased(self, ids: Iterable[int]) -> None:
        """The anchor of the link that led to a document counts as part of it, though `addresses` holds it."""
        self._log(ids)

    # Duplicates

    def set_duplicate_of(self, id: int, original: int | None) -> None:
        """Makes a document a copy of `original`. With None, or with its own id, it stands for itself."""
        self._change(id, duplicate_of=None if original == id else original)

    def hand_over_copies(self, original: int, heir: int | None) -> None:
        """Makes `heir`, a copy of `original`, the original of the other copies. With None, each stands for itself."""
        self._write(
            "update documents set duplicate_of = nullif(?, id) where duplicate_of = ? returning id", heir, original
        )

    # Relevance

    def set_scores(self, scores: Iterable[tuple[int, float]], threshold: float) -> None:
        """Takes pairs of an id and a score. Only the documents that cross the threshold count as changed."""
        given = {int(id): float(score) for id, score in scores}
        with self._database.transaction():
            rounded = ((round(score, 4), id) for id, score in given.items())
            self._database.connection.executemany("update documents set score = ? where id = ?", rounded)
            before = self._database.execute(f"select id, passes from documents where id {AMONG}", json.dumps([*given]))
            if turned := [id for id, passes in before if passes != (given[id] >= threshold)]:
                self._write(
                    f"update documents set passes = not passes where id {AMONG} returning id", json.dumps(turned)
                )

    def score_by_verdicts(self, threshold: float) -> None:
        """Without a topic, a crawled document has the score of its verdict, or else has none and passes."""
        verdicts = self.verdicts()
        among = json.dumps([*verdicts])
        judged = self._database.column(f"select id from documents where address not null and id {AMONG}", among)
        with self._database.transaction():
            self.set_scores(((id, verdicts[id].score or 0.0) for id in judged), threshold)
            self._write(
                "update documents set score = null, passes = 1 "
                f"where address not null and score not null and id not {AMONG} returning id",
                among,
            )

    def apply_keep_rules(self, ids: Sequence[int]) -> None:
        """Stores what the stored policy's keep rules say of documents. One that describes a service is content."""
        policy, names = self._database.settings.policy, {field.name for field in fields(KeepRules)}
        rules = Policy().changed({name: policy[name] for name in policy.keys() & names}).keep_rules
        query = f"select id, iif(vouched, 'content', kind), url, ruling from documents where id {AMONG}"
        for id, kind, url, old in self._database.execute(query, json.dumps([*map(int, ids)])).fetchall():
            ruling = rules.ruling(kind, url)
            if (keep := ruling.keep if ruling else None) != old:
                self._change(id, ruling=keep)

    def forget_uncrawled_scores(self) -> None:
        """Has the documents that no crawl fetched scored again. Crawled ones follow the journal instead."""
        self._database.execute("update documents set score = null where address is null")

    def forget_uncrawled_score(self, id: int) -> None:
        self._database.execute("update documents set score = null where id = ? and address is null", id)

    def set_mark(self, id: int, keep: bool | None) -> None:
        """Stores the user's verdict, or with None takes it back."""
        self._change(id, mark=keep)

    def set_vouched(self, id: int, vouched: bool) -> None:
        """Whether it describes a service that fits the topic, and so is kept whatever its score."""
        self._change(id, vouched=vouched)

    def clear_vouched(self) -> None:
        self.apply_keep_rules(self._write("update documents set vouched = 0 where vouched returning id"))

    def copy_standing(self, id: int, mark: bool | None, passes: bool, gone_at: str | None, kind: str) -> None:
        """Gives an imported document the standing that it had in another collection."""
        self._change(id, mark=mark, passes=passes, gone_at=gone_at, kind=kind)

    def set_verdict(self, id: int, verdict: Verdict, wanted: str = "") -> None:
        """`wanted` is what a language model was asked. The verdict counts once the document is scored again."""
        with self._database.transaction():
            self._database.execute(
                "insert or replace into verdicts select id, ?, ?, ?, ?, ? from documents where id = ?",
                *(verdict.judge, wanted, verdict.score, verdict.reason, clock.now(), id),
            )
            self.forget_uncrawled_score(id)

    def forget_plugin_verdicts(self) -> None:
        self._database.execute("delete from verdicts where wanted = ''")
        self.forget_uncrawled_scores()

    # Named fields

    def set_fields(self, id: int, hash: str, fields: Mapping[str, FieldValue]) -> None:
        """Stores what was found in the version with this hash, unless another has replaced it meanwhile."""
        for name, found in fields.items():
            self._write(
                "insert or replace into fields select id, ?, ?, ?, ?, ? from documents where id = ? and hash = ? "
                "except select * from fields where document = ?6 returning document",
                *(name, found.rule, json.dumps(found.values), found.quotation, found.model, id, hash),
            )

    def forget_fields(self, names: Sequence[str]) -> None:
        if names:
            self._write(f"delete from fields where name {AMONG} returning document", json.dumps(names))

    # Enrichment

    def set_enrichment(self, id: int, description: str, keywords: Sequence[str], vector: bytes | None) -> None:
        self._database.update("documents", id, finished=READER_VERSION)
        self._change_body(id, description=description, keywords=json.dumps(keywords))
        if vector:
            self._database.execute("insert or replace into vectors values (?, ?)", id, packing.pack_vector(vector))
        self._log([id])

    def skip_enrichment(self, id: int) -> None:
        """It cannot be enriched, and waits for that no longer."""
        self._change(id, finished=READER_VERSION)

    def enrich_again_if_no_vector(self) -> None:
        self._write(
            "update documents set finished = 0 where finished and id not in (select document from vectors) returning id"
        )

    def forget_vectors(self) -> None:
        """The model has changed, so every document waits to be enriched again."""
        self._database.execute("delete from vectors")
        self._database.execute("update documents set finished = 0")
        self._log(self.ids())

    def set_plugin_vectors(self, vectors: Mapping[int, bytes]) -> None:
        with self._database.transaction():
            self._database.connection.executemany(
                "insert or replace into plugin_vectors select id, ?2 from documents where id = ?1", vectors.items()
            )

    def forget_plugin_vectors(self) -> None:
        self._database.execute("delete from plugin_vectors")

    def set_markdown(self, id: int, markdown: Markdown) -> None:
        self._change_body(id, markdown.metadata(), markdown=markdown.text)
        self._log([id])

    def set_services(self, id: int, services: Sequence[Any]) -> None:
        """Stores the descriptions of the web services that a page holds, as JSON values, in its metadata."""
        with self._database.transaction():
            self._log([id] if self._change_body(id, {"services": services}) else [])

    # Concepts, clusters and annotations

    def set_assignments(self, id: int, assignments: Sequence[Assignment], relation: str | None) -> None:
        """Replaces a document's concepts, unless another process has removed it since it was read."""
        if self._write("update documents set relation = ? where id = ? returning id", relation, id):
            self._database.execute("delete from assignments where document = ?", id)
            self._database.connection.executemany(
                "insert into assignments values (?, ?, ?, ?, ?, ?)",
                ((id, n, a.concept, a.label, a.confidence, json.dumps(a.words)) for n, a in enumerate(assignments)),
            )

    def note_new_ontology(self, removed_concepts: Sequence[str]) -> None:
        # The index holds each document's broader concepts too, so every classified document has changed.
        self._log(self._database.column("select distinct document from assignments"))
        self._database.execute(f"delete from assignments where concept {AMONG}", json.dumps(removed_concepts))
        self._database.execute("update documents set relation = null where relation is not null")

    def set_clusters(self, by_id: Mapping[int, int]) -> None:
        rows = ((cluster, id) for id, cluster in by_id.items())
        self._database.connection.executemany("update documents set cluster = ? where id = ?", rows)
        self._log(by_id)

    def clear_clusters(self) -> None:
        self._write("update documents set cluster = null where cluster is not null returning id")

    def add_annotation(self, id: int, kind: str, name: str, value: str, written_at: str) -> None:
        self._write(
            "insert or ignore into annotations (document, kind, name, value, written_at) values (?, ?, ?, ?, ?) "
            "returning document",
            *(id, kind, name, value, written_at),
        )

    def delete_annotations(self, annotation_ids: Sequence[int]) -> None:
        self._write(f"delete from annotations where id {AMONG} returning document", json.dumps(annotation_ids))

    def note_salvaged(self) -> None:
        """The database was rebuilt, so the stages must look at every document again."""
        self._log(self.ids(kept_only=False))

    def _change(self, id: int, **columns: Any) -> None:
        """Sets columns of `documents`, and logs the document if any had another value."""
        stored = _stored(columns)
        marks = ", ".join("?" * len(columns))
        changed = self._write(
            f"update documents set ({', '.join(stored)}) = ({marks}) "
            f"where id = ? and ({', '.join(columns)}) is not ({marks}) returning id",
            *(*stored.values(), id, *columns.values()),
        )
        if changed and not columns.keys().isdisjoint(("kind", "url", "vouched")):
            self.apply_keep_rules([id])

    def _body(self, id: int) -> dict[str, str]:
        """Empty if another process has removed the document."""
        packed = self._database.value("select packed from packed_bodies where document = ?", id)
        try:
            return {} if packed is None else packing.unpack_body(packed)
        except ValueError as error:
            raise DamageError(f"What is stored of document #{id} is garbled") from error

    def _change_body(self, id: int, stated: Columns | None = None, **parts: str) -> bool:
        """Sets parts of the body, and entries of its metadata, where None deletes one. False if there is no body."""
        with self._database.transaction():
            if not (body := self._body(id)):
                return False
            if stated:
                entries = (json.loads(body["metadata"]) | dict(stated)).items()
                parts["metadata"] = json.dumps({k: v for k, v in entries if v is not None or k not in stated})
            if body | parts != body:
                self._database.update("packed_bodies", id, packed=packing.pack_body(body | parts))
        return True

    def _write(self, statement: str, *values: Any) -> list[int]:
        """Runs a statement that returns the ids of the documents it changes, and logs those."""
        with self._database.transaction():
            ids = self._database.column(statement, *values)
            self._log(ids)
        return ids

    def _log(self, ids: Iterable[int]) -> None:
        """Times rise with every entry, even if the clock is set back, so that a time can serve as a cursor."""
        now = time.time_ns() // 1_000_000
        self._database.connection.executemany(
            f"insert or replace into changes (document, at) values (?, max(?, {NEXT_CHANGE_TIME}))",
            ((int(id), now) for id in ids),
        )


def _is_rewritten(old: str, new: str) -> bool:
    """Whether over half of the old text's opening is gone. It goes by characters, since some scripts have no spaces."""
    pieces = [old[at : at + _PIECE] for at in range(0, min(len(old), _OPENING), _PIECE)]
    return 2 * sum(piece in new for piece in pieces) < max(len(pieces), 1)


def _stored(columns: Columns) -> dict[str, Any]:
    """Columns of `documents`, with each generated one replaced by the one that it is made from.

    A new `identity` must come with the `url`.
    """
    stored = dict(columns)
    for name, stored_name in _STORED_AS.items():
        if name in stored:
            value = stored.pop(name)
            stored[stored_name] = NULL if value == columns.get(_DEFAULTS_TO[name]) else value
    if "hash" in stored:
        stored["sha256"] = bytes.fromhex(stored.pop("hash"))
    return stored
