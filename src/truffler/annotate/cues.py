"""Cues: things in a document that hint at an attribute, and often at its value.

From `Storm category: 3` and `Wind: 120 mph`, given for one document, come the cues "category" before a number, and a
number before "mph". How far each can be trusted is for `predictor` to measure.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import compress
from typing import Literal, NamedTuple

from truffler.annotate.stated import stated
from truffler.language.stopwords import stop_words
from truffler.language.words import MARKS, UNSPACED, stems
from truffler.store.annotations import same
from truffler.store.querylog import attribute_key
from truffler.types.document import Document

_NUMBER = "<number>"
_PROPER_NAME = ("<name>",)
_LONGEST_PHRASE = 10
_REACH = 4
"""How many tokens before a value the word that announces it may stand."""
_TOKEN = re.compile(
    rf"(?:(?<!\S)[-−])?\d+(?:[.,]\d+)*|[{UNSPACED}]|(?:[^\W\d_{UNSPACED}]|[{MARKS}])+|[^\w\s]|\n",
)

Phrase = tuple[str, ...]


class Cue(NamedTuple):
    kind: Literal["stated", "name", "value", "shape", "context"]
    phrase: Phrase
    """A stated name; or the tokens of a name or a value, which in a shape have a placeholder for each number."""
    after: str = ""
    """The word that a context begins with."""


class Tokens:
    """A text's tokens: as written, as stems, and as shapes, in which each number is a placeholder."""

    def __init__(self, text: str, language: str) -> None:
        self._text = text
        self._matches = list(_TOKEN.finditer(text))
        written = [match[0].lower() for match in self._matches]
        stop = stop_words(language)
        self.stems = tuple(stems(written, language))
        self.shapes = tuple(_NUMBER if stem[-1].isdecimal() else stem for stem in self.stems)
        self.is_content = [word[0].isalpha() and word not in stop for word in written]

    def written(self, start: int, size: int) -> str:
        return " ".join(self._text[self._matches[start].start() : self._matches[start + size - 1].end()].split())

    def lead_word(self, at: int) -> str:
        """The last word of substance before a place, in the same sentence."""
        for before in range(at - 1, max(at - _REACH, 0) - 1, -1):
            if self.is_content[before]:
                return self.stems[before]
            if self.shapes[before] in (".", "\n", _NUMBER):
                break
        return ""

    def name_size(self, at: int) -> int:
        """How many capitalised words stand in a row from a place."""
        end = at
        while end < min(at + 4, len(self.stems)) and self.is_content[end] and self._matches[end][0][0].isupper():
            end += 1
        return end - at


class CueText:
    """A document, read for cues."""

    def __init__(self, document: Document, characters: int) -> None:
        self.language = document.language or "en"
        self.stated = stated(document)
        self.tokens = tokens = Tokens(f"{document.title}\n{document.text[:characters]}", self.language)
        self.terms = list(compress(tokens.stems, tokens.is_content))


def name_cues(key: str, language: str) -> Iterator[Cue]:
    """The cues that an attribute has before anyone has given it."""
    yield Cue("stated", (key,))
    name = Tokens(key, language)
    if any(name.is_content):
        yield Cue("name", name.stems)


def taught_cues(key: str, value: str, sample: CueText | None, language: str) -> Iterator[Cue]:
    """The cues that one given value teaches. `sample` is the document that it was given for."""
    tokens = Tokens(value[:300], language)
    for pair in sample.stated if sample else ():
        if same(pair.value, value):
            yield Cue("stated", (attribute_key(pair.name),))
    if not 0 < len(tokens.stems) <= _LONGEST_PHRASE:
        return
    has_number = _NUMBER in tokens.shapes
    if any(tokens.is_content):
        yield Cue("value", tokens.stems)
    if has_number and len(tokens.shapes) > 1:
        yield Cue("shape", tokens.shapes)
    if has_number or tokens.name_size(0) == len(tokens.stems):
        lead_words = {*Tokens(key, language).stems[-1:], *(_lead_words(tokens.stems, sample.tokens) if sample else ())}
        yield from (Cue("context", tokens.shapes if has_number else _PROPER_NAME, word) for word in lead_words if word)


def _lead_words(phrase: Phrase, tokens: Tokens) -> list[str]:
    places = (at for at, stem in enumerate(tokens.stems) if stem == phrase[0])
    return [tokens.lead_word(at) for at in places if tokens.stems[at : at + len(phrase)] == phrase][:3]


class CueFinder:
    """Finds many cues in one pass over a text."""

    def __init__(self, cues: Iterable[Cue]) -> None:
        self._cues = set(cues)
        self._sizes: dict[str, set[int]] = defaultdict(set)
        for cue in self._cues:
            if cue.kind != "stated":
                self._sizes[cue.phrase[0]].add(len(cue.phrase))

    def find(self, sample: CueText) -> dict[Cue, list[str]]:
        """Each cue that the document has, with the first few values that it points at."""
        found: dict[Cue, list[str]] = defaultdict(list)
        for pair in sample.stated:
            found[Cue("stated", (attribute_key(pair.name),))].append(pair.value)
        for cue, start, size in self._candidates(sample.tokens):
            if cue in self._cues and len(found[cue]) < 3:
                found[cue] = list(dict.fromkeys([*found[cue], sample.tokens.written(start, size)]))
        return found

    def _candidates(self, tokens: Tokens) -> Iterator[tuple[Cue, int, int]]:
        sizes, wants_names = self._sizes, _PROPER_NAME[0] in self._sizes
        for at, (stem, shape) in enumerate(zip(tokens.stems, tokens.shapes, strict=True)):
            if stem in sizes or shape in sizes:
                for size in sorted({*sizes.get(stem, ()), *sizes.get(shape, ())}):
                    if at + size <= len(tokens.stems):
                        yield from ((cue, at, size) for cue in _readings(tokens, at, size))
            if wants_names and tokens.is_content[at] and (size := tokens.name_size(at)):
                yield Cue("context", _PROPER_NAME, tokens.lead_word(at)), at, size


def _readings(tokens: Tokens, at: int, size: int) -> Iterator[Cue]:
    exact, shape = tokens.stems[at : at + size], tokens.shapes[at : at + size]
    yield Cue("name", exact)
    yield Cue("value", exact)
    if _NUMBER in shape:
        yield Cue("shape", shape)
        yield Cue("context", shape, tokens.lead_word(at))
