"""Words and terms. A term is a word in lower case and stemmed; stop words give none.

Scripts that are written without spaces give overlapping pairs of characters, which needs no dictionary.
"""

import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain

import Stemmer

from truffler.language.stopwords import language_code, stop_words

__all__ = ["count_words", "spans", "split_identifier", "stems", "stop_words", "term_frequencies", "terms", "words"]

HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
HIRAGANA = "\u3041-\u3096"
KATAKANA = "\u30a1-\u30fa\u30fc\uff66-\uff9f"
HANGUL = "\uac00-\ud7a3"
# Thai, Lao, Burmese and Khmer, without their digits and punctuation.
SOUTH_EAST_ASIAN = "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ece\u1000-\u103f\u1780-\u17d3"
UNSPACED = HAN + HIRAGANA + KATAKANA + HANGUL + SOUTH_EAST_ASIAN

# `\w` matches no combining mark, and would cut a Hindi word at every vowel.
MARKS = "".join(
    character
    for character in map(chr, chain(range(0x300, 0x1E00), range(0x3099, 0x309B)))
    if unicodedata.category(character)[0] == "M"
)
_INVISIBLE = "\u00ad\u200c\u200d\u2060\u0640"

_SIGNS = r"(?:(?<=[a-z])(?<![^\W_].)(?:\+\+|#)(?![^\W_]))?"
_CLITIC = r"(?:['’](?:s|t|d|m|re|ve|ll)(?![^\W_]))?"
# Lowers the ASCII letters in UTF-8, and blanks the ASCII signs that can be no part of a word.
_ROUGH_CUT = bytes(n if n > 127 or chr(n).isalnum() or chr(n) in "'+#" else 32 for n in range(256)).lower()
_WORD = re.compile(rf"([^\W_]+(?:[{MARKS}{_INVISIBLE}]+[^\W_]*)*{_SIGNS}){_CLITIC}", re.IGNORECASE)
_HAS_UNSPACED = re.compile(f"[{UNSPACED}]")
# A change of script in Japanese is nearly always the edge of a word or of its ending.
_RUN = re.compile(
    "|".join(f"[{script}][{script}\u3099\u309a]*" for script in (HAN, HIRAGANA, KATAKANA, HANGUL, SOUTH_EAST_ASIAN))
    + f"|[^{UNSPACED}]+"
)
_RAISED = "²³¹⁰⁴-⁹ⁱⁿʰʲʳʷʸˡˢˣᵃ-ᵛᶜᶠᶻ"
_FRACTIONS = "¼-¾⅐-⅞"
# Folding would make 105 of 10⁵, and "birds1" of a word with a note mark. H₂O and km² are rightly h2o and km2.
_NOTATION = re.compile(
    f"[{_FRACTIONS}]|[{_RAISED}](?:(?<=\\d.)|(?<=[^\\W{_RAISED}]{{3}}.))[{_RAISED}]*|[₀-₉](?<=\\d.)[₀-₉]*"
)
_CHARACTER = re.compile(f".[{MARKS}\u0e33\u0eb3\uff9e\uff9f]*")
_CJK_RUN = re.compile(f"[{HAN}{HIRAGANA}{KATAKANA}]+")
_SOUTH_EAST_ASIAN_RUN = re.compile(f"[{SOUTH_EAST_ASIAN}]+")
_DROPPED = dict.fromkeys(map(ord, _INVISIBLE + "\u0307"))
_ACCENTS = dict.fromkeys(range(0x300, 0x370))
_LONGEST_REMEMBERED = 32
_MOST_STEMS = 60_000
_stemmers = threading.local()


def words(text: str) -> list[str]:
    """The words of `text`, normalised and in lower case. "C++" is a word, and "bird's" gives "bird"."""
    # Splitting is five times as fast as the pattern, which only the few awkward pieces need.
    pieces = text.encode(errors="replace").translate(_ROUGH_CUT).decode().split()
    found = []
    for piece in pieces:
        if piece.isascii() and piece.isalnum():
            found.append(piece)
        else:
            found += _remembered_words(piece) if len(piece) < _LONGEST_REMEMBERED else _exact_words(piece)
    return found


def _exact_words(piece: str) -> list[str]:
    return [word for word, _, _ in spans(piece)]


_remembered_words = lru_cache(maxsize=20_000)(_exact_words)


def spans(text: str) -> list[tuple[str, int, int]]:
    """Each of `words(text)` as (word, start, end), where `text[start:end]` is the word as it is written."""
    found = []
    for match in _WORD.finditer(text):
        word = match[1]
        if word.isascii():
            found.append((word.lower(), *match.span(1)))
            continue
        start, end = match.span(1)
        for notation in _NOTATION.finditer(text, start, end):
            found += _normal_spans(text, start, notation.start())
            found += [(part, *notation.span()) for part in _normal(notation[0]).split("⁄")]
            start = notation.end()
        found += _normal_spans(text, start, end)
    return found


def _normal_spans(text: str, start: int, end: int) -> list[tuple[str, int, int]]:
    if _HAS_UNSPACED.search(text, start, end):
        return [(_normal(text[first:last]), first, last) for first, last in _pieces(text, start, end)]
    return [(_normal(text[start:end]), start, end)] if start < end else []


def _pieces(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for run in _RUN.finditer(text, start, end):
        if run.end() - run.start() > 2 and _HAS_UNSPACED.match(run[0]):
            edges = [run.start(), *(character.end() for character in _CHARACTER.finditer(text, *run.span()))]
            yield from zip(edges, edges[2:] or edges[1:], strict=False)
        elif run[0].strip(_INVISIBLE + MARKS):
            yield run.span()


def _normal(word: str) -> str:
    return unicodedata.normalize("NFKC", word).lower().translate(_DROPPED) or word


_SPACE_OR_NOT = bytes(ord(" " if chr(code).isspace() else "x") for code in range(256))


def count_words(text: str) -> int:
    """How many words a reader would count. For scripts without spaces it is an estimate from the characters."""
    if text.isascii():
        return f" {text}".encode().translate(_SPACE_OR_NOT).count(b" x")
    if not _HAS_UNSPACED.search(text):
        return len(text.split())
    count = sum((len(run) + 1) // 2 for run in _CJK_RUN.findall(text))
    count += sum((len(run) + 3) // 4 for run in _SOUTH_EAST_ASIAN_RUN.findall(text))
    rest = _SOUTH_EAST_ASIAN_RUN.sub(" ", _CJK_RUN.sub(" ", text))
    return count + sum(any(map(str.isalnum, piece)) for piece in rest.split())


def stems(tokens: list[str], language: str = "en") -> list[str]:
    """The stem of each lower-case word. In a language with no stemmer a word is its own stem."""
    # A Snowball stemmer has state, so threads cannot share one.
    known: dict[str, _Stems] = vars(_stemmers)
    code = language_code(language)
    if code not in known:
        known[code] = _Stems(code)
    return list(map(known[code].__getitem__, tokens))


class _Stems(dict[str, str]):
    """One language's stems by word, worked out as they are asked for."""

    def __init__(self, code: str) -> None:
        self._code = code
        try:
            self._stem = Stemmer.Stemmer(code, 0).stemWord
        except KeyError:
            self._stem = str

    def __missing__(self, word: str) -> str:
        plain = word
        if self._code == "en" and not word.isascii():
            # English writers and searchers drop accents at will: "café" must find "cafe".
            plain = unicodedata.normalize("NFC", unicodedata.normalize("NFD", word).translate(_ACCENTS))
        stem: str = self._stem(plain) or word
        if len(self) > _MOST_STEMS:
            self.clear()
        if len(word) < _LONGEST_REMEMBERED:
            self[word] = stem
        return stem


def terms(text: str, language: str = "en") -> list[str]:
    stop = stop_words(language)
    return stems([word for word in words(text) if word not in stop], language)


def term_frequencies(text: str, language: str = "en", limit: int | None = None) -> dict[str, int]:
    """How often each term occurs, for the `limit` most frequent, most frequent first."""
    return dict(Counter(terms(text, language)).most_common(limit))


def split_identifier(name: str) -> list[str]:
    """The words in a programmer's name, in lower case: "getZIPCode_v2" gives get, zip, code, v, 2."""
    shape = "".join("A" if c.isupper() else "0" if c.isdigit() else "a" if c.isalpha() else " " for c in name)
    # The second half spares the plural of an acronym, as in "getURLs".
    cuts = [
        match.start()
        for match in re.finditer("(?<=a)A|(?<=[Aa])0|(?<=0)[Aa]|(?<=A)A(?=a)", shape)
        if not (shape[match.start() - 1] == "A" and re.match("[A-Z]s(?![a-z])", name[match.start() : match.end() + 2]))
    ]
    return words(" ".join(name[start:end] for start, end in zip([0, *cuts], [*cuts, len(name)], strict=True)))
