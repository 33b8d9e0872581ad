"""Reads a page's JSON-LD, and finds in it the work that the page shows."""

import json
import re
from html import unescape
from itertools import filterfalse
from typing import Any
from urllib.parse import unquote

from truffler.reading.html.head import Head
from truffler.reading.html.layout import normalise_line
from truffler.web.urls import resolve

MAX_JSON_CHARACTERS = 1_000_000
MAX_JSON_DEPTH = 40

Thing = dict[str, Any]

_WORK = re.compile(r"Article|Posting|Report|Book|Thesis|Dataset|Recipe|Review|CreativeWork|Page|HowTo|Software")
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def read_json_ld(head: Head) -> list[Any]:
    found: list[Any] = []
    for script in head.scripts:
        if (
            "ld+json" not in (script.attrs.get("type") or "").lower()
            or len(text := script.text()) > MAX_JSON_CHARACTERS
        ):
            continue
        # Pages wrap it in comments or CDATA, and leave raw line breaks in its strings.
        start = re.search(r"\{|(?<!CDATA)\[\s*+\{", text)
        try:
            value = _plain(json.JSONDecoder(strict=False).raw_decode(text, start.start() if start else 0)[0], 0)
        except (ValueError, RecursionError):
            continue
        found += [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]
    return found


def _plain(value: Any, depth: int) -> Any:
    """Without what strict JSON and UTF-8 cannot hold."""
    if depth > MAX_JSON_DEPTH or (isinstance(value, int | float) and not abs(value) < 2**63):
        return None
    if isinstance(value, dict):
        return {_plain(key, 0): _plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item, depth + 1) for item in value]
    return _SURROGATE.sub("\ufffd", value) if isinstance(value, str) else value


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _things(json_ld: list[Any]) -> list[Thing]:
    things = (thing for item in json_ld for thing in [item, *_listed(item.get("@graph"))])
    outer = [thing for thing in things if isinstance(thing, dict)]
    return outer + [main for thing in outer if isinstance(main := thing.get("mainEntity"), dict)]


def own_works(json_ld: list[Any], head: Head) -> list[Thing]:
    """The things that may be this page's content, an article before the page that shows it."""
    if not (works := [thing for thing in _things(json_ld) if _WORK.search(str(thing.get("@type")))]):
        return []
    own = {_path(url, head) for url in (head.base, head.related("canonical"), head.first("og:url")) if url}
    titles = f"{head.title} {head.first('og:title')}".casefold()

    def is_elsewhere(work: Thing) -> bool:
        paths = {_path(url, head) for key in ("url", "mainEntityOfPage") for url in stated([work], key)}
        names = stated([work], "headline") + stated([work], "name")
        return bool(own and paths and names) and own.isdisjoint(paths) and names[0].casefold() not in titles

    return sorted(filterfalse(is_elsewhere, works), key=lambda work: "Page" in str(work["@type"]))


def _path(url: str, head: Head) -> str:
    """With its query. One page is often named under several hosts."""
    return unquote("".join((resolve(url, head.base) or "").split("/", 3)[3:])).rstrip("/")


def authors(works: list[Thing], json_ld: list[Any]) -> list[str]:
    """The authors, who may be given as references to other things in the graph."""
    names = {str(thing["@id"]): thing.get("name") for thing in _things(json_ld) if "@id" in thing}
    authors = stated(works, "author") or stated(works, "creator")
    return [name if isinstance(name := names.get(author), str) else author for author in authors]


def stated(works: list[Thing], key: str) -> list[str]:
    for work in works:
        values = (
            next(filter(None, map(value.get, ("name", "value", "@value", "@id", "url"))), None)
            if isinstance(value, dict)
            else value
            for value in _listed(work.get(key))
        )
        if texts := [normalise_line(unescape(value)) for value in values if isinstance(value, str) and value.strip()]:
            return texts
    return []
