"""OpenSearch 1.1: reads a description, and fills its templates."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote

from truffler.reading.xml import Element, attribute, local_name, parse_xml, text_of
from truffler.types.errors import UnreadableError
from truffler.web.urls import resolve

DESCRIPTION_TYPE = "application/opensearchdescription+xml"
FEEDS = ("application/atom+xml", "application/rss+xml")
PAGES = ("text/html", "application/xhtml+xml")

_PARAMETER = re.compile(r"\{([^{}?]+)(\??)\}")
_KNOWN = frozenset({"searchTerms", "count", "startIndex", "startPage", "language", "inputEncoding", "outputEncoding"})
_TOTAL = re.compile(rb"<(?:[\w.-]+:)?totalResults\b[^<>]*>\s*(\d{1,15})\s*<")


@dataclass(frozen=True, slots=True)
class Template:
    """One way to ask, by GET."""

    pattern: str
    type: str
    """The media type of the replies."""
    base: str = ""
    """The address of the description."""
    encoding: str = "utf-8"
    index_offset: int = 1
    page_offset: int = 1

    @property
    def is_paged(self) -> bool:
        return any(name in ("startIndex", "startPage") for name, _ in _PARAMETER.findall(self.pattern))

    def fill(self, terms: str, *, page: int = 0, seen: int = 0, count: int = 50) -> str | None:
        """The address of the results that follow `page` pages with `seen` results in all. None if it is not valid."""
        values = {
            "searchTerms": quote(terms, safe="", encoding=self.encoding, errors="replace"),
            "count": count,
            "startIndex": self.index_offset + seen,
            "startPage": self.page_offset + page,
            "language": "*",
            "inputEncoding": self.encoding.upper(),
            "outputEncoding": "UTF-8",
        }
        # A server may count the page from the index, so one that takes both is moved on by the index alone.
        if "{startIndex" in self.pattern:
            values["startPage"] = self.page_offset
        return resolve(_PARAMETER.sub(lambda found: str(values.get(found[1], "")), self.pattern), self.base or None)


@dataclass(frozen=True, slots=True)
class OpenSearchDescription:
    name: str
    templates: tuple[Template, ...]
    """Those that give results and can be filled."""

    def template(self, types: Sequence[str] = (*FEEDS, *PAGES)) -> Template | None:
        """The template for the first of `types` that has one."""
        return next((template for type in types for template in self.templates if template.type == type), None)


def read_description(body: bytes, url: str = "") -> OpenSearchDescription:
    """Raises UnreadableError if `body` is no OpenSearch description."""
    root = parse_xml(body, recover=True)
    if local_name(root).lower() != "opensearchdescription":
        raise UnreadableError("no OpenSearch description", f"its root element is <{local_name(root)[:40]}>")
    encoding = _encoding([text_of(child) for child in root if local_name(child) == "InputEncoding"])
    templates = (_template(child, url, encoding) for child in root if local_name(child) == "Url")
    name = next((text_of(child) for child in root if local_name(child) == "ShortName"), "")
    return OpenSearchDescription(name, tuple(template for template in templates if template))


def total_results(feed: bytes) -> int | None:
    """How many results an RSS or Atom reply says there are in all. One that does not say is the last page."""
    found = _TOTAL.search(feed)
    return int(found[1]) if found else None


def _template(element: Element, base: str, encoding: str) -> Template | None:
    roles = attribute(element, "rel").lower().split() or ["results"]
    if "results" not in roles or attribute(element, "method").upper() not in ("", "GET"):
        return None
    pattern = attribute(element, "template").strip()
    # Descriptions written for browsers often list the query's fields apart.
    for child in element:
        if local_name(child) in ("Param", "Parameter"):
            value = quote(attribute(child, "value"), safe="{}?:")
            pattern += f"{'&' if '?' in _PARAMETER.sub('', pattern) else '?'}{quote(attribute(child, 'name'))}={value}"
    parameters = _PARAMETER.findall(pattern)
    if "{searchTerms" not in pattern or any(name not in _KNOWN and not optional for name, optional in parameters):
        return None
    type = attribute(element, "type").partition(";")[0].strip().lower()
    template = Template(pattern, type, base, encoding, _offset(element, "indexOffset"), _offset(element, "pageOffset"))
    return template if template.fill("a") else None


def _offset(element: Element, name: str) -> int:
    text = attribute(element, name).strip()
    return int(text) if re.fullmatch(r"-?\d{1,9}", text) else 1


def _encoding(offered: list[str]) -> str:
    if not offered or any(name.lower() in ("utf-8", "utf8") for name in offered):
        return "utf-8"
    try:
        "a".encode(offered[0], "replace")
    except (LookupError, ValueError):
        return "utf-8"
    return offered[0].lower()
