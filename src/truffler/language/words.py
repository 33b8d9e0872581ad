"""Words and terms. A term is a word in lower case and stemmed; stop words give none."""

import re
from functools import cache

import Stemmer

_WORD = re.compile(r"\w+")


def words(text: str) -> list[str]:
    """The words of `text`, in lower case."""
    return _WORD.findall(text.lower())


def count_words(text: str) -> int:
    return len(text.split())


def stems(tokens: list[str], language: str = "en") -> list[str]:
    return list(_stemmer(language).stemWords(tokens))


def terms(text: str, language: str = "en") -> list[str]:
    stop = stop_words(language)
    return stems([word for word in words(text) if word not in stop], language)


@cache
def stop_words(language: str) -> frozenset[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return frozenset(ENGLISH_STOP_WORDS)


@cache
def _stemmer(language: str) -> Stemmer.Stemmer:
    return Stemmer.Stemmer("en")
