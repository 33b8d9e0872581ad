"""Ranks results by the cosine of their title and description to the topic."""

from collections.abc import Sequence
from typing import NamedTuple

from truffler.sources.engines.engine import Result
from truffler.sources.gauge import Gauge

THRESHOLD = 0.1


class Ranked(NamedTuple):
    result: Result
    cosine: float


def rank(results: Sequence[Result], gauge: Gauge) -> list[Ranked]:
    """Those that reach the threshold, best first."""
    cosines = gauge.cosines([f"{result.title}. {result.description}".strip(". ") for result in results])
    ranked = [Ranked(result, float(cosine)) for result, cosine in zip(results, cosines, strict=True)]
    return sorted((one for one in ranked if one.cosine >= THRESHOLD), key=lambda one: -one.cosine)
