"""What an HTML page says of services: in a viewer, in markup, in link elements or in words."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from truffler.reading.html.limits import limit_markup
from truffler.reading.services import viewers
from truffler.reading.services.catalogues import FoundServices, read_schema_org
from truffler.reading.services.imports import Imports, join
from truffler.reading.services.json_yaml import as_dict, as_line, load
from truffler.reading.services.openapi import read_openapi
from truffler.reading.services.prose import read_prose
from truffler.types.errors import UnreadableError
from truffler.types.reading import Original, Reading
from truffler.types.service import ServiceDescription
from truffler.web.charset import decode_markup

_MARKS = tuple(
    mark.encode() for mark in (*viewers.MARKS, "webapi", 'service"', "service'", "service-desc", "api-catalog", "apis.")
)
_VIEWER_ATTRIBUTES = {
    "redoc, rapi-doc, rapi-doc-mini": "spec-url",
    "elements-api": "apidescriptionurl",
    "script#api-reference, #swagger-ui": "data-url",
}
_STARTER = re.compile(r"(?:swagger|redoc)[\w-]*(?:init|config)[\w-]*\.js(?:\?|$)|^(?:\./)?index\.js$", re.I)


def read_page(original: Original, reading: Reading, imports: Imports) -> FoundServices:
    lowered = original.body.lower()
    found = _marked_up(original, reading, imports) if any(mark in lowered for mark in _MARKS) else FoundServices()
    if any(service.operations for service in found.services) or len(found.services) > 1:
        return found
    if from_prose := read_prose(reading.title, reading.description, reading.text):
        if not found.services:
            found.services = [from_prose]
        elif (stated := found.services[0]).format == "viewer":
            found.services = [replace(from_prose, described_at=stated.described_at)]
        else:
            endpoints = stated.endpoints or from_prose.endpoints
            more: dict[str, Any] = {"operations": from_prose.operations, "authentication": from_prose.authentication}
            found.services = [replace(stated, endpoints=endpoints, **more)]
    return found


def _marked_up(original: Original, reading: Reading, imports: Imports) -> FoundServices:
    source = decode_markup(original.body, original.content_type, original.url)
    tree = LexborHTMLParser(limit_markup(source))
    base = join(imports.base, next(iter(_values(tree, "base", "href")), ""))
    scripts = [script.text() for script in tree.css("script:not([src])")]
    for script in scripts:
        with suppress(UnreadableError):
            if embedded := viewers.embedded_openapi(script):
                return FoundServices([read_openapi(embedded, imports)])
    shown = [url for script in scripts for url in viewers.urls_in_script(script)]
    shown += [url for selector, name in _VIEWER_ATTRIBUTES.items() for url in _values(tree, selector, name)]
    if not shown and tree.css_first("#swagger-ui, #redoc, #redoc-container") is not None:
        shown = viewers.likely_urls(scripts)
    if not shown and "swagger-ui" in source:
        shown = [url for url in _values(tree, "script[src]", "src") if _STARTER.search(url)]
    related = _values(
        tree, "link[rel~=service-desc], link[rel~=api-catalog], link[rel~=api], a[rel~=service-desc]", "href"
    )
    services = read_schema_org([*_json_ld(tree), *map(_item, tree.css("[itemscope][itemtype]")[:200])], base)
    if shown and len(services) == 1 and not services[0].described_at:
        services = [replace(services[0], described_at=join(base, shown.pop(0)))]
    services += [
        ServiceDescription("viewer", name=as_line(reading.title), described_at=join(base, url)) for url in shown
    ]
    return FoundServices(services, [join(base, url) for url in related])


def _values(tree: LexborHTMLParser, selector: str, name: str) -> list[str]:
    return [value for node in tree.css(selector)[:200] if (value := as_line(node.attributes.get(name)))]


def _json_ld(tree: LexborHTMLParser) -> list[Any]:
    found = []
    for script in tree.css('script[type*="ld+json" i]')[:50]:
        if start := re.search(r"\{|(?<!CDATA)\[\s*+\{", text := script.text()):
            with suppress(UnreadableError):
                found += [{"@graph": as_dict(load(f'{{"it": {text[start.start() :]}}}')[0]).get("it")}]
    return found


def _item(scope: LexborNode) -> dict[str, Any]:
    """Microdata in the shape of JSON-LD. A nested item stands for its name, or its URL."""
    item: dict[str, Any] = {"@type": (scope.attributes.get("itemtype") or "").split()}
    if scope.attributes.get("itemprop") not in (None, "mainEntity", "item", "itemListElement"):
        return {}
    for node in scope.css("[itemprop]")[:200]:
        owner = node.parent
        while owner is not None and "itemscope" not in owner.attributes:
            owner = owner.parent
        if owner is not None and owner.mem_id == scope.mem_id:
            inner = node.css_first("[itemprop=name], [itemprop=serviceUrl]") if "itemscope" in node.attributes else None
            stated = (inner or node).attributes
            value = stated.get("content") or stated.get("href") or (inner or node).text()
            item.setdefault(node.attributes.get("itemprop") or "", value)
    return item
