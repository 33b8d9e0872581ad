"""An open collection folder."""

import shutil
import sqlite3
import threading
from dataclasses import asdict
from pathlib import Path

from truffler.store import sqlite_files
from truffler.store.archive import Archive
from truffler.store.database import Database
from truffler.store.documents import Documents
from truffler.store.journal import JournalTable
from truffler.store.urls import UrlTable
from truffler.types.policy import Policy
from truffler.types.remote import PREFILTERED_REASON
from truffler.types.topic import Topic


class Store:
    """A collection's database and archive, with the owners of the main tables."""

    def __init__(self, folder: Path, *, create: bool = False) -> None:
        self.folder = folder
        self.database = Database(folder, create=create)
        self.documents = Documents(self.database)
        self.journal = JournalTable(self.database)
        self.archive = Archive(self.database)
        self._index_copy: Path | None = None
        self._copying = threading.Lock()

    @property
    def model(self) -> str | None:
        """The name of the model that made the collection's vectors; None before anything has needed one."""
        return self.database.settings.model

    @property
    def policy(self) -> Policy:
        """The policy that the last crawl stored; the defaults before any has."""
        return Policy().changed(self.database.settings.policy)

    def set_policy(self, policy: Policy) -> None:
        """Stores it, applies its keep rules to what is stored, and deletes the values of the fields that it lacks."""
        with self.database.transaction():
            old, self.database.settings.policy = self.policy, policy.to_dict()
            if policy.keep_rules != old.keep_rules:
                self.documents.apply_keep_rules(self.documents.ids(kept_only=False))
            self.documents.forget_fields([name for name, rule in old.fields.items() if policy.fields.get(name) != rule])

    @property
    def topic(self) -> Topic | None:
        if not (fields := self.database.settings.topic):
            return None
        fields["expansion"] = map(tuple, fields["expansion"])
        # Format 1 judged by every word, and its verdicts stand until the user crawls or changes the topic.
        words, literal = fields.pop("words"), fields.pop("literal", True)
        return Topic(words, literal=literal, **{name: tuple(values) for name, values in fields.items()})

    def set_topic(self, topic: Topic) -> None:
        with self.database.transaction():
            if topic != self.topic:
                self.database.settings.topic = asdict(topic)
                self.forget_scores()

    def forget_scores(self) -> None:
        """Marks all page features and scores as stale. Whoever next needs the focus computes them again."""
        self.journal.forget_features()
        self.documents.forget_uncrawled_scores()
        UrlTable(self.database).requeue_skipped(PREFILTERED_REASON)

    def index_folder(self) -> Path:
        """For a read-only collection, a temporary copy: tantivy writes even to read, and the index may be behind."""
        if not self.database.read_only:
            return self.folder / "index"
        with self._copying:
            if self._index_copy is None:
                self._index_copy = self.database.scratch() / "index"
                _copy_index(self.folder / "index", self._index_copy)
            return self._index_copy

    def size(self) -> int:
        """Bytes on disk."""
        total = 0
        for path in self.folder.rglob("*"):
            try:
                total += path.stat().st_size if path.is_file() else 0
            except FileNotFoundError:  # The index merges its files as it goes.
                continue
        return total


def _copy_index(folder: Path, twin: Path) -> None:
    """Leaves no copy if a part cannot be had, and a search then builds the index anew."""
    try:
        (twin / "text").mkdir(parents=True)
        # A writer commits the text before the database, so the copy of the text must not be the older one.
        for path in folder.glob("*.db"):
            sqlite_files.copy(path, twin / path.name)
        for path in [*folder.glob("*.npz"), *folder.glob("text/*")]:
            if path.suffix != ".lock":
                shutil.copyfile(path, twin / path.relative_to(folder))
    except (OSError, sqlite3.DatabaseError):
        shutil.rmtree(twin, ignore_errors=True)
