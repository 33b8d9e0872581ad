"""Finds the concepts that a topic's words name, and tells their senses apart."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

import numpy as np

from truffler.language.encoder import Encoder
from truffler.ontology.names import keys
from truffler.types.concept import Concept, Ontology, Wording

# Cosines between a topic and a concept's description, by the default model.
_FITS = 0.3
_NEAR = 0.45
_DECIDES = 0.04
_UNCHANGED = 0.72
_SHORTLIST = 40

_QUALIFIER = re.compile(r"\s*\([^()]*\)$")
_LIST = re.compile(r"\s*(?:[,;&]|\b(?:and|or)\b)\s*", re.IGNORECASE)
_VERB_BEFORE_OBJECT = re.compile(r"(?i)(?:^|(?<=\bto ))([a-z]+?)e?(?= (?:an?|my|your|our) [a-z])")


@dataclass(frozen=True, slots=True)
class Mention:
    """Some of a topic's words, with the concepts that go by them."""

    senses: tuple[str, ...]
    """IRIs, the likeliest first."""
    decided: bool
    """There is one sense, or the topic's other words speak for the first."""
    fit: Literal["whole", "part", "near"]
    """The name is the whole topic or an item of its list; or a part of the topic; or only near it in meaning."""
    language: str


class ConceptLookup:
    """An index of an ontology's names, for entity linking and word-sense disambiguation of a topic."""

    def __init__(self, ontology: Ontology, encoder: Encoder | None) -> None:
        self._ontology = ontology
        self._encoder = encoder
        # For each language and set of words, the concepts so named, and how directly: 0 is by a full name.
        self._names: dict[tuple[str, frozenset[str]], dict[str, int]] = defaultdict(dict)
        for concept in ontology:
            for label in concept.labels:
                for name, rank in _forms(label):
                    if key := frozenset(keys(name, _language(label))):
                        named = self._names[_language(label), key]
                        named[concept.iri] = min(rank, named.get(concept.iri, rank))
        self._languages = sorted({language for language, _ in self._names}, key=lambda code: (code != "en", code))

    def mentions(self, topic: str) -> list[Mention]:
        if exact := self.exact(topic):
            return [exact]
        items = [self.exact(item) for item in _LIST.split(topic) if item]
        if all(items):
            return [item for item in items if item]
        topic = _VERB_BEFORE_OBJECT.sub(r"\1ing", topic)
        return self._contained(topic) or self._nearest(topic)

    def is_ambiguous(self, name: str, language: str) -> bool:
        return len(self._distinct(self._names.get((language, frozenset(keys(name, language))), {}))) > 1

    def closeness(self, topic: str, iris: Sequence[str]) -> list[float]:
        """How well each concept fits the topic: by meaning, or with no model by the words they share."""
        texts = [self.description(self._ontology[iri]) for iri in iris]
        if self._encoder:
            vectors = self._encoder.encode([topic, *texts], 64)
            return [float(cosine) for cosine in vectors[1:] @ vectors[0]]
        own = set(keys(topic))
        return [len(own.intersection(keys(text))) / max(len(own), 1) for text in texts]

    def description(self, concept: Concept, parents: bool = True) -> str:
        above = [self._ontology[iri].label for iri in concept.broader[:2]] if parents else []
        place = f" ({', '.join(above)})" if above else ""
        return f"{', '.join((concept.label, *concept.synonyms[:5]))}{place}. {concept.definition}".strip()

    def exact(self, topic: str) -> Mention | None:
        for language in self._languages:
            if named := self._names.get((language, frozenset(keys(topic, language)))):
                senses = self._distinct(named)
                senses.sort(key=lambda iri: keys(self._ontology[iri].label, language) != keys(topic, language))
                return Mention(tuple(senses), len(senses) == 1, "whole", language)
        return None

    def _contained(self, topic: str) -> list[Mention]:
        own = {language: frozenset(keys(topic, language)) for language in self._languages}
        found = [(language, key) for language, key in self._names if key <= own[language]]
        longest = [(language, key) for language, key in found if not any(key < other for _, other in found)]
        mentions: dict[frozenset[str], Mention] = {}
        for language, key in sorted(longest, key=lambda name: -len(name[1]))[:_SHORTLIST]:
            senses = self._distinct(self._names[language, key])
            rest = own[language] - key
            closeness = self.closeness(topic, senses)
            # A word of the topic in a concept's surroundings is surer evidence than the model's impression.
            support = np.array([len(rest & self._context(iri)) for iri in senses])
            if max(closeness) < _FITS or not (support.any() or self._keeps_sense(topic, key, senses, language)):
                continue
            scores = closeness + 0.1 * support
            order = np.argsort(-scores, kind="stable")
            decided = len(order) == 1 or bool(scores[order[0]] - scores[order[1]] >= _DECIDES)
            mentions.setdefault(frozenset(senses), Mention(tuple(senses[n] for n in order), decided, "part", language))
        return list(mentions.values())

    def _keeps_sense(self, topic: str, key: frozenset[str], senses: list[str], language: str) -> bool:
        """Whether a name means in the topic what it means alone, as it does not in "star wars" or "food bank"."""
        runs = groupby((keys(word, language) for word in topic.split()), bool)
        phrases = [{one for word in run for one in word} for _, run in runs]
        if key in phrases:
            return True
        rest = frozenset(one for phrase in phrases if phrase & key for one in phrase) - key
        if self._encoder is None:
            return (language, rest) not in self._names
        alone = " ".join(word for word in topic.split() if key.intersection(keys(word, language)))
        return max(self.closeness(topic, senses)) >= _UNCHANGED * max(self.closeness(alone, senses))

    def _nearest(self, topic: str) -> list[Mention]:
        concepts, own = list(self._ontology), set(keys(topic))
        shortlist = [c.iri for c in concepts if own and own <= set(keys(self.description(c, parents=False)))]
        spelt_out = set(shortlist := shortlist[:_SHORTLIST])
        if self._encoder:
            sketches = self._encoder.encode_by_table(
                [topic, *(self.description(c, parents=False) for c in concepts)], 64
            )
            shortlist += [concepts[n].iri for n in np.argsort(-sketches[1:] @ sketches[0])[:_SHORTLIST]]
        elif len(shortlist) > 1:
            return []
        fits = zip(shortlist, self.closeness(topic, shortlist), strict=True)
        fit, best = max(((fit + 0.15 * (iri in spelt_out), iri) for iri, fit in fits), default=(0, ""))
        return [Mention((best,), True, "near", _language(self._ontology[best].labels[0]))] if fit >= _NEAR else []

    def _distinct(self, named: dict[str, int]) -> list[str]:
        """The most directly named concepts. One under another of the same name is no further sense."""
        direct = [iri for iri, rank in named.items() if rank == min(named.values())]
        return [iri for iri in direct if self._ontology.ancestors(iri).keys().isdisjoint(direct)]

    def _context(self, iri: str) -> set[str]:
        ontology = self._ontology
        around = [iri, *ontology.ancestors(iri), *ontology.narrower(iri), *ontology[iri].related]
        return set(keys(" ".join([ontology[iri].definition, *(name for n in around for name in ontology[n].names)])))


def _language(label: Wording) -> str:
    return label.language.partition("-")[0] or "en"


def _forms(label: Wording) -> Iterator[tuple[str, int]]:
    """A name, the same without a qualifier in brackets, and less directly each item of a name that is a list."""
    bare = _QUALIFIER.sub("", label.text)
    yield from ((label.text, 0), (bare, 0))
    items = [item for item in _LIST.split(bare) if item]
    # In "civil and criminal law", "civil" alone names nothing.
    yield from ((item, 1) for item in (items if " " not in "".join(items[-1:]) else items[-1:]))
