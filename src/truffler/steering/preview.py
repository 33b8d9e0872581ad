"""The topic for ranking sites and bookmarks ahead of a crawl. It changes nothing in the collection."""

from dataclasses import replace

from truffler.focus.topic.reading import reading_of
from truffler.focus.topic.similarity import TopicSimilarity
from truffler.language.encoder import load_encoder
from truffler.language.models import choose_model
from truffler.ontology.topic_expansion import steer
from truffler.store.concepts import ConceptTable
from truffler.store.store import Store
from truffler.types.errors import UsageError
from truffler.types.topic import Topic


def similarity_for(store: Store | None, words: str | None, model: str | None) -> TopicSimilarity:
    """For the collection's own topic, or for other `words` as its ontology expands them."""
    stored = store.topic if store else None
    is_stored = stored and (words is None or words.casefold().split() == stored.words.casefold().split())
    if words is None and not is_stored:
        raise UsageError('Say what to look for, in a few words such as "coral reefs".')
    topic = stored if stored and is_stored else Topic(" ".join((words or "").split()))
    encoder = load_encoder((not model and store and store.model) or choose_model(model, topic.words))
    if store and not is_stored and (ontology := ConceptTable(store.database).load()):
        topic = replace(topic, expansion=steer(ontology, reading_of(topic).wanted, encoder).expansion)
    return TopicSimilarity(topic, encoder)
