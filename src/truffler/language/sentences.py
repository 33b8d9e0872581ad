"""Cuts text into sentences and into passages."""

import re
from collections.abc import Iterator

from truffler.language.words import count_words

Span = tuple[int, int]

_SHORTEST_PASSAGE = 60
_LONGEST_PASSAGE = 120

_END = re.compile(r"[.!?…।؟](?:[\"'”’»)\]]|\[\d{1,3}\]){0,4}\s+|[。！？][」』）”]?\s*|\n\s*")
_ABBREVIATION = re.compile(
    r"(?<![\w'’])(?:[^\W\d_]|Mrs?|Ms|Dr|Prof|St|Mt|Jr|Sr|Gen|Rev|No|Nr|Vol|[Ff]igs?|Eq|vs|cf|ca|al|pp|approx|bzw|vgl)$"
)
_PARAGRAPH_END = re.compile(r"\n\s*")
_SPACE = re.compile(r"\s+")


def sentences(text: str) -> list[str]:
    """The sentences of `text`. The end of a line ends one too, since headings and list items have no full stop."""
    found = (text[start:end].strip() for start, end in _sentence_spans(text, 0, len(text)))
    return [sentence for sentence in found if sentence]


def _sentence_spans(text: str, start: int, end: int) -> Iterator[Span]:
    for stop in _END.finditer(text, start, end):
        at = stop.start()
        runs_on = text[stop.end() : stop.end() + 1].islower() and text[at] in ".!?…"
        abbreviated = text[at] == "." and _ABBREVIATION.search(text, max(0, at - 6), at)
        if "\n" in stop[0] or not (runs_on or abbreviated):
            yield start, stop.end()
            start = stop.end()
    if start < end:
        yield start, end


def passages(text: str) -> list[Span]:
    """The (start, end) of passages of about 60 to 120 words, which follow each other and cover `text`.

    A passage ends with a paragraph where it can, and otherwise with a sentence. Blank text has none.
    """
    found: list[Span] = []
    start = size = 0
    for end, count in _units(text):
        size += count
        if size >= _SHORTEST_PASSAGE:
            found.append((start, end))
            start, size = end, 0
    if found and size < _SHORTEST_PASSAGE / 3:
        found[-1] = (found[-1][0], len(text))
    elif size:
        found.append((start, len(text)))
    return found


def _units(text: str) -> Iterator[tuple[int, int]]:
    """The end and the word count of each paragraph, or of the sentences of one that would overfill its passage."""
    start = filled = 0
    for end in [*(match.end() for match in _PARAGRAPH_END.finditer(text)), len(text)]:
        count = count_words(text[start:end])
        parts = [(end, count)] if filled + count <= _LONGEST_PASSAGE else _short_parts(text, start, end)
        for part in parts:
            yield part
            filled = filled + part[1] if filled + part[1] < _SHORTEST_PASSAGE else 0
        start = end


def _short_parts(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for first, last in _sentence_spans(text, start, end):
        count = count_words(text[first:last])
        if count <= _LONGEST_PASSAGE - _SHORTEST_PASSAGE:
            yield last, count
            continue
        # Tables and unpunctuated text have no sentences: cut them about every twenty words, at a space if one is near.
        step = (last - first) * 20 // count + 1
        while first < last:
            space = _SPACE.search(text, first + step, min(last, first + step + 40))
            cut = space.end() if space else min(last, first + step)
            yield cut, count_words(text[first:cut])
            first = cut
