"""A passage's embedding."""

from collections.abc import Sequence

from truffler.language.encoder import Encoder
from truffler.language.vector_types import TransformerVectors
from truffler.types.view import Passage

_MOST_TOKENS = 256
_MOST_CONTEXT_CHARACTERS = 250


def in_context(title: str, passage: Passage) -> str:
    """Its text after its document's title and its headings, which say what "it" is. None of them is said twice."""
    headings = [heading for heading in dict.fromkeys(passage.headings) if not passage.text.startswith(heading)]
    is_said = passage.text.startswith(title) or any(title.startswith(heading) for heading in passage.headings)
    context = ". ".join(headings if is_said else [title, *headings])[-_MOST_CONTEXT_CHARACTERS:]
    return f"{context}\n{passage.text}".lstrip()


def passage_vectors(encoder: Encoder, title: str, passages: Sequence[Passage]) -> TransformerVectors:
    """A unit vector for each passage of the document with this title, to be compared with a query's."""
    return encoder.encode([in_context(title, passage) for passage in passages], _MOST_TOKENS)
