"""Writes the catalogue as JSON Lines, XML, or an OWL ontology in Turtle or RDF/XML."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote
from uuid import NAMESPACE_URL, uuid5

from lxml import etree
from rdflib import DCAT, DCTERMS, OWL, RDF, RDFS, SKOS, Graph, Literal, Namespace, URIRef

from truffler.export.records import printable
from truffler.export.writers.json import line
from truffler.types.errors import UsageError
from truffler.types.service import Operation, Parameter, Service

Writer = Callable[[Sequence[Service], IO[bytes]], None]

TERMS = Namespace("urn:truffler:service:")
SAWSDL = Namespace("http://www.w3.org/ns/sawsdl#")

_CLASSES = ("Service", "Operation", "Parameter")
_LINKS = {
    "operation": ("Service", "Operation"),
    "input": ("Operation", "Parameter"),
    "output": ("Operation", "Parameter"),
    "field": ("Parameter", "Parameter"),
}
_FACTS = ("format", "provider", "authentication", "family", "method", "path", "type", "required")
_ITEMS = {"authentication": "method", "also_at": "url"}


def writer_for(path: Path) -> Writer:
    turtle, rdf_xml = partial(_write_rdf, syntax="turtle"), partial(_write_rdf, syntax="xml")
    writers: dict[str, Writer] = {".jsonl": _write_lines, ".ndjson": _write_lines, ".xml": _write_xml}
    writers |= {".ttl": turtle, ".rdf": rdf_xml, ".owl": rdf_xml}
    if path.suffix.lower() not in writers:
        raise UsageError(f"{path} names no format. End it in .jsonl, .xml, .ttl, .rdf or .owl.")
    return writers[path.suffix.lower()]


def _write_lines(services: Sequence[Service], stream: IO[bytes]) -> None:
    for service in services:
        stream.write(line(asdict(service)) + b"\n")


def _write_xml(services: Sequence[Service], stream: IO[bytes]) -> None:
    stream.write(b'<?xml version="1.0" encoding="UTF-8"?>\n<services>\n')
    for service in services:
        _fill(element := etree.Element("service"), asdict(service))
        stream.write(etree.tostring(element, encoding="UTF-8", xml_declaration=False, pretty_print=True))
    stream.write(b"</services>\n")


def _fill(element: Any, value: Any) -> None:
    if isinstance(value, dict):
        for name, item in value.items():
            if item not in (None, "", ()):
                _fill(etree.SubElement(element, name), item)
    elif isinstance(value, tuple):
        for item in value:
            _fill(etree.SubElement(element, _ITEMS.get(element.tag, element.tag.removesuffix("s"))), item)
    else:
        element.text = printable(value) if isinstance(value, str) else json.dumps(value)


def _write_rdf(services: Sequence[Service], stream: IO[bytes], syntax: str) -> None:
    graph = _vocabulary()
    for number, service in enumerate(services):
        _add_service(graph, service, number)
    graph.serialize(stream, format=syntax, encoding="utf-8")


def _vocabulary() -> Graph:
    """The file declares every term that it uses, so an OWL tool needs nothing else to open it."""
    graph = Graph()
    graph.bind("service", TERMS)
    graph.bind("sawsdl", SAWSDL)
    graph.add((URIRef("urn:truffler:services"), RDF.type, OWL.Ontology))
    for kind in (*(TERMS[name] for name in _CLASSES), DCAT.DataService):
        graph.add((kind, RDF.type, OWL.Class))
    graph.add((TERMS["Service"], RDFS.subClassOf, DCAT.DataService))
    for name, (domain, range) in _LINKS.items():
        graph.add((TERMS[name], RDF.type, OWL.ObjectProperty))
        graph.add((TERMS[name], RDFS.domain, TERMS[domain]))
        graph.add((TERMS[name], RDFS.range, TERMS[range]))
    for name in _FACTS:
        graph.add((TERMS[name], RDF.type, OWL.DatatypeProperty))
    notes = DCTERMS.description, DCTERMS.subject, DCAT.endpointURL, DCAT.endpointDescription, DCAT.landingPage
    for note in (*notes, SAWSDL.modelReference, SKOS.prefLabel):
        graph.add((note, RDF.type, OWL.AnnotationProperty))
    return graph


def _add_service(graph: Graph, service: Service, number: int) -> None:
    node = URIRef(uuid5(NAMESPACE_URL, f"{service.url} {service.name} {service.described_at}").urn)
    if (node, RDF.type, None) in graph:
        node = URIRef(uuid5(NAMESPACE_URL, f"{node} {number}").urn)
    _describe(graph, node, "Service", service)
    _state(graph, node, OWL.versionInfo, service.version)
    addresses = [(DCAT.endpointDescription, service.url), (DCAT.landingPage, service.documentation)]
    for predicate, address in [*addresses, *((DCAT.endpointURL, endpoint) for endpoint in service.endpoints)]:
        if address:
            graph.add((node, predicate, _iri(address)))
    for concept in service.concepts:
        graph.add((node, DCTERMS.subject, subject := _iri(concept.concept)))
        if isinstance(subject, URIRef):
            _state(graph, subject, SKOS.prefLabel, concept.label)
    for place, operation in enumerate(service.operations, 1):
        graph.add((node, TERMS["operation"], own := URIRef(f"{node}#{place}")))
        _describe(graph, own, "Operation", operation)
        _add_parameters(graph, own, "input", operation.inputs)
        _add_parameters(graph, own, "output", operation.outputs)


def _add_parameters(graph: Graph, holder: URIRef, role: str, parameters: Sequence[Parameter]) -> None:
    for place, parameter in enumerate(parameters, 1):
        graph.add((holder, TERMS[role], own := URIRef(f"{holder}-{role}{place}")))
        _describe(graph, own, "Parameter", parameter)
        _add_parameters(graph, own, "field", parameter.fields)


def _describe(graph: Graph, node: URIRef, kind: str, thing: Service | Operation | Parameter) -> None:
    graph.add((node, RDF.type, TERMS[kind]))
    _state(graph, node, RDFS.label, thing.name)
    _state(graph, node, DCTERMS.description, thing.description)
    for reference in thing.references:
        graph.add((node, SAWSDL.modelReference, _iri(reference)))
    for name in _FACTS:
        stated = getattr(thing, name, "")
        for value in stated if isinstance(stated, tuple) else [stated]:
            _state(graph, node, TERMS[name], value)


def _state(graph: Graph, node: URIRef, predicate: URIRef, value: str | int) -> None:
    if value != "":
        graph.add((node, predicate, Literal(printable(value) if isinstance(value, str) else value)))


def _iri(text: str) -> URIRef | Literal:
    """A relative URL stays text, since a reader would resolve it against the wrong base."""
    if not re.match(r"[A-Za-z][\w+.-]*:", text):
        return Literal(printable(text))
    return URIRef(re.sub(r'[\x00-\x20<>"{}|^`\\\x7f-\x9f]', lambda mark: quote(mark[0], safe=""), printable(text)))
