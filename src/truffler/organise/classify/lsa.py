"""The methods `lsa` and `lsa-ontology`: SVD of term counts, and margins in that space. Neither uses the encoder."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from truffler.language.encoder import Vectors
from truffler.language.lsa import Lsa
from truffler.language.words import terms
from truffler.organise.classify.scorer import softmax
from truffler.organise.classify.svm import fit_margins
from truffler.organise.joint_space import JointSpace
from truffler.organise.samples import Arrays, Sample
from truffler.types.concept import Ontology
from truffler.types.progress import Progress

_DIMENSIONS = 300
_COST = 1.0
_TEMPERATURE = 0.22
_LONGEST_NAME = 4


class ConceptTerms:
    """Adds to a text's terms each concept that it names, and those above: "kiwi" and "emu" then share "Birds"."""

    def __init__(self, ontology: Ontology | None) -> None:
        senses: dict[tuple[str, ...], list[set[str]]] = defaultdict(list)
        for concept in ontology or ():
            line = {f"<{iri}>" for iri in (concept.iri, *(ontology.ancestors(concept.iri) if ontology else ()))}
            for name in {tuple(terms(label.text, label.language or "en")) for label in concept.labels}:
                senses[name].append(line)
        # A name with several senses says only what they have in common.
        self._concepts = {name: sorted(set.intersection(*lines)) for name, lines in senses.items() if name}
        self._starts = {name[0] for name in self._concepts}

    def __call__(self, found: list[str]) -> list[str]:
        starts = (at for at, term in enumerate(found) if term in self._starts)
        runs = (tuple(found[at:end]) for at in starts for end in range(at + 1, min(at + _LONGEST_NAME, len(found)) + 1))
        return found + [concept for run in runs for concept in self._concepts.get(run, ())]


@dataclass(frozen=True, eq=False)
class LsaClassifier:
    enrich: ConceptTerms
    lsa: Lsa
    weights: Vectors
    intercepts: Vectors

    @classmethod
    def fit(cls, samples: Sequence[Sample], members: Vectors, ontology: Ontology | None, progress: Progress) -> Self:
        enrich = ConceptTerms(ontology)
        texts = [enrich(sample.terms) for sample in samples]
        lsa = Lsa.fit(texts, _DIMENSIONS, 30_000)
        return cls(enrich, lsa, *fit_margins(lsa.transform(texts), members, _COST, progress))

    def confidences(self, samples: Sequence[Sample]) -> Vectors:
        places = self.lsa.transform(self.enrich(sample.terms) for sample in samples)
        return softmax(places @ self.weights + self.intercepts, _TEMPERATURE)

    def term_shares(self, sample: Sample, label: int) -> dict[str, float]:
        return JointSpace(self.lsa, 0).term_shares(sample, self.weights[:, label])

    def arrays(self) -> Arrays:
        return self.lsa.arrays() | {"weights": self.weights, "intercepts": self.intercepts}

    @classmethod
    def from_arrays(cls, arrays: Arrays, ontology: Ontology | None) -> Self:
        return cls(ConceptTerms(ontology), Lsa.from_arrays(arrays), arrays["weights"], arrays["intercepts"])
