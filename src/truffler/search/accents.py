"""Accent folding, by which a plain spelling finds the accented one.

Stemmers need the accents, so terms keep them. The index also lists each accented word under its plain forms, and a
query is expanded to the spellings that the collection has.
"""

import unicodedata
from collections.abc import Iterable
from itertools import chain

from truffler.language.words import stems

SEPARATOR = "|"

# Accents of Latin, Greek and Cyrillic, and the vowel points of Hebrew and Arabic. Other scripts' marks are letters.
_MARKS = dict.fromkeys(chain(range(0x300, 0x370), range(0x591, 0x5C8), range(0x64B, 0x660), [0x670]))
_LETTERS = str.maketrans(dict(zip("øłđðħıŧə", "olddhite", strict=True)) | {"ß": "ss", "æ": "ae", "œ": "oe", "þ": "th"})
# How German and the Nordic languages are typed on a keyboard that lacks their letters.
_DIGRAPHS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})


def folded(text: str) -> str:
    """Lower-case `text` without its accents."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).translate(_MARKS)).translate(_LETTERS)


def entries(vocabulary: Iterable[str], language: str) -> set[str]:
    """What the index lists for the accented words of a document: "eleves|élèves", and by its stem "elev|élèves"."""
    accented = [word for word in vocabulary if folded(word) != word]
    return {
        f"{folded(key)}{SEPARATOR}{word}"
        for word, stem in zip(accented, stems(accented, language), strict=True)
        for key in (word, stem, word.translate(_DIGRAPHS))
    }


def is_respelling(typed: str, word: str) -> bool:
    """Whether `word` is the word that was typed, but for accents."""
    return folded(typed) in (folded(word), folded(word.translate(_DIGRAPHS)))


def differ(typed: str, word: str) -> bool:
    """Whether two forms of a word differ in their accents, and not only in their endings."""
    in_a_letter = any(one != other and folded(one) == folded(other) for one, other in zip(typed, word, strict=False))
    return in_a_letter or (typed != word and is_respelling(typed, word))
