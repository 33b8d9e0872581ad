"""Whether a service fits the topic. The page classifier would underrate its few lines of identifiers."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from truffler.focus.topic.reading import reading_of
from truffler.focus.topic.similarity import TopicSimilarity
from truffler.language.encoder import Encoder
from truffler.language.words import terms
from truffler.reading.services.as_text import in_words, text_of
from truffler.services.profiles import TECHNICAL, gist_of
from truffler.types.service import ServiceDescription
from truffler.types.topic import Topic

_LEAST_COSINE = 0.25
# In a gist, this takes one of an ontology's phrases, or some four uses of the examples' terms.
_LEAST_PHRASES = 0.6
_MOST_SERVICES = 20
_MOST_OPERATIONS = 20


def fits(services: Sequence[ServiceDescription], topic: Topic, encoder: Encoder | None) -> bool:
    """It does if it has every word of the topic, or if it or one of its operations is near to the topic.

    It does not if it is nearer to something unwanted, or names that in its title or opening.
    """
    reading = reading_of(topic)
    subject = " ".join(TECHNICAL.sub(" ", reading.wanted).split())
    # A topic such as "web services" has no subject, and every service is named by it.
    if any(map(str.isalnum, subject)):
        topic = replace(topic, words=subject, unwanted=(*reading.excluded, *topic.unwanted), literal=True)
    similarity = _similarity(topic, encoder)
    first = services[:_MOST_SERVICES]
    if all(similarity.rules_out(f"{in_words(service.name)} {service.description[:250]}") for service in first):
        return False
    is_named = set(terms(subject)) <= set(terms(text_of(services)[:50_000]))
    gists = [gist_of(service) for service in first]
    if encoder is None:
        return is_named or any(similarity.keywords.phrases(gist)[0] >= _LEAST_PHRASES for gist in gists)
    if is_named and not similarity.query.unwanted:
        return True
    operations = [operation for service in services for operation in service.operations][:_MOST_OPERATIONS]
    vectors = similarity.embed([*gists, *(f"{in_words(o.name)} {o.description}" for o in operations)], 48)
    near = (vectors @ similarity.vector).max()
    return bool((is_named or near >= _LEAST_COSINE) and near >= similarity.unwanted_cosines(vectors).max())


_similarity = lru_cache(maxsize=1)(TopicSimilarity)
