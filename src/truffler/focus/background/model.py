"""The background model: token weights, and vectors of general fields of knowledge to contrast any topic with.

It depends on the encoder alone, so it is built once and cached in a file.
"""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import cast
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from truffler.focus.background import entity_types
from truffler.focus.background.entity_types import ENTITY_TYPES
from truffler.focus.background.fields import FIELDS
from truffler.focus.token_vectors import NO_TOKEN
from truffler.language.cache import derived_file
from truffler.language.encoder import Encoder, Vectors, unit
from truffler.language.vector_types import TableVectors, TransformerVectors

# Several prompt templates draw a phrase toward its instances. A multilingual encoder reads them around any language.
_TEMPLATES = ("{}", "an article about {}", "a famous example of {}", "history of {}", "list of {}")
EXPANSION_WORDS = 30
"""A phrase's vector is expanded by so many of the vocabulary's nearest words."""
# In a vocabulary of many languages, translations crowd together and make the spread look wider than it is.
_WIDEST_SPREAD = 0.085
_VERSION = 3


@dataclass(frozen=True, slots=True)
class BackgroundModel:
    weights: Vectors
    """An estimate of each token's inverse document frequency, from 0 to 1."""
    scales: Vectors
    """What brings each row of the encoder's table to length one."""
    words: NDArray[np.int64]
    """The tokens that can expand a phrase."""
    centre: TransformerVectors
    """The mean of the fields' vectors."""
    plain_fields: TableVectors
    fields: TableVectors
    """`plain_fields`, each expanded by its nearest words."""
    spread: Vectors
    """The standard deviation of the cosines of words and fields. As a softmax temperature, it suits any encoder."""
    pull: Vectors
    """For each token, the sum over all fields of exp(cosine / spread)."""
    types_of_openings: TransformerVectors
    """A direction for each of the ENTITY_TYPES, toward pages that open by defining such a thing."""
    types_of_genera: TableVectors
    """The same toward the defining phrases alone."""
    types_of_topics: TransformerVectors
    """The same toward topics that ask for such things, and last toward topics that ask for no type."""

    def centred(self, vectors: TransformerVectors) -> TableVectors:
        """Makes transformer vectors comparable with the token table, whose rows have their mean taken off too."""
        return cast(TableVectors, unit(vectors - self.centre))


@cache
def background_of(encoder: Encoder) -> BackgroundModel:
    def write(path: Path) -> None:
        with path.open("wb") as file:
            np.savez(file, **asdict(_build_background(encoder)))

    recipe = crc32(repr((_VERSION, FIELDS, ENTITY_TYPES, _TEMPLATES, EXPANSION_WORDS)).encode())
    with np.load(derived_file(f"atlas-{recipe:x}-{{}}.npz", encoder.prepare(), write)) as saved:
        return BackgroundModel(**saved)


def encode_in_templates(
    encoder: Encoder, phrases: Sequence[str], templates: Sequence[str] = _TEMPLATES
) -> TransformerVectors:
    """The mean of each phrase's vectors in all the templates (prompt ensembling)."""
    vectors = [encoder.encode([template.format(phrase) for phrase in phrases]) for template in templates]
    return cast(TransformerVectors, np.mean(vectors, axis=0))


def _build_background(encoder: Encoder) -> BackgroundModel:
    table = np.load(encoder.prepare(), mmap_mode="r")
    scales = 1 / np.maximum(np.sqrt(np.einsum("ij,ij->i", table, table)), 1e-6)
    weights = _weights(encoder)
    words = encoder.whole_words[weights[encoder.whole_words] > 0.3]
    plain = encode_in_templates(encoder, FIELDS)
    centre = plain.mean(axis=0)
    plain_fields = fields = cast(TableVectors, unit(plain - centre))
    nearest = words[np.argsort(-(table @ fields.T * scales[:, None])[words], axis=0)[:EXPANSION_WORDS].T]
    fields = unit(fields + unit(unit(table[nearest]).sum(axis=1)))
    cosines = table @ fields.T * scales[:, None]
    spread = np.minimum(cosines[words].std(), np.float32(_WIDEST_SPREAD))
    pull = np.exp(cosines / spread).sum(axis=1)
    return BackgroundModel(
        weights, scales, words, centre, plain_fields, fields, spread, pull, *_type_directions(encoder)
    )


def _type_directions(encoder: Encoder) -> tuple[TransformerVectors, TableVectors, TransformerVectors]:
    def apart(groups: Iterable[TransformerVectors]) -> Vectors:
        means: Vectors = np.array([group.mean(axis=0) for group in groups])
        return np.asarray(unit(means - means.mean(axis=0)))

    templates = {entity_types.PERSON: entity_types.PERSON_TEMPLATES}
    openings = (
        encode_in_templates(encoder, one.definitions, templates.get(n, entity_types.THING_TEMPLATES))
        for n, one in enumerate(ENTITY_TYPES)
    )
    topics = [*(one.plurals for one in ENTITY_TYPES), entity_types.OF_ANY_TYPE]
    return (
        cast(TransformerVectors, apart(openings)),
        cast(TableVectors, apart(encoder.encode(one.definitions) for one in ENTITY_TYPES)),
        cast(TransformerVectors, apart(map(encoder.encode, topics))),
    )


def _weights(encoder: Encoder) -> Vectors:
    """Vocabularies list tokens roughly by frequency, so a token's place stands in for its document frequency."""
    spellings = [encoder.spelling(token) for token in range(len(encoder.table))]
    lettered = np.array([len(word) > 1 and any(map(str.isalpha, word)) and word[0] not in "[<" for word in spellings])
    ideographs = np.array([len(word) == 1 and "\u3400" <= word <= "\ud7a3" for word in spellings])
    weights = np.minimum(np.log(np.cumsum(lettered) + 1) / np.log(3000), 1) ** 2 * lettered + 0.7 * ideographs
    weights[NO_TOKEN] = 0
    return np.asarray(weights, np.float32)
