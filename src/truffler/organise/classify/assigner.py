"""Assigns concepts: by a trained model with novelty detection, and by `similarity` for concepts with no examples."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from truffler.focus.background.fields import FIELDS
from truffler.language.encoder import Encoder, Vectors
from truffler.organise.classify.labels import Label, LabelResolver
from truffler.organise.classify.methods import DEFAULT_THRESHOLD, MAX_CONCEPTS, ClassifierModel, TrainingData
from truffler.organise.classify.novelty import NoveltyDetector
from truffler.organise.classify.prototypes import Prototypes
from truffler.organise.classify.scorer import membership, prefixed, under
from truffler.organise.samples import Arrays, Sample, vectors_of
from truffler.types.classification import Method
from truffler.types.concept import Ontology
from truffler.types.document import Assignment
from truffler.types.progress import Progress


@dataclass(frozen=True, eq=False)
class ConceptAssigner:
    model: ClassifierModel
    novelty: NoveltyDetector | None = None
    """None unless the model is a trained one."""
    rest: ClassifierModel | None = None
    """`similarity`, if some concepts have no examples at or under them."""

    @classmethod
    def fit(cls, method: Method, training_data: TrainingData, progress: Progress, *, has_documents: bool) -> Self:
        model = ClassifierModel.fit(method, training_data, progress)
        if model.method == "similarity":
            return cls(model)
        rest = (
            ClassifierModel.fit("similarity", training_data, progress) if has_documents and _untaught(model) else None
        )
        return cls(model, _novelty(model.labels, training_data, progress), rest)

    @property
    def learns_from_documents(self) -> bool:
        return self.model.method == "similarity" or bool(_untaught(self.model))

    def assign(self, samples: Sequence[Sample], threshold: float | None) -> list[list[Assignment]]:
        if self.novelty is None:
            return self.model.assign(samples, threshold)
        familiar, typical = self.novelty(samples)
        rows = self.model.confidences(samples)
        if self.rest is None:
            rows = rows * familiar[:, None]
            return [self.model.chosen(sample, row, threshold) for sample, row in zip(samples, rows, strict=True)]
        shares = self.rest.shares(samples) * self._is_untaught
        return [
            self._shared(self.rest, *case, threshold)
            for case in zip(samples, rows, shares, familiar.tolist(), typical.tolist(), strict=True)
        ]

    def arrays(self) -> Arrays:
        parts = {"familiarity": self.novelty, "rest": self.rest}
        arrays = self.model.arrays()
        for name, part in parts.items():
            arrays |= prefixed(name, part.arrays()) if part else {}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays, ontology: Ontology | None, encoder: Encoder | None) -> Self:
        novelty, rest = under("familiarity", arrays), under("rest", arrays)
        return cls(
            ClassifierModel.from_arrays(arrays, ontology, encoder),
            NoveltyDetector.from_arrays(novelty) if novelty else None,
            ClassifierModel.from_arrays(rest, ontology, encoder) if rest else None,
        )

    def _shared(
        self,
        rest: ClassifierModel,
        sample: Sample,
        row: Vectors,
        shares: Vectors,
        familiar: float,
        typical: float,
        threshold: float | None,
    ) -> list[Assignment]:
        """Untaught concepts take a document from the trained labels only as far as it is unlike the examples."""
        best = self.model.labels[int(row.argmax())]
        # `similarity` cannot speak for a label that is no concept, so it takes more to overrule one.
        hold = typical if rest.ontology and best.concept in rest.ontology else familiar
        is_narrower = rest.narrower(best)
        rivals = shares * ~is_narrower * (1 - hold)
        row = row * familiar * (1 - rivals.sum())
        # A concept under the best label is no rival to it, and is never surer than it.
        others = rest.summed(rivals + shares * is_narrower * row.max()) * self._is_untaught
        found = rest.chosen(sample, others, threshold)
        if found and threshold is None:
            threshold = DEFAULT_THRESHOLD
        found = [*self.model.chosen(sample, row, threshold), *found]
        return sorted(found, key=lambda assignment: -assignment.confidence)[:MAX_CONCEPTS]

    @cached_property
    def _is_untaught(self) -> Vectors:
        untaught = _untaught(self.model)
        return np.array([label in untaught for label in (self.rest.labels if self.rest else ())], np.float32)


def _novelty(labels: list[Label], training_data: TrainingData, progress: Progress) -> NoveltyDetector:
    samples, prototypes = [example.sample for example in training_data.examples], None
    members = membership(training_data.examples, labels)
    if training_data.encoder and (vectors := vectors_of(samples)).shape[1]:
        names = training_data.label_vectors.vectors(labels, training_data.ontology, training_data.encoder, progress)
        fields = training_data.label_vectors.vectors(
            [Label(field, field) for field in FIELDS], None, training_data.encoder, progress
        )
        prototypes = Prototypes.fit(vectors, members, names, fields)
    return NoveltyDetector.fit(samples, members, prototypes)


def _untaught(model: ClassifierModel) -> set[Label]:
    labels = LabelResolver(model.ontology)
    taught = {concept for label in model.labels for concept in labels.with_broader(label.concept)}
    return {labels.of(concept.iri) for concept in model.ontology or () if concept.iri not in taught}
