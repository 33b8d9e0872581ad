"""What every classifier offers, and the arithmetic that they share."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Protocol

import numpy as np
from scipy.sparse import csr_array

from truffler.language.encoder import Encoder, Vectors, unit
from truffler.model.concept import Ontology
from truffler.model.progress import Progress
from truffler.organise.classify.examples import Example
from truffler.organise.classify.labels import Label
from truffler.organise.samples import Arrays, Sample


class Scorer(Protocol):
    def confidences(self, samples: Sequence[Sample]) -> Vectors:
        """From 0 to 1, with a row for each sample and a column for each label."""

    def term_shares(self, sample: Sample, label: int) -> dict[str, float]:
        """How much each of the sample's terms speaks for a label."""

    def arrays(self) -> Arrays:
        """The state, from which the class's `from_arrays` makes it again."""


def softmax(scores: Vectors, temperature: float) -> Vectors:
    powers = np.exp((scores - scores.max(axis=1, keepdims=True)) / temperature)
    return np.asarray(powers / powers.sum(axis=1, keepdims=True), np.float32)


def membership(examples: Sequence[Example], labels: Sequence[Label]) -> Vectors:
    """A row for each example, with 1 in the column of each of its labels."""
    columns = {label: column for column, label in enumerate(labels)}
    matrix = np.zeros((len(examples), len(labels)), np.float32)
    for row, example in zip(matrix, examples, strict=True):
        row[[columns[label] for label in example.labels]] = 1
    return matrix


def description(label: Label, ontology: Ontology | None) -> str:
    """A label with what the ontology says of it. Its parent keeps "Mercury (Planets)" from "Mercury (Metals)"."""
    if ontology is None or label.concept not in ontology:
        return label.name
    concept = ontology[label.concept]
    place = f" ({ontology[concept.broader[0]].label})" if concept.broader else ""
    return f"{', '.join((concept.label, *concept.synonyms[:4]))}{place}. {concept.definition}".removesuffix(". ")


def label_vectors(labels: Sequence[Label], ontology: Ontology | None, encoder: Encoder, progress: Progress) -> Vectors:
    """Where a text on each label would lie. A name within a sentence lies nearer to texts than a bare one does."""
    rows = []
    for label in labels:
        rows.append(_vector(encoder, f"This article is about {label.name}", description(label, ontology)))
        progress("Reading the concepts", len(rows), len(labels))
    return np.array(rows, np.float32)


@lru_cache(maxsize=50_000)
def _vector(encoder: Encoder, *texts: str) -> Vectors:
    """Remembered, because a crawl fits its classifier again as the collection grows."""
    return unit(encoder.encode(texts, 64).sum(axis=0))


def prefixed(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def under(prefix: str, arrays: Arrays) -> Arrays:
    return {name.removeprefix(f"{prefix}."): array for name, array in arrays.items() if name.startswith(f"{prefix}.")}


def packed(name: str, matrix: Any) -> Arrays:
    parts = {"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr, "shape": np.array(matrix.shape)}
    return prefixed(name, parts)


def unpacked(name: str, arrays: Arrays) -> Any:
    parts = under(name, arrays)
    return csr_array((parts["data"], parts["indices"], parts["indptr"]), tuple(parts["shape"]))
