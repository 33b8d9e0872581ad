"""Places themes under the concepts of an ontology that exists already."""

from collections import Counter

import numpy as np

from truffler.language.encoder import Encoder
from truffler.ontology.senses import ConceptLookup
from truffler.organise.learning.themes import Documents, Theme, ThemeVectors
from truffler.types.concept import Ontology

# Cosines with a concept's description.
_SAME_SENSE, _BELONGS, _AKIN = 0.3, 0.37, 0.33
_RIVALS = 3
# Shares of documents.
_COVERS, _ONE_SUBJECT, _NEARLY_ALL = 0.5, 0.7, 0.8
_STRONG = 0.4


class HeadingFinder:
    """Finds for a theme the concept that it is, or the one that it falls under."""

    def __init__(self, ontology: Ontology, encoder: Encoder | None, embeddings: ThemeVectors | None) -> None:
        self.ontology = ontology
        self._lookup = ConceptLookup(ontology, encoder)
        self._embeddings = embeddings
        self._iris = [concept.iri for concept in ontology]
        self._rows = {iri: row for row, iri in enumerate(self._iris)}
        if encoder and embeddings:
            self._vectors = encoder.encode([self._lookup.description(concept) for concept in ontology], 64)
            self._nearest = np.argsort(-embeddings.documents @ self._vectors.T)[:, :_RIVALS]
            count = len(self._nearest)
            self._main_subject = self._lowest(self._held(np.arange(count)), _ONE_SUBJECT * count)
            """In a collection on one subject, that subject: it takes in whatever has no better place."""

    def knows(self, label: str) -> bool:
        return self._lookup.exact(label) is not None

    def named(self, label: str, theme: Theme) -> str | None:
        """The concept that goes by this label, in the sense that the theme's documents give it."""
        senses = mention.senses if (mention := self._lookup.exact(label)) else ()
        if self._embeddings is None or not senses:
            return senses[0] if len(senses) == 1 else None
        fits = self._vectors[[self._rows[iri] for iri in senses]] @ self._embeddings.centre(theme.documents)
        return senses[fits.argmax()] if fits.max() >= _SAME_SENSE else None

    def over(self, label: str, theme: Theme) -> str | None:
        """The concept nearest to the theme, or the lowest above that one which holds most of its documents."""
        if self._embeddings is None:
            return next((m.senses[0] for m in self._lookup.mentions(label) if m.decided and m.fit == "part"), None)
        by_name = self._vectors @ self._embeddings.terms[theme.term]
        fits = (by_name + self._vectors @ self._embeddings.centre(theme.documents)) / 2
        held = self._held(theme.documents)
        for row in np.argsort(-fits)[:_RIVALS]:
            if fits[row] >= _BELONGS and by_name[row] >= _AKIN:
                for iri in (self._iris[row], *self.ontology.ancestors(self._iris[row])):
                    if held[iri] >= _COVERS * len(theme.documents):
                        return iri
        if theme.score >= _STRONG and (plain := self._lowest(held, _NEARLY_ALL * len(theme.documents))):
            return plain if self._main_subject not in self.ontology.descendants(plain) else self._main_subject
        return self._main_subject

    def _held(self, documents: Documents) -> Counter[str]:
        """For each concept, how many of the documents are near it or near one under it."""
        held: Counter[str] = Counter()
        for rows in self._nearest[documents]:
            own = {self._iris[row] for row in rows}
            held.update(own.union(*map(self.ontology.ancestors, own)))
        return held

    def _lowest(self, held: Counter[str], least: float) -> str | None:
        enough = [iri for iri in held if held[iri] >= least]
        return max(enough, key=lambda iri: (self.ontology.depth(iri), held[iri], iri), default=None)
