"""Python's garbage collector, in the processes that are truffler's own."""

import gc


def collect_rarely() -> None:
    """Crawling and reading make many short-lived objects and few cycles. The usual passes took a tenth of the time."""
    gc.set_threshold(50_000)
