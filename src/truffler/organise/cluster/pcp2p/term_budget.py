"""How many terms it takes to find the best cluster with the wanted probability.

A formula would have to assume that terms are independent, which they are not. So each round tries every budget on a
random sample of documents, beside a full comparison, and takes the least that passes a binomial test. The budgets are
tested from the greatest down, stopping at the first that fails, so the test's level holds for all of them together.
"""

import math
from typing import NamedTuple

from truffler.organise.cluster.pcp2p.hash_ring import Numbers

CONFIDENCE = 0.95


class TermBudget(NamedTuple):
    document_terms: int
    """How many of its top terms a document looks up."""
    cluster_terms: int
    """How many terms a summary has, and is published under."""
    reach: float
    """How much of the most that the terms outside a summary could add is allowed for."""


LADDER = (
    TermBudget(4, 32, 0.06),
    TermBudget(6, 48, 0.09),
    TermBudget(8, 64, 0.11),
    TermBudget(12, 96, 0.13),
    TermBudget(16, 128, 0.14),
    TermBudget(24, 192, 0.15),
    TermBudget(32, 256, 0.17),
    TermBudget(48, 384, 0.2),
    TermBudget(64, 512, 0.3),
    TermBudget(200, 1024, 0.5),
)
FULL = len(LADDER)
"""The step above the ladder, at which a document is compared with every cluster."""

# A larger sample lets a smaller budget pass, and is worth its cost up to about this share of the documents.
_SAMPLED = 0.01
_LARGE_SAMPLE = 1000


def sample_size(probability: float, documents: int) -> int:
    """Enough for a budget to pass with one miss. Zero if there are so few documents that sampling saves nothing."""
    if probability == 1:
        return 0
    from scipy.special import gammaincinv

    least = math.ceil(gammaincinv(2, CONFIDENCE) / (1 - probability))
    return max(least, min(_LARGE_SAMPLE, round(documents * _SAMPLED))) if 2 * least <= documents else 0


def least_step(misses: Numbers, sampled: int, probability: float) -> int:
    """The place on the ladder, given how many of the sample missed their best cluster at each."""
    from scipy.special import bdtr

    step = FULL
    while step and bdtr(int(misses[step - 1]), sampled, 1 - probability) <= 1 - CONFIDENCE:
        step -= 1
    return step
