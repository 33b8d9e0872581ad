"""The sentence encoder: careful vectors from the transformer, and cheap ones from a table of its token vectors.

The two kinds have the same width but must never be compared with each other.
"""

import os
from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from truffler.language.models import NO_MODEL, ModelFiles, cache_folder, locate

Vectors = NDArray[np.float32]

# No tokenizer gets more characters than this out of a token in ordinary text, so longer input is cut unread.
_CHARACTERS_PER_TOKEN = 8
# SentencePiece and byte-level vocabularies mark the start of a word; WordPiece marks what continues one.
_WORD_STARTS = ("▁", "Ġ")


def unit(vectors: NDArray[Any]) -> Vectors:
    """`vectors` scaled to length one along the last axis. Zero stays zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12), dtype=np.float32)


@cache
def load_encoder(name: str, threads: int = 1) -> "Encoder | None":
    """The encoder called `name`, loaded once for each process. None for the name "none"."""
    return None if name == NO_MODEL else Encoder(locate(name), threads)


class Encoder:
    def __init__(self, files: ModelFiles, threads: int = 1) -> None:
        self.name = files.name
        self._files = files
        self._threads = threads

    def encode(self, texts: Sequence[str], max_tokens: int = 128) -> Vectors:
        """A unit transformer vector for the first `max_tokens` tokens of each text."""
        first, last = self._frame
        # One text a run: a quantised model takes its ranges from the whole batch, so that a text's vector would
        # depend on its neighbours. On a CPU, batching gains nothing beyond very short texts.
        rows = [
            self._run(np.array([[first, *ids, last]]))[0].mean(axis=0) for ids in self.tokens(texts, max_tokens - 2)
        ]
        return unit(np.array(rows).reshape(len(texts), self.width))

    def sketch(self, texts: Sequence[str], max_tokens: int = 512) -> Vectors:
        """A unit token-table vector for each text, at microseconds a text."""
        from scipy.sparse import csr_array

        tokens = self.tokens(texts, max_tokens)
        starts = np.cumsum([0, *map(len, tokens)])
        columns = np.fromiter((token for ids in tokens for token in ids), np.int64, starts[-1])
        counts = csr_array((np.ones(len(columns), np.float32), columns, starts), (len(texts), len(self.table)))
        return unit(counts @ self.table)

    def tokens(self, texts: Sequence[str], max_tokens: int) -> list[list[int]]:
        cut = [text[: max_tokens * _CHARACTERS_PER_TOKEN].encode(errors="replace").decode() for text in texts]
        return [encoding.ids[:max_tokens] for encoding in self._tokenizer.encode_batch(cut, add_special_tokens=False)]

    @cached_property
    def vocabulary(self) -> list[str]:
        """Each token's spelling, by its id."""
        return [self._tokenizer.id_to_token(n) or "" for n in range(self._tokenizer.get_vocab_size())]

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
        return str(self._tokenizer.id_to_token(int(token)) or "").removeprefix("##").lstrip("".join(_WORD_STARTS))

    @cached_property
    def width(self) -> int:
        return int(self._run(np.array([self._frame])).shape[-1])

    @cached_property
    def table(self) -> Vectors:
        """The transformer's vector for each token on its own, by id. It is built once and shared through a file."""
        graph = self._files.graph.resolve()
        path = cache_folder() / f"tokens-{xxhash.xxh3_64_hexdigest(f'{graph} {graph.stat().st_size}'.encode())}.npy"
        if not path.exists():
            draft = path.with_suffix(f".{os.getpid()}.npy")
            np.save(draft, self._build_table())
            draft.replace(path)
        return np.asarray(np.load(path, mmap_mode="r"))

    def _build_table(self) -> Vectors:
        first, last = self._frame
        ids = np.arange(self._tokenizer.get_vocab_size())
        framed = np.stack([np.full_like(ids, first), ids, np.full_like(ids, last)], axis=1)
        table = np.concatenate([self._run(batch).mean(axis=1) for batch in np.array_split(framed, len(ids) // 256 + 1)])
        return np.asarray(table - table.mean(axis=0), dtype=np.float32)

    def _run(self, ids: NDArray[np.int64]) -> Vectors:
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        hidden: Vectors = self._session.run(None, {node.name: feed[node.name] for node in self._session.get_inputs()})[
            0
        ]
        return hidden

    @cached_property
    def _frame(self) -> tuple[int, int]:
        """The tokens that open and close every input."""
        first, last = self._tokenizer.encode("").ids
        return first, last

    @cached_property
    def _tokenizer(self) -> Any:
        import tokenizers

        tokenizers.set_max_threads(1)
        tokenizer = tokenizers.Tokenizer.from_file(str(self._files.tokenizer))
        tokenizer.padding = None
        tokenizer.truncation = None
        return tokenizer.compile()

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self._threads
        return onnxruntime.InferenceSession(str(self._files.graph), options, providers=["CPUExecutionProvider"])
