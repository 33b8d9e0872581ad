"""Service matchmaking: scores every operation against a need by a weighted sum of similarities.

Those are cosines of names, descriptions and signatures, best matches of inputs and outputs, and TF-IDF cosines.
"""

from collections import defaultdict
from collections.abc import Container, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from truffler.language.encoder import Vectors, unit
from truffler.language.tfidf import CosineIndex
from truffler.language.vector_types import TransformerVectors
from truffler.services.entries import CatalogueEntry
from truffler.services.needs import MatchWeights, Need
from truffler.services.ontology_expansion import OntologyExpansion
from truffler.services.profiles import Profile, Side
from truffler.services.vectors import TextVectors
from truffler.types.signal import Signal

PARTS = ("name", "description", "signature", "inputs", "outputs", "words", "vocabulary", "neighbours")

_IN_A_FIELD = 0.9
"""A parameter that lies within another counts for this much."""
_RELATED = 0.6
"""The cosine from which two names are taken to be of one kind."""
_SHORTEST_ABBREVIATION, _ABBREVIATED = 3, 0.6
_CLOSE = 0.7
_POOL = 400
_NEIGHBOURS = 30
_SHARPNESS = 2


class OperationMatch(NamedTuple):
    entry: CatalogueEntry
    operation: int
    why: tuple[Signal, ...]


class Parameters:
    """The inputs, or the outputs, of every operation."""

    def __init__(self, sides: Sequence[Side], vectors: TextVectors, expander: OntologyExpansion | None) -> None:
        self._sides, self._vectors, self._expander = sides, vectors, expander
        # Each operation also holds the empty phrase, so that none is without one.
        held = [["", *side.main, *side.fields] for side in sides]
        self._places = {phrase: at for at, phrase in enumerate(dict.fromkeys(p for own in held for p in own))}
        self._table = vectors.of(list(self._places))
        self._held = np.array([self._places[phrase] for own in held for phrase in own])
        self._worth = np.array([w for s in sides for w in [0, *[1] * len(s.main), *[_IN_A_FIELD] * len(s.fields)]])
        self._starts = np.cumsum([0, *map(len, held)])[:-1]
        self._similarities: dict[str, Vectors] = {}

    def coverage(self, wanted: Side, lenience: float) -> Vectors:
        """For each operation, the mean similarity of each wanted parameter to its best counterpart."""
        best = np.array(
            [np.maximum.reduceat(self._similarity(p)[self._held] * self._worth, self._starts) for p in wanted.main]
        )
        lenient = (1 - lenience) * best + lenience * np.minimum(best / _RELATED, 1)
        return np.asarray(lenient.mean(axis=0), np.float32)

    def pairs(self, wanted: Side, row: int) -> str:
        """Which parameter of one operation answers to each of those wanted."""
        own, said = [*self._sides[row].main, *self._sides[row].fields], []
        for phrase in wanted.main[:4] if own else ():
            similarity = self._similarity(phrase)[[self._places[other] for other in own]]
            best = own[int(similarity.argmax())]
            said.append(
                phrase if best == phrase else f"{phrase} ~ {best}" if similarity.max() >= 0.4 else f"no {phrase}"
            )
        return ", ".join(said) or "none stated"

    def centre(self, side: Side) -> TransformerVectors:
        return unit(self._vectors.of(["", *side.main, *side.fields]).sum(axis=0))

    @cached_property
    def centres(self) -> Vectors:
        ends = [*self._starts[1:], len(self._held)]
        return unit(
            np.array([self._table[self._held[a:b]].sum(axis=0) for a, b in zip(self._starts, ends, strict=True)])
        )

    def _similarity(self, phrase: str) -> Vectors:
        if phrase not in self._similarities:
            similarity = self._table @ self._vectors.of([phrase])[0]
            self._by_spelling(phrase, similarity)
            for iri, worth in self._expander.related_concepts(phrase).items() if self._expander else ():
                places = self._by_concept.get(iri, [])
                similarity[places] = np.maximum(similarity[places], worth)
            self._similarities[phrase] = similarity
        return self._similarities[phrase]

    def _by_spelling(self, phrase: str, similarity: Vectors) -> None:
        """The model misses that "post code" is "postcode", and that programmers write "lat" for "latitude"."""
        joined = phrase.replace(" ", "")
        for length in range(_SHORTEST_ABBREVIATION if joined == phrase else len(joined), len(joined) + 1):
            places = self._by_letters.get(joined[:length], [])
            similarity[places] = np.maximum(similarity[places], 1 if length == len(joined) else _ABBREVIATED)

    @cached_property
    def _by_letters(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for phrase, place in self._places.items():
            places[phrase.replace(" ", "")].append(place)
        return places

    @cached_property
    def _by_concept(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for phrase, place in self._places.items():
            for iri in self._expander.concepts_in(phrase) if self._expander else ():
                places[iri].append(place)
        return places


class ServiceMatcher:
    def __init__(
        self, entries: Sequence[CatalogueEntry], vectors: TextVectors, expander: OntologyExpansion | None
    ) -> None:
        """There must be at least one entry."""
        self._entries, self._vectors, self._expander = entries, vectors, expander
        self._profiles = profiles = [profile for entry in entries for profile in entry.profiles]
        self._starts = np.cumsum([0, *(len(entry.profiles) for entry in entries)])
        self._names = vectors.of([profile.name for profile in profiles])
        self._descriptions = vectors.of([profile.description or profile.name for profile in profiles])
        self._signatures = vectors.of([p.signature or p.description or p.name for p in profiles])
        self._inputs = Parameters([profile.inputs for profile in profiles], vectors, expander)
        self._outputs = Parameters([profile.outputs for profile in profiles], vectors, expander)
        self._words = CosineIndex([profile.terms for profile in profiles])
        self._vocabularies = CosineIndex([profile.vocabularies for profile in profiles])

    def rank(self, need: Need, limit: int, least: float = -np.inf, named: Container[int] = ()) -> list[OperationMatch]:
        """A service scores the mean, over the operations wanted, of its best operation for each.

        One that scores under `least` is left out, unless its entry's id is among those `named`.
        """
        values, weights, rows = [], [], []
        for profile in need.profiles:
            parts, shares = self._parts(profile, need.weights)
            scores = shares @ parts
            best = [a + int(scores[a:b].argmax()) for a, b in zip(self._starts, self._starts[1:], strict=False)]
            values.append(parts[:, best] * shares[:, None])
            weights.append(shares)
            rows.append(best)
        gains, shares = np.mean(values, axis=0), np.mean(weights, axis=0)
        strongest = np.sum(values, axis=1).argmax(axis=0)
        matches, totals = [], gains.sum(axis=0)
        order = np.argsort(-totals, kind="stable").tolist()
        for at in [at for at in order if totals[at] >= least or self._entries[at].id in named][:limit]:
            profile, row = need.profiles[strongest[at]], rows[strongest[at]][at]
            why = tuple(
                Signal(self._reason(part, profile, row), round(float(gain / share), 4), round(float(share), 4))
                for part, gain, share in zip(PARTS, gains[:, at], shares, strict=True)
                if share
            )
            matches.append(OperationMatch(self._entries[at], int(row - self._starts[at]), why))
        return matches

    def features(self, rows: NDArray[np.int64] | slice) -> Vectors:
        """One unit vector for each operation, by which operations are compared with each other."""
        parts = [
            1.5 * self._signatures[rows],
            self._names[rows],
            0.7 * self._descriptions[rows],
            self._inputs.centres[rows],
            self._outputs.centres[rows],
        ]
        return unit(np.hstack(parts))

    def _parts(self, wanted: Profile, weights: MatchWeights) -> tuple[Vectors, Vectors]:
        """Each part's score for each operation, and the share of each part. What is not asked for has none."""
        name, description, signature = self._vectors.of([wanted.name, wanted.description, wanted.signature])
        words = wanted.terms + (self._expander.synonyms(wanted.terms) if self._expander else [])
        parts = np.zeros((len(PARTS), len(self._profiles)), np.float32)
        parts[:3] = self._names @ name, self._descriptions @ description, self._signatures @ signature
        for at, known, side in ((3, self._inputs, wanted.inputs), (4, self._outputs, wanted.outputs)):
            if side.main:
                parts[at] = known.coverage(side, weights.lenience)
        if wanted.outputs.main and weights.lenience:
            parts[4] = (2 * parts[4] + self._outputs.centres @ self._outputs.centre(wanted.outputs)) / 3
        parts[5:7] = self._words.cosines(words), self._vocabularies.cosines(wanted.vocabularies)
        asked = (*wanted[1:4], wanted.inputs.main, wanted.outputs.main, words, wanted.vocabularies)
        shares = np.array([weight * bool(part) for weight, part in zip(weights, asked, strict=False)] + [0], np.float32)
        shares /= max(shares.sum(), 1e-9)
        if weights.neighbours:
            parts[-1] = self._among_neighbours(shares @ parts)
            shares *= 1 - weights.neighbours
            shares[-1] = weights.neighbours
        return parts, shares

    def _among_neighbours(self, scores: Vectors) -> Vectors:
        """Operations that are much alike answer the same needs, so each borrows from those nearest to it."""
        pool = np.argsort(-scores, kind="stable")[:_POOL]
        features = self.features(pool)
        similarity = np.maximum(features @ features.T, 0)
        nearest = np.argsort(-similarity, axis=1)[:, :_NEIGHBOURS]
        pull = np.take_along_axis(similarity, nearest, axis=1) ** _SHARPNESS
        smoothed = scores.copy()
        smoothed[pool] = (pull * scores[pool][nearest]).sum(axis=1) / np.maximum(pull.sum(axis=1), 1e-9)
        # A close match needs no support, and a copy of the example must come first.
        certainty = np.clip((scores - _CLOSE) / (1 - _CLOSE), 0, 1)
        return np.asarray(smoothed + (scores - smoothed) * certainty, np.float32)

    def _reason(self, part: str, wanted: Profile, row: int) -> str:
        if part == "inputs":
            return f"inputs: {self._inputs.pairs(wanted.inputs, row)}"
        if part == "outputs":
            return f"outputs: {self._outputs.pairs(wanted.outputs, row)}"
        return {"vocabulary": "annotated from the same ontologies", "neighbours": "similar operations"}.get(part, part)
