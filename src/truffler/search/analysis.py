"""Turns a document into what the index holds of it: words, passages of terms, and a profile."""

import re
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from truffler.language.stopwords import language_code
from truffler.language.words import HAN, HANGUL, UNSPACED, split_identifier, stems, stop_words, words
from truffler.reading.passages.blocks import plain
from truffler.reading.passages.outline import footnotes
from truffler.search import accents
from truffler.types.document import Document

PROFILE = np.dtype([("hash", "<u4"), ("count", "<u2")])
Profile = NDArray[np.void]
"""A document's terms as hashes, each with its count. The side index keeps the commonest first."""

LEADING_TERMS = 128
"""So many of a document's commonest terms say what it is about."""

_PASSAGE_CHARACTERS = 2000
_LONGEST_WORD = 60
_BREAKS = [re.compile(pattern) for pattern in (r"\n", r"[.!?] |[。！？]", r"\s")]
SYLLABLE = re.compile(f"[{HAN}{HANGUL}]")
"""A Chinese character or a Korean syllable. It can be a word, and must be found inside the pairs that it stands in."""
_SIGNS = r"\-+*/<>=~!@#%^&|?:"
# Currencies, arrows, mathematical signs, shapes, musical signs and emoji.
_SYMBOLS = "$%¢-¥§©®°±¶×÷†‡‰₠-⃀℃℉№™←-⏿■-➿⬀-⯿\U0001d100-\U0001d1ff\U0001f000-\U0001faff"
# An operator that stands alone, or a symbol. A pattern that opens with one set of characters is twice as quick.
_SYMBOL = re.compile(rf"[{_SYMBOLS}{_SIGNS}](?:(?<=[{_SIGNS}])(?<!\S.)[{_SIGNS}]{{1,2}}(?![^\s,.])|(?<=[{_SYMBOLS}]))")
_CAPITALS = re.compile(r"[A-Z](?:(?<!\w.)[A-Z]{1,3}|(?<=[a-z] .)(?!(?<=I) [a-z]))(?![\w'’])")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_SITE_NAME = re.compile(r" +[-–—|·»]+ +")


class Span(NamedTuple):
    start: int
    end: int


REMARKS = Span(-1, -1)
"""Stands for the passage that is made of what users wrote about a document."""
REFERENCES = Span(-2, -2)
"""Stands for the passage that is made of a page's own notes and references."""


@dataclass(frozen=True, slots=True)
class Analysis:
    words: str
    """All its words as they are spelled, in order."""
    passages: dict[Span, str]
    counts: Counter[str]
    terms: str
    """Each of its terms once."""
    accented: str
    """Its `accents.entries`."""


def symbols(text: str) -> list[str]:
    """The signs in `text` that can be searched for, though they are no words: €, §, →, ->."""
    return _SYMBOL.findall(text)


def short_names(text: str) -> list[str]:
    """The names in `text` that only their capitals tell from English function words: IT, WHO, the A of "vitamin A"."""
    stop = stop_words("en")
    return [name for name in _CAPITALS.findall(text) if name.lower() in stop]


def stemming_language(tag: str) -> str:
    """Text too short or too bare to show its language is most often English."""
    return language_code(tag) or "en"


def remarks(document: Document) -> str:
    """What is searched beside the text: a user's notes, tags and attributes, and a record's further columns."""
    attributes = (f"{name}: {value}" for name, values in document.attributes.items() for value in values)
    return "\n".join([*document.notes, *document.tags, *attributes, *_further_columns(document)])


def references(document: Document) -> str:
    """A page's notes and references as plain text. They are searched, but say nothing of what it is about."""
    return "\n".join(plain(note).lstrip(":- ") for note in footnotes(document))


def _further_columns(document: Document) -> list[str]:
    """Their values alone, since every row of the table has their names. Some are already in the text."""
    pairs = document.metadata.get("pairs", ()) if document.type == "record" else ()
    lines = {document.description, *document.text.splitlines()} if pairs else set()
    return [value for name, value in pairs if lines.isdisjoint({" ".join(value.split()), f"{name}: {value}"})]


def file_name(document: Document) -> str:
    """That of a file, wherever it came from. A record has none, and neither has a page on the web."""
    is_on_the_web = document.url.startswith(("http://", "https://"))
    if document.type == "record" or (is_on_the_web and document.type == "html"):
        return ""
    return unquote(re.split("[?#]", document.url)[0].rpartition("/")[2])


def _name_words(name: str) -> list[str]:
    """Without the extension. "AnnualReport2021.pdf" gives annualreport2021, annual, report and 2021."""
    stem = name.rpartition(".")[0] or name
    parts = split_identifier(stem)
    return [word for word in words(stem) if word not in parts] + parts


def name_keys(name: str) -> list[str]:
    """What someone who knows a file's name would type: all of it, or all before the extension."""
    keys = [" ".join(words(text)) for text in (name, name.rpartition(".")[0])]
    return [key for key in (*keys, *map(accents.folded, keys)) if key]


def text_terms(text: str, language: str) -> list[str]:
    """The terms of any text, as the index would hold them."""
    tokens = words(text)
    return _terms(tokens, _terms_by_word(set(tokens), stemming_language(language))) + _verbatim(text)


def analyse(document: Document) -> Analysis:
    text, title = document.text, words(document.title)
    spelled = {span: words(text[span.start : span.end]) for span in _cut(text)}
    first = next(iter(spelled))
    described = [] if document.description[:40].rstrip("….") in text else words(document.description)
    remarked = words(written := remarks(document))
    cited = words(references(document))
    named = _name_words(file_name(document))
    name = ("|", words(file_name(document)), "|", named) if named else ()
    # A bar is no word, and keeps a phrase from running out of one part and into the next.
    in_order = " ".join(chain(title, "|", *spelled.values(), "|", described, "|", remarked, "|", cited, *name))
    spelled[first] += described
    if written:
        spelled[REMARKS] = remarked
    vocabulary, language = set(title).union(named, cited, *spelled.values()), stemming_language(document.language)
    term_of = _terms_by_word(vocabulary, language)
    heading = _terms(title, term_of)
    terms = {span: _terms(tokens, term_of) for span, tokens in spelled.items()}
    counts = Counter(chain(heading, heading, *terms.values()))
    # The dates and amounts in a record's columns are searched, but say nothing of what it is about.
    counts -= Counter(filter(str.isdigit, terms.get(REMARKS, ())))
    # So are symbols, short names and a file's name.
    verbatim = {span: _verbatim(written if span == REMARKS else text[span.start : span.end]) for span in terms}
    verbatim[first] += _verbatim(document.title) + _terms(named, term_of)
    # A passage is read under its title, which counts most for the opening.
    for span in terms.keys() - {REMARKS}:
        terms[span] += heading * (2 if span == first else 1)
    passages = {span: " ".join(found + verbatim[span]) for span, found in terms.items()}
    # The titles of cited works repeat the page's subject, and must not outrank its text for that.
    if cited_terms := [term for term in _terms(cited, term_of) if term not in counts]:
        passages[REFERENCES] = " ".join(cited_terms)
    distinct = " ".join(chain(counts, set(chain(cited_terms, *verbatim.values()))))
    return Analysis(in_order, passages, counts, distinct, " ".join(accents.entries(vocabulary, language)))


def _verbatim(text: str) -> list[str]:
    return symbols(text) + short_names(text)


def _terms_by_word(vocabulary: set[str], language: str) -> dict[str, str]:
    kept = [word for word in vocabulary - stop_words(language) if len(word) <= _LONGEST_WORD]
    return dict(zip(kept, stems(kept, language), strict=True))


def _terms(tokens: list[str], term_of: dict[str, str]) -> list[str]:
    terms = list(filter(None, map(term_of.get, tokens)))
    if max(terms, default="") < "\u3005":
        return terms
    return terms + SYLLABLE.findall("".join(term for term in terms if len(term) == 2))


def _cut(text: str) -> Iterator[Span]:
    """Stretches of about 300 words. BM25 over a whole long document would drown the one that answers."""
    dense = len(_UNSPACED.findall(text, 0, 300)) > 100
    size, start = _PASSAGE_CHARACTERS // (3 if dense else 1), 0
    while len(text) - start > size * 1.5:
        near = (pattern.search(text, start + size * 4 // 5, start + size * 6 // 5) for pattern in _BREAKS)
        end = next((found.end() for found in near if found), start + size)
        yield Span(start, end)
        start = end
    yield Span(start, len(text))


def profile(counts: Mapping[str, int]) -> Profile:
    entries = np.empty(len(counts), PROFILE)
    entries["hash"] = np.fromiter(map(zlib.crc32, map(str.encode, counts)), np.uint32)
    entries["count"] = np.fromiter(counts.values(), np.int64).clip(max=65535)
    return entries


def title_keys(title: str) -> list[str]:
    """What someone who knows the title would type: all of it, or the part before the site's name."""
    keys = [" ".join(words(text)) for text in (title, _SITE_NAME.split(title)[0])]
    return [key for key in dict.fromkeys([*keys, *map(accents.folded, keys)]) if key]
