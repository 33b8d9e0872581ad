"""Joins two ontologies along their correspondences."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from truffler.types.concept import Concept, Correspondence, Ontology, Property

# Joining two concepts wrongly is harder to undo than leaving them apart.
SURE = 0.5

Part = TypeVar("Part", Concept, Property)


def merge_ontologies(first: Ontology, second: Ontology, correspondences: Sequence[Correspondence]) -> Ontology:
    """Equivalents become one, under the first's IRI and label. Where the hierarchies disagree, the first's holds."""
    renamed = {
        found.target: found.source for found in correspondences if found.relation == "=" and found.confidence >= SURE
    }
    concepts = {concept.iri: concept for concept in first}
    links = []
    for concept in second:
        iri = renamed.get(concept.iri, concept.iri)
        moved = replace(concept, broader=(), related=_renamed(concept.related, renamed))
        if own := concepts.get(iri):
            moved = replace(_joined(own, concept), related=own.related + moved.related)
        concepts[iri] = moved
        links += [(iri, parent) for parent in _renamed(concept.broader, renamed)]
    for lower, upper in links:
        _link(concepts, lower, upper)
    for found in correspondences:
        lower, upper = (found.source, found.target) if found.relation == "<" else (found.target, found.source)
        # A concept that already has a place keeps it.
        if found.relation != "=" and not concepts[lower].broader:
            _link(concepts, lower, renamed.get(upper, upper))
    return Ontology(concepts.values(), _properties(first, second, renamed), f"{first.name} + {second.name}")


def _link(concepts: dict[str, Concept], lower: str, upper: str) -> None:
    concept = concepts[lower]
    if lower == upper or upper in _above(concepts, lower):
        return
    if lower in _above(concepts, upper):
        concepts[lower] = replace(concept, related=(*concept.related, upper))
    else:
        concepts[lower] = replace(concept, broader=(*concept.broader, upper))


def _above(concepts: Mapping[str, Concept], iri: str) -> set[str]:
    found: set[str] = set()
    queue = [iri]
    while queue:
        new = set(concepts[queue.pop()].broader) - found
        found |= new
        queue += new
    return found


def _joined(own: Part, other: Part) -> Part:
    labels = {(label.text, label.language): label for label in own.labels}
    languages = {label.language or "en" for label in own.labels if label.kind == "preferred"}
    for label in other.labels:
        outranked = label.kind == "preferred" and (label.language or "en") in languages
        labels.setdefault((label.text, label.language), label._replace(kind="alternative") if outranked else label)
    return replace(
        own,
        labels=tuple(labels.values()),
        definitions=tuple(dict.fromkeys(own.definitions + other.definitions)),
        matches=tuple(iri for iri in dict.fromkeys((*own.matches, other.iri, *other.matches)) if iri != own.iri),
    )


def _properties(first: Ontology, second: Ontology, renamed: Mapping[str, str]) -> Iterable[Property]:
    properties = {link.iri: link for link in first.properties}
    for link in second.properties:
        iri = renamed.get(link.iri, link.iri)
        own = (
            _joined(properties[iri], link)
            if iri in properties
            else replace(link, domain=(), range=(), broader=(), inverse=())
        )
        properties[iri] = replace(
            own,
            domain=_renamed(own.domain + link.domain, renamed),
            range=_renamed(own.range + link.range, renamed),
            # Two hierarchies of properties could make a cycle, so one that both have keeps the first's place.
            broader=own.broader if iri in properties else _renamed(link.broader, renamed),
            inverse=own.inverse or _renamed(link.inverse, renamed),
        )
    return properties.values()


def _renamed(iris: Iterable[str], renamed: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(renamed.get(iri, iri) for iri in iris))
