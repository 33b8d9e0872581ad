"""Lists of services: apis.json, the link sets of RFC 9727, and schema.org's `WebAPI` and `Service`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from truffler.reading.services.imports import join
from truffler.reading.services.json_yaml import as_dict, as_line, as_list, as_plain_text
from truffler.types.service import ServiceDescription

MAX_ENTRIES = 5000

_MACHINE_READABLE = re.compile(r"swagger|openapi|oas\b|wsdl", re.I)
_LOOKS_MACHINE_READABLE = re.compile(r"(?:\.(?:json|ya?ml|wsdl)|\?(?:single)?wsdl|/api-docs)$", re.I)
_SCHEMA_TYPE = re.compile(r"(?:https?://schema\.org/|schema:)?(?:WebAPI|Service)")


@dataclass(slots=True)
class FoundServices:
    """The services that one file or page describes, and where it says that more is to be read."""

    services: list[ServiceDescription] = field(default_factory=list)
    leads: list[str] = field(default_factory=list)
    """Other catalogues, and scripts or settings that name descriptions."""

    def __bool__(self) -> bool:
        return bool(self.services or self.leads)


def read_catalogue(value: Any, base: str) -> FoundServices:
    root = as_dict(value)
    if "linkset" in root:
        return _linkset(_objects(root["linkset"]), base)
    if "@context" in root:
        return FoundServices(read_schema_org([root], base))
    apis = [api for api in _objects(root.get("apis")) if _lowered(api).keys() & {"humanurl", "baseurl", "properties"}]
    if not apis and "specificationVersion" not in root:
        return FoundServices()
    included = _objects(root.get("include")) + _objects(root.get("network"))
    leads = [join(base, url) for entry in included if (url := as_line(entry.get("url")))]
    return FoundServices([_api(_lowered(api), as_line(root.get("name")), base) for api in apis], leads)


def _api(api: dict[str, Any], provider: str, base: str) -> ServiceDescription:
    stated = (
        entry for entry in _objects(api.get("properties")) if _MACHINE_READABLE.search(as_line(entry.get("type")))
    )
    return ServiceDescription(
        "apis.json",
        name=as_line(api.get("name")),
        version=as_line(api.get("version")),
        provider=provider,
        description=as_plain_text(api.get("description")),
        endpoints=tuple(filter(None, [as_line(api.get("baseurl"))])),
        documentation=_absolute_url(api.get("humanurl"), base),
        described_at=next(filter(None, (_absolute_url(entry.get("url"), base) for entry in stated)), ""),
    )


def _linkset(entries: list[dict[str, Any]], base: str) -> FoundServices:
    """An `item` is an API's own URL, so it is noted and never requested, unless it is plainly a description."""
    found = FoundServices()

    def targets(entry: dict[str, Any], relation: str) -> list[str]:
        return [url for link in _objects(entry.get(relation)) if (url := _absolute_url(link.get("href"), base))]

    for entry in entries:
        found.leads += targets(entry, "api-catalog")
        described, documented = targets(entry, "service-desc"), targets(entry, "service-doc")
        anchor = _absolute_url(entry.get("anchor"), base)
        if described or documented:
            found.leads += described[1:]
            pointers = {"described_at": "".join(described[:1]), "documentation": "".join(documented[:1])}
            found.services.append(_item(anchor, **pointers))
    anchors = {endpoint for service in found.services for endpoint in service.endpoints}
    for entry in entries:
        is_catalogue = "api-catalog" in as_line(entry.get("anchor")) or base.endswith("api-catalog")
        for url in targets(entry, "item"):
            if _LOOKS_MACHINE_READABLE.search(url) and (is_catalogue or _MACHINE_READABLE.search(url)):
                found.services.append(_item("", described_at=url))
            elif is_catalogue and url not in anchors:
                found.services.append(_item(url))
    del found.services[MAX_ENTRIES:]
    return found


def _item(endpoint: str, described_at: str = "", documentation: str = "") -> ServiceDescription:
    return ServiceDescription(
        "api-catalog",
        name=(endpoint or described_at or documentation).partition("://")[2].rstrip("/"),
        endpoints=(endpoint,) if endpoint else (),
        documentation=documentation,
        described_at=described_at,
    )


def read_schema_org(json_ld: list[Any], base: str) -> list[ServiceDescription]:
    things = [thing for thing in _things(json_ld, 0) if as_line(thing.get("name"))]
    names = {as_line(thing.get("@id")): as_line(thing["name"]) for thing in things if "@id" in thing}
    services = (
        thing for thing in things if any(_SCHEMA_TYPE.fullmatch(as_line(t)) for t in as_list(thing.get("@type")))
    )
    return list(dict.fromkeys(_thing(thing, names, base) for thing in services))[:MAX_ENTRIES]


def _things(value: Any, depth: int) -> Iterator[dict[str, Any]]:
    """What a page is about. A service that it only mentions, as in a shop's offers, is not among these."""
    for thing in _objects(value) if depth < 5 else ():
        yield thing
        for key in ("@graph", "mainEntity", "itemListElement", "item"):
            yield from _things(thing.get(key), depth + 1)


def _thing(thing: dict[str, Any], names: dict[str, str], base: str) -> ServiceDescription:
    def urls_in(value: Any, *keys: str) -> list[str]:
        stated = (next(filter(None, map(v.get, keys)), "") if isinstance(v, dict) else v for v in as_list(value))
        return [url for value in stated if (url := _absolute_url(value, base))]

    provider = next(iter(as_list(thing.get("provider"))), "")
    if isinstance(provider, dict):
        provider = provider.get("name") or names.get(as_line(provider.get("@id")))
    documents = urls_in(thing.get("documentation"), "url", "contentUrl", "@id")
    described = urls_in(thing.get("endpointDescription"), "url", "@id")
    described += [url for url in documents if _LOOKS_MACHINE_READABLE.search(url)]
    endpoints = urls_in(thing.get("availableChannel"), "serviceUrl") + urls_in(thing.get("endpointUrl"), "url")
    return ServiceDescription(
        "schema.org",
        name=as_line(thing["name"]),
        version=as_line(thing.get("version")),
        provider=as_line(provider),
        description=as_plain_text(thing.get("description")) or as_line(thing.get("serviceType")),
        endpoints=tuple(endpoints),
        documentation=next((url for url in documents if url not in described), ""),
        described_at="".join(described[:1]),
    )


def _absolute_url(value: Any, base: str) -> str:
    return join(base, text) if (text := as_line(value)) else ""


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in as_list(value)[:MAX_ENTRIES] if isinstance(item, dict)]


def _lowered(entry: dict[str, Any]) -> dict[str, Any]:
    return {key.lower(): value for key, value in entry.items()}
