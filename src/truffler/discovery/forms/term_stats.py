"""Document frequencies of terms, in relevant pages and in all, from which queries are drawn and titles scored."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from truffler.language.words import stems, stop_words, words

Slots = NDArray[np.int32]
Floats = NDArray[np.float32]

MAX_PAGES = 1500

_SLOTS = 1 << 22
_TEXT_CHARACTERS = 20_000
# Search engines rank by what a record opens with and repeats, so queries are drawn from there.
_OPENING_CHARACTERS = 4000
_PROMINENT_WORDS = 80
_QUALIFIER = re.compile(r"\s*\(.*")


@dataclass(slots=True)
class _Page:
    site: int
    score: float
    mentions: Slots
    prominent: Slots
    prominence: Floats


class TermStats:
    """Terms and pairs of terms are hashed into slots, so that its size does not grow with the crawl."""

    def __init__(self, language: str) -> None:
        """All pages are stemmed by the rules of `language`, so that titles and queries meet the same terms."""
        self.language = language
        self._pages: dict[int, _Page] = {}
        self._spellings: dict[int, str] = {}
        self.on_topic = np.zeros(_SLOTS, np.float32)
        """By slot, the sum of the scores of the pages that mention it."""
        self.pages_with = np.zeros(_SLOTS, np.float32)
        self._tally: tuple[Slots, Floats, NDArray[np.intp]] | None = None

    def __len__(self) -> int:
        return len(self._pages)

    def found(self, site: int | None = None) -> float:
        """How many pages on the topic have been read, in all or on one site."""
        return sum(page.score for page in self._pages.values() if site in (None, page.site))

    def add(self, id: int, site: int, title: str, text: str, language: str, score: float) -> None:
        if id in self._pages:
            return
        if len(self._pages) == MAX_PAGES:
            self._count(self._pages.pop(next(iter(self._pages))), -1)
        mentions, prominent, prominence, spellings = _analysed(title, text, self.language)
        foreign = stop_words(language)
        prominence = prominence * np.array([word not in foreign for word in spellings], np.float32)
        for slot, word in zip(prominent.tolist(), spellings, strict=True):
            self._spellings[slot] = min(self._spellings.get(slot, word), word, key=len)
        self._pages[id] = _Page(site, score, mentions, prominent, prominence)
        self._count(self._pages[id], 1)

    def rescore(self, scores: Mapping[int, float]) -> None:
        for id, page in self._pages.items():
            if abs((score := scores.get(id, page.score)) - page.score) > 0.02:
                self.on_topic[page.mentions] += score - page.score
                page.score, self._tally = score, None

    def slots_of(self, text: str) -> tuple[Slots, Slots]:
        """The slots of the terms of a title or a query, and those that a page has if it mentions the whole."""
        terms = _slots(_terms(_QUALIFIER.sub("", text) or text, self.language)[1][:12])
        return terms, _pairs(terms) if len(terms) > 1 else terms

    def candidates(self, most: int) -> list[str]:
        """The words that stand out most in pages on the topic and not in others."""
        slots, weights, _ = self._prominent()
        distinct, places = np.unique(slots, return_inverse=True)
        purity = (self.on_topic[distinct] + 0.1) / (self.pages_with[distinct] + 1)
        merit = np.sqrt(np.bincount(places, weights)) * purity**2
        return [self._spellings[slot] for slot in distinct[np.argsort(-merit)[:most]].tolist()]

    def prominence(self, wanted: Slots, site: int) -> tuple[Floats, Floats]:
        """How much each slot stands out in the pages on the topic: in all, and in those of one site."""
        slots, weights, sites = self._prominent()
        distinct, back = np.unique(wanted, return_inverse=True)
        places = np.minimum(np.searchsorted(distinct, slots), len(distinct) - 1)
        weights = weights * (distinct[places] == slots)
        every, here = (np.bincount(places, w, len(distinct))[back] for w in (weights, weights * (sites == site)))
        return every.astype(np.float32), here.astype(np.float32)

    def _prominent(self) -> tuple[Slots, Floats, NDArray[np.intp]]:
        if self._tally is None:
            pages = [page for page in self._pages.values() if page.score > 0.1]
            self._tally = (
                np.concatenate([np.empty(0, np.int32), *(page.prominent for page in pages)]),
                np.concatenate([np.empty(0, np.float32), *(page.prominence * page.score for page in pages)]),
                np.repeat(np.array([page.site for page in pages], np.intp), [len(page.prominent) for page in pages]),
            )
        return self._tally

    def _count(self, page: _Page, sign: int) -> None:
        self.on_topic[page.mentions] += sign * page.score
        self.pages_with[page.mentions] += sign
        self._tally = None


def _analysed(title: str, text: str, language: str) -> tuple[Slots, Slots, Floats, list[str]]:
    """All that a page mentions; and its prominent terms, how prominent they are, and how they are spelled."""
    spelled, opening = _terms(f"{title} {title}\n{text[:_OPENING_CHARACTERS]}", language)
    terms = _slots(opening + _terms(text[_OPENING_CHARACTERS:_TEXT_CHARACTERS], language)[1])
    spellings = dict(zip(opening[::-1], spelled[::-1], strict=True))
    common = [pair for pair in Counter(opening).most_common(2 * _PROMINENT_WORDS) if _is_typable(spellings[pair[0]])]
    prominent, counts = zip(*common[:_PROMINENT_WORDS], strict=True) if common else ((), ())
    uses = np.array(counts, np.float32)
    mentions = np.union1d(terms, _pairs(terms))
    return mentions, _slots(prominent), uses / (uses + 3), [spellings[t] for t in prominent]


def _terms(text: str, language: str) -> tuple[list[str], list[str]]:
    stop = stop_words(language)
    kept = [word for word in words(text) if word not in stop]
    return kept, stems(kept, language)


def _slots(terms: Iterable[str]) -> Slots:
    return (np.fromiter(map(crc32, map(str.encode, terms)), np.int64) % _SLOTS).astype(np.int32)


def _pairs(terms: Slots) -> Slots:
    return ((terms[:-1].astype(np.int64) * 1_000_003 + terms[1:]) % _SLOTS).astype(np.int32)


def _is_typable(word: str) -> bool:
    return not word[0].isdigit() and (2 < len(word) < 25 or (len(word) == 2 and not word.isascii()))
