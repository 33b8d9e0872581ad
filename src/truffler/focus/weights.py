"""The logistic regressions' weights. They are the same for every topic; bench/focus/fit.py fits them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ids = NDArray[np.integer[Any]]
Features = dict[str, Floats]

BASE = "base"
UNLIKELY = 0.25
"""Chances below this are left out of counts of finds, or a long crawl off the topic would add up to some."""


def chance(odds: Floats) -> Floats:
    """The probability for log odds."""
    return np.asarray(1 / (1 + np.exp(-np.clip(odds, -30, 30))))


def log_odds(share: Floats) -> Floats:
    """The log odds for a share, kept finite at 0 and 1."""
    return np.log((share + 0.02) / (1.02 - share))


@dataclass(frozen=True, slots=True)
class LinearModel:
    """Log odds as a weighted sum of named features. A feature that is left out counts as zero."""

    weights: Mapping[str, float]

    def odds(self, features: Mapping[str, Any]) -> Any:
        return self.weights[BASE] + sum(self.weights.get(name, 0.0) * value for name, value in features.items())


@dataclass(frozen=True, slots=True)
class Weights:
    text: LinearModel
    """Scores a page by its own text."""
    careful: LinearModel
    """The same, once the transformer has read its opening."""
    page: LinearModel
    """Scores a page given the other pages."""
    link: LinearModel
    """Scores an unfetched URL."""


@dataclass(frozen=True, slots=True)
class UncrawledWeights:
    """For documents that no crawl fetched. bench/focus/uncrawled.py fits them."""

    text: LinearModel
    careful: LinearModel
    document: LinearModel
    """Scores a document given the others that came with it."""


@cache
def weights_for(mode: str) -> Weights:
    """The weights for judging by "meaning", by "multilingual" meaning, or by "words" alone."""
    return Weights(**_models("weights.json", mode))


@cache
def uncrawled_weights_for(mode: str) -> UncrawledWeights:
    return UncrawledWeights(**_models("uncrawled_weights.json", mode))


def _models(file: str, mode: str) -> dict[str, LinearModel]:
    parts = json.loads(Path(__file__).with_name(file).read_text(encoding="utf-8"))[mode]
    return {name: LinearModel(weights) for name, weights in parts.items()}
