"""The cross-encoder, which reads a query and a passage together and says how well the one answers the other."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from truffler.language.files import ModelFiles, locate
from truffler.language.hub import RERANKER_MODEL
from truffler.language.transformer import MOST_TOKENS, Transformer

_QUERY_TOKENS = 64


@cache
def load_reranker(name: str = RERANKER_MODEL, threads: int = 1) -> "Reranker":
    """The cross-encoder, loaded once for each process. Raises ModelUnavailableError if it cannot be had."""
    return Reranker(locate(name), threads)


class Reranker:
    def __init__(self, files: ModelFiles, threads: int = 1) -> None:
        self.name = files.name
        self._model = Transformer(files, threads)

    def score(self, query: str, passages: Sequence[str], max_tokens: int = 256) -> NDArray[np.float32]:
        """The log-odds that each passage answers `query`, from about -11 to 11. It reads `max_tokens` of a passage."""
        first, last = self._model.frame
        question = [first, *self._model.tokens([query], _QUERY_TOKENS)[0], last]
        scores = []
        for passage in self._model.tokens(passages, min(max_tokens, MOST_TOKENS - len(question) - 1)):
            ids = np.array([[*question, *passage, last]])
            segments = np.ones_like(ids)
            segments[:, : len(question)] = 0
            scores.append(self._model.run(ids, segments)[0, 0])
        return np.array(scores, dtype=np.float32)
