"""What every classifier offers, and the arithmetic that they share."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from scipy.sparse import csr_array

from truffler.language.encoder import Vectors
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
