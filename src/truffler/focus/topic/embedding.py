"""The topic among token-table vectors, where pages and links are compared with it.

It is a nearest-centroid classifier with a softmax. The topic and each thing that it lists are the positive classes.
The negative ones, its rivals, are the background model's fields, an ontology's neighbours and the unwanted phrases.
"""

from collections.abc import Sequence
from typing import cast

import numpy as np

from truffler.focus.background.fields import FIELDS
from truffler.focus.background.model import EXPANSION_WORDS, BackgroundModel, encode_in_templates
from truffler.focus.token_vectors import TokenSpace
from truffler.focus.topic.query import TopicQuery
from truffler.focus.weights import Floats
from truffler.language.encoder import Encoder, Vectors, unit
from truffler.language.vector_types import TableVectors, TransformerVectors

# A field with this cosine to the topic is the topic under another name, and no rival.
_SAME = 0.65
# A phrase that the user rules out counts as much as this many general fields.
_UNWANTED = 8.0
_NAME_TOKENS, _OPENING_TOKENS = 12, 64
_MOST_TOKENS_OF_ONE_LANGUAGE = 100_000


class TopicEmbedding:
    def __init__(
        self, query: TopicQuery, words: Sequence[str], encoder: Encoder, background: BackgroundModel, space: TokenSpace
    ) -> None:
        """`words` are the topic's own, without stop words."""
        self.encoder = encoder
        self._background, self._temperature = background, float(background.spread)
        self.is_multilingual = len(encoder.table) > _MOST_TOKENS_OF_ONE_LANGUAGE
        unwanted = background.centred(encode_in_templates(encoder, query.unwanted))
        neighbours = background.centred(encoder.encode(query.contrast))
        typed = background.centred(encode_in_templates(encoder, [query.subject, *query.parts]))
        # Each word of a phrase names something broader than the phrase: "birds" of "birds of prey". Not so in a list.
        self._broadenings = np.zeros_like(typed[:1])
        if len(words) > 1 and not query.parts:
            self._broadenings = background.centred(encode_in_templates(encoder, words)) - typed[0]
        plain = query.refine(
            typed,
            lambda texts: cast(TableVectors, np.array([space.vector(*space.bag(text)) for text in texts])),
            lambda phrases: background.centred(encoder.encode(phrases)),
        )
        self._plain, self._unwanted = plain, unwanted
        self.breadth = float((background.plain_fields @ plain[0]).max())
        """The topic's cosine to the nearest general field. The pages of a broad field lie farther from its name."""
        nearest = self._nearest_words(plain, unwanted, query)
        self._parts = unit(plain + unit(np.array([unit(encoder.table[tokens]).sum(axis=0) for tokens in nearest])))
        self.words = tuple(encoder.spelling(token).lower() for token in nearest[0])
        """The vocabulary's words by which the topic was expanded."""

        cosines = (background.fields @ self._parts.T).max(axis=1)
        self._rivals = cast(TableVectors, np.vstack([background.fields, neighbours, unwanted]))
        # An unwanted phrase that is next to the topic ("inventors, not inventions") must not drown the topic itself.
        pulls = np.exp(self._rivals @ self._parts[0] / self._temperature)
        most = pulls[: len(FIELDS)] @ (cosines < _SAME) / pulls[len(pulls) - len(unwanted) :]
        strengths = [cosines < _SAME, np.ones(len(neighbours)), np.minimum(most, _UNWANTED)]
        self._strengths = np.concatenate(strengths, dtype=np.float32)
        names = (*FIELDS, *query.contrast, *query.unwanted)
        order = np.argsort(-self._strengths * pulls)
        self.contrast = tuple(names[n] for n in order if self._strengths[n])
        """The names of the rivals, nearest first."""
        self.posteriors = self._posteriors()
        """For each token, the softmax probability of the topic against the rivals."""

    def closeness(self, vectors: TableVectors) -> Vectors:
        """How near each vector is to the topic or to any of its parts: the log-mean-exp of its cosines to them."""
        return np.asarray(np.log(np.exp(vectors @ self._parts.T / self._temperature).mean(axis=1)), np.float32)

    def margins(self, vectors: TableVectors) -> Vectors:
        """The log odds of the topic against an average rival."""
        rivalry = np.exp(vectors @ self._rivals.T / self._temperature) @ self._strengths
        return np.asarray(self.closeness(vectors) - np.log(rivalry / len(FIELDS) + 1e-6), np.float32)

    def token_logits(self) -> Vectors:
        """For each token, its cosine to the nearest part of the topic, over the softmax's temperature."""
        nearest = self.encoder.table.products(self._parts).max(axis=1)
        return np.asarray(nearest * self._background.scales / self._temperature, np.float32)

    def encode_names(self, names: Sequence[str]) -> TableVectors:
        """Short names, encoded as the table's tokens were. The link scorer's weights are fitted to them uncentred."""
        return cast(TableVectors, self.encoder.encode(names, _NAME_TOKENS))

    def encode_opening(self, text: str) -> TransformerVectors:
        return self.encoder.encode([text], _OPENING_TOKENS)[0]

    def of_opening(self, opening: TransformerVectors) -> dict[str, float]:
        """The scalars of a page's opening. The transformer needs no expansion, so this is the topic as it was typed."""
        vector = cast(TableVectors, opening)
        parts, fields = (
            directions @ vector / self._temperature for directions in (self._plain, self._background.plain_fields)
        )
        unwanted = (self._unwanted @ vector / self._temperature).max(initial=-np.inf)
        return {
            "nearness": float(parts[0]),
            "outranked": float(np.log1p(np.count_nonzero(fields > np.log(np.exp(2 * parts).mean()) / 2))),
            "broader": float((self._broadenings @ vector).max() / self._temperature),
            "excluded": float(np.logaddexp(0, 2 * (unwanted - parts.max()))),
        }

    def centred(self, opening: TransformerVectors) -> TableVectors:
        return self._background.centred(opening)

    def _posteriors(self) -> Vectors:
        # The background model has summed the general fields already; only the differences from them are left to add.
        extra = self._strengths - (np.arange(len(self._strengths)) < len(FIELDS))
        directions, parts = np.vstack([self._parts, self._rivals[extra != 0]]), len(self._parts)
        odds = self.encoder.table.products(cast(TableVectors, directions))
        odds *= (self._background.scales / self._temperature)[:, None]
        np.exp(odds, out=odds)
        own = odds[:, :parts].mean(axis=1)
        rivalry = np.maximum(self._background.pull + odds[:, parts:] @ extra[extra != 0], 1)
        return np.asarray(own / (own + rivalry), np.float32)

    def _nearest_words(self, directions: TableVectors, unwanted: TableVectors, query: TopicQuery) -> list[list[int]]:
        """The tokens nearest to each direction, but for those that are vetoed or nearer to something unwanted."""
        encoder, words, scales = self.encoder, self._background.words, self._background.scales
        cosines = (encoder.table.products(cast(TableVectors, np.vstack([directions, unwanted]))) * scales[:, None])[
            words
        ].T
        against = cosines[len(directions) :].max(axis=0, initial=-1)
        rankings = (words[np.argsort(-np.where(row >= against, row, -1))] for row in cosines[: len(directions)])

        def may_widen(token: int) -> bool:
            word = encoder.spelling(token)
            return bool(query.allowed(word).strip()) and not query.uses_unwanted(word)

        return [list(filter(may_widen, ranked[: 4 * EXPANSION_WORDS]))[:EXPANSION_WORDS] for ranked in rankings]


def leaning(share: Floats, total: Floats) -> Floats:
    """The log of the topic's share of some tokens, over the share that one field has of any tokens."""
    return np.log((share * len(FIELDS) + 1) / (total + 1))
