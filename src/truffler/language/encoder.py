"""The sentence encoder: embeddings from the transformer, and cheap static ones from a table of its token vectors."""

import logging
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any, cast, overload

import numpy as np
from numpy.typing import NDArray

from truffler.language.cache import derived_file
from truffler.language.files import ModelFiles, ModelUnavailableError, locate
from truffler.language.token_table import TokenTable, write_table
from truffler.language.transformer import MOST_TOKENS, Transformer
from truffler.language.vector_types import Kind, TableVectors, TransformerVectors
from truffler.types.progress import Progress, silent

NO_MODEL = "none"

Vectors = NDArray[np.float32]
"""Any array of 32-bit floats. Embeddings are `TransformerVectors` or `TableVectors`."""

_FEW_TEXTS = 48
_TOKENS_A_BATCH = 256
# SentencePiece and byte-level vocabularies mark the start of a word; WordPiece marks what continues one.
_WORD_STARTS = ("▁", "Ġ")


@overload
def unit(vectors: Kind) -> Kind: ...
@overload
def unit(vectors: NDArray[Any]) -> Vectors: ...
def unit(vectors: NDArray[Any]) -> Vectors:
    """`vectors` scaled to length one along the last axis. Zero stays zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12), dtype=np.float32)


@cache
def load_encoder(name: str, threads: int = 1) -> "Encoder | None":
    """The encoder called `name`, loaded once for each process. None for the name "none"."""
    return None if name == NO_MODEL else Encoder(locate(name), threads)


class Encoder:
    """A sentence-transformers model, run on the CPU by ONNX Runtime. It is the built-in `Embedder`."""

    def __init__(self, files: ModelFiles, threads: int = 1) -> None:
        self.name = files.name
        self._files = files
        self._model = Transformer(files, threads)

    def encode(self, texts: Sequence[str], max_tokens: int = 128) -> TransformerVectors:
        """A unit transformer vector for the first `max_tokens` tokens of each text."""
        first, last = self._model.frame
        tokens = self.tokens(texts, min(max_tokens, MOST_TOKENS) - 2)
        # One text a run: a quantised model takes its ranges from the whole batch, so that a text's vector would
        # depend on its neighbours. On a CPU, batching gains nothing beyond very short texts.
        rows = [self._pooled(np.array([[first, *ids, last]])) for ids in tokens]
        return cast(TransformerVectors, unit(np.concatenate(rows) if rows else np.empty((0, self.width))))

    def embed_documents(self, texts: Sequence[str]) -> TransformerVectors:
        return self.encode(texts, 256)

    def embed_query(self, text: str) -> TransformerVectors:
        return self.encode([text])[0]

    def encode_names(self, names: Sequence[str], max_tokens: int) -> TransformerVectors:
        """`encode` for very short texts, at half the cost. A vector depends a little on the others in the call."""
        first, last = self._model.frame
        tokens = self.tokens(names, max_tokens - 2)
        vectors = np.empty((len(tokens), self.table.width), np.float32)
        for length in set(map(len, tokens)):
            rows = [n for n, ids in enumerate(tokens) if len(ids) == length]
            vectors[rows] = self._pooled(np.array([[first, *tokens[n], last] for n in rows]))
        return cast(TransformerVectors, unit(vectors))

    def encode_by_table(self, texts: Sequence[str], max_tokens: int = 512) -> TableVectors:
        """A unit token-table vector for each text, at microseconds a text."""
        tokens = self.tokens(texts, max_tokens)
        if len(tokens) <= _FEW_TEXTS:
            # The sums are the same, and a single search is spared the import of scipy.
            sums = [self.table.sums(np.array(ids, np.intp)) for ids in tokens]
            return cast(TableVectors, unit(np.array(sums).reshape(len(tokens), self.table.width)))
        from scipy.sparse import csr_array

        starts = np.cumsum([0, *map(len, tokens)])
        used, columns = np.unique(np.fromiter(chain.from_iterable(tokens), np.int64, starts[-1]), return_inverse=True)
        counts = csr_array((np.ones(len(columns), np.float32), columns, starts), (len(texts), len(used)))
        return unit(cast(TableVectors, counts @ self.table[used]))

    def tokens(self, texts: Sequence[str], max_tokens: int) -> list[list[int]]:
        return self._model.tokens(texts, max_tokens)

    @cached_property
    def vocabulary(self) -> list[str]:
        """Each token's spelling, by its id."""
        tokenizer = self._model.tokenizer
        return [tokenizer.id_to_token(n) or "" for n in range(tokenizer.get_vocab_size())]

    @cached_property
    def whole_words(self) -> NDArray[np.int64]:
        """The ids of the tokens that are words of two letters or more, not endings, numbers or signs.

        A SentencePiece vocabulary marks only where a word starts, so some of its "words" are beginnings of words.
        """
        marked = any(token.startswith(_WORD_STARTS) for token in self.vocabulary[:2000])
        spellings = (token[1:] * token.startswith(_WORD_STARTS) if marked else token for token in self.vocabulary)
        return np.array([n for n, word in enumerate(spellings) if len(word) > 1 and word.isalpha()], dtype=np.int64)

    def spelling(self, token: int) -> str:
        """How the token with this id is written in text, without the tokenizer's marks."""
        return str(self._model.tokenizer.id_to_token(int(token)) or "").removeprefix("##").lstrip("".join(_WORD_STARTS))

    @cached_property
    def width(self) -> int:
        return int(self._pooled(np.array([self._model.frame])).shape[-1])

    @cached_property
    def table(self) -> TokenTable:
        """The transformer's vector for each token on its own, by id. It is built once and shared through a file."""
        return TokenTable.load(_rounded(self.prepare()))

    def prepare(self, progress: Progress = silent) -> Path:
        """Builds the table's files if they are missing, and returns that of the unrounded vectors.

        Call this before a job's workers start, to show progress, and to fail early if the cache cannot be written.
        """
        exact = derived_file("tokens-{}.npy", self._files.graph, lambda path: self._write_table(path, progress))
        _rounded(exact)
        return exact

    def _write_table(self, path: Path, progress: Progress) -> None:
        first, last = self._model.frame
        ids = np.arange(self._model.tokenizer.get_vocab_size())
        framed = np.stack([np.full_like(ids, first), ids, np.full_like(ids, last)], axis=1)
        shape = (len(ids), self.width)
        wait = "a few minutes" if len(ids) > 100_000 else "a few seconds"
        logging.getLogger(__name__).warning("Preparing the token vectors of %s. It takes %s, once.", self.name, wait)
        pool = ThreadPoolExecutor(min(8, os.cpu_count() or 1))
        try:
            # The rows are written, not mapped, so that a full disk is an error rather than a crash.
            with path.open("wb") as file:
                np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": shape})
                done = 0
                for rows in pool.map(self._pooled, np.array_split(framed, len(ids) // _TOKENS_A_BATCH + 1)):
                    file.write(rows.astype("<f4").tobytes())
                    done += len(rows)
                    progress("Preparing the model", done, len(ids))
        finally:
            pool.shutdown(cancel_futures=True)
        table = np.load(path, mmap_mode="r+")
        table -= table.mean(axis=0)
        table.flush()

    def _pooled(self, ids: NDArray[np.int64]) -> Vectors:
        hidden = self._model.run(ids)
        match hidden.ndim, self._files.pooling:
            case 3, "mean":
                return np.asarray(hidden.mean(axis=1))
            case 3, "cls":
                return hidden[:, 0].copy()
            case 3, "max":
                return np.asarray(hidden.max(axis=1))
        raise ModelUnavailableError(self.name, "it is not a sentence encoder with mean, max or first-token pooling")


def _rounded(exact: Path) -> Path:
    return derived_file("bytes-{}.npy", exact, partial(write_table, exact))
