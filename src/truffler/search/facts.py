"""What a document can be filtered by, and the forms in which such values are compared."""

import re
from collections.abc import Collection

from truffler.annotate.stated import untabled
from truffler.language.stopwords import language_code
from truffler.language.words import words
from truffler.model.document import Document
from truffler.store.querylog import attribute_key

Key = tuple[str, str]
"""A filter's name and one of its values. Each key has a bitmap."""

EVERYTHING: Key = ("all", "")
ISO_DATE = re.compile(r"\d{4}(?:-\d\d(?:-\d\d)?)?(?![\d-])")

_LONGEST_VALUE = 200
_SCANNED_CHARACTERS = 20_000
"""Less than `annotate` reads, since a crawl waits for the index."""
_HOST = re.compile(r"https?://(?:www\.)?(\[.*?\]|[^/:]+)")
_NUMBER = re.compile(
    r"(?P<minus>(?<!\w)[-−])?(?:"
    r"(?P<english>[1-9]\d{0,2}(?:[,'\u00a0\u202f ]\d{3})+(?:\.\d+)?)(?!\d)"
    r"|(?P<continental>[1-9]\d{0,2}(?:(?:[. ]\d{3})+,\d+|(?:\.\d{3}){2,}))(?!\d)"
    r"|(?P<plain>(?:\d+(?:[.,]\d+)?|(?<!\w)\.\d+)(?:[eE][-+]?\d{1,2}\b)?))"
)


def keys(document: Document, rejected: Collection[Key]) -> set[Key]:
    host = _HOST.match(document.url)
    found = {
        ("site", host[1] if host else ""),
        ("device", document.url.split("/")[2] if document.url.startswith("device://") else ""),
        ("type", document.type),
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
        from truffler.reading.html.dates import iso_date

        if date := next(filter(None, map(iso_date, given)), None):
            return date
    stated = str(document.metadata.get("date", ""))
    refused = {value_key(value) for name, value in rejected if attribute_key(name) == "date"}
    found = ISO_DATE.match(stated)
    return found[0] if found and refused.isdisjoint({"", value_key(stated)}) else document.found_at[:10]


def attributes(document: Document, rejected: Collection[Key]) -> dict[Key, float | None]:
    """Each attribute's name and value as they are compared, with the number in it.

    What a user gave for a name replaces what the document states, and what a user rejected is left out.
    """
    given = [(attribute_key(name), value) for name, values in document.attributes.items() for value in values]
    refused = {(attribute_key(name), value_key(value)) for name, value in rejected}
    refused |= {(name, "") for name, _ in given}
    stated = [(attribute_key(name), value) for name, value in document.metadata.get("pairs", ())]
    stated += [(attribute_key(name), value) for name, value, _ in untabled(document, _SCANNED_CHARACTERS)]
    authors = document.metadata.get("author") or []
    stated += [("author", author) for author in ([authors] if isinstance(authors, str) else authors)]
    if refused:
        stated = [(name, value) for name, value in stated if refused.isdisjoint({(name, ""), (name, value_key(value))})]
    found = [(name, value_key(value), number(value)) for name, value in [*stated, *given]]
    # -5 has the same words as 5.
    return {(name, key + " -" * ((amount or 0) < 0)): amount for name, key, amount in found}


def value_key(value: str) -> str:
    """The words of a value. A date keeps its form, so that it sorts."""
    date = ISO_DATE.match(value)
    if date and len(date[0]) > 4:
        return " ".join([date[0], *words(value[date.end() : _LONGEST_VALUE])])
    return " ".join(words(value[:_LONGEST_VALUE]))


def number(value: str) -> float | None:
    """The first number in a value: "4x" gives 4, "$1,200.50" gives 1200.5, and "3,5 kg" gives 3.5."""
    found = _NUMBER.search(value, 0, _LONGEST_VALUE)
    if not found:
        return None
    if found["english"]:
        digits = re.sub(r"[^\d.]", "", found["english"])
    else:
        digits = (found["plain"] or re.sub("[. ]", "", found["continental"])).replace(",", ".")
    return -float(digits) if found["minus"] else float(digits)
