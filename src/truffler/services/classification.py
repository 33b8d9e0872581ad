"""Assigns each service the leaf concepts of the collection's ontology whose embeddings are nearest to its own."""

from functools import cached_property
from typing import cast

import numpy as np

from truffler.language.encoder import NO_MODEL, Vectors, load_encoder
from truffler.language.vector_types import TableVectors, TransformerVectors
from truffler.language.words import stems, terms, words
from truffler.services.vectors import TextVectors, spelled
from truffler.store.concepts import ConceptTable
from truffler.store.store import Store
from truffler.types.document import Assignment

_FEW_CONCEPTS, _SHORTLIST = 2000, 40
"""In a larger ontology, token vectors choose the concepts that the transformer compares."""
_LEAST_SIMILARITY = 0.15
_UNDER_ASSIGNED = 0.15
"""The head start of the concepts at or below those that the classifier gave the document."""


class ServiceClassifier:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._ontology = ontology = ConceptTable(store.database).load()
        self._leaves = [concept for concept in ontology if not ontology.narrower(concept.iri)] if ontology else []
        self._places = {concept.iri: place for place, concept in enumerate(self._leaves)}
        self._texts = [
            f"{', '.join(concept.names_in(concept.labels[0].language))}. {concept.definition[:200]}"
            for concept in self._leaves
        ]
        self._vectors = TextVectors(store)

    def concepts(self, document: int, gist: str) -> tuple[Assignment, ...]:
        """The best one, and a second if it is as good. None where nothing in the ontology is near."""
        if not self._leaves:
            return ()
        bonus = self._bonus(document)
        if len(self._leaves) <= _FEW_CONCEPTS:
            places, vectors = np.arange(len(self._leaves)), self._all_vectors
        else:
            places = np.argsort(-(self._table_vectors @ self._encode_by_table([gist])[0] + bonus))[:_SHORTLIST]
            vectors = self._kept_vectors([self._texts[place] for place in places])
        scores = vectors @ self._vectors.of([gist])[0] + bonus[places]
        best = [at for at in np.argsort(-scores)[:2] if scores[at] >= max(_LEAST_SIMILARITY, 0.95 * scores.max())]
        return tuple(self._assignment(places[at], float(scores[at]), gist) for at in best)

    @cached_property
    def _all_vectors(self) -> TransformerVectors:
        return self._kept_vectors(self._texts)

    def _kept_vectors(self, texts: list[str]) -> TransformerVectors:
        self._vectors.keep(texts)
        return self._vectors.of(texts)

    def _bonus(self, document: int) -> Vectors:
        bonus = np.zeros(len(self._leaves), np.float32)
        query = "select concept, confidence from assignments where document = ? order by rank desc"
        for iri, confidence in self._store.database.execute(query, document).fetchall():
            if self._ontology and iri in self._ontology:
                below = (iri, *self._ontology.descendants(iri))
                bonus[[self._places[leaf] for leaf in below if leaf in self._places]] = _UNDER_ASSIGNED * confidence
        return bonus

    def _assignment(self, place: int, score: float, gist: str) -> Assignment:
        concept, wanted, own = self._leaves[place], set(terms(self._texts[place])), words(gist)
        shared = dict.fromkeys(word for word, stem in zip(own, stems(own), strict=True) if stem in wanted)
        return Assignment(concept.label, concept.iri, round(min(score, 1), 3), tuple(shared)[:5])

    @cached_property
    def _table_vectors(self) -> TableVectors:
        return self._encode_by_table(self._texts)

    def _encode_by_table(self, texts: list[str]) -> TableVectors:
        encoder = load_encoder(self._store.model or NO_MODEL)
        return encoder.encode_by_table(texts) if encoder else cast(TableVectors, spelled(texts))
