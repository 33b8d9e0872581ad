"""Runs a model's tokenizer and its graph. Each is loaded when it is first needed."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from truffler.language.files import ModelFiles, ModelUnavailableError

# The library reports to its makers unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

# A BERT has no more positions than this.
MOST_TOKENS = 512
# No tokenizer gets more characters than this out of a token in ordinary text, so longer input is cut unread.
_CHARACTERS_PER_TOKEN = 8


class Transformer:
    def __init__(self, files: ModelFiles, threads: int = 1) -> None:
        self._files = files
        self._threads = threads

    def tokens(self, texts: Sequence[str], max_tokens: int) -> list[list[int]]:
        cut = [text[: max_tokens * _CHARACTERS_PER_TOKEN].encode(errors="replace").decode() for text in texts]
        return [encoding.ids[:max_tokens] for encoding in self.tokenizer.encode_batch(cut, add_special_tokens=False)]

    def run(self, ids: NDArray[np.int64], segments: NDArray[np.int64] | None = None) -> NDArray[np.float32]:
        """The graph's first output for rows of token ids, all of one length."""
        feed = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids) if segments is None else segments,
        }
        outputs = self._session.run(None, {node.name: feed[node.name] for node in self._session.get_inputs()})
        return np.asarray(outputs[0])

    @cached_property
    def frame(self) -> tuple[int, int]:
        """The tokens that open and close every input."""
        first, last = self.tokenizer.encode("").ids
        return first, last

    @cached_property
    def tokenizer(self) -> Any:
        import tokenizers

        tokenizers.set_max_threads(1)
        try:
            tokenizer = tokenizers.Tokenizer.from_file(str(self._files.tokenizer))
        except Exception as error:
            raise ModelUnavailableError(self._files.name, f"{self._files.tokenizer} is damaged") from error
        tokenizer.padding = None
        tokenizer.truncation = None
        return tokenizer.compile()

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self._threads
        try:
            return onnxruntime.InferenceSession(str(self._files.graph), options, providers=["CPUExecutionProvider"])
        except Exception as error:
            raise ModelUnavailableError(self._files.name, f"{self._files.graph} is damaged") from error
