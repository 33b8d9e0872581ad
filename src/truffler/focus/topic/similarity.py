"""The relevance of short texts that are no pages: search results, tags, queries and descriptions of services."""

from collections.abc import Sequence
from functools import partial
from typing import cast

import numpy as np

from truffler.focus.background.model import encode_in_templates
from truffler.focus.topic.keywords import KeywordMatcher
from truffler.focus.topic.query import UNWANTED, TopicQuery
from truffler.language.encoder import Encoder, Vectors, unit
from truffler.language.vector_types import TransformerVectors
from truffler.types.topic import Topic

_TOKENS = 64
# The transformer takes milliseconds a text, so of many texts the token table picks those worth encoding.
_MOST_ENCODED = 1000


class TopicSimilarity:
    """Cosines to the topic's transformer vector. With no encoder, texts are compared by their terms."""

    def __init__(self, topic: Topic, encoder: Encoder | None) -> None:
        self.topic = topic
        self.encoder = encoder
        self.query = query = TopicQuery(topic)
        self.keywords = KeywordMatcher(query)
        self.vector = query.refine(self._embed_phrases([query.subject])[0], partial(self.embed, tokens=128), self.embed)
        self._unwanted = self._embed_phrases(query.unwanted)

    def embed(self, texts: Sequence[str], tokens: int = _TOKENS) -> TransformerVectors:
        """A vector for each text. With no encoder it is a single zero, so that every cosine is zero."""
        if self.encoder is None:
            return cast(TransformerVectors, np.zeros((len(texts), 1), np.float32))
        return self.encoder.encode(texts, tokens)

    def cosines(self, texts: Sequence[str]) -> Vectors:
        """From 0 to 1 for each text. Zero for one that names an unwanted phrase, or is nearer to one."""
        cosines = np.zeros(len(texts), np.float32)
        rows = [n for n, text in enumerate(texts) if text.strip() and not self.rules_out(text)]
        if self.encoder is None:
            cosines[rows] = [self.keywords.cosine(texts[n]) for n in rows]
            return cosines
        if len(rows) > _MOST_ENCODED:
            rough = [self.rough_cosines([texts[n] for n in part.tolist()]) for part in np.array_split(rows, 16)]
            rows = [rows[n] for n in np.argsort(-np.concatenate(rough), kind="stable")[:_MOST_ENCODED]]
        cosines[rows] = self.of_vectors(self.embed([self.query.allowed(texts[n]) for n in rows]))
        return cosines

    def of_vectors(self, vectors: TransformerVectors) -> Vectors:
        """`cosines` for texts that the caller has embedded, and checked with `rules_out`."""
        near = vectors @ self.vector
        return np.where(near > self.unwanted_cosines(vectors), near, 0)

    def unwanted_cosines(self, vectors: TransformerVectors) -> Vectors:
        """The cosine of each vector to the nearest unwanted phrase, and zero at least."""
        return np.asarray((vectors @ self._unwanted.T).max(axis=1, initial=0))

    def rules_out(self, text: str) -> bool:
        """Whether `text` names an unwanted phrase."""
        return bool(self.query.unwanted) and self.keywords.best_match(text) == UNWANTED

    def rough_cosines(self, texts: Sequence[str]) -> Vectors:
        """To the subject alone, by the token table, at microseconds a text. Zero with no encoder."""
        if self.encoder is None:
            return np.zeros(len(texts), np.float32)
        vectors = self.encoder.encode_by_table([self.query.subject, *texts], _TOKENS)
        return vectors[1:] @ vectors[0]

    def _embed_phrases(self, phrases: Sequence[str]) -> TransformerVectors:
        return unit(encode_in_templates(self.encoder, phrases)) if self.encoder else self.embed(phrases)
