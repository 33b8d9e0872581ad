"""Tells whether a topic of a word or two is in a language other than English.

Statistical detectors fail at this length: they take "Kubernetes" for German and "tardigrades" for Catalan. What
matters is whether the English model can read the topic, so its vocabulary is the first evidence.
"""

import re
from functools import cache
from typing import cast

from truffler.language.detect import detect_language, main_script
from truffler.language.encoder import Encoder, unit
from truffler.language.stopwords import stop_lists, stop_words
from truffler.language.vector_types import TransformerVectors
from truffler.language.words import words

# Spellings that neither English nor scientific Latin has.
_FOREIGN_SPELLING = re.compile(
    r"^(?:kj|szcz|elektr)|(?:ung(?:en)?|[hk]eit(?:en)?|schaft(?:en)?|sch(?:e[nrs]?)|liche[nrs]?|(?:st|at|an|ys|og|us|ph|ol|it)ik"
    r"|[a-z]{4}ien|[a-z]{2}(?:log|graf|graph|nom|soph|r|g)ie|kunde|schutz|eaux?|[a-z]{3}iques?|ielles?|zion[ei]"
    r"|cion(?:es)?|dad(?:es)?|ismo|heid|lijke?|ingen|chte)$"
)
# English borrows words with their acute accents ("café"), but an umlaut makes another word ("Bär", "Vögel").
_NEVER_BORROWED = re.compile("[äöüåøæßłőű]")
# The English model puts text that it cannot read near the function words of other languages. English, even rare or
# Latin, seldom leans that way by this much.
_LEAN = 0.24
_LEAN_WITH_FOREIGN_SPELLING = 0.18
# Words that join others, and that English has no use for. One is enough to tell a short topic's language.
_JOINING = {"und": "de", "oder": "de", "für": "de", "et": "fr", "avec": "fr", "och": "sv", "voor": "nl"}


def topic_language(topic: str) -> str:
    """The language of a few words, or "" if it cannot be told."""
    return detect_language(topic) or _by_joining_word(topic)


def _by_joining_word(topic: str) -> str:
    inner = re.sub(r"\bet (?:al|cetera)\b", "", topic).split()[1:-1]
    return next((_JOINING[word] for word in inner if word in _JOINING), "")


def in_other_script(topic: str) -> bool:
    """Whether a word of the topic is not in Latin letters. A lone symbol, as in "β decay", is no word."""
    return any(
        main_script(word) != "LATIN" and (len(word) > 1 or main_script(word) != "GREEK") for word in words(topic)
    )


def is_foreign(topic: str, english: Encoder) -> bool:
    """Whether `topic`, in Latin letters, is in a language that the English model cannot read."""
    tokens = [word for word in words(topic) if len(word) > 1 and word.isalpha()]
    if not tokens:
        return False
    language = detect_language(topic)
    if language and len(tokens) > 4 and stop_words("en").intersection(tokens) <= stop_words(language):
        return language != "en"
    if language != "en" and _by_joining_word(topic):
        return True
    content = [word for word in tokens if word in stop_words("en") or not _is_foreign_function_word(word)]
    unknown = [
        word
        for word, pieces in zip(content, english.tokens(content, 16), strict=True)
        if len(pieces) > 1 or _NEVER_BORROWED.search(word)
    ]
    if not unknown or len(unknown) * 2 < len(content):
        return False
    marked = any(map(_FOREIGN_SPELLING.search, unknown))
    # A known word with an accent is no evidence for English: the model reads "énergies" as "energies".
    english_words = [word for word in content if word not in unknown and (word.isascii() or "ï" in word)]
    if not english_words and (marked or len(content) < len(tokens) or not "".join(content).isascii()):
        return True
    # What is left has no telling spelling, or is half English, as "Schrödinger equation" is.
    nearness = _language_centroids(english) @ english.encode([topic])[0]
    return bool(nearness[1:].max() - nearness[0] > (_LEAN_WITH_FOREIGN_SPELLING if marked else _LEAN))


def _is_foreign_function_word(word: str) -> bool:
    return any(word in entries for entries in stop_lists().values())


@cache
def _language_centroids(english: Encoder) -> TransformerVectors:
    """Where the model puts the function words of English, in the first row, and of a spread of other languages."""
    lists = [sorted(stop_words(code)) for code in ("en", "ca", "hu", "lv", "pl", "ro", "tr")]
    samples = english.encode([" ".join(entries[start::4]) for entries in lists for start in range(4)])
    return unit(cast(TransformerVectors, samples.reshape(len(lists), 4, -1).mean(axis=1)))
