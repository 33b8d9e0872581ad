"""Fits a classifier by any of the methods, and turns its confidences into assignments."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from truffler.language.encoder import Encoder, Vectors
from truffler.language.vector_types import TransformerVectors
from truffler.language.words import stop_words
from truffler.ontology.loading import default_ontology
from truffler.organise.classify.examples import Example
from truffler.organise.classify.knn import KnnClassifier
from truffler.organise.classify.label_space import LabelSpace
from truffler.organise.classify.label_vectors import CATEGORY, LabelVectors, field_vectors
from truffler.organise.classify.labels import Label, LabelResolver
from truffler.organise.classify.linear import LinearClassifier
from truffler.organise.classify.lsa import LsaClassifier
from truffler.organise.classify.scorer import Scorer, membership
from truffler.organise.classify.zero_shot import ZeroShotClassifier
from truffler.organise.samples import Arrays, Sample, is_word
from truffler.types.classification import Method
from truffler.types.concept import Ontology
from truffler.types.document import Assignment
from truffler.types.errors import TrufflerError
from truffler.types.progress import Progress, silent

DEFAULT_THRESHOLD = 0.25
MAX_CONCEPTS = 5
_CANDIDATES = 100
_NEGLIGIBLE = 0.001
_WORDS = 6


@dataclass(frozen=True)
class TrainingData:
    """All that a classifier may learn from."""

    records: Sequence[Example]
    corrected: Sequence[Example]
    documents: Callable[[], Sequence[Sample]]
    ontology: Ontology | None
    encoder: Encoder | None
    names: Sequence[Label] = ()
    """Further labels for `similarity` to choose from."""
    label_vectors: LabelVectors = field(default_factory=LabelVectors)

    @property
    def examples(self) -> list[Example]:
        return [*self.records, *self.corrected]

    @property
    def labels(self) -> list[Label]:
        return sorted({label for example in self.examples for label in example.labels})

    def settled(self, method: Method) -> Method:
        """The method that runs when this one is asked for. A few corrections alone must not shut out the ontology."""
        too_few = len(self.labels) < 2 or (method == "auto" and not self.records)
        return "similarity" if too_few else method

    def require(self, method: Method) -> None:
        if method != "auto" and self.settled(method) != method:
            raise TrufflerError(
                f"The method {method} needs examples of at least two labels. Give some with `truffler train FILE` or "
                "`truffler classify DOCUMENT --as LABEL`."
            )


@dataclass(frozen=True, eq=False)
class ClassifierModel:
    """A fitted scorer with its labels, and the rules for choosing among them."""

    method: Method
    labels: list[Label]
    scorer: Scorer
    ontology: Ontology | None

    @classmethod
    def fit(cls, method: Method, training_data: TrainingData, progress: Progress = silent) -> Self:
        method, labels, ontology = training_data.settled(method), training_data.labels, training_data.ontology
        if method == "similarity":
            labels = list(
                dict.fromkeys([*(Label(c.iri, c.label) for c in ontology or ()), *labels, *training_data.names])
            )
            label_space, documents = _label_space(labels, training_data, progress), training_data.documents()
            scorer = ZeroShotClassifier.fit(
                documents, training_data.corrected, labels, label_space, ontology, training_data.encoder
            )
            return cls(method, labels, scorer, ontology)
        return cls(method, labels, _trained(method, labels, training_data, progress), ontology)

    def confidences(self, samples: Sequence[Sample]) -> Vectors:
        """By `similarity`, a concept has those of its narrower ones too: no one kind of bird fits, but Birds does."""
        return self.summed(self.shares(samples))

    def shares(self, samples: Sequence[Sample]) -> Vectors:
        """Each label's own confidence, without those of narrower ones."""
        return np.asarray(self.scorer.confidences(samples) * np.array([[bool(sample.terms)] for sample in samples]))

    def summed(self, shares: Vectors) -> Vectors:
        return np.asarray(np.minimum(shares @ self._ancestry, 1))

    def narrower(self, label: Label) -> NDArray[np.bool_]:
        """Which labels are this one or, by `similarity`, under it."""
        return np.asarray(self._ancestry[:, [self.labels.index(label)]].toarray().ravel() > 0)

    def choose(self, confidences: Vectors, threshold: float | None) -> list[int]:
        """The most specific labels that pass in one row of confidences, best first.

        With no threshold of the user's, a trained model always gives its best label: the user's labels are the choice.
        And by `similarity`, a concept passes too if it has most of the confidence of a broader one that does.
        """
        least = threshold
        if least is None:
            least = min(DEFAULT_THRESHOLD, 1 if self.method == "similarity" else confidences.max())
        least, starts, columns = max(least, _NEGLIGIBLE), self._ancestry.indptr, self._ancestry.indices

        def above(label: int) -> list[int]:
            return [n for n in columns[starts[label] : starts[label + 1]].tolist() if n != label]

        def passes(label: int) -> bool:
            own = confidences[label]
            return own >= least or (threshold is None and any(least <= confidences[n] < 2 * own for n in above(label)))

        best = np.argsort(-confidences, kind="stable")[:_CANDIDATES]
        passing = [n for n in best[confidences[best] >= least / 2].tolist() if passes(n)]
        broader = {n for label in passing for n in above(label)}
        return [n for n in passing if n not in broader][:MAX_CONCEPTS]

    def assign(self, samples: Sequence[Sample], threshold: float | None) -> list[list[Assignment]]:
        rows = zip(samples, self.confidences(samples), strict=True)
        return [self.chosen(sample, row, threshold) for sample, row in rows]

    def chosen(self, sample: Sample, row: Vectors, threshold: float | None) -> list[Assignment]:
        return [self.assignment(sample, self.labels[n], row[n]) for n in self.choose(row, threshold)]

    def assignment(self, sample: Sample, label: Label, confidence: float) -> Assignment:
        shares = self.scorer.term_shares(sample, self.labels.index(label)) if label in self.labels else {}
        least = max(max(shares.values(), default=0) / 8, 0)
        top_terms = sorted((t for t in shares if shares[t] > least and is_word(t)), key=lambda t: -shares[t])
        spelt = (sample.spellings[term] for term in top_terms if term in sample.spellings)
        words = tuple(word for word in spelt if word not in stop_words("en"))[:_WORDS]
        return Assignment(label.name, label.concept, round(float(confidence), 3), words)

    def arrays(self) -> Arrays:
        about = json.dumps({"method": self.method, "labels": self.labels}).encode()
        return self.scorer.arrays() | {"about": np.frombuffer(about, np.uint8)}

    @classmethod
    def from_arrays(cls, arrays: Arrays, ontology: Ontology | None, encoder: Encoder | None) -> Self:
        about = json.loads(arrays["about"].tobytes())
        scorer: Scorer
        match about["method"]:
            case "similarity":
                scorer = ZeroShotClassifier.from_arrays(arrays, encoder)
            case "knn":
                scorer = KnnClassifier.from_arrays(arrays)
            case "lsa" | "lsa-ontology":
                scorer = LsaClassifier.from_arrays(arrays, _enriching(about["method"], ontology))
            case _:
                scorer = LinearClassifier.from_arrays(arrays)
        return cls(about["method"], [Label(*label) for label in about["labels"]], scorer, ontology)

    @cached_property
    def _ancestry(self) -> Any:
        """Sparse: each label's row has 1 for itself and, by `similarity`, for each broader concept."""
        hierarchy = LabelResolver(self.ontology if self.method == "similarity" else None)
        columns = {label.concept: n for n, label in enumerate(self.labels)}
        pairs = [(n, columns[above]) for concept, n in columns.items() for above in hierarchy.with_broader(concept)]
        return csr_array((np.ones(len(pairs), np.float32), np.array(pairs).T), (len(self.labels),) * 2)


def _trained(method: Method, labels: list[Label], training_data: TrainingData, progress: Progress) -> Scorer:
    examples = training_data.examples
    samples, members = [example.sample for example in examples], membership(examples, labels)
    if method == "knn":
        return KnnClassifier.fit(samples, members)
    if method in ("lsa", "lsa-ontology"):
        return LsaClassifier.fit(samples, members, _enriching(method, training_data.ontology), progress)
    svm = LinearClassifier.fit(samples, members, progress)
    return svm if method == "svm" else svm.blended(samples, members, _label_vectors(labels, training_data, progress))


def _enriching(method: Method, ontology: Ontology | None) -> Ontology | None:
    return (ontology or default_ontology()) if method == "lsa-ontology" else None


def _label_space(labels: Sequence[Label], training_data: TrainingData, progress: Progress) -> LabelSpace:
    if (encoder := training_data.encoder) is None:
        return LabelSpace.of(np.zeros((len(labels), 0), np.float32), np.zeros((1, 0), np.float32))
    vectors = training_data.label_vectors.vectors(labels, training_data.ontology, encoder, progress, CATEGORY)
    return LabelSpace.of(vectors, field_vectors(encoder))


def _label_vectors(labels: Sequence[Label], training_data: TrainingData, progress: Progress) -> TransformerVectors:
    if training_data.encoder is None:
        return cast(TransformerVectors, np.zeros((len(labels), 0), np.float32))
    return training_data.label_vectors.vectors(labels, training_data.ontology, training_data.encoder, progress)
