"""The methods `svm` and `auto`: a linear model over TF-IDF of words and word pairs, and over the embedding."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, hstack

from truffler.language.encoder import Vectors
from truffler.language.tfidf import TfIdf
from truffler.language.vector_types import TransformerVectors
from truffler.organise.classify.scorer import prefixed, softmax, under
from truffler.organise.classify.svm import fit_margins
from truffler.organise.joint_space import JointSpace
from truffler.organise.samples import Arrays, Sample, vectors_of
from truffler.types.progress import Progress

_VIEWS = {"words": 1.0, "opening": 0.55, "pairs": 0.7}
_MEANING = 0.55
_OPENING_TERMS, _PAIRED_TERMS = 26, 300
_MOST_WEIGHTS = 6_000_000
"""For each view. With very many labels, the vocabulary is cut to fit."""
_COST = 0.5
_TEMPERATURE = 0.14
"""At this, the mean confidence is near the accuracy."""

_LABEL_MEANING = 0.5
_DISCRIMINANT, _HALVED_AT = 0.02, 60
"""The discriminant's weight, and the examples a label at which it has halved: the SVM needs less help with more."""
_SHRINKAGE = 0.7


@dataclass(frozen=True, eq=False)
class LinearClassifier:
    views: dict[str, TfIdf]
    mean_vector: Vectors
    """The examples' mean vector."""
    weights: Vectors
    intercepts: Vectors
    space: JointSpace | None = None
    space_weights: Vectors | None = None

    @classmethod
    def fit(cls, samples: Sequence[Sample], members: Vectors, progress: Progress) -> Self:
        least, most = 1 + (len(samples) > 500), min(80_000, _MOST_WEIGHTS // members.shape[1])
        views = {name: TfIdf.fit(_view(name, samples), least, most) for name in _VIEWS}
        empty = np.zeros(0, np.float32)
        blank = cls(views, vectors_of(samples).mean(axis=0), empty, empty)
        words, meaning = blank._features(samples)
        weights, intercepts = fit_margins(hstack([words, csr_array(meaning)]), members, _COST, progress)
        return replace(blank, weights=weights, intercepts=intercepts)

    def blended(self, samples: Sequence[Sample], members: Vectors, label_vectors: TransformerVectors) -> Self:
        """Adds two scorers that help where examples are few: the labels' embeddings, and a linear discriminant."""
        weights = self.weights.copy()
        if width := len(self.mean_vector):
            weights[-width:] += (label_vectors - label_vectors.mean(axis=0)).T * (_LABEL_MEANING / _MEANING)
        space = JointSpace.fit(samples, 200)
        directions, offsets = _discriminant(space.place(samples, 1.5), members)
        per_label = len(samples) / members.shape[1]
        trust = _DISCRIMINANT * _HALVED_AT / (_HALVED_AT + per_label)
        # Scorers that agree are no surer for being added up, least of all on a few examples.
        scale = 1 / ((1.5 + 55 * trust) * (1 + 1 / per_label))
        intercepts = scale * (self.intercepts + trust * offsets)
        return type(self)(self.views, self.mean_vector, scale * weights, intercepts, space, scale * trust * directions)

    def margins(self, samples: Sequence[Sample]) -> Vectors:
        words, meaning = self._features(samples)
        margins = words @ self.weights[: words.shape[1]] + meaning @ self.weights[words.shape[1] :] + self.intercepts
        if self.space and self.space_weights is not None:
            margins += self.space.place(samples, 1.5) @ self.space_weights
        return np.asarray(margins)

    def confidences(self, samples: Sequence[Sample]) -> Vectors:
        return softmax(self.margins(samples), _TEMPERATURE)

    def term_shares(self, sample: Sample, label: int) -> dict[str, float]:
        tfidf = self.views["words"]
        columns, weights = tfidf.weigh(sample.terms)
        shares = weights * self.weights[columns, label]
        return {tfidf.vocabulary[column]: share for column, share in zip(columns, shares.tolist(), strict=True)}

    def arrays(self) -> Arrays:
        arrays: Arrays = {"middle": self.mean_vector, "weights": self.weights.astype(np.float16)}
        arrays["intercepts"] = self.intercepts
        for name, tfidf in self.views.items():
            arrays |= prefixed(name, tfidf.arrays())
        if self.space and self.space_weights is not None:
            arrays |= prefixed("space", self.space.arrays()) | {"space_weights": self.space_weights}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        views = {name: TfIdf.from_arrays(under(name, arrays)) for name in _VIEWS}
        space = JointSpace.from_arrays(under("space", arrays)) if "space_weights" in arrays else None
        weights = arrays["weights"].astype(np.float32)
        return cls(views, arrays["middle"], weights, arrays["intercepts"], space, arrays.get("space_weights"))

    def _features(self, samples: Sequence[Sample]) -> tuple[Any, Vectors]:
        blocks = [tfidf.transform(_view(name, samples)) * _VIEWS[name] for name, tfidf in self.views.items()]
        vectors = vectors_of(samples, len(self.mean_vector))
        return hstack(blocks, format="csr"), _MEANING * (vectors - self.mean_vector) * vectors.any(
            axis=1, keepdims=True
        )


def _view(name: str, samples: Sequence[Sample]) -> Iterator[list[str]]:
    """The terms of one feature set. The opening is a set of its own, since there a text says what it is about."""
    for sample in samples:
        if name == "pairs":
            yield [*map(" ".join, pairwise(sample.terms[:_PAIRED_TERMS]))]
        else:
            yield sample.terms[:_OPENING_TERMS] if name == "opening" else sample.terms


def _discriminant(places: Vectors, members: Vectors) -> tuple[Vectors, Vectors]:
    """Linear discriminant analysis that bears several labels an example, and one example a label."""
    counts = members.sum(axis=0)
    centres = members.T @ places / counts[:, None]
    residuals = places - members @ centres / members.sum(axis=1, keepdims=True)
    # As if a few more examples had strayed by a usual amount, since one example a label does not stray at all.
    freedom = max(len(places) - len(counts), 0) + 5
    scatter = residuals.T @ residuals / freedom
    sphere = (np.trace(scatter) + 0.6 * 5 / freedom) / len(scatter) * np.eye(len(scatter))
    directions = np.linalg.solve((1 - _SHRINKAGE) * scatter + _SHRINKAGE * sphere, centres.T).astype(np.float32)
    return directions, -0.5 * (centres * directions.T).sum(axis=1)
