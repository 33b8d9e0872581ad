"""Interprets the user's topic: what is wanted, what is ruled out, and how much each phrase counts.

Every measure of relevance starts from `TopicQuery`, so a better interpretation here reaches them all.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from truffler.focus.topic.reading import reading_of
from truffler.language.encoder import unit
from truffler.language.foreign import topic_language
from truffler.language.vector_types import Kind
from truffler.language.word_forms import forms_pattern
from truffler.language.words import terms, words
from truffler.types.topic import Topic

UNWANTED = -1.0
"""The weight of a phrase that the user has ruled out."""

_CONTRAST, _EXAMPLE_TERM = -0.3, 0.3
_EXAMPLE_TERMS = 12
_EXAMPLES_IN_VECTOR = 0.7
_MOST_EMBEDDED = 100
_MOST_PARTS = 6
_LIST_SEPARATOR = re.compile(r"[,;、，&]| (?:and|or|und|oder|et|ou|y|och|og|и|или) ", re.IGNORECASE)


class TopicQuery:
    def __init__(self, topic: Topic) -> None:
        self._topic = topic
        vetoed = [forms_pattern(word, "en") for phrase in topic.vetoed for word in words(phrase)]
        self._vetoed = re.compile("|".join(vetoed), re.IGNORECASE) if vetoed else None
        self.language = topic_language(topic.words) or "en"
        self.reading = reading_of(topic)
        self.text = self.reading.wanted
        """The words that say what is wanted, without lead-ins and exclusions."""
        self.subject = self.allowed(self.text).strip() or self.text
        """`text` without the vetoed words, unless it has no others."""
        parts = [part.strip() for part in _LIST_SEPARATOR.split(self.subject) if any(map(str.isalpha, part))]
        self.parts = parts if 1 < len(parts) <= _MOST_PARTS else []
        """The things that the subject lists, as "weather and storms" lists two."""
        self._all_unwanted = tuple(dict.fromkeys([*self.reading.excluded, *topic.unwanted]))
        self.unwanted = self._all_unwanted[:_MOST_EMBEDDED]
        """The phrases that the user has ruled out, in the topic's words or apart, as many as are worth embedding."""
        self.contrast = topic.contrast[:_MOST_EMBEDDED]
        """The same of an ontology's neighbouring concepts."""
        self._unwanted_terms = set(terms("; ".join(self.unwanted), self.language)) - {*terms(self.text, self.language)}
        self._expansion = [(phrase, weight) for phrase, weight in topic.expansion if not self.uses_unwanted(phrase)]

    def allowed(self, text: str) -> str:
        """`text` without the vetoed words."""
        return self._vetoed.sub(" ", text) if self._vetoed else text

    def uses_unwanted(self, text: str) -> bool:
        """Whether `text` has a word that the user gave only to rule something out."""
        return bool(self._unwanted_terms) and not self._unwanted_terms.isdisjoint(terms(text, self.language))

    def weighted_phrases(self, language: str) -> list[tuple[frozenset[str], float]]:
        """The stems of each phrase that counts for the topic or against it, with a weight from -1 to 1.

        They are an ontology's phrases, the unwanted ones, and the commonest terms of the examples.
        """
        topic = self._topic
        unwanted = [(phrase, UNWANTED) for phrase in self._all_unwanted]
        given = [*self._expansion, *unwanted, *((p, _CONTRAST) for p in topic.contrast)]
        counts = Counter(t for text in topic.examples for t in terms(self.allowed(text), language) if t.isalpha())
        return [
            *((frozenset(terms(self.allowed(phrase), language)), weight) for phrase, weight in given),
            *((frozenset([term]), _EXAMPLE_TERM) for term, _ in counts.most_common(_EXAMPLE_TERMS)),
        ]

    def refine(
        self, vectors: Kind, of_texts: Callable[[Sequence[str]], Kind], of_phrases: Callable[[Sequence[str]], Kind]
    ) -> Kind:
        """Rocchio's method: moves the subject's `vectors` toward the examples and an ontology's phrases.

        `of_texts` embeds the examples, and `of_phrases` the phrases.
        """
        if self._topic.examples:
            examples = of_texts([self.allowed(text) for text in self._topic.examples])
            vectors = vectors + _EXAMPLES_IN_VECTOR * examples.mean(axis=0)
        if expansion := sorted(self._expansion, key=lambda pair: -pair[1])[:_MOST_EMBEDDED]:
            weights = np.array([weight for _, weight in expansion])
            vectors = vectors + weights @ of_phrases([self.allowed(p) for p, _ in expansion]) / (weights.sum() + 1)
        return unit(vectors)
