"""What an ontology adds to a crawl: a topic's concepts, phrases for and against it, and where a page stands."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from truffler.language.encoder import Encoder
from truffler.ontology.names import keys
from truffler.ontology.senses import ConceptLookup, Mention
from truffler.types.concept import Ontology, Relation, Sense, TopicExpansion
from truffler.types.errors import UsageError

MAX_EXPANSION = 40
MAX_CONTRAST = 12

_SYNONYM, _NARROWER, _RELATED = 1.0, 0.7, 0.3
_EACH_STEP = 0.7
_CANDIDATES = 3 * MAX_EXPANSION
# The cosine from which a phrase of a wider concept is still about the topic.
_STILL_ON_TOPIC = 0.6


def steer(ontology: Ontology, words: str, encoder: Encoder | None, sense: str | None = None) -> TopicExpansion:
    """`sense` picks one meaning of an ambiguous topic: by its number, its label or a broader concept's label."""
    lookup = ConceptLookup(ontology, encoder)
    mentions = lookup.mentions(words)
    open_first = sorted((mention for mention in mentions if mention.senses[1:]), key=lambda mention: mention.decided)
    doubtful = open_first[0] if open_first else None
    senses = _senses(ontology, doubtful) if doubtful else ()
    if sense is not None:
        options = senses or [one for mention in mentions[:1] for one in _senses(ontology, mention)]
        picked = _pick(ontology, options, sense, words)
        senses = tuple(replace(one, chosen=one.concept == picked) for one in senses)
        order = (picked, *(one.concept for one in senses if not one.chosen))
        mentions = [replace(m, senses=order, decided=True) if m is doubtful else m for m in mentions]
    concepts = tuple(dict.fromkeys(iri for mention in mentions for iri in _meant(mention)))
    expansion = _expansion(ontology, lookup, mentions, words, encoder)
    return TopicExpansion(concepts, expansion, _contrast(ontology, lookup, mentions, words, expansion), senses)


def relation(ontology: Ontology, topic_concepts: Collection[str], document_concepts: Iterable[str]) -> Relation | None:
    """How a document stands to the topic, by the nearest of its concepts: on it, narrower, broader, or related.

    Related are the topic's related concepts and its siblings, with all that is under either.
    """
    topic = {iri for iri in topic_concepts if iri in ontology}
    own = {iri for iri in document_concepts if iri in ontology}
    if own & topic:
        return "on"
    within = own.union(*map(ontology.ancestors, own))
    if within & topic:
        return "narrower"
    if any(own & ontology.ancestors(iri).keys() for iri in topic):
        return "broader"
    if any(within.intersection(ontology[iri].related + ontology[iri].broader) for iri in topic):
        return "related"
    return None


def _meant(mention: Mention) -> tuple[str, ...]:
    return mention.senses[:1] if mention.decided else mention.senses


def _senses(ontology: Ontology, mention: Mention) -> tuple[Sense, ...]:
    return tuple(
        Sense(n, iri, ontology[iri].label, ontology.path(iri), ontology[iri].definition, mention.decided and n == 1)
        for n, iri in enumerate(mention.senses, 1)
    )


def _pick(ontology: Ontology, senses: Sequence[Sense], wanted: str, topic: str) -> str:
    if not senses:
        raise UsageError(f'The ontology has no concept for "{topic}", so there is no sense to pick. Leave out --sense.')
    key = set(keys(wanted))

    def above(sense: Sense) -> Iterator[str]:
        return (name for iri in ontology.ancestors(sense.concept) for name in ontology[iri].names)

    for fitting in (
        [sense for sense in senses if wanted.strip(" .") in (str(sense.number), sense.concept)],
        [sense for sense in senses if key and key == set(keys(sense.label))],
        [sense for sense in senses if key and any(key == set(keys(name)) for name in above(sense))],
        [sense for sense in senses if key and key <= set(keys(" ".join([sense.label, *above(sense)])))],
    ):
        if len(fitting) == 1:
            return fitting[0].concept
    raise UsageError(f'"{wanted}" does not pick one sense of "{topic}". Give a number: {"; ".join(map(str, senses))}.')


def _expansion(
    ontology: Ontology, lookup: ConceptLookup, mentions: list[Mention], topic: str, encoder: Encoder | None
) -> tuple[tuple[str, float], ...]:
    weights: dict[frozenset[str], tuple[str, float]] = {}
    for mention in mentions:
        offered = [pair for iri in _meant(mention) for pair in _phrases(ontology, iri, mention.language)]
        offered = sorted(offered, key=lambda pair: -pair[1])[:_CANDIDATES]
        # "Crickets" is a name of an insect, and would still lead a crawl for insects to the game.
        offered = [pair for pair in offered if not lookup.is_ambiguous(pair[0], mention.language)]
        if mention.fit != "whole":
            offered = _still_on_topic(offered, topic, encoder)
        elif mention.decided and mention.senses[1:]:
            offered += [(f"{topic} {parent}", _SYNONYM) for parent in ontology.path(mention.senses[0])[-2:-1]]
        for phrase, weight in offered:
            key = frozenset(keys(phrase))
            if not key <= set(keys(topic)) and weight > weights.get(key, ("", 0))[1]:
                weights[key] = (phrase, round(weight, 2))
    return tuple(sorted(weights.values(), key=lambda pair: -pair[1])[:MAX_EXPANSION])


def _phrases(ontology: Ontology, iri: str, language: str) -> Iterator[tuple[str, float]]:
    weights = dict.fromkeys(ontology[iri].related, _RELATED)
    weights |= {below: _NARROWER * _EACH_STEP ** (steps - 1) for below, steps in ontology.descendants(iri).items()}
    yield from ((name, _SYNONYM) for name in ontology[iri].names_in(language))
    for other, weight in weights.items():
        # Every concept's label comes before any one's synonyms, so that a cut list still covers the field.
        label, *synonyms = ontology[other].names_in(language)
        yield label, weight
        yield from ((name, weight * 0.8) for name in synonyms)


def _still_on_topic(offered: list[tuple[str, float]], topic: str, encoder: Encoder | None) -> list[tuple[str, float]]:
    """For "flightless birds", not all that is under birds will do."""
    if encoder is None:
        return []
    vectors = encoder.encode([topic, *(phrase for phrase, _ in offered)], 32)
    pairs = zip(offered, map(float, vectors[1:] @ vectors[0]), strict=True)
    return [(phrase, weight * cosine / 2) for (phrase, weight), cosine in pairs if cosine >= _STILL_ON_TOPIC]


def _contrast(
    ontology: Ontology,
    lookup: ConceptLookup,
    mentions: list[Mention],
    topic: str,
    expansion: Iterable[tuple[str, float]],
) -> tuple[str, ...]:
    meant = [iri for mention in mentions for iri in _meant(mention)]
    if all(mention.fit == "near" for mention in mentions):
        return ()
    spared = set(meant).union(*(ontology[iri].related for iri in meant))
    spared = spared.union(*map(ontology.descendants, meant), *map(ontology.ancestors, meant))
    rivals = [iri for mention in mentions if mention.decided for iri in mention.senses[1:]]
    # Another sense goes by the topic's own word, so its parent has to stand for it.
    others = [*rivals, *(parent for iri in rivals for parent in ontology[iri].broader)]
    beside = list(dict.fromkeys(other for iri in meant for other in ontology.siblings(iri)))[:_CANDIDATES]
    fits = dict(zip([*meant, *beside], lookup.closeness(topic, [*meant, *beside]), strict=True))
    if any(mention.fit == "part" for mention in mentions):
        # A topic that only lies within a concept may reach into the one next to it.
        beside = [iri for iri in beside if fits[iri] < 0.7 * max(fits[own] for own in meant)]
    own, wanted = set(keys(topic)), [set(keys(phrase)) for phrase, _ in expansion]
    candidates = [iri for iri in [*others, *sorted(beside, key=lambda iri: -fits[iri])] if iri not in spared]
    labels = dict.fromkeys(ontology[iri].names_in(mentions[0].language)[0] for iri in candidates)
    apart = [label for label in labels if not ((key := set(keys(label))) <= own or own <= key or key in wanted)]
    return tuple(apart[:MAX_CONTRAST])
