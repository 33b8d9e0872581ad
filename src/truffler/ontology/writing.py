"""Writes an ontology as SKOS, as OWL or as an outline."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from rdflib import OWL, RDF, RDFS, SKOS, BNode, Graph, Literal, URIRef
from rdflib.collection import Collection

from truffler.ontology.tree import branches
from truffler.types.concept import Concept, Ontology, Property
from truffler.types.errors import UsageError

FORMATS = ("skos", "owl", "outline")

_SCHEME = URIRef("urn:truffler:ontology")
_SYNTAXES = {".rdf": "xml", ".xml": "xml", ".owl": "xml", ".jsonld": "json-ld", ".json": "json-ld", ".nt": "nt"}
_FORMAT_BY_SUFFIX = {".owl": "owl", ".txt": "outline", ".md": "outline"}
_PROPERTY_TYPES = {"object": OWL.ObjectProperty, "data": OWL.DatatypeProperty, "any": RDF.Property}
# What an outline's reader would take for structure: signs anywhere, and a start that looks like a marker or a note.
# An emoji is no marker, and lies beyond the characters that the reader unescapes.
_SYNTAX = re.compile(r"[\\|=>;:*]|(?<=\s)[-—–]|^(?:[^\w\U00010000-\U0010ffff]|(?=\S*[.)]\s|(?:BT|RT|UF|SN)\s)\w)")


def checked_format(format: str | None, name: str = "") -> str | None:
    """The format asked for, or else the one that a file's name implies."""
    if format and format.lower() not in FORMATS:
        raise UsageError(f'"{format}" is no format for an ontology. Give one of: {", ".join(FORMATS)}.')
    if PurePath(name).suffix.lower() == ".obo" and not format:
        raise UsageError("OBO is read but not written. Name a .ttl, .rdf, .jsonld, .owl or .txt file.")
    return format.lower() if format else _FORMAT_BY_SUFFIX.get(PurePath(name).suffix.lower())


def serialise(ontology: Ontology, format: str | None = None, name: str = "") -> str:
    """By default SKOS, or OWL if there are properties. The suffix of `name` picks the syntax, by default Turtle."""
    format = checked_format(format, name) or ("owl" if ontology.properties else "skos")
    if format == "outline":
        return "".join(f"{line}\n" for line in _outline(ontology))
    graph = _owl(ontology) if format == "owl" else _skos(ontology)
    syntax = _SYNTAXES.get(PurePath(name).suffix.lower(), "turtle")
    if syntax == "json-ld":
        return graph.serialize(format=syntax, context={"skos": str(SKOS), "owl": str(OWL), "rdfs": str(RDFS)})
    return graph.serialize(format=syntax)


def _skos(ontology: Ontology) -> Graph:
    graph = _graph(ontology, SKOS.ConceptScheme, SKOS.prefLabel)
    for concept in ontology:
        node = _describe(graph, concept, SKOS.Concept, SKOS.prefLabel)
        graph.add((node, SKOS.inScheme, _SCHEME))
        _link(graph, node, SKOS.broader, concept.broader)
        _link(graph, node, SKOS.related, concept.related)
        _link(graph, node, SKOS.exactMatch, concept.matches)
    _link(graph, _SCHEME, SKOS.hasTopConcept, ontology.roots)
    return graph


def _owl(ontology: Ontology) -> Graph:
    graph = _graph(ontology, OWL.Ontology, RDFS.label)
    for annotation in (SKOS.altLabel, SKOS.hiddenLabel, SKOS.definition):
        graph.add((annotation, RDF.type, OWL.AnnotationProperty))
    for concept in ontology:
        node = _describe(graph, concept, OWL.Class, RDFS.label)
        _link(graph, node, RDFS.subClassOf, concept.broader)
        _link(graph, node, RDFS.seeAlso, concept.related)
        _link(graph, node, OWL.equivalentClass, concept.matches)
    for link in ontology.properties:
        node = _describe(graph, link, _PROPERTY_TYPES[link.kind], RDFS.label)
        _link(graph, node, RDFS.subPropertyOf, link.broader)
        _link(graph, node, OWL.inverseOf, link.inverse)
        _link(graph, node, OWL.equivalentProperty, link.matches)
        for predicate, ends in ((RDFS.domain, link.domain), (RDFS.range, link.range)):
            if len(ends) < 2:
                _link(graph, node, predicate, ends)
                continue
            union = BNode()
            graph.add((node, predicate, union))
            graph.add((union, RDF.type, OWL.Class if ends[0] in ontology else RDFS.Datatype))
            graph.add((union, OWL.unionOf, Collection(graph, BNode(), [*map(URIRef, ends)]).uri))
    return graph


def _graph(ontology: Ontology, kind: URIRef, title: URIRef) -> Graph:
    graph = Graph()
    graph.add((_SCHEME, RDF.type, kind))
    if ontology.name:
        graph.add((_SCHEME, title, Literal(ontology.name)))
    return graph


def _describe(graph: Graph, part: Concept | Property, kind: URIRef, preferred: URIRef) -> URIRef:
    node = URIRef(part.iri)
    graph.add((node, RDF.type, kind))
    predicates = {"preferred": preferred, "alternative": SKOS.altLabel, "hidden": SKOS.hiddenLabel}
    for label in part.labels:
        graph.add((node, predicates[label.kind], Literal(label.text, lang=label.language or None)))
    for definition in part.definitions:
        graph.add((node, SKOS.definition, Literal(definition.text, lang=definition.language or None)))
    return node


def _link(graph: Graph, node: URIRef, predicate: URIRef, iris: tuple[str, ...]) -> None:
    for iri in iris:
        graph.add((node, predicate, URIRef(iri)))


def _outline(ontology: Ontology) -> Iterator[str]:
    # A concept is written under its first parent, and names the others.
    tree = Ontology(Concept(c.iri, c.labels, broader=c.broader[:1]) for c in ontology)
    written = set()
    for branch in branches(tree, {}):
        concept, indent = ontology[branch.concept], "  " * branch.depth
        definition = f" -- {_escaped(concept.definition)}" if concept.definition else ""
        yield indent + " | ".join(map(_escaped, concept.names)) + definition
        related = [iri for iri in concept.related if iri not in written]
        for note, iris in (("also under", concept.broader[1:]), ("see also", related)):
            yield from (f"{indent}  {note}: {' > '.join(map(_escaped, ontology.path(iri)))}" for iri in iris)
        written.add(concept.iri)


def _escaped(text: str) -> str:
    return _SYNTAX.sub(lambda match: "\\" + match[0], text)
