"""Bag-of-tokens embeddings: a text's vector is the IDF-weighted sum of its tokens' vectors.

With an encoder, those are the rows of its token table. Without one they are a random projection of hashed terms, so
that texts are alike only as far as they share words. Everything that learns from vectors works the same on both.
"""

from collections.abc import Sequence
from itertools import chain
from typing import cast
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from truffler.language.encoder import Encoder, Vectors, unit
from truffler.language.token_table import TokenTable
from truffler.language.vector_types import TableVectors
from truffler.language.words import terms

Tokens = NDArray[np.int32]

NO_TOKEN = 0
_HASHED_TOKENS, _HASHED_WIDTH = 1 << 14, 512
# A token this far into a page counts half: pages say what they are about at the start.
_HALF_WEIGHT_AT = 80
_PAGE_TOKENS = 768
_WEIGHT_AT = 1 / (1 + np.arange(_PAGE_TOKENS) / _HALF_WEIGHT_AT)


class TokenSpace:
    def __init__(self, encoder: Encoder | None, weights: Vectors, scales: Vectors) -> None:
        self._encoder = encoder
        self.weights = weights
        """An estimate of each token's inverse document frequency, from 0 to 1."""
        self._scales = scales * weights
        self._table = encoder.table if encoder else _random_table()
        self.width: int = self._table.width

    @classmethod
    def of_words(cls) -> "TokenSpace":
        weights = np.ones(_HASHED_TOKENS, np.float32)
        weights[NO_TOKEN] = 0
        return cls(None, weights, np.full(_HASHED_TOKENS, _HASHED_WIDTH**-0.5, np.float32))

    def tokens(self, texts: Sequence[str], limit: int, language: str = "") -> list[list[int]]:
        if self._encoder:
            return self._encoder.tokens(texts, limit)
        return [[_hashed(term) for term in terms(text[: 6 * limit], language or "en")[:limit]] for text in texts]

    def bag(self, text: str, language: str = "") -> tuple[Tokens, Vectors]:
        """The distinct tokens of a page's text, and how much each is used."""
        [tokens] = self.tokens([text], _PAGE_TOKENS, language)
        ids = np.array(tokens, np.int32)
        distinct = np.array(sorted(set(tokens)), np.int32)
        use = np.bincount(distinct.searchsorted(ids), _WEIGHT_AT[: len(ids)]) ** 0.8
        return distinct, use.astype(np.float32)

    def vector(self, tokens: Tokens, use: Vectors) -> TableVectors:
        return unit(self._table.sums(tokens, use * self._scales[tokens]))

    def vectors(self, labels: Tokens) -> TableVectors:
        """A unit vector for each row of tokens."""
        return unit(self._table.sums(labels, self._scales[labels]))

    def rows(self, tokens: Tokens) -> TableVectors:
        return cast(TableVectors, np.asarray(self._table[tokens] * self._scales[tokens, None], np.float32))

    def labels(self, texts: Sequence[str], size: int, language: str = "") -> Tokens:
        """The first `size` distinct tokens that have any weight in each short text, padded with NO_TOKEN."""
        weights = self.weights
        rows = (
            [token for token in dict.fromkeys(tokens) if weights[token]] + [NO_TOKEN] * size
            for tokens in self.tokens(texts, 3 * size, language)
        )
        return np.fromiter(chain.from_iterable(row[:size] for row in rows), np.int32).reshape(-1, size)


def _hashed(term: str) -> int:
    return 1 + crc32(term.encode(errors="replace")) % (_HASHED_TOKENS - 1) if term.isalpha() else NO_TOKEN


def _random_table() -> TokenTable:
    # Stored features depend on this table, and numpy promises a fixed stream only for the raw generator.
    bits = np.random.PCG64(0).random_raw(_HASHED_TOKENS * _HASHED_WIDTH // 64).astype("<u8").view(np.uint8)
    signs = np.unpackbits(bits).view(np.int8) * np.int8(2) - np.int8(1)
    return TokenTable(signs.reshape(_HASHED_TOKENS, _HASHED_WIDTH), np.ones(_HASHED_TOKENS, np.float32))
