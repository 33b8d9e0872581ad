"""Parses RDF without fetching anything."""

import json
import logging
import re
import warnings
from typing import Any

from rdflib import DCTERMS, OWL, RDF, RDFS, SKOS, Graph

from truffler.reading.xml import parse_xml
from truffler.types.errors import UnreadableError

_LINKS = ("broader", "narrower", "related", "exactMatch", "inScheme", "topConceptOf", "hasTopConcept")
_TEXTS = ("prefLabel", "altLabel", "hiddenLabel", "definition", "scopeNote")
# Stands in for a context that would have to be fetched. Vocabularies nearly always use SKOS's own names.
_USUAL_CONTEXT: dict[str, Any] = {
    "skos": str(SKOS),
    "owl": str(OWL),
    "rdf": str(RDF),
    "rdfs": str(RDFS),
    "dct": str(DCTERMS),
    "id": "@id",
    "uri": "@id",
    "type": "@type",
    "graph": "@graph",
    "label": str(RDFS.label),
    **{name: str(SKOS[name]) for name in ("Concept", "ConceptScheme")},
    **{name: {"@id": str(SKOS[name]), "@type": "@id"} for name in _LINKS},
    **{name: {"@id": str(SKOS[name]), "@container": "@language"} for name in _TEXTS},
}

log = logging.getLogger(__name__)
# rdflib logs a traceback for each odd date or address, none of which matters to a hierarchy.
logging.getLogger("rdflib.term").setLevel(logging.ERROR)


def parse_graph(text: str, syntax: str, base: str) -> Graph:
    graph = Graph(bind_namespaces="none")
    try:
        if syntax == "xml":
            graph.parse(data=_expanded(text), format="xml", publicID=base)
        elif syntax == "json-ld":
            # rdflib's parser uses a class that rdflib deprecates.
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                graph.parse(data=_self_contained(text), format="json-ld", publicID=base)
            graph += [triple for triple, _ in graph.store.triples((None, None, None), None)]  # Named graphs.
        else:
            graph.parse(data=re.sub("\r\n?", "\n", text) + "\n", format="turtle", publicID=base)
    except UnreadableError:
        raise
    except Exception as error:  # rdflib's parsers raise every kind, from AssertionError to IndexError.
        raise UnreadableError("damaged", _explained(error, syntax)) from None
    return graph


def _expanded(text: str) -> bytes:
    """The XML with its entities expanded by a parser that bounds them, which rdflib's does not."""
    from lxml import etree

    root = parse_xml(re.sub(r"\A\s*<\?xml[^>]*>", "", text).encode())
    if root.tag == f"{{{OWL}}}Ontology" and root.get(f"{{{RDF}}}about") is None:
        raise UnreadableError("unsupported", "it is OWL/XML, which Protégé can save as RDF/XML")
    return bytes(etree.tostring(root))


def _self_contained(text: str) -> str:
    remote: set[str] = set()

    def local(context: Any) -> Any:
        if isinstance(context, list):
            return [local(part) for part in context]
        if isinstance(context, str):
            remote.add(context)
            return _USUAL_CONTEXT
        return context

    def node(members: dict[str, Any]) -> dict[str, Any]:
        if "@import" in members:
            members = local(str(members.pop("@import"))) | members
        return members | {"@context": local(members["@context"])} if "@context" in members else members

    document = json.loads(text, object_hook=node)
    if remote:
        log.warning("The JSON-LD context %s is not fetched; SKOS's own names are assumed.", min(remote))
    return json.dumps({"@graph": document} if isinstance(document, list) else document)


def _explained(error: Exception, syntax: str) -> str:
    name = {"xml": "RDF/XML", "json-ld": "JSON-LD", "turtle": "Turtle"}[syntax]
    if found := re.match(r"at line (\d+) .*?Bad syntax \((.*?)\) at \^", str(error), re.DOTALL):
        return f"its {name} has a mistake at line {found[1]} ({found[2]})"
    cause = "it ends too soon" if isinstance(error, IndexError) else " ".join(str(error).split())[:160]
    return f"its {name} has a mistake ({cause})"
