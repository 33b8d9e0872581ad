"""What the classifier learns from: training records, and the documents that users have filed themselves."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
from xxhash import xxh3_128_hexdigest

from truffler.ingest.vectors import of_added
from truffler.language.detect import detect_language
from truffler.language.encoder import Encoder
from truffler.language.vector_types import TransformerVectors
from truffler.organise import samples
from truffler.organise.classify.labels import Label, LabelResolver, label_key
from truffler.organise.samples import MAX_CHARACTERS, VERSION, Sample
from truffler.reading import records, tables
from truffler.reading.columns import BadRow, Row
from truffler.store.database import AMONG
from truffler.store.store import Store
from truffler.types.errors import TrufflerError, UnreadableError
from truffler.types.progress import Progress
from truffler.types.results import Problem
from truffler.workers.pool import default_workers

LABEL_COLUMNS = ("labels", "class", "category", "categories", "concept", "subject", "subjects", "topic", "tag", "tags")

_COLUMNS = {"label": LABEL_COLUMNS, "title": records.COLUMNS["title"], "text": records.COLUMNS["text"]}
_BATCH = 200


class Example(NamedTuple):
    sample: Sample
    labels: tuple[Label, ...]


class TrainingRecord(NamedTuple):
    title: str
    text: str
    labels: list[str]


def key_of(title: str, text: str) -> str:
    """The same for a training record as for the document that is made of it."""
    return xxh3_128_hexdigest("".join(f"{title}{text}".split())[:2000].encode(errors="replace"))


def labels_in(row: Row) -> list[str]:
    """Several labels are a JSON list, or stand in one cell with ; or | between them."""
    cell = row.values.get("label")
    texts = row.texts("label") if isinstance(cell, list) else re.split("[;|]", row.identifier("label"))
    return [label for text in texts if (label := " ".join(text.split()))]


def read_records(path: Path) -> tuple[dict[str, TrainingRecord], list[Problem]]:
    """The records by their keys. Rows with the same title and text are one record with all their labels."""
    found: dict[str, TrainingRecord] = {}
    problems = []
    remedy = "Give a table with the columns label, title and text."
    try:
        for row in tables.rows(path, _COLUMNS, ["label"]):
            if isinstance(row, BadRow):
                problems.append(Problem(f"line {row.line}", row.reason))
                continue
            title, text, labels = " ".join(row.text("title").split()), row.text("text"), labels_in(row)
            if labels and (title or text):
                record = found.setdefault(key_of(title, text), TrainingRecord(title, text[:MAX_CHARACTERS], []))
                record.labels.extend(labels)
            else:
                problems.append(Problem(f"line {row.line}", f"it has no {'text' if labels else 'label'}"))
    except UnreadableError as error:
        raise TrufflerError(f"Cannot train on {path} ({error}). {remedy}") from None
    if not found:
        first = f" ({problems[0]})" if problems else ""
        raise TrufflerError(f"{path} has no row with a label and a text{first}. {remedy}")
    return found, problems


class Examples:
    """Reads and writes the tables `examples` and `corrections`. No other code writes them."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._database = store.database

    def labels(self) -> dict[str, list[str]]:
        """Each training record's labels, by its key."""
        rows = self._database.execute("select key, labels from examples order by rowid")
        return {key: json.loads(labels) for key, labels in rows}

    def version(self) -> list[object]:
        """Changes whenever there is something else to learn from."""
        query = f"select group_concat(id || concept || {VERSION}) from corrections join documents on id = document"
        corrections = xxh3_128_hexdigest((self._database.value(query) or "").encode())
        return [self._database.settings.examples_version, corrections, self._database.settings.removed_labels]

    def store(self, new: dict[str, TrainingRecord], *, replace: bool) -> None:
        """A record that is already there takes its new labels, and keeps its vector."""
        database = self._database
        rows = [
            (key, json.dumps(labels), title, text, detect_language(f"{title}\n{text}"))
            for key, (title, text, labels) in new.items()
        ]
        with database.transaction():
            if replace:
                others = f"delete from examples where key not {AMONG}"
                database.execute(others, json.dumps(list(new)))
            database.connection.executemany(
                "insert into examples (key, labels, title, text, language) values (?, ?, ?, ?, ?) "
                "on conflict do update set labels = excluded.labels",
                rows,
            )
            self._restore(name for record in new.values() for name in record.labels)
            self._note_change()

    def set_corrections(self, documents: Iterable[int], labels: Sequence[Label]) -> None:
        """Replaces the labels that users gave to these documents."""
        with self._database.transaction():
            self._restore(label.name for label in labels)
            for id in documents:
                self._database.execute("delete from corrections where document = ?", id)
                for rank, label in enumerate(labels):
                    self._database.insert(
                        "corrections", document=id, rank=rank, concept=label.concept, label=label.name
                    )

    def follow(self, before: LabelResolver, after: LabelResolver) -> None:
        """Keeps labels on their concepts through an edit that renames one, moves it, or gives it a namesake."""
        database = self._database
        earlier = self.labels()
        later = {key: [after.name_for(before(n).concept, n) for n in names] for key, names in earlier.items()}
        changed = [(json.dumps(names), key) for key, names in later.items() if names != earlier[key]]
        with database.transaction():
            if changed:
                database.connection.executemany("update examples set labels = ? where key = ?", changed)
                self._note_change()
            for concept, name in database.execute("select distinct concept, label from corrections").fetchall():
                if label := after.kept_from(before, concept, name):
                    query = "update corrections set concept = ?, label = ? where concept = ? and label = ?"
                    database.execute(query, *label, concept, name)

    def retire(self, before: LabelResolver, concept: str) -> None:
        """Sets aside the training labels that meant a removed concept, or it would live on as a label of its own."""
        names = {name for given in self.labels().values() for name in given}
        names.update(self._database.column("select label from corrections where concept = label"))
        keys = {label_key(name) for name in names if before(name).concept == concept}
        with self._database.transaction():
            self._database.settings.removed_labels = sorted(keys.union(self._database.settings.removed_labels))

    def _restore(self, names: Iterable[str]) -> None:
        """Takes these labels into use again, since the user has given them anew."""
        with self._database.transaction():
            if removed := self._database.settings.removed_labels:
                self._database.settings.removed_labels = sorted(set(removed).difference(map(label_key, names)))

    def embed(self, encoder: Encoder, progress: Progress) -> None:
        """Gives a vector to each record that has none by this model."""
        database = self._database
        rows = database.execute("select key, title, text from examples where model is not ?", encoder.name).fetchall()

        def vector(title: str, text: str) -> bytes:
            return of_added(encoder, title, text).astype(np.float16).tobytes()

        if rows:
            encoder.encode([""])  # Loads the model once, before the threads would each do so.
        with ThreadPoolExecutor(default_workers()) as threads:
            for start in range(0, len(rows), _BATCH):
                keys, titles, texts = zip(*rows[start : start + _BATCH], strict=True)
                made = list(zip(threads.map(vector, titles, texts), [encoder.name] * len(keys), keys, strict=True))
                with database.transaction():
                    database.connection.executemany("update examples set vector = ?, model = ? where key = ?", made)
                progress("Reading the examples", start + len(keys), len(rows))

    def records(self, labels: LabelResolver) -> list[Example]:
        model, removed, found = self._store.model, self._removed(labels), []
        for row in self._database.execute("select * from examples order by rowid"):
            is_current = row["vector"] and row["model"] == model
            vector = (
                cast(TransformerVectors, np.frombuffer(row["vector"], np.float16).astype(np.float32))
                if is_current
                else None
            )
            sample = Sample(0, row["title"], row["text"], row["language"], vector)
            if names := [name for name in json.loads(row["labels"]) if not removed or label_key(name) not in removed]:
                found.append(Example(sample, tuple(dict.fromkeys(map(labels, names)))))
        return found

    def corrections(self, labels: LabelResolver) -> dict[int, tuple[Label, ...]]:
        """The labels that users gave, by document. One whose concept has left the ontology waits for its return."""
        given: dict[int, dict[Label, None]] = defaultdict(dict)
        removed, trained = self._removed(labels), cache(lambda: self._trained(labels))
        for id, _, concept, name in self._database.execute("select * from corrections order by document, rank"):
            label, was_concept = labels.stored(concept, name), concept != name
            if label in labels or (label in trained() if was_concept else label_key(name) not in removed):
                given[id][label] = None
        return {id: tuple(found) for id, found in given.items()}

    def labels_in_use(self, labels: LabelResolver) -> set[Label]:
        """Those of the training records and of the corrections."""
        return self._trained(labels).union(*self.corrections(labels).values())

    def corrected(self, labels: LabelResolver) -> list[Example]:
        given = self.corrections(labels)
        return [Example(sample, given[sample.id]) for sample in samples.load(self._store, list(given))]

    def _trained(self, labels: LabelResolver) -> set[Label]:
        names, removed = dict.fromkeys(n for given in self.labels().values() for n in given), self._removed(labels)
        return {labels(name) for name in names if label_key(name) not in removed}

    def _removed(self, labels: LabelResolver) -> set[str]:
        """The keys of the labels that are set aside. One that names a concept again is back in use."""
        return {key for key in self._database.settings.removed_labels if not labels.senses(key)}

    def _note_change(self) -> None:
        self._database.settings.examples_version = xxh3_128_hexdigest(json.dumps(self.labels()).encode())
