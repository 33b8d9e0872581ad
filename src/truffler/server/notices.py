"""Passes on the notices that the library logs during a short request, in the reply's header `Truffler-Notices`."""

import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

HEADER = "Truffler-Notices"

_MOST_BYTES = 2500  # nginx refuses a reply whose headers exceed 4 kB.
_MOST_CHARACTERS = 400
_notices: ContextVar[list[str]] = ContextVar("notices")


class _Collector(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if (notices := _notices.get(None)) is not None:
            notices.append(record.getMessage())


_COLLECTOR = _Collector(logging.WARNING)


@contextmanager
def collected() -> Iterator[list[str]]:
    """Gathers the warnings of this request alone, also from the threads that work for it."""
    logging.getLogger("truffler").addHandler(_COLLECTOR)
    token = _notices.set([])
    try:
        yield _notices.get()
    finally:
        _notices.reset(token)


def header_value(notices: Sequence[str]) -> str:
    """A JSON list in ASCII. Notices that do not fit are counted in a last one."""
    shown: list[str] = []
    distinct = dict.fromkeys(text[:_MOST_CHARACTERS] + "…" * (len(text) > _MOST_CHARACTERS) for text in notices)
    for text in distinct:
        if len(json.dumps([*shown, text])) > _MOST_BYTES:
            return json.dumps([*shown, f"Notices not shown: {len(distinct) - len(shown):,}."])
        shown.append(text)
    return json.dumps(shown)
