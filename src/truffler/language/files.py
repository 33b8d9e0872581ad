"""Finds a model's files: in a folder, in the local cache, or on the Hugging Face hub."""

import json
import logging
import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import xxhash

from truffler.language import hub
from truffler.language.cache import cache_folder, derived_file
from truffler.types.errors import TrufflerError

_Fetch = Callable[[str], Path | None]

_REPOSITORY = re.compile(r"(\w[\w.-]{0,95}/)?\w[\w.-]{0,95}", re.ASCII)
_CACHE_VARIABLES = ("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_HOME", "XDG_CACHE_HOME", "HOME")
_CONVERTIBLE = ("bert", "roberta", "xlm-roberta", "camembert")
_POOLINGS = {"pooling_mode_cls_token": "cls", "pooling_mode_max_tokens": "max", "pooling_mode_lasttoken": "lasttoken"}


class ModelUnavailableError(TrufflerError):
    """The model is neither at hand nor to be downloaded."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(name, cause)
        self.name = name
        self.cause = cause

    def __str__(self) -> str:
        # A built-in model is also needed by commands that have no --model.
        is_built_in = self.name in hub.REVISIONS
        remedy = "Try again once it can be downloaded" if is_built_in else "Give another name or a folder with --model"
        return f"The model {self.name} cannot be used: {self.cause}. {remedy}."

    def warn(self, instead: str) -> None:
        """Tells the user what is done without the model."""
        logging.getLogger(__name__).warning("The model %s cannot be used: %s. %s", self.name, self.cause, instead)


@dataclass(frozen=True, slots=True)
class ModelFiles:
    name: str
    graph: Path
    tokenizer: Path
    pooling: str = "mean"


def locate(name: str) -> ModelFiles:
    """The files of the model `name`, a folder or a repository on the hub, downloaded and converted if need be."""
    folder = Path(name).expanduser()
    if name and folder.is_dir():
        files = _gather(name, lambda path: folder / path if (folder / path).is_file() else None)
    elif _REPOSITORY.fullmatch(name):
        try:
            files = downloaded(name) or _download(name)
        except (ConnectionError, ValueError) as error:
            cause = str(error) if name in hub.REVISIONS else f"it is no folder, and {error}"
            raise ModelUnavailableError(name, cause) from error
    else:
        raise ModelUnavailableError(name, "there is no such folder")
    if files is None:
        raise ModelUnavailableError(name, "it needs tokenizer.json, and model.onnx or a BERT in model.safetensors")
    return files


def downloaded(name: str) -> ModelFiles | None:
    """The files of a model from the hub, if they are in its local cache.

    The hub's library takes longer to import than a search takes, so its answers are noted in truffler's own cache.
    """
    pinned = hub.REVISIONS.get(name, "main")
    key = json.dumps([name, pinned, *map(os.environ.get, _CACHE_VARIABLES)])
    note = cache_folder() / f"files-{xxhash.xxh3_64_hexdigest(key.encode())}.json"
    with suppress(OSError, ValueError):
        noted = json.loads(note.read_bytes())
        if all(Path(file).is_file() for file in noted.values()):
            return _gather(name, lambda path: Path(noted[path]) if path in noted else None)
    # Release 0.1.0 downloaded the main branch, and made its collections' vectors with that.
    for revision in dict.fromkeys([pinned, "main"]):
        found: dict[str, str] = {}
        if files := _gather(name, partial(_cached, name, revision, found)):
            with suppress(OSError):
                note.parent.mkdir(parents=True, exist_ok=True)
                note.write_text(json.dumps(found), encoding="ascii")
            return files
    return None


def _download(name: str) -> ModelFiles | None:
    files = _gather(name, partial(hub.download, name, hub.REVISIONS.get(name, "main")))
    # Looking the files up again notes their places, for the readers that are about to start.
    return files and (downloaded(name) or files)


def _cached(name: str, revision: str, found: dict[str, str], path: str) -> Path | None:
    """`hub.cached`, which also enters the file in `found`."""
    if file := hub.cached(name, revision, path):
        found[path] = str(file.absolute())
    return file


def _gather(name: str, fetch: _Fetch) -> ModelFiles | None:
    # The weights come last, so that a download cut short is never taken for a whole model.
    tokenizer = fetch("tokenizer.json")
    if tokenizer is None:
        return None
    pooling = _pooling(name, fetch)
    graph = (
        fetch("onnx/model_quantized.onnx")
        or fetch("model_quantized.onnx")
        or _converted(name, fetch)
        or fetch("onnx/model.onnx")
        or fetch("model.onnx")
    )
    return ModelFiles(name, graph, tokenizer, pooling) if graph else None


def _pooling(name: str, fetch: _Fetch) -> str:
    if any(module.get("type", "").endswith("Dense") for module in _settings(name, fetch("modules.json"))):
        raise ModelUnavailableError(name, "it has a dense layer after its pooling, which truffler does not run")
    settings = _settings(name, fetch("1_Pooling/config.json"))
    stated = settings.get("pooling_mode")
    return str(stated or next((mode for key, mode in _POOLINGS.items() if settings.get(key)), "mean"))


def _converted(name: str, fetch: _Fetch) -> Path | None:
    config = _settings(name, fetch("config.json"))
    usable = (
        config.get("model_type") in _CONVERTIBLE
        and config.get("hidden_act") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
    )
    weights = fetch("model.safetensors") if usable else None
    if weights is None:
        return None

    def build(target: Path) -> None:
        from safetensors import SafetensorError

        from truffler.language.bert import convert

        logging.getLogger(__name__).warning("Converting %s for this machine, once.", name)
        try:
            convert(weights, config, target)
        except (SafetensorError, KeyError, TypeError) as error:
            raise ModelUnavailableError(name, f"{weights} cannot be read ({error})") from error

    return derived_file("bert-{}.onnx", weights, build)


def _settings(name: str, path: Path | None) -> Any:
    try:
        return json.loads(path.read_bytes()) if path else {}
    except ValueError as error:
        raise ModelUnavailableError(name, f"{path} is not JSON") from error
