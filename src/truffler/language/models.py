"""Finds a model's files: in a folder, in the local cache, or on the Hugging Face hub."""

import os
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from truffler.model.errors import TrufflerError

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
NO_MODEL = "none"

_GRAPHS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")

# Both libraries report to their makers unless these are set before they are imported.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


class ModelUnavailableError(TrufflerError):
    """The model is neither at hand nor to be downloaded."""


@dataclass(frozen=True, slots=True)
class ModelFiles:
    name: str
    graph: Path
    tokenizer: Path


def cache_folder() -> Path:
    """Where things derived from a model are kept between runs."""
    folder = Path(os.environ.get("TRUFFLER_CACHE") or platformdirs.user_cache_dir("truffler"))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def locate(name: str) -> ModelFiles:
    """The files of the model `name`, which is a folder or a repository on the hub."""
    if Path(name).is_dir():
        return _in_folder(name, Path(name))
    return _in_cache(name) or _download(name)


def _in_folder(name: str, folder: Path) -> ModelFiles:
    graph = next((folder / path for path in _GRAPHS if (folder / path).is_file()), None)
    if graph is None or not (folder / "tokenizer.json").is_file():
        raise ModelUnavailableError(f"{folder} holds no model. It needs tokenizer.json and model.onnx.")
    return ModelFiles(name, graph, folder / "tokenizer.json")


def _in_cache(name: str) -> ModelFiles | None:
    from huggingface_hub import try_to_load_from_cache

    tokenizer = try_to_load_from_cache(name, "tokenizer.json")
    for path in _GRAPHS:
        graph = try_to_load_from_cache(name, path)
        if isinstance(graph, str) and isinstance(tokenizer, str):
            return ModelFiles(name, Path(graph), Path(tokenizer))
    return None


def _download(name: str) -> ModelFiles:
    from huggingface_hub import hf_hub_download

    try:
        tokenizer = hf_hub_download(name, "tokenizer.json")
        return ModelFiles(name, Path(hf_hub_download(name, _GRAPHS[0])), Path(tokenizer))
    except Exception as error:
        raise ModelUnavailableError(
            f"The model {name} could not be downloaded ({type(error).__name__}). Give a folder with --model."
        ) from error
