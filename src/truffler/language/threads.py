"""Keeps numpy's linear algebra to one thread.

The products in a crawl or a search are small. Between them, the library's threads spin, which took a whole core from
the readers and halved a crawl's speed on two cores.
"""

import os
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
"""For the environment of a process that has not imported numpy yet."""


def one_thread() -> AbstractContextManager[Any]:
    """For a process that is not ours to set up, such as a notebook."""
    if ONE_THREAD.items() <= os.environ.items():
        return nullcontext()
    limit: AbstractContextManager[Any] = _controller().limit(limits=1, user_api="blas")
    return limit


@cache
def _controller() -> Any:
    import numpy  # noqa: F401  (Only a library that is loaded can be found.)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
