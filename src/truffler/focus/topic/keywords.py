"""The topic as words to find in a text."""

import re
from collections import Counter
from collections.abc import Iterable

from truffler.language.detect import detect_language
from truffler.language.words import UNSPACED, stems, stop_words, terms, words
from truffler.types.topic import Topic

_UNSPACED = re.compile(f"[{UNSPACED}]")
_MOST_WORDS = 24
_EXAMPLE_WORDS = 12
_PHRASE_CHARACTERS = 4000


class KeywordMatcher:
    """The topic's words are stemmed by the rules of each page's language, since a short topic hides its own."""

    def __init__(self, topic: Topic) -> None:
        self._topic = topic
        vetoed = [_pattern(word, "en") for phrase in topic.vetoed for word in words(phrase)]
        self._vetoed = re.compile("|".join(vetoed), re.IGNORECASE) if vetoed else None
        self.language = detect_language(topic.words) or "en"
        self.words = tuple(self._own_words(self.language))
        self._patterns: dict[str, list[re.Pattern[str]]] = {}
        self._phrases: dict[str, dict[str, list[tuple[frozenset[str], float]]]] = {}

    def allowed(self, text: str) -> str:
        """`text` without the vetoed words."""
        return self._vetoed.sub(" ", text) if self._vetoed else text

    def coverage(self, text: str, language: str = "", enough: float = 0.0) -> float:
        """The share of the topic's words that `text` uses. A word used `enough` times counts half."""
        language = language or self.language
        if language not in self._patterns:
            self._patterns[language] = [re.compile(_pattern(word, language)) for word in self._own_words(language)]
        patterns, text = self._patterns[language], text.lower()
        counts = [len(pattern.findall(text)) for pattern in patterns]
        return sum(count / (count + enough) for count in counts if count) / max(len(patterns), 1)

    def phrases(self, text: str, language: str = "") -> tuple[float, float]:
        """How much `text` uses the phrases given for the topic and those given against it, each from 0 to 1."""
        language = language or self.language
        if language not in self._phrases:
            self._phrases[language] = self._index_phrases(language)
        index = self._phrases[language]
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

    def roots(self) -> list[str]:
        """What the forms of each of the topic's words begin with."""
        return [_root(word, self.language) for word in self.words]

    def rooted_phrases(self) -> list[tuple[str, float]]:
        """The stems of each phrase given for the topic or against it, and its weight. The weightiest come first."""
        phrases = [pair for pairs in self._index_phrases(self.language).values() for pair in pairs]
        return sorted(((" ".join(sorted(terms)), weight) for terms, weight in phrases), key=lambda p: (-abs(p[1]), p))

    def _own_words(self, language: str) -> list[str]:
        every = list(dict.fromkeys(words(self.allowed(self._topic.words))))
        stop = stop_words(language) | stop_words(self.language)
        return ([word for word in every if word not in stop] or every)[:_MOST_WORDS]

    def _index_phrases(self, language: str) -> dict[str, list[tuple[frozenset[str], float]]]:
        topic, own = self._topic, set(terms(self._topic.words, language))
        given = [*topic.expansion, *((p, -1.0) for p in topic.unwanted), *((p, -0.3) for p in topic.contrast)]
        weighted = [(frozenset(terms(self.allowed(phrase), language)), weight) for phrase, weight in given]
        weighted += [(frozenset([term]), 0.3) for term in _commonest(map(self.allowed, topic.examples), language)]
        index: dict[str, list[tuple[frozenset[str], float]]] = {}
        for phrase, weight in weighted:
            if phrase - own:
                index.setdefault(min(phrase - own), []).append((phrase, weight))
        return index


def _commonest(texts: Iterable[str], language: str) -> list[str]:
    counts = Counter(term for text in texts for term in terms(text, language) if term.isalpha())
    return [term for term, _ in counts.most_common(_EXAMPLE_WORDS)]


def _root(word: str, language: str) -> str:
    root = stems([word], language)[0]
    while not word.startswith(root):
        root = root[:-1]
    return root if len(root) >= 3 else word


def _pattern(word: str, language: str) -> str:
    """Finds the forms of `word`. A long root counts inside a compound too; a short one would be there by chance."""
    root = _root(word, language)
    literal = re.escape(root)
    if _UNSPACED.match(root):
        return literal
    if len(root) >= 5:
        return rf"{literal}\w*"
    # The look behind comes second so that the search can skip ahead to the literal.
    ending = r"\w{0,3}" if len(root) >= 3 else ""
    return rf"{literal}(?<![^\W_]{literal}){ending}(?![^\W_])"
