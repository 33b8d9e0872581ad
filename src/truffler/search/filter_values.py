"""What a document can be filtered by, and the forms in which such values are compared."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import NamedTuple

from xxhash import xxh3_64_intdigest

from truffler.annotate.stated import cleaned, untabled
from truffler.language.stopwords import language_code
from truffler.language.words import spans
from truffler.search.syntax import with_plain_quotes
from truffler.store.querylog import attribute_key
from truffler.types.document import Document

Key = tuple[str, str]
"""A filter's name and one of its values. Each key has a bitmap."""

EVERYTHING: Key = ("all", "")
ISO_DATE = re.compile(r"\d{4}(?:-\d\d(?:-\d\d)?)?(?![\d-])")

_HOST = re.compile(r"https?://(?:[^/?#]*@)?(?:www\.)?(\[.*?\]|[^/:?#]+)")
# The signs of a grade, as in A+, BBB- or A*. After a longer word they are punctuation or a footnote mark.
_GRADE = re.compile(r"(?:(?<![^\W_]{4})[+#-]+|(?<![^\W_]{2})\*+)(?![^\W_]|[+#*-])")
# What makes a number another one, as in -5, <5 and ≥ 5.
_PREFIX = re.compile(r"(?:[<>≤≥]=? ?-?|(?<![\w-])-)\.?\Z")
_DASHES = str.maketrans("−–‐‑", "----")
_BEYOND = re.compile(r"\s*([<>])(?!=)")
_NUMBER = re.compile(
    r"(?P<minus>(?<!\w)[-−])?(?:"
    r"(?P<english>[1-9]\d{0,2}(?:[,'\u00a0\u202f ]\d{3})+(?:\.\d+)?)(?!\d)"
    r"|(?P<continental>[1-9]\d{0,2}(?:(?:[. ]\d{3})+,\d+|(?:\.\d{3}){2,}))(?!\d)"
    r"|(?P<plain>(?:\d+(?:[.,]\d+)?|(?<!\w)\.\d+)(?:[eE][-+]?\d{1,2}\b)?))"
)


class Attribute(NamedTuple):
    """One value of an attribute, in the forms in which it is compared."""

    name: str
    digest: int
    words: str
    number: float | None


def keys(document: Document, rejected: Collection[Key]) -> set[Key]:
    host = _HOST.match(document.url)
    found = {
        ("site", host[1] if host else ""),
        ("device", document.url.split("/")[2] if document.url.startswith("device://") else ""),
        ("type", document.type),
        ("kind", document.kind),
        ("lang", language_code(document.language)),
        ("cluster", "" if document.cluster is None else str(document.cluster)),
        ("date", _date(document, rejected)),
        ("found", document.found_at[:10]),
        *(("tag", tag) for tag in document.tags),
        *(("concept", assignment.label) for assignment in document.concepts),
        *(("iri", assignment.concept) for assignment in document.concepts),
    }
    return {key for key in found if key[1]} | {EVERYTHING}


def _date(document: Document, rejected: Collection[Key]) -> str:
    """The one that a user gave, or else the stated one unless it was rejected, or else the day it was found."""
    if given := [v for name, values in document.attributes.items() if attribute_key(name) == "date" for v in values]:
        from truffler.reading.dates import written_date

        if date := next(filter(None, map(written_date, given)), None):
            return date
    stated = str(document.metadata.get("date", ""))
    refused = {value_key(value) for name, value in rejected if attribute_key(name) == "date"}
    found = ISO_DATE.match(stated)
    return found[0] if found and refused.isdisjoint({"", value_key(stated)}) else document.found_at[:10]


def attributes(document: Document, rejected: Collection[Key]) -> list[Attribute]:
    """What a user gave for a name replaces what the document states, and what a user rejected is left out."""
    given = [(name_key(name), value) for name, values in document.attributes.items() for value in values]
    refused = {(name_key(name), _unspaced(value)) for name, value in rejected} | {(name, "") for name, _ in given}
    pairs = [cleaned(name, value) for name, value in document.metadata.get("pairs", ())]
    pairs += [(name, value) for name, value, _ in untabled(document)]
    authors = document.metadata.get("author") or []
    pairs += [("author", author) for author in ([authors] if isinstance(authors, str) else authors)]
    stated = [(name_key(name), value) for name, value in pairs if value]
    if refused:
        stated = [(name, value) for name, value in stated if refused.isdisjoint({(name, ""), (name, _unspaced(value))})]
    found = {(name, digest(value)): value for name, value in [*stated, *given]}
    return [Attribute(*key, value_key(value), _amount(value)) for key, value in found.items()]


@lru_cache(maxsize=1000)
def name_key(name: str) -> str:
    return attribute_key(with_plain_quotes(name))


def exact_key(value: str) -> str:
    """A whole value, without regard to case, the width of spaces, or the kind of quotation marks."""
    return " ".join(unicodedata.normalize("NFC", with_plain_quotes(value).casefold()).split())


def digest(value: str) -> int:
    """A hash of the `exact_key` that fits an SQLite integer."""
    return xxh3_64_intdigest(exact_key(value).encode()) >> 1


def _unspaced(value: str) -> str:
    return exact_key(value).replace(" ", "")


def value_key(value: str) -> str:
    """The words of a value, with the signs that change their meaning. A date keeps its form, so that it sorts."""
    date = ISO_DATE.match(value)
    if date and len(date[0]) > 4:
        return " ".join([date[0], *_tokens(value[date.end() :])])
    return " ".join(_tokens(value)) or _unspaced(value)


def _tokens(value: str) -> Iterator[str]:
    """Words, symbols such as $ and %, and what joins two numbers. The signs of A+, -5 and <5 belong to their word."""
    value, last = value if value.isascii() else value.translate(_DASHES), 0
    for word, start, end in spans(value):
        gap = value[last:start]
        if last and gap.strip() and word[0].isdigit() and value[last - 1].isdigit() and gap != ", ":
            yield "".join(gap.replace(",", ".").split())
        else:
            prefix = _PREFIX.search(value, max(last, start - 5), start) if word[0].isdigit() else None
            yield from _symbols(value[last : prefix.start()] if prefix else gap)
            word = prefix[0].replace(" ", "") + word if prefix else word
        grade = _GRADE.match(value, end)
        last = grade.end() if grade else end
        yield word + value[end:last]
    yield from _symbols(value[last:]) if last else ()


def _symbols(text: str) -> list[str]:
    return [sign for sign in text if sign in "%‰" or unicodedata.category(sign)[0] == "S"] if text != " " else []


def _amount(value: str) -> float | None:
    """The value's number. That of ">100" is just above 100."""
    amount, beyond = number(value), _BEYOND.match(value)
    if amount is None or not beyond:
        return amount
    return math.nextafter(amount, math.inf if beyond[1] == ">" else -math.inf)


def is_number(value: str) -> bool:
    """Whether `value` is one number and no more. 1.2.3 is not, nor a code such as 007 or one too long for a float."""
    is_code = re.match(r"0\d", value) or sum(map(str.isdigit, value)) > 15
    return bool(_NUMBER.fullmatch(value)) and " " not in value and not is_code


def number(value: str) -> float | None:
    """The first number in a value: "4x" gives 4, "$1,200.50" gives 1200.5, and "3,5 kg" gives 3.5."""
    found = _NUMBER.search(value)
    if not found:
        return None
    if found["english"]:
        digits = re.sub(r"[^\d.]", "", found["english"])
    else:
        digits = (found["plain"] or re.sub("[. ]", "", found["continental"])).replace(",", ".")
    return -float(digits) if found["minus"] else float(digits)
