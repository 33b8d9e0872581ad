"""Whether a page is about the type of thing that the topic asks for: a person, a place, a work and so on."""

import re
from collections.abc import Sequence
from typing import cast

import numpy as np

from truffler.focus.background.entity_types import PERSON
from truffler.focus.background.model import BackgroundModel
from truffler.focus.topic.query import TopicQuery
from truffler.language.encoder import Encoder, Vectors
from truffler.language.vector_types import TableVectors, TransformerVectors

_TOPIC_TEMPERATURE, _PAGE_TEMPERATURE = 0.04, 0.06
# How well any page fits a topic that asks for no type, and how well a page of the wrong type fits, against 1.
_NEUTRAL, _WRONG = 0.3, 0.05
_ENGLISH_PLURAL = re.compile(r"\w(?<![sui'])(?<!ic)s\b|men\b|people|genera|fish", re.IGNORECASE)


class EntityTypeMatcher:
    def __init__(self, query: TopicQuery, encoder: Encoder, background: BackgroundModel) -> None:
        self._encoder, self._background = encoder, background
        wanted = self._asked_for([query.subject, *query.parts], query.language).mean(axis=0)
        if query.reading.kind == "biographies":
            wanted = np.eye(len(wanted), dtype=np.float32)[PERSON]
        self._fit = (wanted[:-1] + _NEUTRAL * wanted[-1] + _WRONG) / (_NEUTRAL + _WRONG)
        self._excluded = self._asked_for(query.unwanted, query.language).max(axis=0, initial=0)[:-1] * (1 - wanted[:-1])

    def of_page(self, opening: TransformerVectors, genus: TableVectors) -> dict[str, float]:
        """The log of how well the page's type fits the topic, and the chance that it is an unwanted type."""
        logits = self._background.types_of_openings @ opening + self._background.types_of_genera @ genus
        types = _softmax(logits / _PAGE_TEMPERATURE)
        return {"type": float(np.log(types @ self._fit)), "type out": float(types @ self._excluded)}

    def of_names(self, names: TableVectors) -> Vectors:
        """The log of how well the type of each name fits the topic. Zero if that asks for no type."""
        directions = cast(TableVectors, self._background.types_of_openings)
        return np.asarray(np.log(_softmax(names @ directions.T / _TOPIC_TEMPERATURE) @ self._fit))

    def _asked_for(self, phrases: Sequence[str], language: str) -> Vectors:
        """For each phrase, the chance that it asks for each type, and last for none."""
        chances = _softmax(self._encoder.encode(phrases) @ self._background.types_of_topics.T / _TOPIC_TEMPERATURE)
        if language == "en":
            # "computers" asks for devices, but "computing" for anything in its field.
            is_field = np.array([not _ENGLISH_PLURAL.search(phrase) for phrase in phrases], bool)
            chances[is_field] = np.eye(chances.shape[1])[-1]
        return chances


def _softmax(logits: Vectors) -> Vectors:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True), np.float32)
