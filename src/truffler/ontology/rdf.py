"""Finds the concepts and properties in an RDF graph: SKOS, SKOS-XL, OWL and RDFS, in any mixture."""

import logging
from collections import defaultdict
from collections.abc import Iterator

from rdflib import DC, DCTERMS, OWL, RDF, RDFS, SKOS, XSD, BNode, Graph, Literal, Namespace, URIRef
from rdflib.term import Node

from truffler.ontology.names import iri_from_path, label_from_iri, ordered, valid_iri
from truffler.types.concept import Concept, Ontology, Property, Wording

_XL = Namespace("http://www.w3.org/2008/05/skos-xl#")
_OBO = Namespace("http://purl.obolibrary.org/obo/")
_OBO_IN_OWL = Namespace("http://www.geneontology.org/formats/oboInOwl#")

_PREFERRED = (SKOS.prefLabel, _XL.prefLabel, RDFS.label, DCTERMS.title, DC.title)
_ALTERNATIVE = (SKOS.altLabel, _XL.altLabel, _OBO_IN_OWL.hasExactSynonym, _OBO.IAO_0000118)
_HIDDEN = (SKOS.hiddenLabel, _XL.hiddenLabel, _OBO_IN_OWL.hasRelatedSynonym, _OBO_IN_OWL.hasNarrowSynonym)
_DEFINING = (SKOS.definition, _OBO.IAO_0000115, SKOS.scopeNote, RDFS.comment, DCTERMS.description, DC.description)
_CONCEPT_TYPES = (SKOS.Concept, OWL.Class, RDFS.Class)
_PROPERTY_TYPES = (OWL.ObjectProperty, OWL.DatatypeProperty, RDF.Property, OWL.FunctionalProperty)
_LINK_TYPES = (OWL.ObjectProperty, OWL.InverseFunctionalProperty, OWL.TransitiveProperty, OWL.SymmetricProperty)
_BUILT_IN = tuple(map(str, (OWL, RDF, RDFS, SKOS, XSD, _XL, _OBO_IN_OWL)))

log = logging.getLogger(__name__)


def read_graph(graph: Graph, language: str = "en") -> Ontology:
    reader = _Reader(graph, language)
    if imported := sorted(map(str, graph.objects(None, OWL.imports))):
        log.warning("Imports are not followed (%s). Save them as files and add those too.", ", ".join(imported[:3]))
    concepts = sorted(map(reader.concept, reader.concepts), key=lambda concept: (concept.label.casefold(), concept.iri))
    properties = sorted(map(reader.property, reader.properties), key=lambda link: link.iri)
    return Ontology(concepts, properties, reader.title())


class _Reader:
    def __init__(self, graph: Graph, language: str) -> None:
        self._language = language
        self._about: dict[Node, dict[Node, list[Node]]] = defaultdict(lambda: defaultdict(list))
        for subject, predicate, value in graph:
            self._about[subject][predicate].append(value)
            if predicate == SKOS.narrower:
                self._about[value][SKOS.broader].append(subject)
            elif predicate == OWL.inverseOf:
                self._about[value][predicate].append(subject)
        subclasses = filter(None, graph.transitive_subjects(RDFS.subClassOf, SKOS.Concept))
        self._concept_types: set[Node] = {*_CONCEPT_TYPES, *subclasses}
        self._kinds_of_concept = self._concept_types - {*_CONCEPT_TYPES}
        above = {node for link in (RDFS.subClassOf, SKOS.broader) for node in graph.objects(None, link)}
        live = [node for node in {*self._about, *above} if self._is_own(node)]
        self.concepts = {node for node in live if self._is_concept(node, node in above)}
        self.properties = {
            node
            for node in live
            if isinstance(node, URIRef)
            and self._is_a(node, *_PROPERTY_TYPES, *_LINK_TYPES)
            and node not in self.concepts
        }

    def title(self) -> str:
        wholes = [node for node in list(self._about) if self._is_a(node, SKOS.ConceptScheme, OWL.Ontology)]
        titles = ordered(self._wordings(wholes[0], _PREFERRED), self._language) if len(wholes) == 1 else ()
        return titles[0].text if titles else ""

    def concept(self, node: Node) -> Concept:
        above = [*self._values(node, SKOS.broader, RDFS.subClassOf)]
        for definition in self._values(node, OWL.equivalentClass, RDFS.subClassOf):
            above += self._members(definition, OWL.intersectionOf)
        fillers = [
            filler for part in above if isinstance(part, BNode) for filler in self._values(part, OWL.someValuesFrom)
        ]
        return Concept(
            self._iri(node),
            self._labels(node),
            ordered(self._wordings(node, _DEFINING), self._language),
            broader=self._iris(above),
            related=self._iris([*self._values(node, SKOS.related, RDFS.seeAlso), *fillers]),
            matches=self._iris([*self._values(node, SKOS.exactMatch, OWL.equivalentClass)]),
        )

    def property(self, node: Node) -> Property:
        def classes(predicate: Node) -> tuple[str, ...]:
            stated = list(self._values(node, predicate))
            return self._iris(stated + [member for union in stated for member in self._members(union, OWL.unionOf)])

        return Property(
            self._iri(node),
            self._labels(node),
            ordered(self._wordings(node, _DEFINING), self._language),
            "data" if self._is_a(node, OWL.DatatypeProperty) else "object" if self._is_a(node, *_LINK_TYPES) else "any",
            domain=classes(RDFS.domain),
            range=classes(RDFS.range),
            broader=classes(RDFS.subPropertyOf),
            inverse=classes(OWL.inverseOf),
            matches=classes(OWL.equivalentProperty),
        )

    def _is_own(self, node: Node) -> bool:
        if isinstance(node, Literal) or str(node).startswith(_BUILT_IN) or self._is_a(node, OWL.DeprecatedClass):
            return False
        return not any(str(value).lower() in ("true", "1") for value in self._values(node, OWL.deprecated))

    def _is_concept(self, node: Node, has_narrower: bool) -> bool:
        if node in self._kinds_of_concept:
            return False
        labelled = any(self._values(node, *_PREFERRED))
        if isinstance(node, BNode) and not labelled:
            return False
        if self._is_a(node, *self._concept_types) or any(self._values(node, SKOS.broader, RDFS.subClassOf)):
            return True
        # A parent that the file says nothing about is another ontology's, and its IRI may be a mere number.
        if has_narrower:
            return labelled or label_from_iri(str(node)).replace(" ", "").isalpha()
        return any(self._values(node, SKOS.prefLabel)) and not any(self._values(node, RDF.type))

    def _is_a(self, node: Node, *types: Node) -> bool:
        return any(found in types for found in self._values(node, RDF.type))

    def _values(self, node: Node, *predicates: Node) -> Iterator[Node]:
        known = self._about.get(node) or {}
        return (value for predicate in predicates for value in known.get(predicate, ()))

    def _members(self, node: Node, predicate: Node) -> list[Node]:
        cells = list(self._values(node, predicate))
        for cell in cells:
            cells += [rest for rest in self._values(cell, RDF.rest) if rest not in cells]
        return [member for cell in cells for member in self._values(cell, RDF.first)]

    def _iri(self, node: Node) -> str:
        return valid_iri(str(node)) if isinstance(node, URIRef) else iri_from_path([self._labels(node)[0].text])

    def _iris(self, nodes: list[Node]) -> tuple[str, ...]:
        return tuple(sorted({self._iri(node) for node in nodes if isinstance(node, URIRef) or node in self.concepts}))

    def _labels(self, node: Node) -> tuple[Wording, ...]:
        found = list(ordered(self._wordings(node, _PREFERRED), self._language))
        found = found or [Wording(label_from_iri(valid_iri(str(node))))]
        # SKOS allows one preferred label in each language.
        first = {label.language: label for label in reversed(found)}
        found = [label if first[label.language] is label else label._replace(kind="alternative") for label in found]
        found += [label._replace(kind="alternative") for label in self._wordings(node, _ALTERNATIVE)]
        found += [label._replace(kind="hidden") for label in self._wordings(node, _HIDDEN)]
        return ordered(found, self._language)

    def _wordings(self, node: Node, predicates: tuple[Node, ...]) -> Iterator[Wording]:
        for predicate in predicates:
            values = list(self._values(node, predicate))
            values += [text for held in values for text in self._values(held, _XL.literalForm, RDF.value, RDFS.label)]
            yield from sorted(Wording(str(v), (v.language or "").lower()) for v in values if isinstance(v, Literal))
