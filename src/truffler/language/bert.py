"""Turns a BERT's safetensors into an ONNX graph with 8-bit weights, so that it runs without torch.

The graph takes unpadded inputs. It gives each token's vector, or the score if the model is a cross-encoder.
"""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper
from safetensors import safe_open

_RUNTIME = "com.microsoft"
# On processors without VNNI, products of full 8-bit weights overflow onnxruntime's 16-bit sums.
_LARGEST_WEIGHT = 63
_ROWS_AT_ONCE = 8192


def convert(weights: Path, config: dict[str, Any], target: Path) -> None:
    """Writes the graph to `target`, and the word vectors beside it, where processes can map and share them."""
    with safe_open(weights, framework="numpy") as tensors:
        graph = _Graph(tensors, config)
        hidden = graph.embeddings(target.with_suffix(".words"))
        for n in range(config["num_hidden_layers"]):
            hidden = graph.layer(hidden, f"encoder.layer.{n}")
        scores = any(kind.endswith("SequenceClassification") for kind in config.get("architectures", ()))
        target.write_bytes(graph.serialised(graph.score(hidden) if scores else hidden))


def _quantised(rows: NDArray[Any], largest: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    rows = rows.astype(np.float32)
    scales = np.maximum(np.abs(rows).max(axis=1), 1e-12) / largest
    return np.rint(rows / scales[:, None]).astype(np.int8), scales


class _Graph:
    """Each method adds nodes and returns the name of their result."""

    def __init__(self, tensors: Any, config: dict[str, Any]) -> None:
        self._tensors = tensors
        self._config = config
        self._keys = {key.removeprefix("bert.").removeprefix("roberta."): key for key in list(tensors.keys())}
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def embeddings(self, words_file: Path) -> str:
        # RoBERTa counts positions from just past its padding token.
        first = 0 if self._config["model_type"] == "bert" else self._config.get("pad_token_id", 1) + 1
        places = self._constant(self._weight("embeddings.position_embeddings.weight")[first:])
        length = self._node("Shape", "input_ids", start=1)
        positions = self._node("Slice", places, self._constant(np.array([0], np.int64)), length)
        kinds = self._constant(self._weight("embeddings.token_type_embeddings.weight"))
        segments = self._node("Gather", kinds, "token_type_ids")
        return self._add_and_norm(self._node("Add", self._words(words_file), positions), segments, "embeddings")

    def layer(self, hidden: str, name: str) -> str:
        parts = [self._linear(hidden, f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        heads = self._config["num_attention_heads"]
        mixed = self._node("MultiHeadAttention", *parts, domain=_RUNTIME, num_heads=heads)
        mixed = self._linear(mixed, f"{name}.attention.output.dense")
        hidden = self._add_and_norm(mixed, hidden, f"{name}.attention.output")
        wide = self._node("Gelu", self._linear(hidden, f"{name}.intermediate.dense"), domain=_RUNTIME)
        return self._add_and_norm(self._linear(wide, f"{name}.output.dense"), hidden, f"{name}.output")

    def score(self, hidden: str) -> str:
        first = self._node("Gather", hidden, self._constant(np.array(0, np.int64)), axis=1)
        return self._exact_linear(self._node("Tanh", self._exact_linear(first, "pooler.dense")), "classifier")

    def serialised(self, output: str) -> bytes:
        inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT64, ["texts", "tokens"])
            for name in ("input_ids", "token_type_ids")
        ]
        result = helper.make_tensor_value_info(output, TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "bert", inputs, [result], self._constants)
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        return bytes(helper.make_model(graph, opset_imports=operators, ir_version=8).SerializeToString())

    def _words(self, path: Path) -> str:
        table = self._tensors.get_slice(self._keys["embeddings.word_embeddings.weight"])
        count, width = table.get_shape()
        scales = []
        # Another process may have an older file mapped, and would crash if it were cut short.
        path.unlink(missing_ok=True)
        with path.open("wb") as file:
            for start in range(0, count, _ROWS_AT_ONCE):
                rows, scale = _quantised(table[start : min(count, start + _ROWS_AT_ONCE)], 127)
                file.write(rows.tobytes())
                scales.append(scale)
        stored = TensorProto(name="words", data_type=TensorProto.INT8, dims=[count, width])
        stored.data_location = TensorProto.EXTERNAL
        stored.external_data.add(key="location", value=path.name)
        self._constants.append(stored)
        words = self._node("Cast", self._node("Gather", "words", "input_ids"), to=TensorProto.FLOAT)
        sizes = self._node("Gather", self._constant(np.concatenate(scales)[:, None]), "input_ids")
        return self._node("Mul", words, sizes)

    def _linear(self, hidden: str, name: str) -> str:
        rows, scales = _quantised(self._weight(f"{name}.weight"), _LARGEST_WEIGHT)
        inputs = self._constant(rows.T), self._constant(scales), "", self._constant(self._weight(f"{name}.bias"))
        return self._node("DynamicQuantizeMatMul", hidden, *inputs, domain=_RUNTIME)

    def _exact_linear(self, hidden: str, name: str) -> str:
        return self._node("Gemm", hidden, *self._weight_and_bias(name), transB=1)

    def _add_and_norm(self, hidden: str, residual: str, name: str) -> str:
        inputs = hidden, residual, *self._weight_and_bias(f"{name}.LayerNorm")
        epsilon = self._config.get("layer_norm_eps", 1e-12)
        return self._node("SkipLayerNormalization", *inputs, domain=_RUNTIME, epsilon=epsilon)

    def _weight_and_bias(self, name: str) -> list[str]:
        return [self._constant(self._weight(f"{name}.{part}")) for part in ("weight", "bias")]

    def _weight(self, name: str) -> NDArray[np.float32]:
        return np.asarray(self._tensors.get_tensor(self._keys[name]), dtype=np.float32)

    def _constant(self, values: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(values, name))
        return name

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"value{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name
