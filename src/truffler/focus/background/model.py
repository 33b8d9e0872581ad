"""What an encoder makes of words and of the general fields. It is the same for every topic, so it is cached."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from truffler.focus.background.fields import FIELDS
from truffler.focus.token_vectors import NO_TOKEN
from truffler.language.cache import derived_file
from truffler.language.encoder import Encoder, Vectors, unit

# Several framings draw a phrase toward its instances. A multilingual encoder reads them around any language.
_FRAMES = ("{}", "an article about {}", "a famous example of {}", "history of {}", "list of {}")
WIDENING = 30
# In a vocabulary of many languages, translations crowd together and make the spread look wider than it is.
_WIDEST_SPREAD = 0.085
_VERSION = 2


@dataclass(frozen=True, slots=True)
class BackgroundModel:
    weights: Vectors
    """How much each token tells."""
    scales: Vectors
    """What brings each row of the encoder's table to length one."""
    words: NDArray[np.int64]
    """The tokens that can widen a phrase."""
    centre: Vectors
    """What the framed phrases of all fields have in common."""
    fields: Vectors
    spread: Vectors
    """How much the cosines of words and fields vary: the unit that makes encoders comparable."""
    pull: Vectors
    """For each token, the sum over all fields of exp(cosine / spread)."""


@cache
def background_of(encoder: Encoder) -> BackgroundModel:
    def write(path: Path) -> None:
        with path.open("wb") as file:
            np.savez(file, **asdict(_build_background(encoder)))

    recipe = crc32(repr((_VERSION, FIELDS, _FRAMES, WIDENING)).encode())
    with np.load(derived_file(f"atlas-{recipe:x}-{{}}.npz", encoder.prepare(), write)) as saved:
        return BackgroundModel(**saved)


def framed(encoder: Encoder, phrases: Sequence[str]) -> Vectors:
    vectors = [encoder.encode([frame.format(phrase) for phrase in phrases]) for frame in _FRAMES]
    return np.asarray(np.mean(vectors, axis=0), np.float32)


def _build_background(encoder: Encoder) -> BackgroundModel:
    table = encoder.table
    scales = 1 / np.maximum(np.sqrt(np.einsum("ij,ij->i", table, table)), 1e-6)
    weights = _weights(encoder)
    words = encoder.whole_words[weights[encoder.whole_words] > 0.3]
    plain = framed(encoder, FIELDS)
    centre = plain.mean(axis=0)
    fields = unit(plain - centre)
    nearest = words[np.argsort(-(table @ fields.T * scales[:, None])[words], axis=0)[:WIDENING].T]
    fields = unit(fields + unit(unit(table[nearest]).sum(axis=1)))
    cosines = table @ fields.T * scales[:, None]
    spread = np.minimum(cosines[words].std(), np.float32(_WIDEST_SPREAD))
    return BackgroundModel(weights, scales, words, centre, fields, spread, np.exp(cosines / spread).sum(axis=1))


def _weights(encoder: Encoder) -> Vectors:
    """Vocabularies list tokens roughly by frequency, so a token's place stands in for its document frequency."""
    spellings = [encoder.spelling(token) for token in range(len(encoder.table))]
    lettered = np.array([len(word) > 1 and any(map(str.isalpha, word)) and word[0] not in "[<" for word in spellings])
    ideographs = np.array([len(word) == 1 and "\u3400" <= word <= "\ud7a3" for word in spellings])
    weights = np.minimum(np.log(np.cumsum(lettered) + 1) / np.log(3000), 1) ** 2 * lettered + 0.7 * ideographs
    weights[NO_TOKEN] = 0
    return np.asarray(weights, np.float32)
