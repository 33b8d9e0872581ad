"""What a page states about itself: author, date, licence and the like. Nothing is guessed."""

import json
import re
from collections.abc import Iterable, Iterator
from html import unescape
from itertools import groupby, islice
from typing import Any
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser

from truffler.reading.dates import iso_date
from truffler.reading.html.head import Head
from truffler.reading.html.layout import Layout, Line, normalise_line
from truffler.reading.html.tables import Tables
from truffler.web.urls import resolve

MAX_JSON_CHARACTERS = 1_000_000
MAX_JSON_DEPTH = 40
MAX_PAIRS = 500

_AUTHOR = ["citation_author", "dc.creator", "dcterms.creator"]
_LOOSE_AUTHOR = ["author", "article:author", "parsely-author", "sailthru.author", "byl"]
_DATE = [
    "citation_publication_date", "citation_date", "dc.date.issued", "dcterms.issued", "prism.publicationdate",
    "article:published_time",
]  # fmt: skip
_LOOSE_DATE = [
    "datepublished", "og:published_time", "dc.date", "dcterms.date", "dcterms.created", "citation_online_date", "date",
    "pubdate", "publishdate", "publish-date", "publish_date", "parsely-pub-date", "sailthru.date",
]  # fmt: skip
_KEYWORDS = ["citation_keywords", "keywords", "news_keywords", "dc.subject", "dcterms.subject", "article:tag"]
_DOI_TAGS = [
    "citation_doi", "prism.doi", "bepress_citation_doi", "dc.identifier.doi", "dc.identifier", "dcterms.identifier",
    "doi",
]  # fmt: skip
_DOI = re.compile(r"\b10\.\d{4,9}/\S+")
_WORK = re.compile(r"Article|Posting|Report|Book|Thesis|Dataset|Recipe|Review|CreativeWork|Page|HowTo|Software")
_TECHNICAL = ("og:", "twitter:", "fb:", "al:", "apple-", "msapplication", "content-", "x-", "theme-color", "viewport")
_SECRET = re.compile("csrf|xsrf|token|nonce|verif|key$")
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def read_metadata(tree: LexborHTMLParser, head: Head) -> dict[str, Any]:
    json_ld = _json_ld(head)
    works = _works(json_ld)
    identifiers = [value for name in _DOI_TAGS for value in head.meta.get(name, [])]
    identifiers += _stated(works, "doi") + _stated(works, "identifier")
    keywords = [value for name in _KEYWORDS for value in head.meta.get(name, [])] + _stated(works, "keywords")
    found = {
        "author": _author(tree, head, _with_names(works, json_ld)),
        "date": next(filter(None, map(iso_date, _dates(tree, head, works))), ""),
        "licence": _licence(tree, head, works),
        "doi": next((doi[0].rstrip(".,;") for text in identifiers if (doi := _DOI.search(unquote(text)))), ""),
        "keywords": _distinct(word for text in keywords for word in re.split(";" if ";" in text else "[,，、]", text)),
        "open_graph": {name[3:]: values[0] for name, values in head.meta.items() if name.startswith("og:")},
        "json_ld": json_ld,
        "meta": {
            name: values[0] if len(values) == 1 else values
            for name, values in head.meta.items()
            if not name.startswith(_TECHNICAL) and not _SECRET.search(name)
        },
    }
    return {name: value for name, value in found.items() if value}


def find_pairs(lines: list[Line], layout: Layout, tables: Tables) -> list[list[str]]:
    """Names with their values, from two-column tables and definition lists."""
    pairs = dict.fromkeys(pair for pair in _pairs(lines, layout, tables) if 0 < len(pair[0]) <= 100 and pair[1])
    return [[name, value] for name, value in islice(pairs, MAX_PAIRS)]


def _pairs(lines: list[Line], layout: Layout, tables: Tables) -> Iterator[tuple[str, str]]:
    for row, run in tables.grouped(lines):
        if row and len(row) == 2 and row[1].tag == "td":
            cells = [" ".join(line.text for line in cell) for _, cell in groupby(run, tables.cell_of)]
            if len(cells) == 2:
                yield cells[0].rstrip(":： "), cells[1]
    kept, names = set(lines), {}
    for box in layout.boxes:
        if box.tag in ("dt", "dd") and 0 < box.end - box.start <= 12:
            text = " ".join(line.text for line in layout.lines[box.start : box.end] if line in kept)
            if box.tag == "dt":
                names[box.parent] = text.rstrip(":： ")
            else:
                yield names.get(box.parent, ""), text


def _json_ld(head: Head) -> list[Any]:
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


def _things(json_ld: list[Any]) -> list[dict[str, Any]]:
    things = (thing for item in json_ld for thing in [item, *_listed(item.get("@graph"))])
    return [thing for thing in things if isinstance(thing, dict)]


def _works(json_ld: list[Any]) -> list[dict[str, Any]]:
    """The things that may be this page's content, an article before the page that shows it."""
    works = [thing for thing in _things(json_ld) if _WORK.search(str(thing.get("@type")))]
    return sorted(works, key=lambda work: "Page" in str(work["@type"]))


def _with_names(works: list[dict[str, Any]], json_ld: list[Any]) -> list[str]:
    """The authors, who may be given as references to other things in the graph."""
    names = {str(thing["@id"]): thing.get("name") for thing in _things(json_ld) if "@id" in thing}
    authors = _stated(works, "author") or _stated(works, "creator")
    return [name if isinstance(name := names.get(author), str) else author for author in authors]


def _stated(works: list[dict[str, Any]], key: str) -> list[str]:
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


def _distinct(texts: Iterable[str]) -> list[str]:
    found: dict[str, str] = {}
    for text in filter(None, map(normalise_line, texts)):
        found.setdefault(text.casefold(), text)
    return list(found.values())


def _author(tree: LexborHTMLParser, head: Head, in_json_ld: list[str]) -> str:
    def sources() -> Iterator[list[str]]:
        yield from (head.meta.get(name, []) for name in _AUTHOR)
        yield in_json_ld
        yield from (head.meta.get(name, []) for name in _LOOSE_AUTHOR)
        # Several names in the body are as likely those of commenters, or of the authors of other articles.
        nodes = tree.css("a[rel~=author], [itemprop~=author] [itemprop=name], .author .fn")[:20]
        yield names if len(names := _distinct(node.text() for node in nodes)) == 1 else []

    for source in sources():
        names = [re.sub(r"(?i)^by:? ", "", name) for name in source if len(name) <= 300 and "://" not in name]
        if names := _distinct(names):
            return "; ".join(names)
    return ""


def _dates(tree: LexborHTMLParser, head: Head, works: list[dict[str, Any]]) -> Iterator[str]:
    yield from map(head.first, _DATE)
    yield from _stated(works, "datePublished")
    yield from map(head.first, _LOOSE_DATE)
    nodes = tree.css("[itemprop~=datePublished], time[pubdate], time.published, time.dt-published")[:20]
    # Several dates are those of a list of articles.
    if len(stated := {iso_date(node.attrs.get("datetime") or node.text()) for node in nodes}) == 1:
        yield stated.pop()


def _licence(tree: LexborHTMLParser, head: Head, works: list[dict[str, Any]]) -> str:
    stated = head.related("license") or head.first("dcterms.license", "dc.rights.license", "license")
    if stated := stated or next(iter(_stated(works, "license")), ""):
        return stated
    # A link to a licence may be about one photograph; it speaks for the page if it says so or stands in the footer.
    link = tree.css_first("a[rel~=license]") or tree.css_first("footer a[href*='creativecommons.org/licenses/']")
    url = resolve(link.attrs.get("href") or "", head.base) if link else None
    return url or head.first("dc.rights", "dcterms.rights")
