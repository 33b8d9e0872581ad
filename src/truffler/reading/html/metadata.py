"""What a page states about itself: author, date, licence and the like. Nothing is guessed."""

import re
from collections.abc import Iterator
from itertools import groupby, islice
from typing import Any
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser

from truffler.reading.html.authorship import Authorship, distinct
from truffler.reading.html.head import Head
from truffler.reading.html.json_ld import Thing, own_works, read_json_ld, stated
from truffler.reading.html.layout import Layout, Line
from truffler.reading.html.tables import Tables
from truffler.web.urls import resolve

MAX_PAIRS = 500

_KEYWORDS = ["citation_keywords", "keywords", "news_keywords", "dc.subject", "dcterms.subject", "article:tag"]
_DOI_TAGS = [
    "citation_doi", "prism.doi", "bepress_citation_doi", "dc.identifier.doi", "dc.identifier", "dcterms.identifier",
    "doi",
]  # fmt: skip
_DOI = re.compile(r"\b10\.\d{4,9}/\S+")
_TECHNICAL = ("og:", "twitter:", "fb:", "al:", "apple-", "msapplication", "content-", "x-", "theme-color", "viewport")
_LICENCE_RELATION = re.compile(rb"rel\s*=[^>]{0,200}license")
_SECRET = re.compile("csrf|xsrf|token|nonce|verif|key$")


def read_metadata(tree: LexborHTMLParser, head: Head, lines: list[Line]) -> dict[str, Any]:
    """`lines` are the main text, by which the page's own byline is told from those of other works on it."""
    json_ld = read_json_ld(head)
    works = own_works(json_ld, head)
    # Each selector is a pass over the whole tree. A look at the source rules most of them out for far less.
    markup = tree.raw_html.lower()
    authorship = Authorship(tree, markup, head, lines)
    identifiers = [value for name in _DOI_TAGS for value in head.meta.get(name, [])]
    identifiers += stated(works, "doi") + stated(works, "identifier")
    keywords = [value for name in _KEYWORDS for value in head.meta.get(name, [])] + stated(works, "keywords")
    found = {
        "author": authorship.author(works, json_ld),
        "date": authorship.date(works),
        "licence": _licence(tree, markup, head, works),
        "doi": next((doi[0].rstrip(".,;") for text in identifiers if (doi := _DOI.search(unquote(text)))), ""),
        "keywords": distinct(word for text in keywords for word in re.split(";" if ";" in text else "[,，、]", text)),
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


def _licence(tree: LexborHTMLParser, markup: bytes, head: Head, works: list[Thing]) -> str:
    named = head.related("license") or head.first("dcterms.license", "dc.rights.license", "license")
    if named := named or next(iter(stated(works, "license")), ""):
        return named
    # A link to a licence may be about one photograph; it speaks for the page if it says so or stands in the footer.
    link = tree.css_first("a[rel~=license]") if _LICENCE_RELATION.search(markup) else None
    if not link and b"creativecommons" in markup:
        link = tree.css_first("footer a[href*='creativecommons.org/licenses/']")
    url = resolve(link.attrs.get("href") or "", head.base) if link else None
    return url or head.first("dc.rights", "dcterms.rights")
