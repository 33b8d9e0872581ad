"""Documents and training records, in the one form that classifiers and clustering read."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from truffler.language.vector_types import TransformerVectors
from truffler.language.words import stems, stop_words, terms, words
from truffler.store.store import Store

MAX_CHARACTERS = 10_000
"""A text's subject shows well before this, and a book should cost no more than an article."""

MAX_FITTED = 5_000
"""The documents from which a collection's latent space is learned."""

READY = "kept and finished and gone_at is null"
"""The condition on `documents` for those that are filed and clustered."""

VERSION = "documents.hash || ' ' || exact"
"""What tells one state of a document from another. The same bytes give another text under --ocr or --select."""

Arrays = dict[str, NDArray[Any]]

_BATCH = 250
_CODE = re.compile(r"\d{3}|\d[a-z]+\d|^\d+[a-z]?$|^[\W\d_]*[a-zα-ω]?[\W\d_]*$", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Sample:
    id: int
    """The document's id, or 0 for a training record."""
    title: str
    text: str
    language: str
    vector: TransformerVectors | None

    @cached_property
    def terms(self) -> list[str]:
        """Those of the title come first, and count twice."""
        return terms(self.title, self.language) * 2 + terms(self.text, self.language)

    @cached_property
    def spellings(self) -> dict[str, str]:
        """For each term, the first word that gives it."""
        stop = stop_words(self.language)
        found = [word for word in dict.fromkeys(words(f"{self.title}\n{self.text}")) if word not in stop][::-1]
        return dict(zip(stems(found, self.language), found, strict=True))


def batches(store: Store, ids: Sequence[int]) -> Iterator[list[Sample]]:
    """Those of the documents that still exist, in the same order."""
    for start in range(0, len(ids), _BATCH):
        batch = ids[start : start + _BATCH]
        with_vector, rows = store.documents.vectors(batch)
        vectors = dict(zip(with_vector.tolist(), rows, strict=True))
        documents = store.documents.load(batch)
        if found := [Sample(d.id, d.title, d.text[:MAX_CHARACTERS], d.language, vectors.get(d.id)) for d in documents]:
            yield found


def load(store: Store, ids: Sequence[int]) -> list[Sample]:
    return [sample for batch in batches(store, ids) for sample in batch]


def is_word(term: str) -> bool:
    """False for numbers, codes and lone letters, which tell a reader nothing."""
    return not _CODE.search(term)


def ready_ids(store: Store) -> list[int]:
    return store.database.column(f"select id from documents where {READY} order by id")


def subsample(ids: Sequence[int], most: int = MAX_FITTED) -> list[int]:
    """All the ids, or `most` of them, the same on every call."""
    if len(ids) <= most:
        return list(ids)
    return sorted(np.random.default_rng(0).choice(ids, most, replace=False).tolist())


def vectors_of(samples: Sequence[Sample], width: int | None = None) -> TransformerVectors:
    """A row for each sample: zeros where it has no vector, and no columns if none has one."""
    if width is None:
        width = next((len(sample.vector) for sample in samples if sample.vector is not None), 0)
    rows = np.zeros((len(samples), width), np.float32)
    for row, sample in zip(rows, samples, strict=True):
        if sample.vector is not None and len(sample.vector) == width:
            row[:] = sample.vector
    return cast(TransformerVectors, rows)
