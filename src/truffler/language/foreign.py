"""Tells whether a topic of a word or two is in a language other than English.

Statistical detectors fail at this length: they take "Kubernetes" for German and "tardigrades" for Catalan. What
matters is whether the English model can read the topic, so its vocabulary is the first witness.
"""

import re

import numpy as np

from truffler.language.detect import detect_language, main_script
from truffler.language.encoder import Encoder, unit
from truffler.language.stopwords import stop_lists, stop_words
from truffler.language.words import words

# Spellings that neither English nor scientific Latin has.
_FOREIGN_SPELLING = re.compile(
    r"[^\x00-\x7f]|^(?:pf|zw|kj|szcz)|(?:ung(?:en)?|[hk]eit(?:en)?|schaft(?:en)?|sch(?:e[nrs]?)|liche[nrs]?|[a-z]{4}ik"
    r"|[a-z]{4}ien|[a-z]{2}(?:log|graf|graph|nom|soph|r|g)ie|kunde|schutz|eaux?|[a-z]{3}iques?|elles?|zion[ei]"
    r"|cion(?:es)?|dad(?:es)?|ismo|heid|lijke?)$"
)
# English borrows words with their acute accents ("café"), but an umlaut makes another word ("Bär", "Vögel").
_NEVER_BORROWED = re.compile("[äöüåøæßłőű]")
# The English model puts text that it cannot read near the function words of other languages. English, even rare or
# Latin, seldom leans that way by this much.
_LEAN = 0.24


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
    if language and len(tokens) > 4:
        return language != "en"
    content = [word for word in tokens if word in stop_words("en") or not _is_foreign_function_word(word)]
    unknown = [
        word
        for word, pieces in zip(content, english.tokens(content, 16), strict=True)
        if len(pieces) > 1 or _NEVER_BORROWED.search(word)
    ]
    marked = sum(bool(_FOREIGN_SPELLING.search(word)) for word in unknown)
    if not unknown or len(unknown) * 2 < len(content):
        return False
    # A known word with an accent is no witness for English: the model reads "énergies" as "energies".
    if not any(word.isascii() and word not in unknown for word in content):
        accented = not "".join(content).isascii()
        if marked or accented or len(content) < len(tokens):
            return True
    # What is left has no telling spelling, or is half English, as "Schrödinger equation" is.
    return _lean(topic, english) > _LEAN


def _is_foreign_function_word(word: str) -> bool:
    return any(word in entries for entries in stop_lists().values())


def _lean(topic: str, english: Encoder) -> float:
    """How much nearer the topic lies to the function words of some other language than to the English ones."""
    vector = english.encode([topic])[0]
    nearness = {}
    for code, entries in stop_lists().items():
        if min(entries).isascii():
            samples = english.encode([" ".join(sorted(entries)[start::4]) for start in range(4)])
            nearness[code] = float(unit(np.mean(samples, axis=0)) @ vector)
    return max(nearness.values()) - nearness["en"]
