"""Query expansion: adds to the topic the phrases that the collection's ontology has for and against it."""

import logging
from dataclasses import replace

from truffler.focus.topic.reading import reading_of
from truffler.language.encoder import NO_MODEL, load_encoder
from truffler.ontology.loading import load_ontology
from truffler.ontology.topic_expansion import steer
from truffler.store.concepts import ConceptTable
from truffler.store.store import Store
from truffler.types.concept import TopicExpansion
from truffler.types.topic import Topic

log = logging.getLogger(__name__)


def expand_topic(store: Store, topic: Topic, sense: str | None) -> Topic:
    """`topic` with the ontology's phrases for and against it. A sense that was picked holds while the words do."""
    database, concepts = store.database, ConceptTable(store.database)
    wanted = reading_of(topic).wanted
    _, words, picked = last = database.settings.expansion_basis
    sense = sense or (picked if [concepts.version, wanted] == last[:2] else None)
    if [concepts.version, wanted, sense] == last and not database.settings.expansion_is_stale:
        return topic
    ontology = concepts.load()
    if ontology is None and sense is None:
        if words != wanted:
            _show_senses(wanted, steer(load_ontology("default"), wanted, None))
        steering = TopicExpansion((), (), (), ())
    else:
        steering = steer(ontology or load_ontology("default"), wanted, load_encoder(store.model or NO_MODEL), sense)
        if not steering.concepts:
            log.warning('The ontology has no concept for "%s", so the words alone steer the crawl.', wanted)
        elif sense is None:
            _show_senses(wanted, steering)
    topic = replace(topic, expansion=steering.expansion, contrast=steering.contrast)
    with database.transaction():
        store.set_topic(topic)
        database.settings.expansion_basis = [concepts.version, wanted, sense]
        del database.settings.expansion_is_stale
        database.settings.topic_concepts = list(steering.concepts)
    return topic


def _show_senses(wanted: str, steering: TopicExpansion) -> None:
    if len(steering.senses) > 1 and not any(sense.chosen for sense in steering.senses):
        log.warning('"%s" has several senses: %s. Pick one with --sense.', wanted, "; ".join(map(str, steering.senses)))
