"""Ranks results by the cosine of their title and description to the topic."""

from collections.abc import Sequence
from typing import NamedTuple

from truffler.discovery.engines.engine import EngineResult
from truffler.focus.topic.similarity import TopicSimilarity

THRESHOLD = 0.1


class RankedResult(NamedTuple):
    result: EngineResult
    cosine: float


def rank(results: Sequence[EngineResult], similarity: TopicSimilarity) -> list[RankedResult]:
    """Those that reach the threshold, best first."""
    cosines = similarity.cosines([f"{result.title}. {result.description}".strip(". ") for result in results])
    ranked = [RankedResult(result, float(cosine)) for result, cosine in zip(results, cosines, strict=True)]
    return sorted((one for one in ranked if one.cosine >= THRESHOLD), key=lambda one: -one.cosine)
