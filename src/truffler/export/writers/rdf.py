"""What is known about documents as RDF, in Dublin Core, SKOS and W3C Web Annotation terms.

Turtle and JSON-LD are written from the same nodes, a document at a time; rdflib would hold the whole graph in memory.
"""

import re
from collections.abc import Iterator
from typing import IO, Any
from urllib.parse import quote
from uuid import NAMESPACE_URL, uuid5

from truffler.export.batch import Batch
from truffler.export.records import fact, iso_date_of, provenance
from truffler.export.writers.json import line, write_items
from truffler.types.document import Assignment, Document

Node = dict[str, Any]

PREFIXES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "dcterms": "http://purl.org/dc/terms/",
    "dctypes": "http://purl.org/dc/dcmitype/",
    "oa": "http://www.w3.org/ns/oa#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
}

_MOTIVES = {"tag": "oa:tagging", "note": "oa:commenting", "attribute": "oa:describing"}
_ABSOLUTE = re.compile(r"(?:[A-Za-z][A-Za-z0-9+.-]*://|urn:|tag:)\S+")
_NOT_IN_IRI = re.compile(r'[\x00-\x20<>"{}|^`\\\x7f-\x9f]')


def write_turtle(batch: Batch, stream: IO[bytes]) -> None:
    stream.write("".join(f"@prefix {name}: <{iri}> .\n" for name, iri in PREFIXES.items()).encode())
    for node in _nodes(batch):
        properties = " ;\n    ".join(_properties(node))
        stream.write(f"\n{_term(node['@id'])}\n    {properties} .\n".encode())


def write_json_ld(batch: Batch, stream: IO[bytes]) -> None:
    # The context stands in the file, so that reading it fetches nothing.
    stream.write(b'{"@context": ' + line(PREFIXES) + b',\n"@graph": ')
    write_items(_nodes(batch), stream)
    stream.write(b"}\n")


def _nodes(batch: Batch) -> Iterator[Node]:
    concepts: dict[str, str] = {}
    for document in batch.documents:
        subject = _subject(batch, document)
        yield _described(document, subject)
        rows = batch.store.database.execute(
            "select kind, name, value, written_at from annotations where document = ? and kind != 'rejected'",
            document.id,
        )
        for kind, name, value, written_at in rows.fetchall():
            body = {"@type": "oa:TextualBody", "rdf:value": value} | ({"rdfs:label": name} if name else {})
            yield _annotation(subject, _MOTIVES[kind], batch.redactor.value(body)) | {
                "dcterms:created": _time(written_at)
            }
        for concept in document.concepts:
            concepts.setdefault(_concept(concept)["@id"], concept.label)
            yield _annotation(subject, "oa:classifying", _concept(concept))
    for iri, label in concepts.items():
        yield {"@id": iri, "@type": "skos:Concept", "skos:prefLabel": label}


def _subject(batch: Batch, document: Document) -> str:
    """Its address if that is an IRI and its alone, or else a name that is the same in every export."""
    if _ABSOLUTE.match(document.url) and not batch.redactor.is_shared(document.url):
        return document.url
    return uuid5(NAMESPACE_URL, f"{document.url} {document.id} {document.found_at}").urn


def _described(document: Document, subject: str) -> Node:
    source = _link(document.url) if _ABSOLUTE.match(document.url) else document.url
    licence, doi = fact(document, "licence"), fact(document, "doi")
    is_named = _ABSOLUTE.fullmatch(licence)
    node = _link(subject) | {
        "@type": "dctypes:Text",
        "dcterms:title": document.title,
        "dcterms:description": document.description,
        "dc:creator": [name.strip() for name in fact(document, "author").split(";") if name.strip()],
        "dcterms:issued": iso_date_of(document) or fact(document, "date"),
        "dc:source": None if subject == document.url else source,
        "dc:language": document.language,
        "dc:format": document.type,
        "dcterms:identifier": [text for text in (document.source_id, doi and f"doi:{doi}") if text],
        "dcterms:license": _link(licence) if is_named else None,
        "dc:rights": [*([licence] if licence and not is_named else []), *document.reservations],
        "dc:subject": document.keywords,
        "dcterms:subject": [_concept(concept) for concept in document.concepts],
        "dcterms:provenance": {"@type": "dcterms:ProvenanceStatement", "rdfs:label": provenance(document)},
    }
    return {name: value for name, value in node.items() if value}


def _annotation(subject: str, motive: str, body: Node) -> Node:
    return {
        # The same annotation has the same name in every export, so that exports can be merged.
        "@id": uuid5(NAMESPACE_URL, line([subject, motive, body]).decode()).urn,
        "@type": "oa:Annotation",
        "oa:motivatedBy": {"@id": motive},
        "oa:hasTarget": _link(subject),
        "oa:hasBody": body,
    }


def _concept(concept: Assignment) -> Node:
    iri = concept.concept
    return _link(iri if _ABSOLUTE.fullmatch(iri) else f"urn:truffler:concept:{quote(iri, safe='')}")


def _link(iri: str) -> Node:
    return {"@id": _NOT_IN_IRI.sub(lambda match: quote(match[0]), iri)}


def _time(stamp: str) -> Node:
    return {"@value": stamp, "@type": "xsd:dateTime"}


def _properties(node: Node) -> Iterator[str]:
    for name, value in node.items():
        if name == "@type":
            yield f"a {value}"
        elif name != "@id":
            yield f"{name} {', '.join(map(_object, value if isinstance(value, list) else [value]))}"


def _object(value: str | Node) -> str:
    if isinstance(value, str):
        # Every escape that JSON writes is also Turtle's.
        return line(value).decode()
    if "@value" in value:
        return f"{_object(value['@value'])}^^{value['@type']}"
    return _term(value["@id"]) if "@id" in value else f"[ {' ; '.join(_properties(value))} ]"


def _term(iri: str) -> str:
    return iri if re.fullmatch(r"oa:[a-z]+", iri) else f"<{iri}>"
