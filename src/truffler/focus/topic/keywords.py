"""Lexical matching of the topic: which of its words and weighted phrases a text uses."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from truffler.focus.topic.query import UNWANTED, TopicQuery
from truffler.language.word_forms import forms_pattern, root_of
from truffler.language.words import stop_words, terms, words

_MOST_WORDS = 24
_PHRASE_CHARACTERS = 4000

_PhraseIndex = dict[str, list[tuple[frozenset[str], float]]]


def share_of(uses: Sequence[float]) -> float:
    """The share of the topic's words that a text uses, from `KeywordMatcher.uses`."""
    return sum(uses) / max(len(uses), 1)


class KeywordMatcher:
    """The topic's words are stemmed by the rules of each page's language, since a short topic hides its own."""

    def __init__(self, query: TopicQuery) -> None:
        self._query = query
        self.language = query.language
        self.words = tuple(self._own_words(self.language))
        self._patterns: dict[str, list[re.Pattern[str] | None]] = {}
        self._indexes: dict[str, _PhraseIndex] = {}

    def uses(self, text: str, language: str = "", enough: float = 0.0) -> list[float]:
        """How much `text` uses each of `words`, from 0 to 1. Counts saturate as in BM25: `enough` uses count half."""
        language = language or self.language
        if language not in self._patterns:
            # A short topic hides its language, so a word may turn out to be a stop word in that of the text.
            own = self._own_words(language)
            self._patterns[language] = [
                re.compile(forms_pattern(w, language)) if w in own else None for w in self.words
            ]
        text = text.lower()
        patterns = self._patterns[language]
        counts = {n: len(pattern.findall(text)) for n, pattern in enumerate(patterns) if pattern}
        uses = {n: count and count / (count + enough) for n, count in counts.items()}
        # Such a stop word gets the mean of the others, so that it changes no share.
        return [uses[n] if n in uses else share_of(list(uses.values())) for n in range(len(patterns))]

    def phrases(self, text: str, language: str = "") -> tuple[float, float]:
        """How much `text` uses the phrases given for the topic and those given against it, each from 0 to 1."""
        language = language or self.language
        index = self._index(language)
        if not index:
            return 0.0, 0.0
        counts = Counter(terms(text[:_PHRASE_CHARACTERS], language))
        # One use is enough in a title or an anchor, but says little in a long text.
        enough = 0.3 + counts.total() / 100
        uses = [
            weight * min(counts[term] for term in phrase) for key in counts for phrase, weight in index.get(key, ())
        ]
        pro, con = sum(use for use in uses if use > 0), -sum(use for use in uses if use < 0)
        return pro / (pro + enough), con / (con + enough)

    def best_match(self, text: str) -> float:
        """The weight of the best phrase in a short text. The whole topic weighs 1, and any one of its n words 1/n.

        It is UNWANTED if the text has an unwanted phrase. The topic's own words may be missing from that, so that
        "jaguar cars" rules out "cars" for the topic "jaguars".
        """
        used, own, index = set(self._terms(text)), self._own_terms, self._index(self.language)
        listed = [pair for term in used for pair in index.get(term, ())]
        if any(weight == UNWANTED and phrase - own <= used for phrase, weight in listed):
            return UNWANTED
        share = 1.0 if own and own <= used else bool(own & used) / max(len(own), 1)
        return max([share, *(weight for phrase, weight in listed if phrase <= used)])

    def cosine(self, text: str) -> float:
        """The cosine of a short text's term counts to the topic's weighted terms."""
        counts = Counter(self._terms(text))
        shared = sum(count * self._term_weights.get(term, 0) for term, count in counts.items())
        # The phrases are other ways to say the topic, so they do not lengthen its vector.
        length = math.sqrt(max(1, len(self._own_terms))) * math.hypot(*counts.values())
        return min(1.0, shared / length) if shared else 0.0

    def roots(self) -> list[str]:
        """What the forms of each of the topic's words begin with."""
        return [root_of(word, self.language) for word in self.words]

    def stemmed_phrases(self) -> list[tuple[str, float]]:
        """The stems of each phrase given for the topic or against it, and its weight. The weightiest come first."""
        phrases = [pair for pairs in self._index(self.language).values() for pair in pairs]
        return sorted(((" ".join(sorted(terms)), weight) for terms, weight in phrases), key=lambda p: (-abs(p[1]), p))

    def _own_words(self, language: str) -> list[str]:
        every = list(dict.fromkeys(words(self._query.allowed(self._query.text))))
        stop = stop_words(language) | stop_words(self.language)
        return ([word for word in every if word not in stop] or every)[:_MOST_WORDS]

    def _index(self, language: str) -> _PhraseIndex:
        """An inverted index of the weighted phrases, each under one term of it that is not the topic's own."""
        if language not in self._indexes:
            own = set(terms(self._query.text, language))
            index: _PhraseIndex = {}
            for phrase, weight in self._query.weighted_phrases(language):
                if phrase - own:
                    index.setdefault(min(phrase - own), []).append((phrase, weight))
            self._indexes[language] = index
        return self._indexes[language]

    @cached_property
    def _own_terms(self) -> frozenset[str]:
        return frozenset(self._terms(self._query.subject))

    @cached_property
    def _term_weights(self) -> dict[str, float]:
        rising = sorted(self._query.weighted_phrases(self.language), key=lambda pair: pair[1])
        weights = {term: weight for phrase, weight in rising for term in phrase if weight > 0}
        return weights | dict.fromkeys(self._own_terms, 1.0)

    def _terms(self, text: str) -> list[str]:
        """A text of nothing but stop words, such as "The Who", keeps them."""
        return terms(text, self.language) or words(text)
