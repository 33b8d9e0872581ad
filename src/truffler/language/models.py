"""Chooses the model for a collection."""

import logging
import os
from pathlib import Path

from truffler.language.encoder import NO_MODEL, Encoder, load_encoder
from truffler.language.files import ModelUnavailableError
from truffler.language.foreign import in_other_script, is_foreign

__all__ = ["DEFAULT_MODEL", "MULTILINGUAL_MODEL", "NO_MODEL", "ModelUnavailableError", "choose_model"]

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

logger = logging.getLogger(__name__)


def choose_model(requested: str | None, topic: str = "") -> str:
    """The name of a model that is ready to load, or "none" for words only.

    A model that the user names, here or in TRUFFLER_MODEL, raises ModelUnavailableError if it cannot be had.
    Otherwise the topic's language decides, and a model that cannot be had costs one notice.
    """
    name = (requested or os.environ.get("TRUFFLER_MODEL", "")).strip()
    if name.lower() == NO_MODEL:
        return NO_MODEL
    if name:
        # A collection keeps the name, and may be opened from another folder.
        folder = Path(name).expanduser()
        encoder = _ready(str(folder.resolve()) if folder.is_dir() else name)
        encoder.encode([topic])  # A damaged or unsuitable model fails here, before anything is stored.
        return encoder.name
    latin = not in_other_script(topic)
    try:
        if latin and not is_foreign(topic, _ready(DEFAULT_MODEL)):
            return DEFAULT_MODEL
        _ready(MULTILINGUAL_MODEL)
    except ModelUnavailableError as error:
        # The English model still reads something of a topic in Latin letters, but nothing of another script.
        english = latin and error.name != DEFAULT_MODEL
        way = "the English model" if english else "words only"
        logger.warning(
            "The model %s cannot be used: %s. Going on with %s, which finds less.", error.name, error.cause, way
        )
        return DEFAULT_MODEL if english else NO_MODEL
    logger.warning(
        "The topic does not look like English, so the multilingual model is used. For English, give --model %s.",
        DEFAULT_MODEL,
    )
    return MULTILINGUAL_MODEL


def _ready(name: str) -> Encoder:
    encoder = load_encoder(name)
    assert encoder is not None
    return encoder
