"""An ontology as the lines of a tree."""

from collections.abc import Iterator, Mapping, Sequence

from truffler.types.concept import Branch, Ontology


def branches(
    ontology: Ontology, counts: Mapping[str, int], tops: Sequence[str] = (), depth: int | None = None
) -> Iterator[Branch]:
    """Each concept before its narrower ones, from `tops` or the top concepts, for `depth` levels."""
    opened: set[str] = set()
    stack = [(iri, 0) for iri in reversed(tops or ontology.roots)]
    while stack:
        iri, level = stack.pop()
        concept, repeated = ontology[iri], iri in opened
        yield Branch(
            iri,
            concept.label,
            level,
            counts.get(iri, 0),
            concept.synonyms,
            concept.definition,
            concept.broader,
            repeated,
        )
        if not repeated and (depth is None or level + 1 < depth):
            opened.add(iri)
            stack += [(child, level + 1) for child in reversed(ontology.narrower(iri))]
