"""Writing to the terminal. Results go to standard output; notices and progress go to standard error."""

import codecs
import dataclasses
import io
import json
import logging
import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, Any, cast

from truffler.types.progress import Progress

if TYPE_CHECKING:
    from rich.console import Console

# A page must not be able to move the cursor, retitle the window or turn the text around.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_PLAIN_PROGRESS_SECONDS = 5


def safe(text: object) -> str:
    """The text without control characters."""
    return _CONTROLS.sub("", str(text))


def say(text: object = "") -> None:
    """Prints a result to standard output."""
    print(safe(text))


def note(text: object = "") -> None:
    """Prints a notice to standard error."""
    print(safe(text), file=sys.stderr, flush=True)


def emit(value: Any) -> None:
    """Prints one line of JSON. Dataclasses become objects."""
    line = json.dumps(value, ensure_ascii=_may_be_recoded(), default=_plain)
    print(re.sub("[\x7f-\x9f\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", line))


def json_stream() -> IO[Any]:
    """Standard output, for JSON in UTF-8."""
    return cast(IO[bytes], _AsciiJson()) if _may_be_recoded() else sys.stdout


def _may_be_recoded() -> bool:
    """PowerShell decodes redirected output by the console's code page, which garbles all but ASCII."""
    return sys.platform == "win32" and not sys.stdout.isatty()


class _AsciiJson(io.RawIOBase):
    """Writes JSON to standard output, with escapes for the characters beyond ASCII."""

    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")()

    def write(self, data: Any) -> int:
        text = self._decoder.decode(bytes(data))
        sys.stdout.write(re.sub("[^\x00-\x7f]+", lambda match: json.dumps(match[0])[1:-1], text))
        return len(data)


def table(rows: Iterable[Sequence[object]], indent: int = 0) -> None:
    """Prints aligned columns. Whole numbers stand to the right."""
    from rich.cells import cell_len

    cells = [[(isinstance(cell, int), " ".join(safe(_shown(cell)).split())) for cell in row] for row in rows]
    widths = [max(cell_len(text) for _, text in column) for column in zip(*cells, strict=True)]
    for row in cells:
        gaps = [" " * (width - cell_len(text)) for (_, text), width in zip(row, widths, strict=True)]
        padded = (gap + text if right else text + gap for (right, text), gap in zip(row, gaps, strict=True))
        print(" " * indent + "  ".join(padded).rstrip())


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def console(*, stderr: bool = False) -> "Console":
    """For styled text. It reads no markup; pass it text that has been through `safe`."""
    from rich.console import Console

    class Raising(Console):
        def on_broken_pipe(self) -> None:
            """Rich would exit with a status of its own."""
            raise BrokenPipeError

    return Raising(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=not stderr)


class IntervalTimer:
    """A call returns True at most once in each interval, and not before the first has passed."""

    def __init__(self, seconds: float = _PLAIN_PROGRESS_SECONDS) -> None:
        self._seconds = seconds
        self._last = time.monotonic()

    def __call__(self) -> bool:
        if time.monotonic() - self._last < self._seconds:
            return False
        self._last = time.monotonic()
        return True


@contextmanager
def progress() -> Iterator[Progress]:
    """A bar in a terminal, and otherwise a line every few seconds."""
    if not sys.stderr.isatty():
        due = IntervalTimer()
        yield lambda step, done, total: note(step_line(step, done, total)) if due() else None
        return
    from rich import progress as rich

    columns = (rich.TextColumn("{task.description}", markup=False), rich.BarColumn(), rich.TimeElapsedColumn())
    with rich.Progress(*columns, console=console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda step, done, total: bar.update(
            task, description=step_line(step, done, total), completed=done, total=total or done * 2 + 1
        )


def step_line(step: str, done: int, total: int | None) -> str:
    if not (done or total):
        return safe(step)
    return f"{safe(step)}: {done:,}" + (f" of {total:,}" if total else "")


def show_notices() -> None:
    logger = logging.getLogger("truffler")
    logger.handlers = [_Notices()]
    logger.propagate = False
    # It says that it is closing for good, and truffler then waits for the scheduler and says so.
    logging.getLogger("distributed.client").addFilter(lambda record: "Failed to reconnect" not in str(record.msg))
    # It notes the same loss, if it was just sending. Dask sets the loggers' levels when imported, so this is a filter.
    logging.getLogger("distributed.batched").addFilter(lambda record: record.levelno > logging.INFO)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


def _shown(cell: object) -> object:
    if isinstance(cell, float):
        return f"{cell:.2f}"
    return f"{cell:,}" if isinstance(cell, int) else "" if cell is None else cell


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, set | frozenset):
        return sorted(value)
    return value.tolist() if hasattr(value, "tolist") else str(value)
