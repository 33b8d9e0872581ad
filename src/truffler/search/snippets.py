"""Finds the stretch of a document that answers a query best, and marks the query's words in it."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from truffler.language.words import spans, stems
from truffler.search.analysis import REMARKS, SYLLABLE, Span, stemming_language
from truffler.search.index_reader import IndexView
from truffler.search.query_plan import ResolvedQuery
from truffler.types.hits import Snippet
from truffler.web.secrets import without_secrets

LENGTH = 240

_SENTENCE_START = re.compile(r"[.!?]\s+|[。！？\n]")
_OPENING = 3000
_LONGEST_URL = 2000
_BLANK = re.compile(r"\s", re.ASCII)
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_PLAIN = bytes(n if n < 128 and chr(n).isalnum() else 32 for n in range(256)).lower()


class SnippetSource(NamedTuple):
    """What a snippet is cut from."""

    text: str
    description: str
    remarks: str
    language: str
    title: str = ""


class _Mark(NamedTuple):
    start: int
    end: int
    term: str


class SnippetGenerator:
    """Cuts query-biased snippets for one query: the window with the most, and the rarest, of its words."""

    def __init__(self, view: IndexView, resolved: ResolvedQuery) -> None:
        self._words = list(dict.fromkeys(resolved.words))
        self._spellings = {other: word for word in self._words for other in resolved.spellings(word)}
        self._phrases = [tokens for tokens in resolved.phrases if len(tokens) > 1]
        size = len(view.everything) + 1
        self._rarity = {
            word: math.log(1 + size / (1 + sum(view.text.doc_freq("terms", stem) for stem in resolved.forms[word])))
            for word in self._words
        }

    def snippet(
        self, source: SnippetSource, span: Span | None, length: int = LENGTH, *, by_meaning: bool = False
    ) -> tuple[Snippet, int | None]:
        """The snippet, and where the text has the word that it is about: None if it comes from elsewhere.

        `span` is the passage that scored best, if one did. One that did so `by_meaning` needs no word of the query.
        """
        span = self._around_phrase(source.text) or span or Span(0, _OPENING)
        body = _after_title(source)
        start = max(span.start, body)
        passage = source.remarks if span == REMARKS else _passage(source.text, start, span.end)
        for raw in (passage, source.description, source.remarks):
            text = " ".join(without_secrets(raw).split())
            if (marks := self._marks(text, source.language)) or by_meaning:
                first = self._densest(marks, length) if marks else 0
                # The stretch may run on into another section, so its middle stands for it.
                near = [mark.start for mark in marks if first <= mark.start <= first + length * 0.8] or [0]
                rest = raw.split(None, text.count(" ", 0, near[(len(near) - 1) // 2]))[-1:]
                offset = start + len(raw) - len("".join(rest)) if raw is passage and span != REMARKS else None
                return _cut(text, marks, first, length, before=span.start > 0), offset
        opening = without_secrets(source.description) or _passage(source.text, body, body + _OPENING)
        return _cut(" ".join(opening.split()), [], 0, length, before=False), None

    def frequencies(self, text: str, language: str) -> dict[str, int]:
        """How often each word of the query occurs in `text`, in any of its forms."""
        counts = Counter(mark.term for mark in self._marks(text, language))
        return {word: counts[word] for word in self._words}

    def _around_phrase(self, text: str) -> Span | None:
        for tokens in self._phrases:
            if found := re.search(r"[\W_]+".join(map(re.escape, tokens)), text, re.IGNORECASE):
                return Span(max(0, found.start() - LENGTH // 2), found.end() + LENGTH)
        return None

    def _marks(self, text: str, language: str) -> list[_Mark]:
        if not self._words:
            return []
        language = stemming_language(language)
        wanted = dict(zip(stems(list(self._spellings), language), self._spellings.values(), strict=True))
        tokens = list(_likely_spans(text, [*wanted, *self._spellings]))
        found = zip(tokens, stems([word for word, _, _ in tokens], language), strict=True)
        marks = [_Mark(start, end, wanted[stem]) for (_, start, end), stem in found if stem in wanted]
        for word in self._words:
            if SYLLABLE.fullmatch(word) or word.isupper() or not word[0].isalnum():
                pattern = rf"\b{word}\b" if word.isupper() else re.escape(word)
                marks += [_Mark(*match.span(), word) for match in re.finditer(pattern, text)]
        return sorted(set(marks))

    def _densest(self, marks: Sequence[_Mark], length: int) -> int:
        """The start of the mark from which the most, and the rarest, of the query's words follow closely."""

        def worth(first: int) -> float:
            near = [mark.term for mark in marks[first : first + 30] if mark.end <= marks[first].start + length * 0.8]
            return sum(self._rarity[term] for term in set(near)) + 0.01 * len(near)

        return marks[max(range(len(marks)), key=worth)].start


def _passage(text: str, start: int, end: int) -> str:
    """A slice without the secrets in its URLs. They go before it is cut, since half a URL is not recognised."""
    first = max(0, start - _LONGEST_URL)
    return without_secrets(text[first : end + _LONGEST_URL], keep_length=True)[start - first : end - first]


def _after_title(source: SnippetSource) -> int:
    """Where the text starts, if its first line only repeats the title that a hit shows anyway."""
    first, _, rest = source.text[:_OPENING].partition("\n")
    return len(first) if rest.strip() and first.strip().casefold() == source.title.casefold() else 0


def _likely_spans(text: str, forms: Sequence[str]) -> Iterator[tuple[str, int, int]]:
    """The `spans` that could be forms of these words. Reading all of them would be a third of a search's time."""
    # A stemmer may rewrite the last two letters of what it leaves, as "dying" gives "die".
    starts = b"|".join(sorted({_plain(form[: max(2, min(len(form) - 2, 4))]) for form in forms}))
    # A pattern that begins with a fixed character is found many times faster than one that looks behind.
    places = [found.start() for found in re.finditer(b" (?=%s)" % starts, b" " + _plain(text))]
    if not text.isascii():
        places = sorted([*places, *(found.start() for found in _NOT_ASCII.finditer(text))])
    end = 0
    for place in places:
        if place >= end:
            blank = _BLANK.search(text, place)
            start, end = max(end, text.rfind(" ", end, place) + 1), blank.start() if blank else len(text)
            if (piece := text[start:end].rstrip(",.")).isascii() and piece.isalnum():
                yield piece.lower(), start, start + len(piece)
            else:
                yield from ((word, start + first, start + last) for word, first, last in spans(piece))


def _plain(text: str) -> bytes:
    """A byte for each character: ASCII letters in lower case, digits, and a space for any other."""
    return text.encode("ascii", "replace").translate(_PLAIN)


def _cut(text: str, marks: Sequence[_Mark], anchor: int, length: int, *, before: bool) -> Snippet:
    last = max((mark.end for mark in marks if mark.end <= anchor + length * 0.8), default=anchor)
    earliest = max(0, min(anchor, max(last, anchor) + length // 10 - length))
    sentences = [found.end() for found in _SENTENCE_START.finditer(text, earliest, anchor)]
    if sentences or not earliest:
        start, lead = max(sentences, default=0), "… " * (before and not sentences and not text[:1].isupper())
    else:
        earliest = max(earliest, anchor - length // 3)
        start, lead = text.find(" ", earliest, anchor) + 1 or earliest, "… "
    end = min(len(text), start + length)
    if end < len(text) and (space := text.rfind(" ", max(last, end - 30), end + 1)) > 0:
        end = space
    shift = len(lead) - start
    highlights: list[tuple[int, int]] = []
    for mark in marks:
        if start <= mark.start and mark.end <= end:
            # Pairs of characters overlap, and the words of a phrase read better as one mark.
            joined = highlights and not text[highlights[-1][1] - shift : mark.start].strip()
            first, reach = highlights.pop() if joined else (mark.start + shift, 0)
            highlights.append((first, max(reach, mark.end + shift)))
    return Snippet(lead + text[start:end] + " …" * (end < len(text)), tuple(highlights))
