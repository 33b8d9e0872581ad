"""Tells a description of a service by its content, and reads it."""

import re
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from truffler.reading.services import viewers
from truffler.reading.services.as_text import text_of, title_of
from truffler.reading.services.catalogues import FoundServices, read_catalogue
from truffler.reading.services.imports import Imports, is_web, join
from truffler.reading.services.json_yaml import as_line, load
from truffler.reading.services.openapi import is_openapi, read_openapi
from truffler.reading.services.pages import read_page
from truffler.reading.services.prose import read_prose
from truffler.reading.services.wsdl import is_wsdl, read_wsdl
from truffler.reading.xml import parse_xml
from truffler.types.errors import UnreadableError
from truffler.types.reading import Original, Reading
from truffler.types.service import ServiceDescription, from_json, to_json
from truffler.web import urls
from truffler.web.charset import decode_markup, decode_text

PROSE_FORMATS = frozenset({"markdown", "text", "pdf", "docx"})
SHELL_CHARACTERS = 200
"""A page with less text than this is nothing but a frame for what its scripts show."""

_LISTS = ("apis.json", "api-catalog", "viewer")
_WSDL_START = re.compile(
    r"(?:\s|<\?.*?>|<!--.*?-->|<!DOCTYPE[^\[>]*+(?:\[.*?\])?\s*>)*+<(?:[\w.-]+:)?de(?:fini|scrip)", re.S
)
_KEYS = r"(?:openapi|swagger|apis|linkset|specificationVersion)"
_JSON_MARK = re.compile(r"""["']""" + _KEYS + r"""["']\s*:|"(?:WebAPI|Service)\"""")
_YAML_MARK = re.compile(r"""^ {0,4}["']?""" + _KEYS + r"""["']? *:""", re.M)


def read_file(original: Original, imports: Imports) -> FoundServices:
    """What a file that is no page describes. Nothing, for ordinary XML, JSON, YAML or text."""
    start = decode_markup(original.body[:65536], original.content_type).lstrip()
    if start.startswith("<"):
        return _completed(
            _xml(original.body, imports) if _WSDL_START.match(start) else FoundServices(), original, imports
        )
    text = decode_text(original.body, original.content_type)
    mark = _JSON_MARK if start.startswith(("{", "//")) else _YAML_MARK
    found = _data(text, imports) if mark.search(text) else FoundServices()
    if not found and ("SwaggerUI" in text or "Redoc.init" in text) and _is_script(original):
        found = _script(text, imports)
    return _completed(found, original, imports)


def read_pointed(original: Original, imports: Imports) -> FoundServices:
    """A file that a viewer or a catalogue names: a description, or else the viewer's script or its settings."""
    if found := read_file(original, imports):
        return found
    text = decode_text(original.body, original.content_type)
    if not text.lstrip().startswith("{"):
        return _completed(_script(text, imports), original, imports)
    named = viewers.urls_in_settings(load(text)[0])
    return _completed(_pointers(named, imports), original, imports)


def read_within(original: Original, reading: Reading, imports: Imports) -> FoundServices:
    """What a page or a document describes, given its ordinary reading."""
    if reading.type == "html":
        try:
            return _completed(read_page(original, reading, imports), original, imports)
        except (ValueError, RecursionError):  # The page is still worth having without its services.
            return FoundServices()
    from_prose = read_prose(reading.title, reading.description, reading.text) if reading.type in PROSE_FORMATS else None
    return _completed(FoundServices([from_prose] if from_prose else []), original, imports)


def as_reading(found: FoundServices, imports: Imports) -> Reading:
    """It has no links: nothing in a description is a page, and its endpoints must never be requested."""
    kind = "service" if any(service.format not in _LISTS for service in found.services) else "catalogue"
    only = found.services[0] if len(found.services) == 1 else None
    reading = Reading(kind, title_of(only) if only else "", text=text_of(found.services) or "\n".join(found.leads))
    reading.description = only.description[:300] if only else ""
    note(reading, found, imports)
    return reading


def note(reading: Reading, found: FoundServices, imports: Imports) -> None:
    if found.services:
        reading.metadata["services"] = [to_json(service) for service in found.services]
    if found.leads:
        reading.metadata["service_leads"] = found.leads
    if imports.wanted:
        reading.metadata["service_imports"] = list(imports.wanted)


def noted(metadata: dict[str, Any]) -> FoundServices:
    """The services and leads that `note` put in a reading's metadata."""
    services = [from_json(ServiceDescription, stated) for stated in metadata.get("services", [])]
    return FoundServices(services, metadata.get("service_leads", []))


def _xml(body: bytes, imports: Imports) -> FoundServices:
    try:
        root = parse_xml(body)
    except UnreadableError as error:
        root = parse_xml(body, recover=True)
        imports.warn(error.detail)
    try:
        return FoundServices([read_wsdl(root, imports)] if is_wsdl(root) else [])
    except (ValueError, RecursionError):
        raise UnreadableError("damaged", "its names are not valid XML, or its types nest too deeply") from None


def _data(text: str, imports: Imports) -> FoundServices:
    value, fault = load(text)
    if fault:
        imports.warn(fault)
    return FoundServices([read_openapi(value, imports)]) if is_openapi(value) else read_catalogue(value, imports.base)


def _is_script(original: Original) -> bool:
    return "javascript" in original.content_type or (original.name or original.url).partition("?")[0].endswith(".js")


def _script(script: str, imports: Imports) -> FoundServices:
    if embedded := viewers.embedded_openapi(script):
        return FoundServices([read_openapi(embedded, imports)])
    return _pointers(viewers.urls_in_script(script), imports)


def _pointers(locations: list[str], imports: Imports) -> FoundServices:
    return FoundServices(
        [ServiceDescription("viewer", described_at=join(imports.base, location)) for location in locations]
    )


def _completed(found: FoundServices, original: Original, imports: Imports) -> FoundServices:
    def complete(service: ServiceDescription) -> ServiceDescription:
        locations = (urls.resolve(location) for location in (*service.endpoints, imports.base) if is_web(location))
        name = (original.name or unquote(imports.base.partition("?")[0].rpartition("/")[2])).partition(".")[0]
        return replace(
            service,
            name=service.name or as_line(name) or "Unnamed service",
            provider=service.provider or next((urls.site_of(url) for url in locations if url), ""),
            warnings=tuple(map(as_line, imports.warnings)),
        )

    return FoundServices([complete(service) for service in found.services], found.leads)
