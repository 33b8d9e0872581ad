"""A passage's embedding, and the compact form in which the index keeps it."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from numpy.typing import NDArray

from truffler.language.encoder import Encoder
from truffler.language.vector_types import TransformerVectors
from truffler.types.view import Passage

_MOST_TOKENS = 256
_MOST_CONTEXT_CHARACTERS = 250
# The step, in standard deviations, at which sixteen even levels fit a normal distribution best (Max, 1960).
_STEP = 0.335
_LEVELS = np.stack(np.divmod(np.arange(256), 16), axis=1).astype(np.float32) - 7.5


def in_context(title: str, passage: Passage) -> str:
    """Its text after its document's title and its headings, which say what "it" is. None of them is said twice."""
    headings = [heading for heading in dict.fromkeys(passage.headings) if not passage.text.startswith(heading)]
    is_said = passage.text.startswith(title) or any(title.startswith(heading) for heading in passage.headings)
    context = ". ".join(headings if is_said else [title, *headings])[-_MOST_CONTEXT_CHARACTERS:]
    return f"{context}\n{passage.text}".lstrip()


def passage_vectors(encoder: Encoder, title: str, passages: Sequence[Passage]) -> TransformerVectors:
    """A unit vector for each passage of the document with this title, to be compared with a query's."""
    return encoder.encode([in_context(title, passage) for passage in passages], _MOST_TOKENS)


def packed(vectors: TransformerVectors) -> NDArray[np.uint8]:
    """Four bits for each component, which moves a cosine by about 0.005."""
    levels = np.floor(vectors * np.sqrt(vectors.shape[1]) / _STEP + 8).clip(0, 15).astype(np.uint8)
    levels = np.pad(levels, [(0, 0), (0, vectors.shape[1] % 2)])
    return np.asarray(levels[:, ::2] << 4 | levels[:, 1::2])


def unpacked(blobs: Sequence[bytes | None], width: int) -> TransformerVectors:
    """A unit vector for each row of `packed`, and zeros for None."""
    length = (width + 1) // 2
    codes = np.frombuffer(b"".join(blob or bytes(length) for blob in blobs), np.uint8)
    vectors = _LEVELS.take(codes, axis=0).reshape(len(blobs), 2 * length)[:, :width]
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors)).clip(1)
    return cast(TransformerVectors, vectors * (np.array([bool(blob) for blob in blobs], bool) / lengths)[:, None])
