"""Keeps the stored classifier and the assignments up to date with the ontology, the examples and the documents."""

import json
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from truffler.language.encoder import NO_MODEL, Encoder, load_encoder
from truffler.ontology.topic_expansion import relation
from truffler.organise import samples
from truffler.organise.classify.examples import Examples
from truffler.organise.classify.label_vectors import LabelVectors
from truffler.organise.classify.labels import LabelResolver
from truffler.organise.job_state import FittedModel, JobState
from truffler.store.concepts import ConceptTable
from truffler.store.database import AMONG
from truffler.store.store import Store
from truffler.types.classification import Method
from truffler.types.concept import Ontology
from truffler.types.document import Assignment
from truffler.types.progress import Progress, silent

if TYPE_CHECKING:
    from truffler.organise.classify.assigner import ConceptAssigner
    from truffler.organise.classify.methods import TrainingData

JOB = "classify"
_MEANINGS = "labels"
_RULES = 5
"""The version of the rules of filing. A classifier that was stored under another is fitted again."""


def _learns_from_documents(fit: FittedModel) -> bool:
    return bool(fit.basis.get("from_documents", fit.basis["in_use"] == "similarity"))


class AssignmentUpdater:
    """Fits the classifier again when its inputs have changed, and classifies the documents that wait.

    One instance serves one task: the ontology is read once, and again only by `update`.
    """

    def __init__(self, store: Store, progress: Progress = silent) -> None:
        self._store = store
        self._database = store.database
        self._progress = progress
        self._state = JobState(store, JOB)
        self._examples = Examples(store)

    @property
    def method_in_use(self) -> Method:
        fit = self._state.fit()
        method: Method = fit.basis["in_use"] if fit else "similarity"
        return method

    @cached_property
    def ontology(self) -> Ontology | None:
        return ConceptTable(self._database).load()

    @cached_property
    def labels(self) -> LabelResolver:
        return LabelResolver(self.ontology)

    def training_data(self) -> "TrainingData":
        from truffler.organise.classify.methods import TrainingData
        from truffler.organise.classify.scorer import under

        if self._encoder:
            self._examples.embed(self._encoder, self._progress)
        return TrainingData(
            self._examples.records(self.labels),
            self._examples.corrected(self.labels),
            lambda: samples.load(self._store, samples.subsample(samples.ready_ids(self._store))),
            self.ontology,
            self._encoder,
            label_vectors=LabelVectors.from_arrays(under(_MEANINGS, self._state.arrays()) if self._state.fit() else {}),
        )

    def count_waiting(self) -> int:
        """How many documents are not yet filed by the present ontology and examples, as after an interruption."""
        fit = self._state.fit()
        if fit and fit.basis["from"] == self._basis():
            return len(self._state.waiting_versions())
        return len(samples.ready_ids(self._store)) if fit or self._database.value("select 1 from concepts") else 0

    def update(self, *, thorough: bool = False) -> None:
        """`thorough` lets `similarity` learn from every new document, and not only when their number has doubled."""
        with self._database.lock(JOB):
            basis = None
            # If the ontology or the examples were edited meanwhile, what has just been written is out of date.
            while basis != (basis := self._basis()):
                for name in ("ontology", "labels", "_encoder", "_assigner"):
                    vars(self).pop(name, None)
                self._update(basis, thorough)

    def _update(self, basis: list[object], thorough: bool) -> None:
        database, fit = self._database, self._state.fit()
        options = [self._database.settings.classify_threshold, database.settings.topic_concepts]
        if database.settings.classify_basis != options:
            with database.transaction():
                self._state.restart()
                database.settings.classify_basis = options
        is_stale = fit is not None and _learns_from_documents(fit) and self._state.has_lost_documents()
        is_current = fit is not None and fit.basis["from"] == basis and not self._is_outgrown(fit, thorough)
        if ((is_current and not is_stale) or self._refit(basis)) and self._state.is_behind():
            self._file_waiting()
        if is_stale:
            database.checkpoint()

    def _basis(self) -> list[object]:
        return [
            _RULES,
            self._database.settings.classify_method,
            self._store.model,
            ConceptTable(self._database).version,
            *self._examples.version(),
        ]

    def _is_outgrown(self, fit: FittedModel, thorough: bool) -> bool:
        if not _learns_from_documents(fit) or not (thorough or self._state.is_behind()):
            return False
        count = len(samples.ready_ids(self._store))
        has_doubled = fit.documents < samples.MAX_FITTED and count >= max(2 * fit.documents, 1)
        return count != fit.documents if thorough else has_doubled

    def _refit(self, basis: list[object]) -> bool:
        """False if there is nothing to file under, or nothing to learn from yet."""
        from truffler.organise.classify.assigner import ConceptAssigner
        from truffler.organise.classify.scorer import prefixed

        training_data, count = self.training_data(), len(samples.ready_ids(self._store))
        if not training_data.examples and not self.ontology:
            with self._database.transaction():
                self._write((id, []) for id in self._database.column("select distinct document from assignments"))
                self._state.drop()
            return False
        if not count and training_data.settled(self._database.settings.classify_method) == "similarity":
            self._state.drop()
            return False
        assigner = ConceptAssigner.fit(
            self._database.settings.classify_method, training_data, self._progress, has_documents=count > 0
        )
        # Gone and dropped documents are not filed again, so they would keep a label that has been removed.
        labels = [label.concept for label in assigner.model.labels] + [concept.iri for concept in self.ontology or ()]
        stale = f"select distinct document from assignments where concept not {AMONG}"
        self._write((id, []) for id in self._database.column(stale, json.dumps(labels)))
        about = {"from": basis, "in_use": assigner.model.method, "from_documents": assigner.learns_from_documents}
        self._state.save(
            FittedModel(about, count), assigner.arrays() | prefixed(_MEANINGS, training_data.label_vectors.arrays())
        )
        return True

    def _file_waiting(self) -> None:
        for batch in self._state.waiting("Classifying", self._progress):
            model, given = self._assigner.model, self._examples.corrections(self.labels)
            filed = [
                [model.assignment(sample, label, 1) for label in given[sample.id]] if sample.id in given else found
                for sample, found in zip(
                    batch, self._assigner.assign(batch, self._database.settings.classify_threshold), strict=True
                )
            ]
            self._write(zip((sample.id for sample in batch), filed, strict=True))

    def _write(self, filed: Iterable[tuple[int, Sequence[Assignment]]]) -> None:
        database = self._database
        with database.transaction():
            topic = database.settings.topic_concepts
            for id, assignments in filed:
                standing = self.ontology and relation(self.ontology, topic, (a.concept for a in assignments))
                self._store.documents.set_assignments(id, assignments, standing or None)

    @cached_property
    def _encoder(self) -> Encoder | None:
        return load_encoder(self._store.model or NO_MODEL)

    @cached_property
    def _assigner(self) -> "ConceptAssigner":
        from truffler.organise.classify.assigner import ConceptAssigner

        return ConceptAssigner.from_arrays(self._state.arrays(), self.ontology, self._encoder)
