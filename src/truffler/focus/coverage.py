"""How many relevant pages are left, by the sum of the queue's priorities, and a stopping rule on the harvest rate."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from truffler.focus.weights import Floats

# Lower priorities are too rough to add up: a long queue of them would promise finds on any topic.
_COUNTED = 0.01
# For each find, about this many lie behind links that do not give them away.
_HIDDEN = 0.07
_FEW_FINDS = 3
_PATIENCE = 200
# With hardly a relevant page, the links that lead to them may still lie ahead.
_PATIENCE_BEFORE_FINDS = 2000
_DRY = 0.02


class CoverageEstimate(NamedTuple):
    remaining: float
    """An estimate of how many pages on the topic are still to be found."""
    has_dried_up: bool
    """Whether a crawl with no limit should end."""

    @classmethod
    def of(cls, kept: NDArray[np.bool_], priorities: Floats) -> "CoverageEstimate":
        """`kept` says for each page, in the order of reading, whether it is kept. `priorities` are the queue's."""
        return cls(_remaining(kept, priorities), _has_dried_up(kept, priorities))


def _remaining(kept: NDArray[np.bool_], priorities: Floats) -> float:
    return float(priorities[priorities > _COUNTED].sum()) + _HIDDEN * min(int(kept.sum()), len(priorities))


def _has_dried_up(kept: NDArray[np.bool_], priorities: Floats) -> bool:
    if kept.sum() < _FEW_FINDS:
        return len(kept) >= _PATIENCE_BEFORE_FINDS and not kept[-_PATIENCE:].any()
    window = max(_PATIENCE, len(kept) // 5)
    first_find = int(np.argmax(kept))
    finds = np.count_nonzero(kept[-window:]) + np.count_nonzero(priorities >= 0.5)
    return bool(len(kept) - first_find >= window and finds < _DRY * window)
