"""Finds the place in a document's plain text that stands for a place in its Markdown.

The two are written line for line from the same content. They differ in markup, in formulas, and in notes, which only
the Markdown has.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate

from truffler.reading.passages.blocks import LINK_TARGET, NOTE_MARK, Span

_SIGNS = "\\`*_[]|#>-"
_DROPPED = (_SIGNS + " \t.0123456789").encode()
_KEPT = re.compile(rf"[^\s{re.escape(_SIGNS)}]")
_HIDDEN = re.compile(f"{LINK_TARGET}|{NOTE_MARK}")
_TARGET, _MARK = re.compile(LINK_TARGET), re.compile(NOTE_MARK)
_FILLED_LINE = re.compile(r"^.*\S.*", re.M)
_KEY = 24
_LEAST_LOOKAHEAD, _MOST_LOOKAHEAD = 4, 200
_PROBE, _DRIFT = 16, 400


class Alignment:
    """`lines` are the lines of the Markdown that say something, in order."""

    def __init__(self, markdown: str, lines: Sequence[Span], text: str) -> None:
        self._markdown, self._lines, self._text = markdown, lines, text
        self._ends = [end for _, end in lines]
        self._twins = _paired([_key(markdown[start:end]) for start, end in lines], text)
        self._letters: dict[int, tuple[_Letters, _Letters]] = {}

    def in_text(self, offset: int) -> int:
        """Where the text has what follows `offset` in the Markdown."""
        number = bisect_right(self._ends, offset)
        if number == len(self._lines):
            return len(self._text)
        line, twin = self._lines[number], self._twins[number]
        if offset <= line[0] or twin[0] == twin[1]:
            return twin[0]
        if number not in self._letters:
            self._letters = {number: (_Letters(self._markdown, *line), _Letters(self._text, *twin))}
        own, other = self._letters[number]
        place = other.places[other.like(own, bisect_left(own.places, offset))]
        while place > twin[0] and self._text[place - 1] in _SIGNS:
            place -= 1
        return place


def line_in_markdown(markdown: str, text: str, offset: int) -> tuple[int, int]:
    """About where the Markdown has this offset in the text, and the end of that line. It needs no `Alignment`.

    The next few letters are looked for where as many have gone before.
    """
    letters, before = _letters(markdown), len(_letters(text[:offset]))
    probe = _letters(text[offset : offset + 8 * _KEY]).lstrip(b"\n").partition(b"\n")[0][: 2 * _KEY]
    # Only the Markdown has blank lines, so line ends are counted afterwards.
    before -= text.count("\n", 0, offset)
    joined = letters.replace(b"\n", b"")
    found = joined.find(probe, before), joined.rfind(probe, 0, before + len(probe))
    place = min((place for place in found if place >= 0), key=lambda place: abs(place - before), default=before)
    ends = list(accumulate(map(len, letters.split(b"\n"))))
    number = min(bisect_right(ends, place), len(ends) - 1)
    *earlier, rest = markdown.split("\n", number)
    start, length = len(markdown) - len(rest), len(rest.partition("\n")[0])
    first = ends[number - 1] if earlier else 0
    return start + length * min(place - first, ends[number] - first) // max(1, ends[number] - first), start + length


class _Letters:
    """The characters of a line that both spellings have, and the place of each."""

    def __init__(self, source: str, start: int, end: int) -> None:
        line = _HIDDEN.sub(lambda found: " " * len(found[0]), source[start:end])
        self.letters = "".join(_KEPT.findall(line))
        self.places = [*(start + found.start() for found in _KEPT.finditer(line)), end]

    def like(self, other: "_Letters", number: int) -> int:
        """Which letter here is the `other` line's letter of this number."""
        if self.letters == other.letters:
            return number
        guess = number * len(self.letters) // max(len(other.letters), 1)
        probe, least = other.letters[number : number + _PROBE], max(0, guess - _DRIFT)
        found = self.letters.find(probe, guess, guess + _DRIFT), self.letters.rfind(probe, least, guess + len(probe))
        return min((place for place in found if place >= 0), key=lambda place: abs(place - guess), default=guess)


def _key(line: str) -> bytes:
    """The first letters of a line, which neither markup nor a list's numbers change."""
    return _letters(line).lstrip(b":")[:_KEY]


def _letters(text: str) -> bytes:
    text = _TARGET.sub("", _MARK.sub("", text)) if "]" in text else text
    return text.encode(errors="replace").translate(None, _DROPPED)


def _paired(keys: Sequence[bytes], text: str) -> list[Span]:
    """For each key, its line in `text`. That of a line which the text lacks is empty."""
    lines = list(_FILLED_LINE.finditer(text))
    own = [*(_key(line[0]) for line in lines), None]
    spans = [*(line.span() for line in lines), (len(text), len(text))]
    twins: list[Span] = []
    following = waiting = 0
    for key in [*keys, None]:
        # A short key, such as that of "}", is too common to skip lines for.
        reach = waiting + (_LEAST_LOOKAHEAD if key and len(key) > 2 else 1)
        try:
            found = own.index(key, following, following + min(reach, _MOST_LOOKAHEAD) if key is not None else len(own))
        except ValueError:
            waiting += 1
            continue
        if waiting:
            skipped = spans[following:found][:waiting]
            twins += skipped + [(spans[found][0], spans[found][0])] * (waiting - len(skipped))
        twins.append(spans[found])
        following, waiting = found + 1, 0
    return twins
