"""The topic as a direction among meanings, and the rivals that it is told apart from."""

import re
from collections.abc import Sequence

import numpy as np

from truffler.focus.background.fields import FIELDS
from truffler.focus.background.model import WIDENING, BackgroundModel, framed
from truffler.focus.token_vectors import TokenSpace
from truffler.focus.topic.keywords import KeywordMatcher
from truffler.focus.weights import Floats
from truffler.language.encoder import Encoder, Vectors, unit
from truffler.types.topic import Topic

# A field this near to the topic is the topic under another name, and no rival.
_SAME = 0.65
# A phrase that the user rules out counts as much as this many general fields.
_UNWANTED = 8.0
_MOST_PHRASES = 100
_MOST_PARTS = 6
_NAME_TOKENS, _OPENING_TOKENS = 12, 48
_MOST_TOKENS_OF_ONE_LANGUAGE = 100_000
_LIST_SEPARATOR = re.compile(r"[,;、，&]| (?:and|or|und|oder|et|ou|y|och|og|и|или) ", re.IGNORECASE)


class TopicEmbedding:
    def __init__(
        self, topic: Topic, encoder: Encoder, background: BackgroundModel, space: TokenSpace, keywords: KeywordMatcher
    ) -> None:
        self.encoder = encoder
        self._spread, self._centre, self._scales = float(background.spread), background.centre, background.scales
        self.is_multilingual = len(encoder.table) > _MOST_TOKENS_OF_ONE_LANGUAGE
        unwanted = unit(framed(encoder, topic.unwanted[:_MOST_PHRASES]) - background.centre)
        beside = unit(encoder.encode(topic.contrast[:_MOST_PHRASES]) - background.centre)
        plain = _directions(topic, encoder, background, space, keywords)
        nearest = _nearest_words(plain, unwanted, encoder, background, keywords)
        self._parts = unit(plain + unit(np.array([unit(encoder.table[tokens]).sum(axis=0) for tokens in nearest])))
        self.words = tuple(encoder.spelling(token).lower() for token in nearest[0])

        similarity = (background.fields @ self._parts.T).max(axis=1)
        self._rivals = np.vstack([background.fields, beside, unwanted])
        strengths = [similarity < _SAME, np.ones(len(beside)), np.full(len(unwanted), _UNWANTED)]
        self._strengths = np.concatenate(strengths, dtype=np.float32)
        names = (*FIELDS, *topic.contrast[:_MOST_PHRASES], *topic.unwanted[:_MOST_PHRASES])
        order = np.argsort(-self._strengths * np.exp(self._rivals @ self._parts[0] / self._spread))
        self.contrast = tuple(names[n] for n in order if self._strengths[n])
        self.leanings = self._leanings(encoder, background)
        """For each token, the topic's share of it against the rivals."""

    def closeness(self, vectors: Vectors) -> Vectors:
        """How near each vector is to the topic or to any of its parts."""
        return np.asarray(np.log(np.exp(vectors @ self._parts.T / self._spread).mean(axis=1)), np.float32)

    def margins(self, vectors: Vectors) -> Vectors:
        """The log odds of the topic against an average rival."""
        rivalry = np.exp(vectors @ self._rivals.T / self._spread) @ self._strengths
        return np.asarray(self.closeness(vectors) - np.log(rivalry / len(FIELDS) + 1e-6), np.float32)

    def pulls(self) -> Vectors:
        """For each token, how near it is to the nearest part of the topic."""
        return np.asarray((self.encoder.table @ self._parts.T).max(axis=1) * self._scales / self._spread, np.float32)

    def encode(self, names: Sequence[str]) -> Vectors:
        """The transformer's vectors for short names. They are of one kind with the rows of its token table."""
        return self.encoder.encode_names(names, _NAME_TOKENS)

    def read(self, text: str) -> float:
        """The margin of a text's opening, as the transformer reads it."""
        return float(self.margins(unit(self.encoder.encode([text], _OPENING_TOKENS) - self._centre))[0])

    def _leanings(self, encoder: Encoder, background: BackgroundModel) -> Vectors:
        # The atlas has summed the general fields already; only the differences from them are left to add.
        extra = self._strengths - (np.arange(len(self._strengths)) < len(FIELDS))
        directions, parts = np.vstack([self._parts, self._rivals[extra != 0]]), len(self._parts)
        pulls = encoder.table @ directions.T
        pulls *= (background.scales / self._spread)[:, None]
        np.exp(pulls, out=pulls)
        own, rivalry = (
            pulls[:, :parts].mean(axis=1),
            np.maximum(background.pull + pulls[:, parts:] @ extra[extra != 0], 1),
        )
        return np.asarray(own / (own + rivalry), np.float32)


def leaning(share: Floats, total: Floats) -> Floats:
    """The log of the topic's share of some tokens, over the share that one field has of any tokens."""
    return np.log((share * len(FIELDS) + 1) / (total + 1))


def _directions(
    topic: Topic, encoder: Encoder, background: BackgroundModel, space: TokenSpace, keywords: KeywordMatcher
) -> Vectors:
    """The direction of the whole topic, then of each thing that it lists."""
    whole = keywords.allowed(topic.words).strip() or topic.words
    parts = [part.strip() for part in _LIST_SEPARATOR.split(whole) if any(map(str.isalpha, part))]
    directions = unit(framed(encoder, [whole, *(parts if 1 < len(parts) <= _MOST_PARTS else [])]) - background.centre)
    if topic.examples:
        examples = [space.vector(*space.bag(keywords.allowed(text))) for text in topic.examples]
        directions += 0.7 * np.mean(examples, axis=0)
    if topic.expansion:
        phrases, weights = zip(*sorted(topic.expansion, key=lambda pair: -pair[1])[:_MOST_PHRASES], strict=True)
        vectors = unit(encoder.encode([keywords.allowed(phrase) for phrase in phrases]) - background.centre)
        directions += np.array(weights) @ vectors / (sum(weights) + 1)
    return unit(directions)


def _nearest_words(
    directions: Vectors, unwanted: Vectors, encoder: Encoder, background: BackgroundModel, keywords: KeywordMatcher
) -> list[list[int]]:
    """The tokens nearest to each direction, but for those that are vetoed or nearer to something unwanted."""
    cosines = (encoder.table @ np.vstack([directions, unwanted]).T * background.scales[:, None])[background.words].T
    against = cosines[len(directions) :].max(axis=0, initial=-1)
    rankings = (np.argsort(-np.where(row >= against, row, -1))[: 4 * WIDENING] for row in cosines[: len(directions)])
    return [
        [token for token in background.words[ranked] if keywords.allowed(encoder.spelling(token)).strip()][:WIDENING]
        for ranked in rankings
    ]
