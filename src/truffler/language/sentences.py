"""Cuts text into sentences."""

import re
from collections.abc import Iterator
from itertools import pairwise

_END = re.compile(r"[.!?…।؟](?:[\"'”’»)\]]|\[\d{1,3}\]){0,4}\s+|[。！？][」』）”]?\s*|\n\s*")
_ABBREVIATION = re.compile(
    r"(?<![\w'’])(?:[^\W\d_]|Mrs?|Ms|Dr|Prof|St|Mt|Jr|Sr|Gen|Rev|No|Nr|Vol|[Ff]igs?|Eq|vs|cf|ca|al|pp|approx|bzw|vgl)$"
)


def sentences(text: str) -> list[str]:
    """The sentences of `text`. The end of a line ends one too, since headings and list items have no full stop."""
    edges = [0, *sentence_ends(text, 0, len(text)), len(text)]
    return [sentence for start, end in pairwise(edges) if (sentence := text[start:end].strip())]


def sentence_ends(text: str, start: int, end: int) -> Iterator[int]:
    """Where each sentence between `start` and `end` stops, after the white space that follows it."""
    for stop in _END.finditer(text, start, end):
        at = stop.start()
        runs_on = text[stop.end() : stop.end() + 1].islower() and text[at] in ".!?…"
        abbreviated = text[at] == "." and _ABBREVIATION.search(text, max(0, at - 6), at)
        if "\n" in stop[0] or not (runs_on or abbreviated):
            yield stop.end()
