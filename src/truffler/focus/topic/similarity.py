"""How near short texts, such as search results and tags, are to the topic."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from truffler.language.detect import detect_language
from truffler.language.encoder import Encoder, Vectors, unit
from truffler.language.words import terms, words
from truffler.types.topic import Topic

_TOKENS = 64
# The transformer takes milliseconds a text, so of many texts the token table picks those worth reading.
_MOST_READ = 1000
_MOST_PHRASES = 40


class TopicSimilarity:
    def __init__(self, topic: Topic, encoder: Encoder | None) -> None:
        self.topic = topic
        self.encoder = encoder
        self._language = detect_language(topic.words) or "en"
        self._phrases: dict[str, list[tuple[frozenset[str], float]]] = {}
        own = self._terms(topic.words)
        # Each word of the topic counts for its share, and the topic as a whole in full.
        given = [(frozenset([term]), 1 / len(own)) for term in own] + [(frozenset(own), 1.0)]
        given += [(frozenset(self._terms(phrase)), weight) for phrase, weight in topic.expansion]
        given += [(frozenset(self._terms(phrase)) - set(own), -1.0) for phrase in topic.unwanted]
        self._weights: dict[str, float] = {}
        for phrase, weight in given:
            if phrase:
                self._phrases.setdefault(min(phrase), []).append((phrase, weight))
            self._weights |= {term: max(weight, self._weights.get(term, 0)) for term in phrase if weight > 0}
        if encoder:
            self._direction = self._direction_of(encoder)
            self._unwanted = encoder.encode(topic.unwanted, _TOKENS)

    def cosines(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Zero for a text that names, or is nearer to, what the topic is not. With no model, it is of words."""
        if self.encoder is None:
            return np.array([self._cosine_of_words(text) for text in texts], np.float32)
        read = np.flatnonzero([bool(text.strip()) for text in texts])
        if len(read) > _MOST_READ:
            rough = [self.rough_cosines([texts[n] for n in part.tolist()]) for part in np.array_split(read, 16)]
            read = read[np.argsort(-np.concatenate(rough), kind="stable")[:_MOST_READ]]
        vectors = self.encoder.encode([texts[n] for n in read.tolist()], _TOKENS)
        near, against = vectors @ self._direction, (vectors @ self._unwanted.T).max(axis=1, initial=0)
        cosines = np.zeros(len(texts), np.float32)
        is_wanted = [not self.topic.unwanted or self.keywords(texts[n]) >= 0 for n in read.tolist()]
        cosines[read] = np.where((near > against) & np.array(is_wanted, bool), near, 0)
        return cosines

    def rough_cosines(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """By the token table, at microseconds a text. Zero with no model."""
        if self.encoder is None:
            return np.zeros(len(texts), np.float32)
        vectors = self.encoder.encode_by_table([self.topic.words, *texts], _TOKENS)
        return np.asarray(vectors[1:] @ vectors[0])

    def keywords(self, text: str) -> float:
        """From 0 to 1, the weight of the best of the topic's phrases in `text`; -1 if it has an unwanted one."""
        used = set(self._terms(text))
        found = [weight for term in used for phrase, weight in self._phrases.get(term, ()) if phrase <= used]
        return -1.0 if -1.0 in found else max(found, default=0.0)

    def _direction_of(self, encoder: Encoder) -> Vectors:
        topic = self.topic
        direction = encoder.encode([topic.words])[0]
        phrases = [phrase for phrase, _ in sorted(topic.expansion, key=lambda pair: -pair[1])]
        for texts in (phrases[:_MOST_PHRASES], topic.examples[:_MOST_PHRASES]):
            if texts:
                direction = direction + 0.5 * unit(encoder.encode(texts).sum(axis=0))
        return unit(direction)

    def _cosine_of_words(self, text: str) -> float:
        if self.keywords(text) < 0:
            return 0.0
        counts = Counter(self._terms(text))
        shared = sum(count * self._weights.get(term, 0) for term, count in counts.items())
        # An ontology's phrases are other ways to say the topic, so they do not lengthen its vector.
        length = math.sqrt(max(1, len(self._terms(self.topic.words)))) * math.hypot(*counts.values())
        return min(1.0, shared / length) if shared else 0.0

    def _terms(self, text: str) -> list[str]:
        return terms(text, self._language) or words(text)
