"""Matches the topic's words across languages, by the token table of a multilingual encoder.

There a word's translations, and the parts of a compound, lie next to it: "Netzwerk", "network", "réseau".
"""

from collections.abc import Sequence

import numpy as np

from truffler.focus.background.model import BackgroundModel
from truffler.focus.token_vectors import Tokens
from truffler.language.encoder import Encoder, Vectors

# A token starts to count for a word at the first cosine, and counts as the word itself from the second.
_RELATED, _SAME = 0.65, 0.8


class TranslationMatcher:
    def __init__(self, words: Sequence[str], encoder: Encoder, background: BackgroundModel) -> None:
        self._table, self._background = encoder.table, background
        self.vectors = background.centred(encoder.encode(words))
        """One for each word."""

    def matches(self, tokens: Tokens) -> Vectors:
        """How far each token stands for each word, from 0 to 1. The words make a new last axis."""
        cosines = self._table[tokens] @ self.vectors.T * self._background.scales[tokens, None]
        return np.asarray(
            np.clip((cosines - _RELATED) / (_SAME - _RELATED), 0, 1) * self._background.weights[tokens, None]
        )
