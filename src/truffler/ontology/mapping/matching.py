"""Decides which pairs are equivalent, and places the rest under one another."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Literal

from truffler.language.encoder import Encoder
from truffler.ontology.mapping.evidence import Evidence, OntologyComparison, Pair
from truffler.ontology.names import keys
from truffler.types.concept import Concept, Correspondence, Ontology, Property
from truffler.types.progress import Progress, silent

THRESHOLD = 0.35

STATED = "the same IRI, or a stated match"
SAME_NAME = "the same name"
SIMILAR = "a like name in a like place"
LONGER_NAME = "one name is the other with more words"
THROUGH_PARENT = "its parent is equivalent"

_BY_NAME_ALONE = 0.6
# Under this cosine, the neighbours of two namesakes are about different things.
_APART = 0.4
_NO_SIMPLE_HEAD = re.compile(r"(?i)[,&(/]|\b(?:and|or|of|for|in|on|to|by|with|from|non|not?)\b")

Part = Concept | Property
Confidences = dict[Pair, tuple[float, str]]


def map_ontologies(
    source: Ontology, target: Ontology, encoder: Encoder | None, progress: Progress = silent
) -> list[Correspondence]:
    """Equivalences, one to one and surest first, and then a broader concept for those that have no equivalent."""
    comparison = OntologyComparison(source, target, encoder, progress)
    odds = _concept_odds if encoder else _concept_odds_by_spelling
    concepts = _equivalents([*source], [*target], comparison.concepts(), odds)
    evidence = comparison.properties({found.source: found.target for found in concepts})
    properties = _equivalents([*source.properties], [*target.properties], evidence, _property_odds)
    narrower = _placed(source, target, {found.source: found for found in concepts})
    broader = _placed(target, source, {found.target: _reversed(found) for found in concepts})
    return [*concepts, *properties, *narrower, *map(_reversed, broader)]


# The weights are logistic regressions, rounded, on the development data of bench/ontology_map.py.
def _concept_odds(e: Evidence) -> float:
    are_homonyms = not e.above and e.beside < _APART
    return _concept_odds_by_spelling(e) - 0.5 - 2.5 * are_homonyms


def _concept_odds_by_spelling(e: Evidence) -> float:
    return 1.2 * e.same_name + 1.1 * e.names + 7.5 * e.lead + 1.3 * e.above + 3.1 * e.below + 2.8 * e.beside - 7.0


def _property_odds(e: Evidence) -> float:
    return 1.8 * e.words + 3.5 * e.lead + 2.0 * e.above + 1.3 * e.below + 4.4 * e.beside - 8.9


def _equivalents(
    ours: list[Part], theirs: list[Part], evidence: dict[Pair, Evidence], odds: Callable[[Evidence], float]
) -> list[Correspondence]:
    confidences: Confidences = {
        pair: (1 / (1 + math.exp(-odds(found))), SAME_NAME if found.same_name else SIMILAR)
        for pair, found in evidence.items()
    }
    known_as = {iri: part.iri for part in theirs for iri in part.matches} | {part.iri: part.iri for part in theirs}
    for part in ours:
        for iri in known_as.keys() & {part.iri, *part.matches}:
            confidences[part.iri, known_as[iri]] = (1.0 if known_as[iri] == part.iri else 0.999, STATED)
    free = [{part.iri: part for part in side} for side in (ours, theirs)]
    chosen = []
    for (one, other), (confidence, reason) in sorted(confidences.items(), key=lambda item: (-item[1][0], item[0])):
        if confidence >= THRESHOLD and one in free[0] and other in free[1]:
            chosen.append(_correspondence(free[0].pop(one), free[1].pop(other), "=", confidence, reason))
    return chosen


def _placed(ours: Ontology, theirs: Ontology, same: dict[str, Correspondence]) -> Iterator[Correspondence]:
    """For each of our concepts with no equivalent, the most specific of theirs that is known to be broader."""
    by_words: dict[tuple[str, ...], list[str]] = {}
    for concept in theirs:
        by_words.setdefault(tuple(keys(concept.label)), []).append(concept.iri)
    for concept in ours:
        if concept.iri in same:
            continue
        parents = [same[iri] for iri in concept.broader if iri in same]
        inherited = {same[iri].target for iri in ours.ancestors(concept.iri) if iri in same}
        below = {same[iri].target for iri in ours.descendants(concept.iri) if iri in same}
        # A name alone is trusted only where the hierarchies bear it out, or for a top concept, which has no other clue.
        named = [
            iri
            for iri in _by_head(concept.label, by_words)
            if iri not in below and (not concept.broader or inherited & theirs.ancestors(iri).keys())
        ]
        if named:
            yield _correspondence(concept, theirs[named[0]], "<", _BY_NAME_ALONE, LONGER_NAME)
        for parent in parents:
            if not (named and parent.target in (named[0], *theirs.ancestors(named[0]))):
                yield _correspondence(concept, theirs[parent.target], "<", 0.9 * parent.confidence, THROUGH_PARENT)


def _by_head(label: str, by_words: dict[tuple[str, ...], list[str]]) -> Iterator[str]:
    """The concepts named by the label's last words: a "sea bird" is a "bird"."""
    words = () if _NO_SIMPLE_HEAD.search(label) else tuple(keys(label))
    for start in range(1, len(words)):
        if len(named := by_words.get(words[start:], [])) == 1:
            yield named[0]


def _correspondence(
    one: Part, other: Part, relation: Literal["=", "<"], confidence: float, reason: str
) -> Correspondence:
    kind: Literal["concept", "property"] = "concept" if isinstance(one, Concept) else "property"
    return Correspondence(one.iri, other.iri, relation, round(confidence, 2), one.label, other.label, kind, reason)


def _reversed(found: Correspondence) -> Correspondence:
    return replace(
        found,
        source=found.target,
        target=found.source,
        source_label=found.target_label,
        target_label=found.source_label,
        relation="=" if found.relation == "=" else ">",
    )
