"""A worker process. It reads an object from standard input, then calls its methods on request and answers in order.

It is started as a program of its own, not through `multiprocessing`, which would run a user's script over again.
"""

import gc
import logging
import os
import pickle
import queue
import signal
import struct
import sys
import threading
from contextlib import suppress
from itertools import count
from typing import Any, BinaryIO, NamedTuple

from truffler.types.errors import TrufflerError, UnreadableError
from truffler.types.garbage_collection import collect_rarely, return_memory

HEADER = struct.Struct("!Q")
MAX_MEMORY = 4 * 2**30
_LARGE_REQUEST = 400_000
_TASKS_BETWEEN_RETURNS = 100
_PIPE_BYTES = 1 << 19


class Noticed(NamedTuple):
    """An answer that comes with the warnings logged on the way, for the parent to log in its turn."""

    answer: bytes
    notices: list[str]


class _Notices(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.texts: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.texts.append(record.getMessage())


def frame(value: Any) -> bytes:
    data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return HEADER.pack(len(data)) + data


def take_input() -> BinaryIO:
    """Standard input, moved aside. On Windows, libraries that are being loaded hang while a thread waits on it."""
    taken = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    with open(os.devnull, "rb") as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), sys.stdin.fileno())
    return taken


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _cap_memory()
    # Whatever a library prints must not land among the answers.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    _widen(sys.stdin.fileno(), answers.fileno())
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(take_input(), requests), daemon=True).start()
    logging.getLogger("truffler").addHandler(notices := _Notices())
    target = pickle.loads(requests.get())
    gc.freeze()
    collect_rarely()
    for number in count(1):
        method, arguments = pickle.loads(request := requests.get())
        # A large page's bytes need not be held twice.
        is_large, request = len(request) > _LARGE_REQUEST, b""
        try:
            answer = frame((method if callable(method) else getattr(target, method))(*arguments))
        except TrufflerError as error:
            answer = frame(error)
        except MemoryError:
            answer = frame(UnreadableError("too large", "reading it needs too much memory"))
        except Exception as error:
            answer = frame(UnreadableError("reader failed", f"{type(error).__name__}: {error}"))
        if notices.texts:
            answer, notices.texts = frame(Noticed(answer[HEADER.size :], notices.texts)), []
        try:
            answers.write(answer)
            answers.flush()
        except OSError:
            os._exit(0)
        if is_large or callable(method) or number % _TASKS_BETWEEN_RETURNS == 0:
            arguments = answer = b""
            return_memory()


def _widen(*pipes: int) -> None:
    """A pipe holds less than one batch of pages, so a worker would wait whenever its parent is busy."""
    if sys.platform == "linux":
        import fcntl

        for pipe in pipes:
            with suppress(OSError):  # A user's pipes have a quota.
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


def _cap_memory() -> None:
    """A file that needs more then fails alone, where otherwise the system might end the crawl to make room."""
    if sys.platform == "linux":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if soft == resource.RLIM_INFINITY or soft > MAX_MEMORY:
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, hard))


def _listen(source: BinaryIO, requests: queue.SimpleQueue[bytes]) -> None:
    while len(header := source.read(HEADER.size)) == HEADER.size:
        (size,) = HEADER.unpack(header)
        if len(request := source.read(size)) == size:
            requests.put(request)
        del request
    # The parent has finished or died. Leave at once, even from the middle of a reader that hangs.
    os._exit(0)
