"""The parts of a score. A total is always derived from its parts, so an explanation cannot disagree with it."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Signal:
    reason: str
    value: float
    weight: float = 1.0


def total(signals: Iterable[Signal]) -> float:
    return sum(signal.value * signal.weight for signal in signals)
