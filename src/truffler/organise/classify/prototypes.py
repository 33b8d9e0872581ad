"""Open-set rejection: tells texts on none of the trained labels, by setting the labels against general fields."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from truffler.language.encoder import Vectors, unit
from truffler.language.vector_types import TransformerVectors
from truffler.organise.samples import Arrays

_FIELD_WEIGHT = 0.5
"""A text's margin is its cosine with the nearest label, less this much of that with the nearest general field."""
_EXAMPLES_LOST = 0.02
_SLACK, _MOST_MARGIN = 3, 0.08
"""A text needs a third of the margin that nearly all the examples have, so a wide label such as "other" asks little."""


@dataclass(frozen=True, eq=False)
class Prototypes:
    labels: Vectors
    """For each label, the direction midway between its examples' centroid and the meaning of its name."""
    fields: Vectors
    least_margin: float

    @classmethod
    def fit(
        cls, examples: TransformerVectors, members: Vectors, names: TransformerVectors, fields: TransformerVectors
    ) -> Self:
        """`members` has a row for each example, with 1 for each of its labels. `names` are the labels' vectors."""
        sums = members.T @ examples
        labels = unit(unit(sums) + names)
        # Leave-one-out: an example is measured against its own labels as they would be without it.
        cosines, (rows, own) = examples @ labels.T, members.nonzero()
        cosines[rows, own] = (unit(unit(sums[own] - examples[rows]) + names[own]) * examples[rows]).sum(axis=1)
        low = float(np.quantile(_margins(cosines, examples @ fields.T), _EXAMPLES_LOST))
        return cls(labels, fields, min(low, low / _SLACK, _MOST_MARGIN))

    def rejects(self, texts: TransformerVectors) -> NDArray[np.bool_]:
        return np.asarray(_margins(texts @ self.labels.T, texts @ self.fields.T) < self.least_margin)

    def prefers_a_field(self, texts: TransformerVectors) -> NDArray[np.bool_]:
        """Whether each text is nearer to some general field than to any label."""
        return np.asarray((texts @ self.fields.T).max(axis=1) > (texts @ self.labels.T).max(axis=1))

    def arrays(self) -> Arrays:
        halved: Arrays = {"labels": self.labels.astype(np.float16), "fields": self.fields.astype(np.float16)}
        return halved | {"least_margin": np.array(self.least_margin)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        labels, fields = (arrays[name].astype(np.float32) for name in ("labels", "fields"))
        return cls(labels, fields, float(arrays["least_margin"]))


def _margins(with_labels: Vectors, with_fields: Vectors) -> Vectors:
    return np.asarray(with_labels.max(axis=1) - _FIELD_WEIGHT * with_fields.max(axis=1))
