"""Runs a model's tokenizer and its graph. Each is loaded when it is first needed."""

import os
import platform
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from truffler.language.cache import derived_file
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

        name = f"packed-{onnxruntime.__version__}-{platform.machine()}-{{}}.onnx"
        return self._load(derived_file(name, self._files.graph, self._write_packed), onnxruntime.SessionOptions())

    def _write_packed(self, target: Path) -> None:
        """Writes the optimised graph, and beside it the weights in the layout that the processor multiplies them in.

        Processes map that file and share it. Loading the model's own graph gives each of them a copy.
        """
        import onnxruntime

        weights = target.with_suffix(".weights")
        # Another process may have an older file mapped, and would crash if it were cut short.
        weights.unlink(missing_ok=True)
        options = onnxruntime.SessionOptions()
        # The last level is for one kind of processor, and the cache may be shared by several.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
        options.optimized_model_filepath = str(target)
        options.add_session_config_entry("session.optimized_model_external_initializers_file_name", weights.name)
        options.add_session_config_entry("session.save_external_prepacked_constant_initializers", "1")
        self._load(self._files.graph, onnxruntime.SessionOptions())
        try:
            self._load(self._files.graph, options)
            self._load(target, onnxruntime.SessionOptions())
        except ModelUnavailableError as error:
            weights.unlink(missing_ok=True)
            # The model's own graph has just loaded, so it is the writing that failed.
            raise OSError("the model's weights could not be written") from error
        with weights.open("ab") as file:
            os.fsync(file.fileno())

    def _load(self, graph: Path, options: Any) -> Any:
        import onnxruntime

        options.intra_op_num_threads = self._threads
        try:
            return onnxruntime.InferenceSession(str(graph), options, providers=["CPUExecutionProvider"])
        except Exception as error:
            raise ModelUnavailableError(self._files.name, f"{graph} is damaged") from error
