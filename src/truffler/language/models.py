"""Chooses the model for a collection."""

import logging
import os
from pathlib import Path
from typing import NamedTuple

from truffler.language.encoder import NO_MODEL, Encoder, load_encoder
from truffler.language.files import ModelUnavailableError, downloaded
from truffler.language.foreign import in_other_script, is_foreign
from truffler.language.hub import DEFAULT_MODEL, MULTILINGUAL_MODEL

__all__ = [
    "DEFAULT_MODEL",
    "MULTILINGUAL_MODEL",
    "NO_MODEL",
    "Choice",
    "ModelUnavailableError",
    "announce",
    "best_model",
    "choose_model",
]

logger = logging.getLogger(__name__)


class Choice(NamedTuple):
    name: str
    """A model that is ready to load, or "none" for words only."""
    missing: ModelUnavailableError | None = None
    """Why the model that fits the topic cannot be had, if `name` is a fallback."""
    is_automatic: bool = True


def choose_model(requested: str | None, topic: str = "") -> str:
    """The name of the best model, with a notice if that is not what the user would expect."""
    choice = best_model(requested, topic)
    announce(choice)
    return choice.name


def best_model(requested: str | None, topic: str = "", *, download: bool = True) -> Choice:
    """A model that the user names, here or in TRUFFLER_MODEL, raises ModelUnavailableError if it cannot be had.

    Otherwise the topic's language decides. Without `download`, it decides among the models on this machine.
    """
    name = (requested or os.environ.get("TRUFFLER_MODEL", "")).strip()
    if name.lower() == NO_MODEL:
        return Choice(NO_MODEL, is_automatic=False)
    if name:
        # A collection keeps the name, and may be opened from another folder.
        folder = Path(name).expanduser()
        encoder = _ready(str(folder.resolve()) if folder.is_dir() else name)
        encoder.encode([topic])  # A damaged or unsuitable model fails here, before anything is stored.
        return Choice(encoder.name, is_automatic=False)
    latin = not in_other_script(topic)
    try:
        if latin and not is_foreign(topic, _ready(DEFAULT_MODEL, download)):
            return Choice(DEFAULT_MODEL)
        _ready(MULTILINGUAL_MODEL, download)
    except ModelUnavailableError as error:
        # The English model still reads something of a topic in Latin letters, but nothing of another script.
        return Choice(DEFAULT_MODEL if latin and error.name != DEFAULT_MODEL else NO_MODEL, error)
    return Choice(MULTILINGUAL_MODEL)


def announce(choice: Choice) -> None:
    """Tells the user of a fallback, or of the multilingual model if it was not asked for."""
    if error := choice.missing:
        way = "words only" if choice.name == NO_MODEL else "the English model"
        error.warn(f"Going on with {way}, which finds less, until it can be had.")
    elif choice.is_automatic and choice.name == MULTILINGUAL_MODEL:
        logger.warning(
            "The topic does not look like English, so the multilingual model is used. For English, give --model %s.",
            DEFAULT_MODEL,
        )


def _ready(name: str, download: bool = True) -> Encoder:
    if not download and downloaded(name) is None:
        raise ModelUnavailableError(name, "it could not be downloaded a short while ago")
    encoder = load_encoder(name)
    assert encoder is not None
    return encoder
