"""A job's fitted model, and which documents still wait for it. All is in the database, so a killed job resumes."""

import json
from collections.abc import Iterator
from io import BytesIO
from typing import Any, NamedTuple, cast

import numpy as np

from truffler.organise.samples import READY, VERSION, Arrays, Sample, batches
from truffler.store import organised
from truffler.store.store import Store
from truffler.types.progress import Progress


class FittedModel(NamedTuple):
    basis: Any
    documents: int


class JobState:
    """The stored state of one job, classifying or clustering. No other code writes the table `fitted`."""

    def __init__(self, store: Store, job: str) -> None:
        self._store = store
        self._database = store.database
        self._job = job
        self._opened_at = store.documents.position()

    def fit(self) -> FittedModel | None:
        row = self._database.execute("select basis, documents from fitted where job = ?", self._job).fetchone()
        return None if row is None else FittedModel(json.loads(row[0]), row[1])

    def arrays(self) -> Arrays:
        packed = self._database.value("select arrays from fitted where job = ?", self._job)
        return dict(np.load(BytesIO(packed), allow_pickle=False))

    def save(self, fit: FittedModel, arrays: Arrays) -> None:
        """Stores a new model, for which every document then waits."""
        packed = BytesIO()
        np.savez(packed, **cast(dict[str, Any], arrays))
        with self._database.transaction():
            row = self._job, json.dumps(fit.basis), fit.documents, packed.getvalue()
            self._database.execute("insert or replace into fitted values (?, ?, ?, ?)", *row)
            self._database.settings.job_checked[self._job] = self._opened_at
            self.restart()

    def drop(self) -> None:
        self._database.execute("delete from fitted where job = ?", self._job)
        self.restart()

    def restart(self) -> None:
        organised.forget(self._database, self._job)
        self._database.settings.job_position[self._job] = 0

    def has_lost_documents(self) -> bool:
        """Whether a document has been removed since the fit, which may then hold its words."""
        start, end = self._database.settings.job_checked[self._job], self._store.documents.position()
        if start == end:
            return False
        query = "select 1 from changes where position > ? and document not in (select id from documents) limit 1"
        if self._database.value(query, start):
            return True
        self._database.settings.job_checked[self._job] = end
        return False

    def is_behind(self) -> bool:
        """False if no document can be waiting."""
        return bool(self._database.settings.job_position[self._job] != self._store.documents.position())

    def waiting_versions(self) -> dict[int, str]:
        """By id, the version of each document that is new or changed."""
        query = f"""
            select id, {VERSION} from changes c join documents on id = c.document
            left join organised o on o.document = id and job = ?
            where position > ? and {READY} and o.hash is not {VERSION} order by id
        """
        position = self._database.settings.job_position[self._job] or 0
        return dict(map(tuple, self._database.execute(query, self._job, position)))

    def waiting(self, step: str, progress: Progress) -> Iterator[list[Sample]]:
        """The documents that are new or changed. A batch counts as done once the next is asked for."""
        database, end = self._database, self._store.documents.position()
        hashes, done = self.waiting_versions(), 0
        for batch in batches(self._store, list(hashes)):
            yield batch
            organised.note_done(database, self._job, [(sample.id, hashes[sample.id]) for sample in batch])
            done += len(batch)
            progress(step, done, len(hashes))
        database.settings.job_position[self._job] = end
