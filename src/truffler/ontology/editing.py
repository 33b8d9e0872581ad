"""Changing an ontology a concept at a time. A concept keeps its IRI, so that what refers to it still does."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count

from truffler.ontology.names import iri_from_path, tidy
from truffler.ontology.outline import MAX_DEPTH
from truffler.types.concept import Concept, Ontology, Wording, is_in
from truffler.types.errors import TrufflerError, UsageError

MAX_LABEL = 200


def add(ontology: Ontology, label: str, broader: Sequence[str]) -> Ontology:
    label, parents = _checked(label), _parents(ontology, broader)
    first = iri_from_path([*(ontology.path(parents[0]) if parents else ()), label])
    iri = next(iri for n in count(1) if (iri := first if n == 1 else f"{first}-{n}") not in ontology)
    return _with(ontology, Concept(iri, (Wording(label),), broader=parents))


def change(
    ontology: Ontology,
    name: str,
    label: str | None,
    broader: Sequence[str] | None,
    synonyms: Sequence[str] | None,
    definition: str | None,
    former_synonyms: Sequence[str] | None = None,
) -> Ontology:
    concept = _one(ontology, name)
    shown, *others = concept.labels
    if label is not None:
        shown = shown._replace(text=_checked(label))
    if synonyms is not None:
        own = {other.text: other for other in others if is_in(other, shown.language)}
        others = [other for other in others if not is_in(other, shown.language)]
        texts = list(dict.fromkeys(map(_checked, synonyms)))
        if former_synonyms is not None:
            # A three-way merge: what others have added or removed since the editor read the list stays so.
            texts = [text for text in texts if text in own or text not in former_synonyms]
            texts += [text for text in own if text not in texts and text not in former_synonyms]
        others += [own.get(text) or Wording(text, shown.language, "alternative") for text in texts]
    if definition is not None:
        first = [Wording(tidy(definition), shown.language)] if tidy(definition) else []
        concept = replace(concept, definitions=(*first, *concept.definitions[1:]))
    if broader is not None:
        concept = replace(concept, broader=_parents(ontology, broader))
        if not {concept.iri, *ontology.descendants(concept.iri)}.isdisjoint(concept.broader):
            raise UsageError(f'"{concept.label}" cannot go under itself or a narrower concept. Choose another place.')
    others = [other for other in others if other.text != shown.text or not is_in(other, shown.language)]
    return _with(ontology, replace(concept, labels=(shown, *others)))


def remove(ontology: Ontology, name: str) -> Ontology:
    """Its narrower concepts move up to its parents."""
    gone = _one(ontology, name)

    def lifted(parents: Iterable[str]) -> tuple[str, ...]:
        return tuple(iri for parent in parents for iri in (gone.broader if parent == gone.iri else [parent]))

    rest = (replace(concept, broader=lifted(concept.broader)) for concept in ontology if concept is not gone)
    return Ontology(rest, ontology.properties, ontology.name)


def with_additions(ontology: Ontology, before: Ontology | None, after: Ontology | None) -> Ontology:
    """`ontology` with the concepts that `after` has and `before` had not, under those of their parents that it has."""
    added = [concept for concept in after or () if concept.iri not in (before or ()) and concept.iri not in ontology]
    return Ontology([*ontology, *added], ontology.properties, ontology.name) if added else ontology


def _with(ontology: Ontology, concept: Concept) -> Ontology:
    changed = Ontology([*ontology, concept], ontology.properties, ontology.name)
    is_newly_placed = (concept.iri, concept.label, concept.broader) not in (
        (c.iri, c.label, c.broader) for c in ontology
    )
    beside = (changed[iri].label.casefold() for iri in changed.siblings(concept.iri))
    if is_newly_placed and concept.label.casefold() in beside:
        raise TrufflerError(f'There is already a concept "{concept.label}" in that place. Choose another label.')
    if max(changed.depth(other.iri) for other in changed) >= MAX_DEPTH:
        raise UsageError(f"An ontology can be {MAX_DEPTH} levels deep. Choose a place higher up.")
    return changed


def _parents(ontology: Ontology, names: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_one(ontology, name).iri for name in names))


def _one(ontology: Ontology, name: str) -> Concept:
    found = ontology.find(name)
    if not found:
        raise UsageError(f'The ontology has no concept "{name}". Choose one from its tree.')
    if found[1:]:
        raise UsageError(f'{len(found)} concepts go by "{name}". Name one by its IRI, such as {found[0].iri}.')
    return found[0]


def _checked(label: str) -> str:
    if not 0 < len(label := tidy(label)) <= MAX_LABEL:
        raise UsageError(f"A label has from 1 to {MAX_LABEL} characters. Put longer text in the definition.")
    return label
