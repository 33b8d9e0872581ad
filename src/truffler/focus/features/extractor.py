"""Extracts the features of a page and its links. It runs in workers, and knows the topic but nothing of the crawl."""

import math
from collections.abc import Sequence
from operator import mul

import numpy as np

from truffler.focus.background.model import background_of
from truffler.focus.features import urls
from truffler.focus.features.links import NAME_CHARACTERS, READINGS, LinkFeatureExtractor
from truffler.focus.features.page import PAGE_SCALARS, PageFeatures
from truffler.focus.token_vectors import TokenSpace
from truffler.focus.topic.embedding import TopicEmbedding, leaning
from truffler.focus.topic.keywords import KeywordMatcher
from truffler.focus.topic.query import TopicQuery
from truffler.focus.weights import BASE, chance, weights_for
from truffler.language.encoder import NO_MODEL, Encoder
from truffler.language.vector_types import TableVectors
from truffler.types.reading import Link, Reading
from truffler.types.topic import Topic
from truffler.types.view import Grade

_TEXT_CHARACTERS = 8000
# A multilingual vocabulary cuts most words into pieces that mean little. They dilute a long text's margin by about
# this factor, and leave too little of a short text, which the transformer reads in place of some anchors.
_DILUTION = 1.8
_SHORT_CHARACTERS, _ANCHORS_A_TEXT = 500, 6


class FeatureExtractor:
    """Without an encoder it goes by words alone. `readings` is how many anchors the transformer may encode at first."""

    def __init__(self, topic: Topic, encoder: Encoder | None, readings: float = READINGS) -> None:
        self.topic = topic
        self.query = TopicQuery(topic)
        self.keywords = KeywordMatcher(self.query)
        self.weights = weights_for("meaning" if encoder else "words")
        self._scalar_weights = [self.weights.text.weights.get(name, 0.0) for name in PAGE_SCALARS]
        self.model = encoder.name if encoder else NO_MODEL
        self.embedding: TopicEmbedding | None = None
        if encoder:
            background = background_of(encoder)
            self.space = TokenSpace(encoder, background.weights, background.scales)
            self.embedding = TopicEmbedding(self.query, encoder, background, self.space)
        else:
            self.space = TokenSpace.of_words()
        widened = self.embedding.words if self.embedding else ()
        self.words = tuple(dict.fromkeys([*self.keywords.words, *widened]))
        """The topic's own words, then those by which it was expanded."""
        self.contrast = self.embedding.contrast if self.embedding else (*self.query.unwanted, *self.query.contrast)
        """What the topic is told apart from, nearest first."""
        self._links = LinkFeatureExtractor(self.query, self.keywords, self.space, self.embedding, readings)

    def extract(self, url: str, reading: Reading) -> PageFeatures:
        """The features of a page and of each of its links."""
        title = urls.spaced(reading.title[:NAME_CHARACTERS])
        text = f"{reading.description[:500]}\n{reading.text[:_TEXT_CHARACTERS]}"
        scalars, vector = self._scalars(title, text, reading.language)
        embedding = self.embedding
        if (
            embedding
            and embedding.is_multilingual
            and len(text) < _SHORT_CHARACTERS
            and self._links.spend_budget(_ANCHORS_A_TEXT)
        ):
            margin = embedding.transformer_margin(self.query.allowed(f"{title}\n{text}"))
            scalars = _across_languages(scalars | {"margin": margin, "leaning": margin / 2})
        anchored = sum(len(link.anchor) for link in reading.links if link.in_main)
        scalars["listing"] = min(anchored / (len(reading.text) + 500), 0.5)
        own = float(chance(self.weights.text.odds(scalars)))
        links = self._links.describe(reading.links, reading.language, own, vector)
        return PageFeatures(
            links,
            np.array([scalars.get(name, 0.0) for name in PAGE_SCALARS], np.float16),
            np.rint(vector * (127 / max(np.abs(vector).max(), 1e-6))).astype(np.int8),
            reading.title[:NAME_CHARACTERS],
            urls.patterns(*urls.split(url)),
        )

    def chance_of(self, features: PageFeatures) -> float:
        """The chance that a page is on the topic, by its text alone."""
        odds = self.weights.text.weights[BASE] + sum(map(mul, self._scalar_weights, features.scalars.tolist()))
        return 1 / (1 + math.exp(-max(odds, -30)))

    def extract_links(self, links: Sequence[Link]) -> PageFeatures:
        """The features of links that come from no scored page, such as those of a sitemap."""
        return PageFeatures(self._links.describe(links))

    def grade(self, passages: Sequence[str]) -> list[Grade]:
        """How near each passage is to the topic."""
        found = [self._scalars(passage[:NAME_CHARACTERS], passage[:_TEXT_CHARACTERS], "")[0] for passage in passages]
        chances = chance(np.array([self.weights.text.odds(scalars) for scalars in found]))
        return ["core" if value >= 0.5 else "related" if value >= 0.2 else "background" for value in chances]

    def _scalars(self, title: str, text: str, language: str) -> tuple[dict[str, float], TableVectors]:
        keywords, space = self.keywords, self.space
        title, text = self.query.allowed(title), self.query.allowed(text)
        whole = f"{title}\n{text}"
        tokens, use = space.bag(whole, language)
        vector = space.vector(tokens, use)
        scalars = {
            "words": keywords.coverage(whole, language, enough=0.5 + len(text) / 2000),
            "lead words": keywords.coverage(whole[:400], language),
        }
        scalars["phrases"], scalars["ruled out"] = keywords.phrases(whole, language)
        if embedding := self.embedding:
            scalars["margin"] = float(embedding.margins(vector[None])[0])
            use = use * space.weights[tokens]
            scalars["leaning"] = float(leaning(use @ embedding.posteriors[tokens], use.sum()))
            if embedding.is_multilingual:
                scalars = _across_languages(scalars | {"margin": _DILUTION * scalars["margin"]})
        return scalars, vector


def _across_languages(scalars: dict[str, float]) -> dict[str, float]:
    """A page in another language cannot use the topic's words, so its leaning stands in for them."""
    expected = min(max((scalars["leaning"] - 0.8) / 1.5, 0.0), 0.6)
    return scalars | {name: max(scalars[name], expected) for name in ("words", "lead words")}
