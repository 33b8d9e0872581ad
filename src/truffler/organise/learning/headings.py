"""Places themes under the concepts of an ontology that exists already."""

from collections import Counter

import numpy as np

from truffler.language.encoder import Encoder
from truffler.model.concept import Ontology
from truffler.ontology.senses import Lookup
from truffler.organise.learning.themes import Meanings, Theme

# Cosines with a concept's description.
_SAME_SENSE, _BELONGS = 0.3, 0.4
_RIVALS = 3
_COVERS = 0.5


class Headings:
    def __init__(self, ontology: Ontology, encoder: Encoder | None, meanings: Meanings | None) -> None:
        self.ontology = ontology
        self._lookup = Lookup(ontology, encoder)
        self._meanings = meanings
        self._iris = [concept.iri for concept in ontology]
        self._rows = {iri: row for row, iri in enumerate(self._iris)}
        if encoder and meanings:
            self._vectors = encoder.encode([self._lookup.description(concept) for concept in ontology], 64)
            self._nearest = np.argsort(-meanings.documents @ self._vectors.T)[:, :_RIVALS]

    def named(self, label: str, theme: Theme) -> str | None:
        """The concept that goes by this label, in the sense that the theme's documents give it."""
        senses = mention.senses if (mention := self._lookup.exact(label)) else ()
        if self._meanings is None or not senses:
            return senses[0] if len(senses) == 1 else None
        fits = self._vectors[[self._rows[iri] for iri in senses]] @ self._meanings.centre(theme.documents)
        return senses[fits.argmax()] if fits.max() >= _SAME_SENSE else None

    def over(self, label: str, theme: Theme) -> str | None:
        """The concept nearest to the theme, or the lowest above that one which holds most of its documents."""
        if self._meanings is None:
            return next((m.senses[0] for m in self._lookup.mentions(label) if m.decided and m.fit == "part"), None)
        fits = self._vectors @ (self._meanings.terms[theme.term] + self._meanings.centre(theme.documents)) / 2
        if fits.max() < _BELONGS:
            return None
        held: Counter[str] = Counter()
        for rows in self._nearest[theme.documents]:
            own = {self._iris[row] for row in rows}
            held.update(own.union(*map(self.ontology.ancestors, own)))
        nearest = self._iris[fits.argmax()]
        line = (nearest, *self.ontology.ancestors(nearest))
        return next((iri for iri in line if held[iri] >= _COVERS * len(theme.documents)), None)
