"""Compares documents with labels by meaning, against the background of the general fields of knowledge."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from truffler.language.encoder import Vectors, unit
from truffler.organise.classify.scorer import softmax
from truffler.organise.samples import Arrays

_THROUGH_FIELDS, _FIELD_TEMPERATURE = 0.3, 0.05
"""The weight of a label's cosine with a document's fields, and how sharply those are picked."""
_FLOOR, _BREADTH_LOWERS = 0.15, 1.5
"""The floor of a label as broad as a general field, and how much it falls for a broader one."""
_SHARED_FROM, _SHARED_AT = 0.6, 0.9


@dataclass(frozen=True, eq=False)
class LabelSpace:
    """With no model the vectors have no columns, and every similarity is zero."""

    labels: Vectors
    """Each label's vector, less the mean of the fields: what all names of subjects have in common."""
    fields: Vectors
    floors: Vectors
    """For each label, the similarity at which a document is as likely as not to be on it."""

    @classmethod
    def of(cls, labels: Vectors, fields: Vectors) -> Self:
        mean = fields.mean(axis=0)
        # A broad label such as "Science" lies near the mean, and far from each of its documents.
        breadth = (labels - mean) @ mean
        return cls(unit(labels - mean), fields, _FLOOR - _BREADTH_LOWERS * breadth)

    def similarities(self, documents: Vectors) -> Vectors:
        """Each document's cosine with each label, and that of its fields: a heron is near birds, and birds Science."""
        through = softmax(documents @ self.fields.T, _FIELD_TEMPERATURE) @ self._field_cosines
        return np.asarray(documents @ self.labels.T + _THROUGH_FIELDS * through * documents.any(axis=1, keepdims=True))

    def sharing(self, mean: Vectors) -> float:
        """From 0 to 1: how far the documents' mean is what all the labels share, and not the subject of one of them.

        It is 1 for birds under kinds of birds, and 0 for birds under the subjects of an encyclopedia.
        """
        nearest = float((self.labels @ mean).max())
        ratio = float(unit(self.labels.mean(axis=0)) @ mean) / nearest if nearest > 0 else 0
        return float(np.interp(ratio, [_SHARED_FROM, _SHARED_AT], [0, 1]))

    def arrays(self) -> Arrays:
        return {
            "labels": self.labels.astype(np.float16),
            "fields": self.fields.astype(np.float16),
            "floors": self.floors,
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(*(arrays[name].astype(np.float32) for name in ("labels", "fields", "floors")))

    @cached_property
    def _field_cosines(self) -> Vectors:
        return np.asarray(unit(self.fields - self.fields.mean(axis=0)) @ self.labels.T)
