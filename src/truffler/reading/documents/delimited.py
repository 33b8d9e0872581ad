"""Lines of text in any encoding, and the cells of CSV in any dialect."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import IO, NamedTuple

from truffler.types.errors import UnreadableError
from truffler.web.charset import text_codec

MAX_ROW_CHARACTERS = 64 * 2**20
_SAMPLE_BYTES = 16 * 2**20
_SAMPLE_LINES = 200
_MAX_REREAD_LINES = 5_000_000
_SEPARATORS = "\t,;|"
_DECLARED_SEPARATOR = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.I)
_FENCE = re.compile(r"```\w*\s*")


class Cells(NamedTuple):
    line: int
    cells: list[str]
    fault: str = ""


def lines(stream: IO[bytes]) -> Iterator[str]:
    """Streams the lines of a file, whose encoding is told from its start."""
    codec = text_codec(stream.read(_SAMPLE_BYTES))
    stream.seek(0)
    first, fenced = True, False
    with io.TextIOWrapper(stream, codec, "replace") as text:
        while line := text.readline(MAX_ROW_CHARACTERS):
            if len(line) == MAX_ROW_CHARACTERS:
                raise UnreadableError("too large", f"a line is over {MAX_ROW_CHARACTERS >> 20} MB; use JSON Lines")
            # Files that were joined end to end have a byte-order mark at each seam, and DOS marks the end.
            line = line.lstrip("\ufeff").rstrip("\x1a")
            # A table copied from a chat or a README comes between two fences.
            if first and _FENCE.fullmatch(line):
                line, fenced = "\n", True
            elif fenced and line.strip() == "```":
                line = "\n"
            first = first and not line.strip()
            yield line


def split(
    text: Iterable[str], recognised: Callable[[list[str]], int] = lambda cells: 0, *, prose: bool = False
) -> Iterator[Cells]:
    """The rows that are not blank.

    `recognised` counts the known column names in a row, to help find the separator. With `prose`, a file that has no
    such names is divided at tabs alone.
    """
    rest = iter(text)
    sample = list(islice(rest, _SAMPLE_LINES))
    if sample and (declared := _DECLARED_SEPARATOR.fullmatch(sample[0])):
        return _parse(chain([""], sample[1:], rest), declared[1])

    def fit(separator: str) -> tuple[int, int, int]:
        rows = [row.cells for row in _parse(iter(sample), separator)]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        width, count = max(widths.items(), key=lambda item: item[::-1], default=(0, 0))
        # Commas turn up evenly in prose and in numbers; tabs do not.
        return max(map(recognised, rows[:30]), default=0), count, width if separator != "\t" else width * 100

    separator = max(_SEPARATORS, key=fit)
    headers = [row.cells for row in islice(_parse(iter(sample), separator), 30) if recognised(row.cells)]
    # Under a header of one name, or with no header, commas belong to the text.
    undivided = all(len(cells) == 1 for cells in headers) if headers else prose
    return _parse(chain(sample, rest), "\t" if undivided else separator)


def _parse(text: Iterator[str], separator: str) -> Iterator[Cells]:
    csv.field_size_limit(MAX_ROW_CHARACTERS)
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while (line := again.popleft() if again else next(text, None)) is not None:
            taken.append(line)
            yield line

    number, reread = 1, 0
    while True:
        try:
            for cells in csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True):
                if any(cell.strip() for cell in cells):
                    yield Cells(number, cells)
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            # A stray quote would swallow the rows after it, so they are read again.
            reread += len(taken) - 1
            if reread > 20 * number + _MAX_REREAD_LINES:
                raise UnreadableError("damaged", f"its quotation marks do not pair up, from line {number}") from None
            again.extendleft(reversed(taken[1:]))
            yield _loosely(number, taken[0].rstrip("\r\n"), separator)
            number += 1
            taken.clear()


def _loosely(number: int, line: str, separator: str) -> Cells:
    if separator == "\t":
        return Cells(number, line.split("\t"))
    if line.count('"') % 2:
        return Cells(number, line.split(separator), "a quotation mark is never closed")
    return Cells(number, next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
