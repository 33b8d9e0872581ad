"""Whether a service fits the topic. The focus is made for pages, and underrates a few lines of identifiers."""

from collections.abc import Sequence

from truffler.language.encoder import Encoder
from truffler.language.words import terms
from truffler.reading.services.as_text import in_words, text_of
from truffler.services.profiles import TECHNICAL, gist_of
from truffler.types.service import ServiceDescription
from truffler.types.topic import Topic

_LEAST_COSINE = 0.25
_MOST_SERVICES = 20
_MOST_OPERATIONS = 20


def fits(services: Sequence[ServiceDescription], topic: Topic, encoder: Encoder | None) -> bool:
    """It does if it has every word of the topic, or if it or one of its operations is near to it in meaning."""
    subject = " ".join(TECHNICAL.sub(" ", topic.words).split())
    is_named = set(terms(subject)) <= set(terms(text_of(services)[:50_000]))
    if encoder is None or (is_named and not topic.unwanted):
        return is_named
    operations = [operation for service in services for operation in service.operations][:_MOST_OPERATIONS]
    texts = [*map(gist_of, services[:_MOST_SERVICES]), *(f"{in_words(o.name)} {o.description}" for o in operations)]
    nearness = (encoder.encode([subject, *topic.unwanted]) @ encoder.encode(texts, 48).T).max(axis=1)
    return bool((is_named or nearness[0] >= _LEAST_COSINE) and nearness.argmax() == 0)
