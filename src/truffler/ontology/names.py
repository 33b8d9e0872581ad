"""Labels and IRIs: tidying them, ordering them, and making one from the other."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from urllib.parse import quote, unquote

from truffler.language.words import split_identifier, stems, stop_words, words
from truffler.types.concept import Wording

OWN_NAMESPACE = "urn:truffler:concept:"

# What XML cannot hold, so that whatever is read can be written in every format.
_UNWRITABLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\ud800-\udfff\ufeff\ufffe\uffff\u200b]")
_NOT_IN_IRI = re.compile('[\x00-\x20<>"{}|\\\\^`\x7f\ud800-\udfff\ufffe\uffff]')
_PLURALS = (("(?<=..)(?:ies|ie)$", "y"), ("(?<=ss|sh|ch|us|.x|.o)es?$", ""), ("(?<=..[^su])(?<!ic)(?<!new)s$", ""))
_KINDS = ("preferred", "alternative", "hidden")


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", _UNWRITABLE.sub("", text)).split())


def valid_iri(iri: str) -> str:
    return _NOT_IN_IRI.sub(lambda match: quote(match[0], errors="replace"), iri)


def ordered(wordings: Iterable[Wording], language: str = "en") -> tuple[Wording, ...]:
    """Without blanks and repeats, and with the one to show first: preferred, and in `language` or else in English."""
    nearness = {"en": 2, "": 1, language.lower().partition("-")[0]: 0}
    tidied = (Wording(tidy(text), tag, kind) for text, tag, kind in wordings)
    distinct: dict[tuple[str, str], Wording] = {}
    for wording in sorted(tidied, key=lambda w: (_KINDS.index(w.kind), nearness.get(w.language.partition("-")[0], 3))):
        if wording.text:
            distinct.setdefault((wording.text, wording.language), wording)
    return tuple(distinct.values())


def label_from_iri(iri: str) -> str:
    name = tidy(unquote(re.split("[#/:]", iri.rstrip("#/"))[-1]))
    spelt = " ".join(word.upper() if word.upper() in name and word[1:] else word for word in split_identifier(name))
    return (spelt[:1].upper() + spelt[1:] if name[:1].isupper() else spelt) or name or iri


def iri_from_path(labels: Sequence[str]) -> str:
    """The IRI of a concept that has only a place in a tree."""
    slugs = ("-".join(label.casefold().replace("-", " ").split()) for label in labels)
    return OWN_NAMESPACE + "/".join(quote(slug, safe="") for slug in slugs)


@lru_cache(maxsize=50_000)
def singular(word: str) -> str:
    """A key that a word shares with its plural alone. A stem would also join "animal" with "animation"."""
    for ending, replacement in _PLURALS:
        word, changed = re.subn(ending, replacement, word)
        if changed:
            break
    return word


def keys(text: str, language: str = "en") -> list[str]:
    """The words by which names are compared: without function words, case or number."""
    found = words(text)
    # "IT" and "vitamin A" are made of function words only by accident.
    capitals = {word.lower() for word in text.split()[text.startswith(("A ", "I ")) :] if word.isupper()}
    telling = [word for word in found if word not in stop_words(language) or (word in capitals and len(found) < 4)]
    return [*map(singular, telling)] if language[:2] in ("", "en") else stems(telling, language)
