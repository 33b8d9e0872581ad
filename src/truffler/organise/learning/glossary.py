"""The terms of a collection, and the documents in which each is prominent."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from truffler.language.english import PLURAL, PLURAL_OR_VERB, VAGUE_NOUNS, kind_of
from truffler.language.phrases import noun_phrases
from truffler.language.stopwords import stop_words
from truffler.ontology.names import keys
from truffler.types.progress import Progress

_MOST_TERMS = 6000
_LONGEST = 3
_OPENING_PHRASES = 25
_HEAD_FIRST = ("ca", "es", "fr", "it", "pt", "ro")
_PLAIN_WORD = re.compile(r"[^\W\d_][^\s\d_./'’]+")


@dataclass(frozen=True, slots=True)
class SourceText:
    title: str
    body: str


class Glossary:
    """Numbered terms. `presence[term, document]` is 1 for three or more mentions, and less for fewer."""

    def __init__(self, texts: Sequence[SourceText], language: str, progress: Progress) -> None:
        self.language = language
        self._spellings: dict[str, Counter[str]] = defaultdict(Counter)
        self._alone: Counter[str] = Counter()
        self._anywhere: Counter[str] = Counter()
        weights = []
        for done, text in enumerate(texts, 1):
            weights.append(self._read(text))
            progress("Finding terms", done, len(texts))
        spread = Counter(key for found in weights for key, weight in found.items() if weight == 1)
        least = 2 if len(texts) < 200 else 3
        usable = (key for key, count in spread.most_common() if count >= least and self._is_term(key))
        self.keys = list(usable)[:_MOST_TERMS]
        self._numbers = {key: number for number, key in enumerate(self.keys)}
        self.labels = [self._label(key) for key in self.keys]
        cells = [
            (self._numbers[k], n, w) for n, found in enumerate(weights) for k, w in found.items() if k in self._numbers
        ]
        rows, columns, values = np.array(cells).reshape(-1, 3).T
        self.presence = csr_array(
            (values, (rows.astype(int), columns.astype(int))), (len(self.keys), len(texts)), np.float32
        )

    def key(self, phrase: str) -> str:
        return _key(phrase, self.language)

    def find(self, phrase: str) -> int | None:
        """The longest term that the phrase ends with."""
        words = self.key(phrase).split()
        endings = (" ".join(words[start:]) for start in range(len(words)))
        return next((self._numbers[ending] for ending in endings if ending in self._numbers), None)

    def is_proper(self, term: int) -> bool:
        """Whether it is the name of one person, place or thing, and not of a kind."""
        spellings = self._spellings[self.keys[term]]
        lower = sum(count for spelling, count in spellings.items() if spelling.split()[-1][0].islower())
        cased = self.language != "de" and self.labels[term].lower() != self.labels[term].upper()
        return cased and lower < 0.3 * spellings.total() and not self.labels[term].isupper()

    def exactly(self, phrase: str) -> int | None:
        return self._numbers.get(self.key(phrase))

    def has_head(self, phrase: str, head: str) -> bool:
        """Whether the phrase names a kind of `head`, as "steam locomotives" does of "locomotives"."""
        ours, theirs = self.key(phrase), self.key(head)
        return ours.startswith(f"{theirs} ") if self.language in _HEAD_FIRST else ours.endswith(f" {theirs}")

    def documents(self, term: int) -> NDArray[np.intp]:
        """Those in which the term's `presence` is 1."""
        return np.flatnonzero(self.presence[[term]].toarray()[0] == 1)

    def _read(self, text: SourceText) -> dict[str, float]:
        counts: Counter[str] = Counter()
        for place, phrase in enumerate(noun_phrases(f"{text.title}.\n{text.body}", self.language)):
            words = phrase.split()
            for start, end in _stretches(len(words)):
                if key := self.key(spelling := " ".join(words[start:end])):
                    counts[key] += 1 + (place < _OPENING_PHRASES)
                    self._anywhere[key] += 1
                    if end == len(words) and all(map(_PLAIN_WORD.fullmatch, words[start:end])):
                        self._spellings[key][spelling] += 1
            self._alone[self.key(phrase)] += 1
        return {key: min(1.0, count / 3) for key, count in counts.items()}

    def _is_term(self, key: str) -> bool:
        """It is often a whole phrase, and not a mere piece of a longer name or an adjective."""
        spellings = self._spellings.get(key)
        if not spellings or self._alone[key] < max(2, 0.15 * spellings.total(), 0.1 * self._anywhere[key]):
            return False
        words = spellings.most_common(1)[0][0].split()
        if words[-1].lower() in stop_words(self.language) or key in VAGUE_NOUNS:
            return False
        return self.language != "en" or len(words) == len(key.split()) or "-" in "".join(words)

    def _label(self, key: str) -> str:
        """Thesauri name what can be counted in the plural, and the rest in the singular."""
        spellings = self._spellings[key]
        plural = Counter({spelling: count for spelling, count in spellings.items() if _is_plural(spelling)})
        countable = self.language == "en" and plural.total() >= 0.2 * spellings.total()
        label = (plural if countable else spellings).most_common(1)[0][0]
        return label[0].upper() + label[1:] if label.split()[0].islower() else label


@lru_cache(maxsize=100_000)
def _key(phrase: str, language: str) -> str:
    return " ".join(keys(phrase, language))


def _is_plural(spelling: str) -> bool:
    return kind_of(spelling.split()[-1].lower()) in (PLURAL, PLURAL_OR_VERB)


def _stretches(length: int) -> Iterator[tuple[int, int]]:
    return ((start, end) for start in range(length) for end in range(start + 1, min(start + _LONGEST, length) + 1))
