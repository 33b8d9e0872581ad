"""Embeddings of labels, from their names and descriptions."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Self, cast

import numpy as np
import xxhash

from truffler.focus.background.fields import FIELDS
from truffler.language.encoder import Encoder, Vectors, unit
from truffler.language.vector_types import TransformerVectors
from truffler.organise.classify.labels import Label
from truffler.organise.samples import Arrays
from truffler.types.concept import Ontology
from truffler.types.progress import Progress

CATEGORY = "Category: "
"""The heading for labels that have no examples. It makes a broad name such as "History" mean its field."""

_SENTENCE = "This article is about "
_TOKENS = 64


class LabelVectors:
    """Labels' vectors, known by the model and the texts that gave them, so an edit costs only what it changes."""

    def __init__(self) -> None:
        self._known: dict[int, Vectors] = {}
        self._used: set[int] = set()

    def vectors(
        self,
        labels: Sequence[Label],
        ontology: Ontology | None,
        encoder: Encoder,
        progress: Progress,
        heading: str = "",
    ) -> TransformerVectors:
        """`heading` is put before each description."""
        rows = []
        for label in labels:
            # A name within a sentence lies nearer to texts than a bare one does.
            texts = _SENTENCE + label.name, heading + description(label, ontology)
            key = xxhash.xxh3_64_intdigest(ascii((encoder.name, *texts)).encode())
            if key not in self._known:
                self._known[key] = unit(encoder.encode(texts, _TOKENS).sum(axis=0))
            self._used.add(key)
            rows.append(self._known[key])
            progress("Reading the concepts", len(rows), len(labels))
        return cast(TransformerVectors, np.array(rows, np.float32))

    def arrays(self) -> Arrays:
        """Those that were asked for. They are not rounded, or a fit would depend on the one before it."""
        keys = sorted(self._used)
        return {"keys": np.array(keys, np.uint64), "vectors": np.array([self._known[key] for key in keys], np.float32)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        label_vectors = cls()
        if arrays:
            label_vectors._known.update(zip(arrays["keys"].tolist(), arrays["vectors"], strict=True))
        return label_vectors


@lru_cache(maxsize=1)
def field_vectors(encoder: Encoder) -> TransformerVectors:
    """The general fields, embedded as labels with the heading `CATEGORY` are."""
    texts = [opening + field for opening in (_SENTENCE, CATEGORY) for field in FIELDS]
    return cast(TransformerVectors, unit(encoder.encode_names(texts, _TOKENS).reshape(2, len(FIELDS), -1).sum(axis=0)))


def description(label: Label, ontology: Ontology | None) -> str:
    """A label with what the ontology says of it. Its parent keeps "Mercury (Planets)" from "Mercury (Metals)"."""
    if ontology is None or label.concept not in ontology:
        return label.name
    concept = ontology[label.concept]
    place = f" ({ontology[concept.broader[0]].label})" if concept.broader else ""
    return f"{', '.join((concept.label, *concept.synonyms[:4]))}{place}. {concept.definition}".removesuffix(". ")
