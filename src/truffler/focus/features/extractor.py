"""Extracts the features of a page and its links. It runs in workers, and knows the topic but nothing of the crawl."""

import math
from collections.abc import Sequence

import numpy as np

from truffler.focus.background.model import background_of
from truffler.focus.features import urls
from truffler.focus.features.links import NAME_CHARACTERS, LinkFeatureExtractor
from truffler.focus.features.opening import genus, hypernyms, opening
from truffler.focus.features.page import LABEL_TOKENS, MASK_WORDS, PAGE_SCALARS, PageFeatures, mask_of
from truffler.focus.token_vectors import TokenSpace
from truffler.focus.topic.embedding import TopicEmbedding, leaning
from truffler.focus.topic.entity_type import EntityTypeMatcher
from truffler.focus.topic.keywords import KeywordMatcher, share_of
from truffler.focus.topic.query import UNWANTED, TopicQuery
from truffler.focus.topic.translations import TranslationMatcher
from truffler.focus.weights import weights_for
from truffler.language.encoder import NO_MODEL, Encoder, unit
from truffler.language.vector_types import TableVectors
from truffler.types.reading import Link, Reading
from truffler.types.topic import Topic
from truffler.types.view import Grade

_TEXT_CHARACTERS = 8000
# A multilingual vocabulary cuts most words into pieces that mean little. They dilute a long text's margin by about
# this factor, and leave too little of a short text, which the transformer always reads.
_DILUTION = 1.8
_SHORT_CHARACTERS = 500
# Below this chance by a quick reading, a careful one hardly ever changes the verdict.
_HOPELESS = 0.06
# A page that says it is what the user excluded must stay out although all the pages like it are on the topic.
_NAMED_BY_USER = 1.5

Scalars = dict[str, float]


class FeatureExtractor:
    """Without an encoder it goes by words alone. If `careful`, the transformer reads pages' openings and anchors."""

    def __init__(self, topic: Topic, encoder: Encoder | None, *, careful: bool = True) -> None:
        self._careful = careful
        self.topic = topic
        self.query = TopicQuery(topic)
        self.keywords = KeywordMatcher(self.query)
        self.model = encoder.name if encoder else NO_MODEL
        self.embedding: TopicEmbedding | None = None
        self._types: EntityTypeMatcher | None = None
        self._translations: TranslationMatcher | None = None
        if encoder:
            background = background_of(encoder)
            self.space = TokenSpace(encoder, background.weights, background.scales)
            self.embedding = TopicEmbedding(
                self.query, self.keywords.words[:MASK_WORDS], encoder, background, self.space
            )
            self._types = EntityTypeMatcher(self.query, encoder, background)
            if self.embedding.is_multilingual:
                self._translations = TranslationMatcher(self.keywords.words, encoder, background)
        else:
            self.space = TokenSpace.of_words()
        self.mode = (
            "multilingual" if self.embedding and self.embedding.is_multilingual else "meaning" if encoder else "words"
        )
        self.weights = weights_for(self.mode)
        labels = self.space.labels(self.keywords.words[:MASK_WORDS], LABEL_TOKENS, self.keywords.language)
        self.word_vectors = self.space.vectors(labels)
        """One for each bit of a word mask."""
        self.breadth = self.embedding.breadth if self.embedding else 0.0
        widened = self.embedding.words if self.embedding else ()
        self.words = tuple(dict.fromkeys([*self.keywords.words, *widened]))
        """The topic's own words, then those by which it was expanded."""
        self.contrast = self.embedding.contrast if self.embedding else (*self.query.unwanted, *self.query.contrast)
        """What the topic is told apart from, nearest first."""
        self._links = LinkFeatureExtractor(
            self.query, self.keywords, self.space, self.embedding, self._types, self._translations, careful=careful
        )

    def extract(self, url: str, reading: Reading) -> PageFeatures:
        """The features of a page and of each of its links."""
        title = urls.spaced(reading.title[:NAME_CHARACTERS])
        text = f"{reading.description[:500]}\n{reading.text[:_TEXT_CHARACTERS]}"
        scalars, vector, masks = self._read_quickly(title, text, reading.language)
        anchored = sum(len(link.anchor) for link in reading.links if link.in_main)
        scalars["listing"] = min(anchored / (len(reading.text) + 500), 0.5)
        prose = opening(reading.title[:NAME_CHARACTERS], reading.text) or reading.description[:500]
        defined_as = self.query.allowed(genus(title, prose))
        scalars["named out"] = self.keywords.phrases(f"{title} {defined_as}", reading.language)[1]
        if self.query.unwanted and self.keywords.best_match(f"{title} {hypernyms(title, prose)}") == UNWANTED:
            scalars["named out"] = _NAMED_BY_USER
        if self._is_worth_care(scalars, text):
            careful, of_opening = self._read_carefully(self.query.allowed(f"{title}. {prose}"), defined_as)
            scalars, vector = scalars | careful, unit(vector + of_opening)
        own = self._chance(scalars)
        links = self._links.describe(reading.links, reading.language, own, vector)
        return PageFeatures(
            links,
            np.array([scalars.get(name, 0.0) for name in PAGE_SCALARS], np.float16),
            np.rint(vector * (127 / max(np.abs(vector).max(), 1e-6))).astype(np.int8),
            reading.title[:NAME_CHARACTERS],
            urls.patterns(*urls.split(url)),
            masks,
        )

    def chance_of(self, features: PageFeatures) -> float:
        """The chance that a page is on the topic, by its text alone."""
        return self._chance(dict(zip(PAGE_SCALARS, features.scalars.tolist(), strict=True)))

    def extract_links(self, links: Sequence[Link]) -> PageFeatures:
        """The features of links that come from no scored page, such as those of a sitemap."""
        return PageFeatures(self._links.describe(links))

    def grade(self, passages: Sequence[str]) -> list[Grade]:
        """How near each passage is to the topic."""
        found = [self._read_quickly(text[:NAME_CHARACTERS], text[:_TEXT_CHARACTERS], "")[0] for text in passages]
        return [
            "core" if value >= 0.5 else "related" if value >= 0.2 else "background"
            for value in map(self._chance, found)
        ]

    def _chance(self, scalars: Scalars) -> float:
        odds = (self.weights.careful if scalars.get("careful") else self.weights.text).odds(
            scalars | {"breadth": self.breadth}
        )
        return 1 / (1 + math.exp(-max(odds, -30)))

    def _is_worth_care(self, scalars: Scalars, text: str) -> bool:
        """The rule depends on the page alone, and so is the same in every worker and under any load."""
        if self.embedding is None:
            return False
        if self.embedding.is_multilingual:
            return self._careful or len(text) < _SHORT_CHARACTERS
        return self._careful and self._chance(scalars | {"listing": 0.0}) >= _HOPELESS

    def _read_carefully(self, text: str, defined_as: str) -> tuple[Scalars, TableVectors]:
        """What the transformer makes of a page's title and opening, and of what it says that its subject is."""
        embedding, types = self.embedding, self._types
        assert embedding and types
        vector = embedding.encode_opening(text)
        scalars = embedding.of_opening(vector) | {"careful": 1.0}
        if defined_as:
            defined = self.space.vector(*self.space.bag(defined_as))
            scalars |= types.of_page(vector, defined) | {"genus": float(embedding.margins(defined[None])[0])}
        return scalars, embedding.centred(vector)

    def _read_quickly(self, title: str, text: str, language: str) -> tuple[Scalars, TableVectors, tuple[int, int]]:
        """A text's scalars, vector and word masks, from its words and the token table."""
        keywords, space = self.keywords, self.space
        title, text = self.query.allowed(title), self.query.allowed(text)
        whole = f"{title}\n{text}"
        tokens, use = space.bag(whole, language)
        vector = space.vector(tokens, use)
        enough = 0.5 + len(text) / 2000
        uses, lead = keywords.uses(whole, language, enough), keywords.uses(whole[:400], language)
        if self._translations:
            counts = use @ self._translations.matches(tokens)
            uses = np.maximum(uses, counts / (counts + enough)).tolist()
            at_start = self._translations.matches(space.bag(whole[:400])[0])
            lead = np.maximum(lead, at_start.max(axis=0, initial=0)).tolist()
        scalars = {"words": share_of(uses), "lead words": share_of(lead)}
        scalars["phrases"], scalars["ruled out"] = keywords.phrases(whole, language)
        if embedding := self.embedding:
            scalars["margin"] = float(embedding.margins(vector[None])[0])
            use = use * space.weights[tokens]
            scalars["leaning"] = float(leaning(use @ embedding.posteriors[tokens], use.sum()))
            if embedding.is_multilingual:
                scalars["margin"] *= _DILUTION
        return scalars, vector, (mask_of(uses), mask_of(lead))
