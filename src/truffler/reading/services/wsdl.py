"""WSDL 1.1 and 2.0, with SAWSDL annotations."""

import re
from collections.abc import Iterator
from dataclasses import replace

from truffler.reading.services.imports import Imports
from truffler.reading.services.json_yaml import as_line
from truffler.reading.services.xsd import Definitions, children, documentation, references
from truffler.reading.xml import Element, attribute, local_name
from truffler.types.service import Operation, Parameter, ServiceDescription

_VERSIONS = {
    "{http://schemas.xmlsoap.org/wsdl/}definitions": "WSDL 1.1",
    "{http://schemas.xmlsoap.org/wsdl}definitions": "WSDL 1.1",
    "{http://www.w3.org/ns/wsdl}description": "WSDL 2.0",
    "{http://www.w3.org/2006/01/wsdl}description": "WSDL 2.0",
}
# WSDL has no place for a version, and by custom it stands in the namespace.
_VERSION = re.compile(r"[/:._-](v\d+(?:[._]\d+)*|20\d\d[/-]\d\d(?:[/-]\d\d)?)(?=[/:]|$)", re.I)
_SECURITY = {
    "UsernameToken": "WS-Security user name",
    "X509Token": "WS-Security certificate",
    "SamlToken": "WS-Security SAML",
    "IssuedToken": "WS-Trust token",
    "BasicAuthentication": "HTTP basic",
    "HttpBasicAuthentication": "HTTP basic",
    "NegotiateAuthentication": "HTTP negotiate",
}


def is_wsdl(root: Element) -> bool:
    """A file of shared types or messages alone describes no service."""
    return root.tag in _VERSIONS and bool(children(root, "service", "portType", "interface", "binding", "import"))


def read_wsdl(root: Element, imports: Imports) -> ServiceDescription:
    definitions = Definitions(root, imports)

    def everywhere(*names: str) -> list[Element]:
        return [element for file in definitions.roots for element in children(file, *names)]

    services, interfaces = everywhere("service"), everywhere("portType", "interface")
    ports = [port for service in services for port in children(service, "port", "endpoint")]
    locations = (
        port.get("address") or attribute(next(iter(children(port, "address")), None), "location") for port in ports
    )
    # While the interface is in a file that is not at hand, a binding still names the operations.
    operations: list[Operation] = []
    for element in (own for holder in interfaces or everywhere("binding") for own in children(holder, "operation")):
        if definitions.field_budget.is_exhausted:
            imports.warn(f"it is too large, and only the first {len(operations):,} operations were read")
            break
        operations.append(_operation(element, definitions, imports))
    return ServiceDescription(
        _VERSIONS[root.tag],
        name=as_line(next(filter(None, (element.get("name") for element in [*services, root, *interfaces])), "")),
        version=version[1] if (version := _VERSION.search(as_line(root.get("targetNamespace")))) else "",
        description=documentation(*services, root, *interfaces),
        endpoints=tuple(dict.fromkeys(filter(None, map(as_line, locations)))),
        authentication=tuple(dict.fromkeys(_authentication(definitions.roots))),
        operations=_distinct(operations),
        references=references(*services, *interfaces),
    )


def _operation(element: Element, definitions: Definitions, imports: Imports) -> Operation:
    name = as_line(element.get("name") or element.get("ref", "").rpartition(":")[2])
    inputs, outputs = (
        tuple(part for side in children(element, tag) for part in _message(side, name, definitions, imports))
        for tag in ("input", "output")
    )
    return Operation(
        name, documentation(element)[:1000], inputs=inputs, outputs=outputs, references=references(element)
    )


def _message(side: Element, operation: str, definitions: Definitions, imports: Imports) -> tuple[Parameter, ...]:
    definitions.field_budget.renew()
    if name := side.get("message"):
        message = definitions.find("message", side, name)
        if message is None:
            imports.warn(f"the message {as_line(name)} is not defined")
        parts = children(message, "part")
    else:
        parts = [] if side.get("element", "#").startswith("#") else [side]
    definitions.field_budget.charge(1 + len(parts))
    parameters = tuple(map(definitions.parameter, parts))
    if len(parts) != 1 or not parts[0].get("element"):
        return parameters
    # In the document style one element wraps the real parameters.
    wrapper = parameters[0]
    is_named_so = wrapper.name.lower().startswith(operation.lower()) or parts[0].get("name") == "parameters"
    if not wrapper.fields:
        is_empty = not wrapper.type and definitions.find("element", parts[0], parts[0].get("element")) is not None
        return () if is_named_so and is_empty and not wrapper.references else parameters
    if len(wrapper.fields) == 1:
        only = wrapper.fields[0]
        return (replace(only, references=tuple(dict.fromkeys(only.references + wrapper.references))),)
    return wrapper.fields if is_named_so or not wrapper.references else parameters


def _distinct(operations: list[Operation]) -> tuple[Operation, ...]:
    """Generators repeat an operation for SOAP, HTTP GET and HTTP POST. The copies differ at most in wrapping."""
    kept: dict[str, list[Operation]] = {}
    for operation in operations:
        same_name = kept.setdefault(operation.name, [])
        if not any(_input_names(operation) == _input_names(other) for other in same_name[:20]):
            same_name.append(operation)
    return tuple(operation for same_name in kept.values() for operation in same_name)


def _input_names(operation: Operation) -> set[str]:
    return {parameter.name.lower() for parameter in operation.inputs}


def _authentication(roots: list[Element]) -> Iterator[str]:
    for holder in (holder for root in roots for holder in children(root, "Policy", "binding", "service")):
        for element in holder.iter():
            if scheme := attribute(element, "authenticationScheme"):
                yield f"HTTP {as_line(scheme)}"
            elif (tag := local_name(element)) in _SECURITY:
                yield _SECURITY[tag]
            elif tag == "header" and any(word in element.get("part", "").lower() for word in ("auth", "licen", "cred")):
                yield f"SOAP header ({as_line(element.get('part'))})"
