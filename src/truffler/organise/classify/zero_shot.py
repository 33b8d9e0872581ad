"""Classifying with no examples: by nearness to each concept's description, and then to its other documents.

The collection's mean is not taken from the vectors. That gains a point on a general collection, but in a focused one
the mean is the topic, and accuracy falls from 0.72 to 0.23.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack
from scipy.special import expit

from truffler.language.encoder import Encoder, Vectors, unit
from truffler.language.tfidf import TfIdf
from truffler.language.vector_types import TableVectors, TransformerVectors
from truffler.language.words import terms
from truffler.organise.classify.examples import Example
from truffler.organise.classify.labels import Label
from truffler.organise.classify.scorer import packed, prefixed, softmax, under, unpacked
from truffler.organise.joint_space import JointSpace
from truffler.organise.samples import Arrays, Sample
from truffler.types.concept import Ontology

_ROUNDS = 5
_TEMPERATURE = 0.04
_BROADER_COSTS = 0.05
"""A concept that has narrower ones must fit this much better than they do."""
_NAMES, _NAMES_ALONE = 0.2, 2.0
"""The weight of the TF-IDF cosine with a concept's names: beside the encoder's cosine, and with no model."""
_COINED = 0.1
"""The part of that for a label that a correction made up: to mention "history" is not to be like its document."""
_PEERS, _HALF_TRUST = 1.5, 300
"""The weight of a concept's centroid against its description, and the number of documents at which it is half that."""
_DESCRIPTION_COUNTS, _CORRECTION_COUNTS = 2, 3
"""In a concept's centroid, its description and each correction count as so many documents."""
_FLOOR, _FLOOR_OF_WORDS = 0.155, 0.06
"""The similarity at which a document is as likely as not to be on any concept."""
_LIKE_IN_MEANING, _LIKE_IN_SPACE = 0.5, 0.25
"""The cosines from which a document follows a corrected one."""
_ROWS = 250


@dataclass(frozen=True, eq=False)
class ZeroShotClassifier:
    """The method `similarity`: nearest description, refined by self-training of a centroid for each concept."""

    space: JointSpace
    label_vectors: TransformerVectors
    """The vector of each concept's description. It has no columns if there is no model."""
    names: Any
    """Sparse: the TF-IDF row of each concept's names and definition."""
    penalties: Vectors
    corrected_places: Vectors
    """The places of the corrected documents, a row for each label given."""
    corrected_labels: NDArray[np.int64]
    voters: NDArray[np.int64]
    """The ids of the documents that it was fitted on, ascending."""
    votes: Any
    """Sparse: how far each voter counts toward each concept's centre."""
    centres: Vectors
    """The sum of the places of each concept's voters."""
    encoder: Encoder | None

    @classmethod
    def fit(
        cls,
        documents: Sequence[Sample],
        corrected: Sequence[Example],
        labels: Sequence[Label],
        label_vectors: TransformerVectors,
        ontology: Ontology | None,
        encoder: Encoder | None,
    ) -> Self:
        by_id = {sample.id: sample for sample in [*documents, *(example.sample for example in corrected)]}
        voters = [by_id[id] for id in sorted(by_id)]
        space = JointSpace.fit(voters, 200, label_vectors.shape[1])
        columns = {label: column for column, label in enumerate(labels)}
        corrections = [(example.sample, columns[label]) for example in corrected for label in example.labels]
        has_narrower = [bool(ontology and c in ontology and ontology.narrower(c)) for c, _ in labels]
        coined = {column for _, column in corrections if not ontology or labels[column].concept not in ontology}
        naming = np.array([_COINED if column in coined else 1 for column in range(len(labels))], np.float32)
        model = cls(
            space,
            label_vectors,
            csr_array(_names(space.lsa.tfidf, labels, ontology).multiply(naming[:, None])),
            np.array(has_narrower, np.float32) * _BROADER_COSTS,
            space.place([sample for sample, _ in corrections]),
            np.array([column for _, column in corrections], np.int64),
            np.array(sorted(by_id), np.int64),
            csr_array((len(voters), len(labels)), dtype=np.float32),
            np.zeros((len(labels), space.width), np.float32),
            encoder,
        )
        return model._self_trained(voters, [(sample.id, column) for sample, column in corrections])

    def confidences(self, samples: Sequence[Sample]) -> Vectors:
        ids, places = np.array([sample.id for sample in samples]), self.space.place(samples)
        return self._confidences(ids, places, self._term_rows(samples), with_peers=True)

    def term_shares(self, sample: Sample, label: int) -> dict[str, float]:
        tfidf = self.space.lsa.tfidf
        shares = self.space.term_shares(sample, unit(self.centres[label]) * self._trust)
        columns, weights = tfidf.weigh(sample.terms)
        top_terms = np.argsort(-weights, kind="stable")[:60]
        found = [tfidf.vocabulary[column] for column in columns[top_terms]]
        start, end = self.names.indptr[label : label + 2]
        closeness = np.isin(columns[top_terms], self.names.indices[start:end]).astype(np.float32)
        if self.encoder and found:
            # The transformer gives no share to each word, so the words nearest in meaning stand for its part.
            # With the mean taken off, a transformer vector is comparable with the token table.
            mean = self.label_vectors.sum(axis=0) / (len(self.label_vectors) + 1)
            centred = cast(TableVectors, unit(self.label_vectors[label] - mean))
            closeness += self.encoder.encode_by_table([sample.spellings.get(term, term) for term in found], 8) @ centred
        return {t: shares[t] + float(share) for t, share in zip(found, weights[top_terms] * closeness, strict=True)}

    def arrays(self) -> Arrays:
        plain: Arrays = {"handicaps": self.penalties, "taught": self.corrected_places}
        plain |= {"taught_labels": self.corrected_labels, "voters": self.voters}
        halves: Arrays = {"meanings": self.label_vectors.astype(np.float16), "centres": self.centres.astype(np.float16)}
        sparse = packed("names", self.names) | packed("votes", self.votes)
        return plain | halves | sparse | prefixed("space", self.space.arrays())

    @classmethod
    def from_arrays(cls, arrays: Arrays, encoder: Encoder | None) -> Self:
        return cls(
            JointSpace.from_arrays(under("space", arrays)),
            cast(TransformerVectors, arrays["meanings"].astype(np.float32)),
            unpacked("names", arrays),
            *(arrays["handicaps"], arrays["taught"], arrays["taught_labels"], arrays["voters"]),
            unpacked("votes", arrays),
            arrays["centres"].astype(np.float32),
            encoder,
        )

    @property
    def _trust(self) -> float:
        return _PEERS * len(self.voters) / (len(self.voters) + _HALF_TRUST)

    def _self_trained(self, voters: Sequence[Sample], corrections: Sequence[tuple[int, int]]) -> Self:
        """Files the voters, moves each concept's centre to those that it got, and so on: self-training."""
        places, term_rows, model = self.space.place(voters), self._term_rows(voters), self
        described = _DESCRIPTION_COUNTS * np.pad(self.label_vectors, ((0, 0), (self.space.dimensions, 0)))
        corrected_rows = np.searchsorted(self.voters, [id for id, _ in corrections])
        for turn in range(_ROUNDS if voters else 0):
            blocks = []
            for start in range(0, len(voters), _ROWS):
                rows = slice(start, start + _ROWS)
                shares = model._confidences(self.voters[rows], places[rows], term_rows[rows], with_peers=turn > 0)
                shares[shares < 0.02] = 0
                here = (corrected_rows >= start) & (corrected_rows < start + _ROWS)
                shares[corrected_rows[here] - start] = 0
                shares[corrected_rows[here] - start, self.corrected_labels[here]] = _CORRECTION_COUNTS
                blocks.append(csr_array(shares))
            votes = vstack(blocks, format="csr")
            model = replace(model, votes=votes, centres=votes.T @ places + described)
        return model

    def _term_rows(self, samples: Sequence[Sample]) -> Any:
        return self.space.lsa.tfidf.transform(sample.terms for sample in samples)

    def _confidences(self, ids: NDArray[np.int64], places: Vectors, term_rows: Any, *, with_peers: bool) -> Vectors:
        """Each concept's share among the concepts, times the chance that the document is on any."""
        meaning = unit(places[:, self.space.dimensions :])
        has_meaning = meaning.any(axis=1, keepdims=True)
        named = (term_rows @ self.names.T).toarray()
        own = (
            meaning @ self.label_vectors.T
            + np.where(has_meaning, _NAMES, _NAMES_ALONE) * named
            + self._corrections(places, meaning)
        )
        trust = self._trust * with_peers
        scores = (own + trust * self._peers(ids, places)) * (1 + trust / 3) / (1 + trust)
        floor = np.where(has_meaning, _FLOOR, _FLOOR_OF_WORDS)
        # Other documents have no say in this, or those on a subject that the ontology lacks would vouch for each other.
        on_it = expit(10 * (own.max(axis=1, keepdims=True) / floor - 1))
        return np.asarray(softmax(scores - self.penalties * (1 + trust / 3), _TEMPERATURE) * on_it, np.float32)

    def _corrections(self, places: Vectors, meaning: Vectors) -> Vectors:
        """What each concept gains from the nearest document that a user filed under it."""
        in_meaning = meaning @ unit(self.corrected_places[:, self.space.dimensions :]).T - _LIKE_IN_MEANING
        likeness = np.maximum(in_meaning, places @ self.corrected_places.T - _LIKE_IN_SPACE)
        gains = np.zeros((len(self.penalties), len(places)), np.float32)
        np.maximum.at(gains, self.corrected_labels, likeness.T)
        return gains.T

    def _peers(self, ids: NDArray[np.int64], places: Vectors) -> Vectors:
        """The cosine with each concept's centre, less the document's own vote: none may vouch for itself."""
        own = np.zeros((len(ids), len(self.centres)), np.float32)
        voted = np.isin(ids, self.voters)
        own[voted] = self.votes[np.searchsorted(self.voters, ids[voted])].toarray()
        products = places @ self.centres.T
        squares = np.einsum("ij,ij->i", self.centres, self.centres) - 2 * own * products + own**2
        return np.asarray((products - own) / np.sqrt(np.maximum(squares, 0) + 1))


def _names(tfidf: TfIdf, labels: Sequence[Label], ontology: Ontology | None) -> Any:
    def term_rows(label: Label) -> list[str]:
        if ontology is None or label.concept not in ontology:
            return terms(label.name)
        concept = ontology[label.concept]
        named = [term for name in concept.labels for term in terms(name.text, name.language or "en")]
        above = [term for iri in concept.broader for term in terms(ontology[iri].label)]
        return named * 4 + above + terms(concept.definition)

    wordings = list(map(term_rows, labels))
    # A word that no document has still takes its part of the row, or "Ancient history" would come down to "history".
    return csr_array(tfidf.transform(wordings).multiply(np.sqrt(tfidf.known_shares(wordings))[:, None]))
