"""OpenAPI 2 (Swagger) and 3."""

import re
from collections.abc import Iterator
from typing import Any

from truffler.reading.services.imports import Imports, is_web, join
from truffler.reading.services.json_schema import Node, Schemas
from truffler.reading.services.json_yaml import as_dict, as_line, as_list, as_plain_text, is_true
from truffler.types.service import Operation, Parameter, ServiceDescription

_METHODS = frozenset({"get", "put", "post", "delete", "options", "head", "patch", "trace", "query"})
_VERSION = re.compile(r"[23](?:\.\d+|$)")
_HELP_DESK = re.compile(r"\b(?:API|support|team|developers?|contact|help ?desk)\b", re.I)
_MAX_PARAMETERS = 200
_MAX_SERVERS = 20


def is_openapi(value: Any) -> bool:
    """A file of shared components alone describes no service."""
    root = as_dict(value)
    if not _VERSION.match(as_line(root.get("openapi") or root.get("swagger"))):
        return False
    has_operations = isinstance(root.get("paths"), dict) or "webhooks" in root
    return has_operations or ("title" in as_dict(root.get("info")) and not root.keys() & {"components", "definitions"})


def read_openapi(value: dict[str, Any], imports: Imports) -> ServiceDescription:
    root, schemas = Node(value, imports.base), Schemas(value, imports)
    info = schemas.follow(root("info"))
    version = _VERSION.match(root.text("openapi") or root.text("swagger"))
    operations: list[Operation] = []
    servers: list[Node] = []
    for path, method, item, operation in _operations(root, schemas):
        if schemas.field_budget.is_exhausted:
            imports.warn(f"it is too large, and only the first {len(operations):,} operations were read")
            break
        operations.append(_operation(as_line(path), method, item, operation, schemas))
        servers += [*item.each("servers")[:_MAX_SERVERS], *operation.each("servers")[:_MAX_SERVERS]]
    return ServiceDescription(
        f"OpenAPI {version[0] if version else ''}",
        name=info.text("title"),
        version=info.text("version"),
        provider=_provider(info),
        description=as_plain_text(info.value.get("description") or info.value.get("summary")),
        endpoints=_endpoints(root, servers),
        authentication=_authentication(root, schemas),
        operations=tuple(operations),
        documentation=root("externalDocs").text("url"),
    )


def _provider(info: Node) -> str:
    """A contact is as often a help desk or a mailbox, and then the endpoint's host says more."""
    contact = _HELP_DESK.sub("", info("contact").text("name")).strip()
    return info.text("x-providerName") or ("" if "@" in contact else contact)


def _operations(root: Node, schemas: Schemas) -> Iterator[tuple[str, str, Node, Node]]:
    paths = schemas.follow(root("paths"))
    for path in paths.value:
        # A path that refers to another path is one more URL for the same operations.
        if path.startswith("x-") or paths(path).text("$ref").startswith("#/paths/"):
            continue
        item = schemas.follow(paths(path))
        for method in item.value:
            if method.lower() in _METHODS:
                yield path, method.upper(), item, schemas.follow(item(method))
        for method in item("additionalOperations").value:
            yield path, as_line(method), item, item("additionalOperations")(method)


def _operation(path: str, method: str, item: Node, operation: Node, schemas: Schemas) -> Operation:
    texts = (as_plain_text(operation.value.get(key) or item.value.get(key)) for key in ("summary", "description"))
    return Operation(
        operation.text("operationId") or f"{method} {path}",
        ". ".join(dict.fromkeys(text.rstrip(".") for text in texts if text))[:1000],
        method,
        path,
        _inputs(item, operation, schemas),
        _outputs(operation, schemas),
    )


def _inputs(item: Node, operation: Node, schemas: Schemas) -> tuple[Parameter, ...]:
    schemas.field_budget.renew()
    stated = [*item.each("parameters")[:_MAX_PARAMETERS], *operation.each("parameters")[:_MAX_PARAMETERS]]
    schemas.field_budget.charge(1 + len(stated))
    by_place = {(node.text("name"), node.text("in")): node for node in map(schemas.follow, stated)}
    inputs: list[Parameter] = []
    for (name, place), node in by_place.items():
        if place == "body":
            inputs += _body(node, schemas)
        elif name:
            schema = _schema(node) if node.value.keys() & {"schema", "content"} else node._replace(name="")
            about, required = as_plain_text(node.value.get("description")), is_true(node.value.get("required"))
            inputs.append(schemas.parameter(name, schema, about, required))
    return (*inputs, *_body(schemas.follow(operation("requestBody")), schemas))


def _outputs(operation: Node, schemas: Schemas) -> tuple[Parameter, ...]:
    schemas.field_budget.renew()
    responses = operation("responses")
    for status in sorted(status for status in responses.value if status.startswith("2")) or ["default"]:
        if outputs := _body(schemas.follow(responses(status)), schemas):
            return outputs
    return ()


def _body(holder: Node, schemas: Schemas) -> tuple[Parameter, ...]:
    """A body of a named type is one parameter. Otherwise its fields are the parameters."""
    schema = _schema(holder)
    if not schema.value:
        return ()
    body = schemas.parameter("body", schema, as_plain_text(holder.value.get("description")))
    name = body.type.rstrip("[]")
    if body.fields and name == "object":
        return body.fields
    name = "body" if name in ("", "object", "string", "number", "integer", "boolean", "file", "array") else name
    return (Parameter(name, body.type, body.description, is_true(holder.value.get("required")), (), body.fields),)


def _schema(holder: Node) -> Node:
    content = holder("content")
    media = sorted(content.value, key=lambda media: "json" not in media)
    return next((schema for name in media if (schema := content(name)("schema")).value), holder("schema"))


def _endpoints(root: Node, others: list[Node]) -> tuple[str, ...]:
    """`others` are the servers that paths and operations name for themselves."""
    if "swagger" in root.value:
        host, path = root.text("host"), root.text("basePath")
        schemes = sorted(
            map(as_line, as_list(root.value.get("schemes"))), key=lambda own: (own != "https", own != "http")
        )
        scheme = schemes[0] if schemes else "http" if root.base.startswith("http:") else "https"
        found = [f"{scheme}://{host}{path}" if host else path or "/"]
    else:
        found = [_filled(server) for server in root.each("servers")[:_MAX_SERVERS]] or ["/"]
        found += list(dict.fromkeys(map(_filled, others)))[:_MAX_SERVERS]
    if is_web(root.base):
        found = [url if "://" in url else join(root.base, url) for url in found]
    return tuple(dict.fromkeys(url for url in found if url not in ("", "/")))


def _filled(server: Node) -> str:
    return re.sub(
        r"\{(\w+)\}", lambda name: server("variables")(name[1]).text("default") or name[0], server.text("url")
    )


def _authentication(root: Node, schemas: Schemas) -> tuple[str, ...]:
    stated = root("securityDefinitions") if "swagger" in root.value else root("components")("securitySchemes")
    stated = schemas.follow(stated)
    found = []
    for scheme in (schemas.follow(stated(name)) for name in stated.value):
        match kind := scheme.text("type"):
            case "apiKey":
                found.append(f"API key ({scheme.text('in')} {scheme.text('name')})")
            case "http" | "basic":
                found.append(f"HTTP {scheme.text('scheme').lower() or 'basic'}")
            case _:
                names = {"oauth2": "OAuth 2", "openIdConnect": "OpenID Connect", "mutualTLS": "client certificate"}
                found.append(names.get(kind, kind))
    return tuple(dict.fromkeys(filter(None, found)))
