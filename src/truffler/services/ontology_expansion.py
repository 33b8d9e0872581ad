"""What an ontology knows of the names of parameters: synonyms, and narrower and broader concepts."""

from collections import defaultdict

from truffler.language.words import terms
from truffler.reading.services.as_text import concept_name
from truffler.types.concept import Ontology

_NARROWER, _BROADER = 0.9, 0.75
_MAX_STEPS = 3
_LONGEST_NAME = 4


class OntologyExpansion:
    def __init__(self, ontology: Ontology) -> None:
        self._ontology = ontology
        self._named: dict[str, list[str]] = defaultdict(list)
        for concept in ontology:
            for name in (*concept.names, *map(concept_name, (concept.iri, *concept.matches))):
                self._named[" ".join(terms(name))].append(concept.iri)
        self._named.pop("", None)

    def concepts_in(self, phrase: str) -> list[str]:
        """Those with the longest name that stands in the phrase."""
        own = terms(phrase)
        for length in range(min(len(own), _LONGEST_NAME), 0, -1):
            runs = (" ".join(own[start : start + length]) for start in range(len(own) - length + 1))
            if found := [iri for run in runs for iri in self._named.get(run, ())]:
                return found
        return []

    def related_concepts(self, phrase: str) -> dict[str, float]:
        """The concepts that could stand for the phrase, each with how well."""
        related: dict[str, float] = {}
        for iri in self.concepts_in(phrase):
            for others, loss in (
                ({iri: 0} | self._ontology.descendants(iri), _NARROWER),
                (self._ontology.ancestors(iri), _BROADER),
            ):
                for other, steps in others.items():
                    if steps <= _MAX_STEPS:
                        related[other] = max(related.get(other, 0), 0.95 * loss**steps)
        return related

    def synonyms(self, own: list[str]) -> list[str]:
        """The terms of the other names of the concepts that these terms name."""
        runs = (" ".join(own[at : at + length]) for at in range(len(own)) for length in range(1, _LONGEST_NAME + 1))
        concepts = (self._ontology[iri] for run in dict.fromkeys(runs) for iri in self._named.get(run, ()))
        return [term for concept in concepts for term in terms(" ".join((concept.label, *concept.synonyms)))]
