"""The method `knn`: the nearest examples vote."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from truffler.language.encoder import Vectors
from truffler.organise.classify.scorer import prefixed, softmax, under
from truffler.organise.joint_space import JointSpace
from truffler.organise.samples import Arrays, Sample

_TEMPERATURE = 0.04
"""An example's vote falls by a factor of e for each step of this size in its cosine, so no k has to be chosen."""
_MEANING = 1.0


@dataclass(frozen=True, eq=False)
class KnnClassifier:
    space: JointSpace
    places: Vectors
    label_shares: Vectors
    """Each example's vote, divided among its labels."""

    @classmethod
    def fit(cls, samples: Sequence[Sample], members: Vectors) -> Self:
        space = JointSpace.fit(samples, 200)
        return cls(space, space.place(samples, _MEANING), members / members.sum(axis=1, keepdims=True))

    def confidences(self, samples: Sequence[Sample]) -> Vectors:
        return self._votes(samples) @ self.label_shares

    def term_shares(self, sample: Sample, label: int) -> dict[str, float]:
        return self.space.term_shares(sample, (self._votes([sample])[0] * self.label_shares[:, label]) @ self.places)

    def arrays(self) -> Arrays:
        halves: Arrays = {"places": self.places.astype(np.float16), "ballots": self.label_shares.astype(np.float16)}
        return halves | prefixed("space", self.space.arrays())

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        places, label_shares = (arrays[name].astype(np.float32) for name in ("places", "ballots"))
        return cls(JointSpace.from_arrays(under("space", arrays)), places, label_shares)

    def _votes(self, samples: Sequence[Sample]) -> Vectors:
        return softmax(self.space.place(samples, _MEANING) @ self.places.T, _TEMPERATURE)
