"""The logistic and Poisson regressions that score titles and queries. bench/deep.py fits them."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from truffler.discovery.forms.term_stats import Floats

Features = dict[str, NDArray[Any]]

FILE = Path(__file__).with_name("yields.json")


@cache
def weights() -> dict[str, dict[str, float]]:
    return dict(json.loads(FILE.read_text(encoding="utf-8")))


def weigh(model: str, features: Features) -> Floats:
    own = weights()[model]
    total = sum((own.get(name, 0.0) * values for name, values in features.items()), np.float32(own["bias"]))
    return np.clip(total, -20, 20).astype(np.float32)


def chance(odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-odds)), np.float32)


def log_odds(chances: NDArray[Any]) -> Floats:
    chances = np.clip(chances, 0.002, 0.998)
    return np.asarray(np.log(chances / (1 - chances)), np.float32)
