"""Pairs that may be equivalent, each with the evidence for it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import cast

import numpy as np

from truffler.language.encoder import Encoder, unit
from truffler.language.vector_types import TransformerVectors
from truffler.ontology.mapping.name_similarity import Name, NameSimilarity
from truffler.types.concept import Ontology, Property
from truffler.types.progress import Progress

Pair = tuple[str, str]

_NEIGHBOURS = 6
_ROWS_A_BATCH = 500
_KIN = 10
_CLEAR_LEAD = 0.3
_UNKNOWN = 0.5


@dataclass(slots=True)
class Evidence:
    """Each figure is at most 1."""

    same_name: bool
    words: float
    """How alike the names are, word by word."""
    meaning: float
    """The cosine of the whole names."""
    lead: float = 0.0
    """How far the pair is ahead of the best other match for either of the two."""
    above: float = 0.0
    """For concepts, how well what is above them agrees; for properties, their domains."""
    below: float = 0.0
    """For concepts, how well what is under them agrees; for properties, their ranges."""
    beside: float = 0.0
    """For concepts, how well their siblings agree; for properties, the statements that they make."""

    @property
    def names(self) -> float:
        return 0.6 * self.words + 0.4 * self.meaning


class OntologyComparison:
    """Finds candidate pairs of two ontologies by their names, and scores their names and neighbourhoods."""

    def __init__(self, source: Ontology, target: Ontology, encoder: Encoder | None, progress: Progress) -> None:
        self._sides = (source, target)
        self._encoder = encoder
        self._progress = progress
        self._known: dict[str, TransformerVectors] = {}
        self.similarity = NameSimilarity(source, target, encoder)
        self._above = [{c.iri: [*side.ancestors(c.iri)][:_KIN] for c in side} for side in self._sides]

    def concepts(self) -> dict[Pair, Evidence]:
        found = self._by_name(list(self._above[0]), list(self._above[1]), self._above)
        (below, beside), (their_below, their_beside) = self._surroundings(0), self._surroundings(1)
        over = [
            {c.iri: [*above[c.iri], *c.related][:_KIN] for c in side}
            for side, above in zip(self._sides, self._above, strict=True)
        ]
        for (ours, theirs), evidence in found.items():
            pairs = product(over[0][ours], over[1][theirs])
            evidence.above = max((found[pair].words if pair in found else 0 for pair in pairs), default=_UNKNOWN)
            evidence.below = float(below[ours] @ their_below[theirs])
            evidence.beside = float(beside[ours] @ their_beside[theirs])
        scores = {pair: e.names + 0.1 * e.above + 0.3 * (e.below + e.beside) for pair, e in found.items()}
        key, names = self.similarity.key, self.similarity.names
        for ours, theirs in found:
            # Synonyms are often loose, so an equal label outranks an equal synonym.
            scores[ours, theirs] += 0.15 * (key(names[0][ours][0]) == key(names[1][theirs][0]))
        _set_leads(found, scores)
        # Unless both hang from the same branch, "sea-going ships" are a kind of "ships", however alike the two are.
        return {
            (a, b): e
            for (a, b), e in found.items()
            if e.same_name or e.above > _UNKNOWN or not self.similarity.narrows(names[0][a][0], names[1][b][0])
        }

    def properties(self, same: Mapping[str, str]) -> dict[Pair, Evidence]:
        """`same` holds the source's concepts that have an equivalent in the target."""
        links = [{link.iri: link for link in side.properties} for side in self._sides]
        around = [
            {iri: [end for end in link.domain + link.range if end in side] for iri, link in own.items()}
            for side, own in zip(self._sides, links, strict=True)
        ]
        found = self._by_name(list(links[0]), list(links[1]), around)
        found = {pair: e for pair, e in found.items() if _comparable(links[0][pair[0]], links[1][pair[1]])}
        for (ours, theirs), evidence in found.items():
            one, other = links[0][ours], links[1][theirs]
            evidence.above = self._ends(one.domain, other.domain, same)
            evidence.below = self._ends(one.range, other.range, same)
            statements = self._vectors([self._statement(0, one), self._statement(1, other)])
            evidence.beside = float(statements[0] @ statements[1])
        own = {pair: evidence.words for pair, evidence in found.items()}
        for (ours, theirs), evidence in found.items():
            # Two properties are the same if their inverses are.
            inverses = product(links[0][ours].inverse, links[1][theirs].inverse)
            evidence.words = max([evidence.words, *(own.get(pair, 0) for pair in inverses)])
        _set_leads(found, {pair: e.names + min(e.above, e.below) + e.beside for pair, e in found.items()})
        return found

    def _by_name(
        self, ours: list[str], theirs: list[str], around: Sequence[Mapping[str, list[str]]]
    ) -> dict[Pair, Evidence]:
        similarity, names = self.similarity, self.similarity.names
        if not ours or not theirs:
            return {}
        by_key = defaultdict(list)
        for iri in theirs:
            for name in names[1][iri]:
                by_key[similarity.key(name)].append(iri)
        same = {(a, b) for a in ours for name in names[0][a] for b in by_key[similarity.key(name)][: 10 * _KIN]}
        cosines = dict.fromkeys(sorted(same), 1.0)
        for pair, cosine in self._nearest(ours, theirs):
            cosines[pair] = max(cosine, cosines.get(pair, 0))
        found = {}
        for done, ((a, b), cosine) in enumerate(cosines.items(), 1):
            implied = [word for n, iri in enumerate((a, b)) for near in around[n][iri] for word in names[n][near][0]]
            found[a, b] = Evidence((a, b) in same, similarity.of_names(names[0][a], names[1][b], implied), cosine)
            if done % 1000 == 0:
                self._progress("Comparing", done, len(cosines))
        return found

    def _nearest(self, ours: list[str], theirs: list[str]) -> Iterator[tuple[Pair, float]]:
        """For each name on either side, the few most like it on the other, so that not all pairs need be compared."""
        names = self.similarity.names
        rows = [[(iri, name) for iri in side for name in names[n][iri][:3]] for n, side in enumerate((ours, theirs))]
        vectors = self._vectors([name for side in rows for _, name in side])
        sides = vectors[: len(rows[0])], vectors[len(rows[0]) :]
        for near, far in ((0, 1), (1, 0)):
            count = min(_NEIGHBOURS, len(rows[far]))
            for start in range(0, len(rows[near]), _ROWS_A_BATCH):
                cosines = sides[near][start : start + _ROWS_A_BATCH] @ sides[far].T
                for row, columns in enumerate(np.argpartition(-cosines, count - 1)[:, :count]):
                    for column in columns:
                        one, other = rows[near][start + row][0], rows[far][column][0]
                        yield (other, one) if near else (one, other), float(cosines[row, column])

    def _vectors(self, names: list[Name]) -> TransformerVectors:
        texts = [" ".join(name) for name in names]
        new = [text for text in dict.fromkeys(texts) if text not in self._known]
        for start in range(0, len(new), _ROWS_A_BATCH):
            self._progress("Reading names", start, len(new))
            batch = new[start : start + _ROWS_A_BATCH]
            vectors = self._encoder.encode(batch, 32) if self._encoder else _spelling_vectors(batch)
            self._known.update(zip(batch, vectors, strict=True))
        return cast(TransformerVectors, np.array([self._known[text] for text in texts]))

    def _surroundings(self, side: int) -> tuple[dict[str, TransformerVectors], dict[str, TransformerVectors]]:
        """For each concept, a vector for it with all that is under it, and one for its parents and siblings."""
        ontology = self._sides[side]
        iris = [concept.iri for concept in ontology]
        own = dict(zip(iris, self._vectors([self.similarity.names[side][iri][0] for iri in iris]), strict=True))
        family = {iri: np.sum([own[member] for member in (iri, *ontology.narrower(iri))], axis=0) for iri in iris}
        tops = np.sum([own[iri] for iri in ontology.roots], axis=0)
        below = {iri: unit(np.sum([own[n] for n in (iri, *ontology.descendants(iri))], axis=0)) for iri in iris}
        beside = {
            c.iri: unit(np.sum([family[iri] - own[c.iri] for iri in c.broader] or [tops - own[c.iri]], axis=0))
            for c in ontology
        }
        return below, beside

    def _statement(self, side: int, link: Property) -> Name:
        names = self.similarity.names[side]
        subject, value = (
            [word for iri in end[:1] for word in names.get(iri, [()])[0]] for end in (link.domain, link.range)
        )
        return (*subject, link.label.lower(), *value)

    def _ends(self, ours: Sequence[str], theirs: Sequence[str], same: Mapping[str, str]) -> float:
        """How well two domains, or two ranges, agree."""
        if not ours or not theirs:
            return 0.75
        if ours[0] not in self._sides[0] and theirs[0] not in self._sides[1]:
            return 1.0 if set(ours) & set(theirs) else 0.75

        above = [{iri: self._above[n].get(iri, []) for iri in end} for n, end in enumerate((ours, theirs))]

        def fit(one: str, other: str) -> float:
            if same.get(one) == other:
                return 1.0
            raised = {same.get(iri) for iri in above[0][one]}
            if other in raised or same.get(one) in above[1][other]:
                return 0.6
            return 0.3 if raised.intersection(above[1][other]) else 0.0

        table = np.array([[fit(one, other) for other in theirs] for one in ours])
        return float(table.max(axis=0).mean() + table.max(axis=1).mean()) / 2


def _comparable(one: Property, other: Property) -> bool:
    return {one.kind, other.kind} != {"data", "object"}


def _spelling_vectors(texts: list[str]) -> TransformerVectors:
    """What stands in for meaning when there is no model."""
    from sklearn.feature_extraction.text import HashingVectorizer

    trigrams = HashingVectorizer(analyzer="char_wb", ngram_range=(3, 3), n_features=512)
    return unit(cast(TransformerVectors, trigrams.transform(texts).toarray()))


def _set_leads(found: dict[Pair, Evidence], scores: dict[Pair, float]) -> None:
    best: list[dict[str, list[Pair]]] = [defaultdict(list), defaultdict(list)]
    for pair in sorted(scores, key=lambda pair: -scores[pair]):
        best[0][pair[0]].append(pair)
        best[1][pair[1]].append(pair)
    for pair, evidence in found.items():
        rivals = [scores[rival] for n in (0, 1) for rival in best[n][pair[n]][:2] if rival != pair]
        evidence.lead = min(scores[pair] - max(rivals, default=_UNKNOWN), _CLEAR_LEAD)
