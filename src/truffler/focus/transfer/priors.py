"""What a crawl has learned: for people to read, and for another crawl to start from."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

from truffler.types.errors import TrufflerError


@dataclass(frozen=True, slots=True)
class FocusSummary:
    words: tuple[str, ...]
    """The topic's own words, then those by which it was widened."""
    contrast: tuple[str, ...] = ()
    """What the topic is told apart from, nearest first."""
    telling_words: tuple[tuple[str, float], ...] = ()
    """Words in titles, each with the share of such pages that were on the topic, most telling first."""
    telling_addresses: tuple[tuple[str, float], ...] = ()
    """URL patterns, each with the share of its pages that were on the topic, most telling first."""


@dataclass(frozen=True, slots=True)
class TransferPriors:
    model: str = ""
    """The encoder in whose space `direction` lies."""
    direction: tuple[float, ...] = ()
    """The weights of the link scorer's regression on anchors."""
    patterns: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """For URL patterns: how many pages were finds or led to finds, and how many were read."""

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "TransferPriors":
        try:
            saved = json.loads(text)
            patterns = {name: (float(good), float(read)) for name, (good, read) in saved.get("patterns", {}).items()}
            direction = tuple(map(float, saved.get("direction", ())))
            if all(map(math.isfinite, direction)) and all(0 <= a <= b < math.inf for a, b in patterns.values()):
                return cls(str(saved.get("model", "")), direction, patterns)
        except (ValueError, TypeError, AttributeError):
            pass
        raise TrufflerError("The lessons of the earlier crawl are damaged. Crawl without --learn-from.")
