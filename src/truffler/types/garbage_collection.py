"""When memory is collected, and given back to the system."""

import gc
import sys


def collect_rarely() -> None:
    """For truffler's own processes. They make few cycles, and the usual passes took a tenth of a crawl's time."""
    gc.set_threshold(50_000)


def return_memory() -> None:
    """glibc keeps what was freed, so a process would stay as large as its largest page had made it."""
    import ctypes

    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
