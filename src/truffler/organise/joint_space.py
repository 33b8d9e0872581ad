"""A vector space that concatenates a document's LSA vector with its embedding."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from truffler.language.encoder import Vectors, unit
from truffler.language.lsa import Lsa
from truffler.organise.samples import Arrays, Sample, vectors_of

# The encoder reads only the opening of a text, and LSA reads on, so LSA leads.
_MEANING = 0.6


@dataclass(frozen=True, eq=False)
class JointSpace:
    lsa: Lsa
    meaning_width: int
    """The width of the encoder's vectors; 0 with no model."""

    @classmethod
    def fit(cls, samples: Sequence[Sample], dimensions: int, meaning_width: int | None = None) -> Self:
        lsa = Lsa.fit([sample.terms for sample in samples], dimensions, 30_000)
        return cls(lsa, vectors_of(samples).shape[1] if meaning_width is None else meaning_width)

    @property
    def dimensions(self) -> int:
        """How many columns, the first, come from words."""
        return int(self.lsa.term_vectors.shape[1])

    @property
    def width(self) -> int:
        return self.dimensions + self.meaning_width

    def place(self, samples: Sequence[Sample], meaning: float = _MEANING) -> Vectors:
        """A unit vector for each sample, or zeros for one of which nothing is known."""
        words = self.lsa.transform(sample.terms for sample in samples)
        return unit(np.hstack([words, meaning * vectors_of(samples, self.meaning_width)]))

    def term_shares(self, sample: Sample, direction: Vectors) -> dict[str, float]:
        """How far each of the sample's terms moves it in this direction."""
        columns, weights = self.lsa.tfidf.weigh(sample.terms)
        shares = weights * (self.lsa.term_vectors[columns] @ direction[: self.dimensions])
        return {self.lsa.tfidf.vocabulary[n]: share for n, share in zip(columns, shares.tolist(), strict=True)}

    def arrays(self) -> Arrays:
        halved = self.lsa.term_vectors.astype(np.float16)
        return self.lsa.arrays() | {"term_vectors": halved, "meaning_width": np.array(self.meaning_width)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        lsa = Lsa.from_arrays(arrays | {"term_vectors": arrays["term_vectors"].astype(np.float32)})
        return cls(lsa, int(arrays["meaning_width"]))
