"""How much is left to find, and whether to go on."""

import numpy as np

from truffler.focus.weights import Floats

_PATIENCE = 200
# With no find at all, the way in may still lie ahead.
_PATIENCE_BEFORE_A_FIND = 2000
_DRY = 0.02


def remaining(priorities: Floats) -> float:
    return float(priorities[priorities > 0.02].sum())


def dried_up(kept: Floats, priorities: Floats) -> bool:
    """`kept` says for each page, in the order of reading, whether it is kept."""
    if kept.sum() < 3:
        return len(kept) >= _PATIENCE_BEFORE_A_FIND and not kept[-_PATIENCE_BEFORE_A_FIND // 2 :].any()
    window = max(_PATIENCE, len(kept) // 5)
    promising = np.count_nonzero(priorities >= 0.5)
    return bool(len(kept) >= window and kept[-window:].sum() + promising < _DRY * window)
