"""From the labels that users write to the concepts that they mean."""

import unicodedata
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from truffler.ontology.names import tidy
from truffler.types.concept import Ontology


class Label(NamedTuple):
    concept: str
    """An IRI, or the name again if the ontology has no such concept."""
    name: str


class LabelResolver:
    """Resolves written labels to concepts. Case, spacing and a full stop do not count; the first spelling stands."""

    def __init__(self, ontology: Ontology | None) -> None:
        self._ontology = ontology or Ontology(())
        self._known: dict[str, Label] = {}

    def __call__(self, text: str) -> Label:
        # Two IRIs may differ in case alone.
        if text in self._ontology:
            return self.of(text)
        if (key := label_key(text)) not in self._known:
            senses = self.senses(text)
            self._known[key] = self.of(senses[0]) if len(senses) == 1 else Label(tidy(text), tidy(text))
        return self._known[key]

    def __contains__(self, label: Label) -> bool:
        """Whether it is a concept of the ontology, and not a label of its own."""
        return label.concept in self._ontology

    def of(self, iri: str) -> Label:
        return Label(iri, self._ontology[iri].label)

    def stored(self, concept: str, name: str) -> Label:
        """A label that was resolved earlier, perhaps under another ontology."""
        return self.of(concept) if concept in self._ontology else self(name)

    def kept_from(self, before: "LabelResolver", concept: str, name: str) -> Label | None:
        """What to store in place of a label that an edit would turn into another concept, if it would."""
        meant, now = before.stored(concept, name).concept, self.stored(concept, name).concept
        if now == meant or meant not in before._ontology:
            return None
        if meant in self._ontology:
            return self.of(meant)
        return Label(meant, before.paths(meant)[0]) if now in self._ontology else None

    def name_for(self, concept: str, name: str) -> str:
        """What to write for a concept that was written as `name`: the same, unless that no longer means it."""
        if concept not in self._ontology or self(name).concept == concept:
            return name
        names = self._ontology[concept].label, " > ".join(self._ontology.path(concept))
        return next((other for other in names if self.senses(other) == [concept]), concept)

    def senses(self, text: str) -> list[str]:
        """The concepts that go by an IRI, a name, or a name after broader ones, as in "Insects > Crickets"."""
        if text.strip() in self._ontology:
            return [text.strip()]
        if named := self._named(text):
            return named
        *above, own = text.split(">")
        return [
            iri
            for iri in self._named(own)
            if all(self._ontology.ancestors(iri).keys() & self._named(name) for name in above)
        ]

    def paths(self, text: str) -> list[str]:
        return [" > ".join(self._ontology.path(iri)) for iri in self.senses(text)]

    def with_broader(self, concept: str) -> set[str]:
        return {concept, *(self._ontology.ancestors(concept) if concept in self._ontology else ())}

    def _named(self, text: str) -> list[str]:
        named = self._names.get(key := label_key(text), [])
        return [iri for iri in named if label_key(self._ontology[iri].label) == key] or named

    @cached_property
    def _names(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for concept in self._ontology:
            for key in set(map(label_key, (*concept.names, *concept.matches))):
                names[key].append(concept.iri)
        return names


def label_key(text: str) -> str:
    return tidy(unicodedata.normalize("NFKC", text).replace("_", " ")).casefold().removesuffix(".")
