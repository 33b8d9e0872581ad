"""The names and values that a document states outright."""

import re
from collections.abc import Iterable, Iterator
from html import unescape
from itertools import chain, islice
from typing import Any, NamedTuple

from truffler.language.stopwords import stop_words
from truffler.language.words import count_words, split_identifier
from truffler.reading.documents.builder import one_line
from truffler.store.querylog import attribute_key
from truffler.types.document import Document

MOST_STATED = 200

_LONGEST_NAME, _LONGEST_VALUE = 60, 200
_FACTS = {"author": "Author", "date": "Date", "licence": "Licence", "doi": "DOI"}
_CITATION = {"citation_journal_title": "Journal", "citation_publisher": "Publisher", "citation_isbn": "ISBN"}
# These describe the site's boilerplate, or repeat what a document has anyway.
_BOILERPLATE = re.compile("Breadcrumb|WebSite|WebPage|ImageObject|Navigation|Action|ItemList|FAQ")
_SKIPPED_KEYS = re.compile(
    r"@.*|name|headline|description|articleBody|text|keywords|author|creator|license|datePublished|wordCount|image"
    r"|logo|review|comment|isPartOf|mainEntityOfPage|potentialAction|breadcrumb|speakable|(best|worst)Rating"
)
_LINE = re.compile(r"^[ \t]*(?:[-*•·o+][ \t]+)?([^\W\d_][^\n\t:：]{0,59}?) ?(?::[ \t]+|：[ \t]*)(\S.*)$", re.MULTILINE)
_NEXT_PAIR = re.compile(r"\s*[;|]\s+(?=[^\W\d_][^:;|]{0,40}: )")
_NEXT_LABEL = re.compile(r" (?=[A-Z][a-z]+: )")
_NOT_IN_NAME = re.compile(r"[,;!?=\"“”{}<>\[\]。，]|\. ")
_FOOTNOTE = re.compile(r"\s?\[\d{1,3}\]")


class Stated(NamedTuple):
    name: str
    value: str
    source: str


def stated(document: Document) -> list[Stated]:
    """Each name with each of its values once, from the surest source that has it."""
    metadata = document.metadata
    return _gathered(
        {
            "metadata": _facts(metadata),
            "JSON-LD": _json_ld(metadata.get("json_ld", [])),
            "table": metadata.get("pairs", []),
            "line": _lines(document),
        }
    )


def untabled(document: Document) -> list[Stated]:
    """What is stated in JSON-LD and in lines."""
    return _gathered({"JSON-LD": _json_ld(document.metadata.get("json_ld", [])), "line": _lines(document)})


def _gathered(sources: dict[str, Iterable[tuple[str, str]]]) -> list[Stated]:
    found: dict[tuple[str, str], Stated] = {}
    for source, pairs in sources.items():
        for name, value in islice(pairs, 5 * MOST_STATED):
            name, value = cleaned(name, value)
            if _is_pair(name, value):
                found.setdefault((attribute_key(name), value.casefold()), Stated(name, value, source))
    return list(found.values())[:MOST_STATED]


def cleaned(name: str, value: str) -> tuple[str, str]:
    """A stated pair as it is proposed: on one line, and without bullets and footnote marks."""
    name, value = (one_line(_FOOTNOTE.sub("", text)) for text in (name, value))
    return name.replace("=", " ").lstrip("•·-– ").rstrip(":： "), value


def _is_pair(name: str, value: str) -> bool:
    fits = len(name) <= _LONGEST_NAME and len(value) <= _LONGEST_VALUE
    return fits and any(map(str.isalpha, name)) and any(map(str.isalnum, value))


def _facts(metadata: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for values, names in ((metadata, _FACTS), (metadata.get("meta", {}), _CITATION)):
        yield from ((name, value) for key, name in names.items() if isinstance(value := values.get(key), str))


def _json_ld(items: list[dict[str, Any]]) -> Iterator[tuple[str, str]]:
    for thing in chain.from_iterable([item, *_listed(item.get("@graph"))] for item in items):
        if isinstance(thing, dict) and not _BOILERPLATE.search(str(thing.get("@type"))):
            yield from _properties(thing, depth=0)


def _properties(thing: dict[str, Any], depth: int) -> Iterator[tuple[str, str]]:
    for key, values in thing.items():
        if _SKIPPED_KEYS.fullmatch(key):
            continue
        name = " ".join(split_identifier(re.split("[:/#]", key)[-1])).capitalize()
        for value in _listed(values)[:20]:
            if not isinstance(value, dict):
                yield name, _scalar(value)
            elif "value" in value or "@value" in value:
                amount = _scalar(value.get("value", value.get("@value")))
                yield _scalar(value.get("name")) or name, amount and f"{amount} {_scalar(value.get('unitText'))}"
            elif "name" in value:
                yield name, _scalar(value["name"])
            elif depth < 2 and not _BOILERPLATE.search(str(value.get("@type"))):
                yield from _properties(value, depth + 1)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _scalar(value: Any) -> str:
    """The value as a person would write it. An address is no attribute, unless it is one of schema.org's words."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    text = unescape(str(value)) if isinstance(value, str | int | float) else ""
    text = re.sub(r"^https?://schema\.org/", "", text)
    return "" if "://" in text else text


def _lines(document: Document) -> Iterator[tuple[str, str]]:
    stop = stop_words(document.language or "en")
    for line in document.text.split("\n"):
        if (":" not in line and "：" not in line) or not _LINE.match(line) or line.strip() == document.title:
            continue
        for part in _parts(line[:2000].strip()):
            if (pair := _LINE.match(part)) and _is_label(pair[1], stop) and _is_value(pair[2]):
                yield pair[1], pair[2].rstrip(".;,。 ")


def _parts(line: str) -> list[str]:
    """A line may hold several pairs. With nothing between them it takes three to tell them from a subtitle."""
    parts = _NEXT_PAIR.split(line)
    run_together = _NEXT_LABEL.split(line)
    return run_together if len(parts) == 1 and sum(": " in part for part in run_together) >= 3 else parts


def _is_label(name: str, stop: frozenset[str]) -> bool:
    """False for the start of a sentence, as in "He said: no" and "Its colours are: red, blue"."""
    parts = name.lower().split()
    runs_on = parts[0] in stop or (len(parts) > 2 and parts[-1] in stop)
    return count_words(name) <= 4 and not runs_on and not _NOT_IN_NAME.search(name)


def _is_value(value: str) -> bool:
    is_sentence = value.rstrip().endswith((".", "!", "?", "。")) and count_words(value) > 6
    return count_words(value) <= 16 and not is_sentence and value[0] not in "\"“'‘"
