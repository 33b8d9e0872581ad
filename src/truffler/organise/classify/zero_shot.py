"""Classifying with no examples: by nearness to each concept's description, and then to its other documents.

The collection's mean is taken from the vectors only as far as all the concepts share it. Among kinds of birds that
raises accuracy from 0.34 to 0.58. Where Birds is one concept of many, the mean is that concept, and it has to stay.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack
from scipy.special import expit, logit

from truffler.language.encoder import Encoder, Vectors, unit
from truffler.language.tfidf import TfIdf
from truffler.language.vector_types import TableVectors
from truffler.language.words import terms
from truffler.organise.classify.examples import Example
from truffler.organise.classify.label_space import LabelSpace
from truffler.organise.classify.labels import Label
from truffler.organise.classify.narrowing import narrowed, parent_columns
from truffler.organise.classify.scorer import packed, prefixed, softmax, under, unpacked
from truffler.organise.joint_space import JointSpace
from truffler.organise.samples import Arrays, Sample
from truffler.types.concept import Ontology

_ROUNDS = 3
_VOTE_TEMPERATURE = 0.05
_TEMPERATURES, _HALF_TEMPERED = (0.055, 0.095), 1000
"""The range of temperatures that calibrates the confidences, and the number of documents at which it is midway.

The more documents the centres have learned from, the further apart they set the scores.
"""
_BROADER_COSTS = 0.1
"""A concept that has narrower ones must fit this much better than they do."""
_NAMES, _NAMES_ALONE = 0.25, 2.0
"""The weight of the TF-IDF cosine with a concept's names: beside the encoder's cosine, and with no model."""
_NAMES_NARROWING = 2.0
"""Its weight as evidence for a concept against its parent: a text on a hawk says "hawk"."""
_COINED = 0.1
"""The part of that for a label that a correction made up: to mention "history" is not to be like its document."""
_PEERS, _HALF_TRUST = 1.5, 100
"""The weight of a concept's centroid against its description, and the number of documents at which it is half that."""
_DESCRIPTION_COUNTS, _CORRECTION_COUNTS = 0.5, 2
"""In a concept's centroid, its description and each correction count as so many documents."""
_FLOOR_OF_WORDS = 0.06
"""With no model, the similarity at which a document is as likely as not to be on any concept."""
_STEEPNESS = 25
_LEAST_SIMILARITY, _LEAST_OF_FLOOR = 0.04, 0.35
"""What a document needs with its nearest concept in any collection: a similarity, and a part of the concept's floor."""
_CENTRING, _UNSEEN = 0.75, 5
"""The most of the mean that is taken off, and the number of zero vectors that shrink the mean of a few documents."""
_PRIOR_COUNTS, _MOST_PRIOR = (4, 1), 0.97
"""The documents that are assumed to be on a concept and on none, and the largest share that may be assumed on one."""
_LIKE_IN_MEANING, _LIKE_IN_SPACE = 0.5, 0.25
"""The cosines from which a document follows a corrected one."""
_ROWS = 250


@dataclass(frozen=True, eq=False)
class ZeroShotClassifier:
    """The method `similarity`: nearest description, refined by self-training of a centroid for each concept."""

    space: JointSpace
    labels: LabelSpace
    names: Any
    """Sparse: the TF-IDF row of each concept's names and definition."""
    penalties: Vectors
    parents: NDArray[np.int64]
    """The column of each concept's parent, or its own."""
    corrected_places: Vectors
    """The places of the corrected documents, a row for each label given."""
    corrected_labels: NDArray[np.int64]
    voters: NDArray[np.int64]
    """The ids of the documents that it was fitted on, ascending."""
    votes: Any
    """Sparse: how far each voter counts toward each concept's centre."""
    centres: Vectors
    """The sum of the places of each concept's voters."""
    mean: Vectors
    """The mean place of the voters."""
    offsets: Vectors
    """The part of each concept's similarity that it has with all the documents alike."""
    centring: float
    """How much of the mean is taken off."""
    prior: float
    """The log odds that a document of this collection is on any concept."""
    encoder: Encoder | None

    @classmethod
    def fit(
        cls,
        documents: Sequence[Sample],
        corrected: Sequence[Example],
        labels: Sequence[Label],
        label_space: LabelSpace,
        ontology: Ontology | None,
        encoder: Encoder | None,
    ) -> Self:
        by_id = {sample.id: sample for sample in [*documents, *(example.sample for example in corrected)]}
        voters = [by_id[id] for id in sorted(by_id)]
        space = JointSpace.fit(voters, 200, label_space.labels.shape[1])
        columns = {label: column for column, label in enumerate(labels)}
        corrections = [(example.sample, columns[label]) for example in corrected for label in example.labels]
        has_narrower = [bool(ontology and c in ontology and ontology.narrower(c)) for c, _ in labels]
        coined = {column for _, column in corrections if not ontology or labels[column].concept not in ontology}
        naming = np.array([_COINED if column in coined else 1 for column in range(len(labels))], np.float32)
        model = cls(
            space,
            label_space,
            csr_array(_names(space.lsa.tfidf, labels, ontology).multiply(naming[:, None])),
            np.array(has_narrower, np.float32) * _BROADER_COSTS,
            parent_columns(labels, ontology),
            space.place([sample for sample, _ in corrections]),
            np.array([column for _, column in corrections], np.int64),
            np.array(sorted(by_id), np.int64),
            csr_array((len(voters), len(labels)), dtype=np.float32),
            np.zeros((len(labels), space.width), np.float32),
            *(np.zeros(space.width, np.float32), np.zeros(len(labels), np.float32), 0.0, 0.0),
            encoder,
        )
        return model._self_trained(voters, [(sample.id, column) for sample, column in corrections])

    def confidences(self, samples: Sequence[Sample]) -> Vectors:
        """Each concept's share among the concepts, times the chance that the document is on any."""
        ids, places = np.array([sample.id for sample in samples]), self.space.place(samples)
        term_rows = self._term_rows(samples)
        scores, belonging = self._scores(ids, places, term_rows, with_peers=True)
        temperature = np.interp(len(self.voters) / (len(self.voters) + _HALF_TEMPERED), [0, 1], _TEMPERATURES)
        shares = softmax(scores, float(temperature)) * belonging
        likeness = self._trust * self._peers(ids, self._centred(places)) + self._corrections(places)
        support = _NAMES_NARROWING * (term_rows @ self.names.T).toarray() + likeness - likeness[:, self.parents]
        return narrowed(shares, self._meaning(places), self.labels.labels, self.parents, support)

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
            vectors = self.labels.labels
            centred = cast(TableVectors, unit(vectors[label] - vectors.sum(axis=0) / (len(vectors) + 1)))
            closeness += self.encoder.encode_by_table([sample.spellings.get(term, term) for term in found], 8) @ centred
        return {t: shares[t] + float(share) for t, share in zip(found, weights[top_terms] * closeness, strict=True)}

    def arrays(self) -> Arrays:
        plain: Arrays = {"handicaps": self.penalties, "parents": self.parents, "taught": self.corrected_places}
        plain |= {"taught_labels": self.corrected_labels, "voters": self.voters}
        plain |= {"centres": self.centres.astype(np.float16), "mean": self.mean, "offsets": self.offsets}
        plain |= {"adaptation": np.array([self.centring, self.prior])}
        sparse = packed("names", self.names) | packed("votes", self.votes)
        return plain | sparse | prefixed("space", self.space.arrays()) | prefixed("meanings", self.labels.arrays())

    @classmethod
    def from_arrays(cls, arrays: Arrays, encoder: Encoder | None) -> Self:
        return cls(
            JointSpace.from_arrays(under("space", arrays)),
            LabelSpace.from_arrays(under("meanings", arrays)),
            unpacked("names", arrays),
            *(arrays["handicaps"], arrays["parents"], arrays["taught"], arrays["taught_labels"], arrays["voters"]),
            unpacked("votes", arrays),
            arrays["centres"].astype(np.float32),
            *(arrays["mean"], arrays["offsets"], float(arrays["adaptation"][0]), float(arrays["adaptation"][1])),
            encoder,
        )

    @property
    def _trust(self) -> float:
        return _PEERS * len(self.voters) / (len(self.voters) + _HALF_TRUST)

    def _self_trained(self, voters: Sequence[Sample], corrections: Sequence[tuple[int, int]]) -> Self:
        """Files the voters, moves each concept's centre to those that it got, and so on: self-training."""
        if not voters:
            return self
        places, term_rows = self.space.place(voters), self._term_rows(voters)
        blocks = [slice(start, start + _ROWS) for start in range(0, len(voters), _ROWS)]
        model = self._adapted(places, term_rows, blocks)
        described = _DESCRIPTION_COUNTS * np.pad(self.labels.labels, ((0, 0), (self.space.dimensions, 0)))
        corrected_rows = np.searchsorted(self.voters, [id for id, _ in corrections])
        for turn in range(_ROUNDS):
            found = []
            for rows in blocks:
                scores, belonging = model._scores(self.voters[rows], places[rows], term_rows[rows], with_peers=turn > 0)
                shares = softmax(scores, _VOTE_TEMPERATURE) * belonging
                shares[shares < 0.02] = 0
                here = (corrected_rows >= rows.start) & (corrected_rows < rows.stop)
                shares[corrected_rows[here] - rows.start] = 0
                shares[corrected_rows[here] - rows.start, self.corrected_labels[here]] = _CORRECTION_COUNTS
                found.append(csr_array(shares))
            votes = vstack(found, format="csr")
            model = replace(model, votes=votes, centres=votes.T @ model._centred(places) + described)
        return model

    def _adapted(self, places: Vectors, term_rows: Any, blocks: Sequence[slice]) -> Self:
        """Learns what all the documents have in common, and what share of them is on any concept."""
        count = len(places) + _UNSEEN
        mean = places.sum(axis=0) / count
        centring = _CENTRING * self.labels.sharing(mean[self.space.dimensions :])
        model = replace(self, mean=mean, centring=centring)
        totals, evidence = np.zeros(len(self.offsets), np.float32), []
        for rows in blocks:
            own = model._similarities(places[rows], term_rows[rows])
            totals += own.sum(axis=0)
            evidence.append(model._evidence(own + model._corrections(places[rows]), places[rows]))
        prior = _prior(np.concatenate(evidence)) if self.encoder else 0.0
        return replace(model, offsets=centring * totals / count, prior=prior)

    def _term_rows(self, samples: Sequence[Sample]) -> Any:
        return self.space.lsa.tfidf.transform(sample.terms for sample in samples)

    def _meaning(self, places: Vectors) -> Vectors:
        return unit(places[:, self.space.dimensions :])

    def _centred(self, places: Vectors) -> Vectors:
        return np.asarray(unit(places - self.centring * self.mean), np.float32)

    def _similarities(self, places: Vectors, term_rows: Any) -> Vectors:
        """How near each document is to each concept's description, in meaning and in words."""
        meaning, named = self._meaning(places), (term_rows @ self.names.T).toarray()
        weights = np.where(meaning.any(axis=1, keepdims=True), _NAMES, _NAMES_ALONE)
        return np.asarray(self.labels.similarities(meaning) + weights * named, np.float32)

    def _evidence(self, own: Vectors, places: Vectors) -> Vectors:
        """The log likelihood ratio that each document is on some concept.

        Its peers have no say in this, or those on a subject that the ontology lacks would vouch for each other.
        """
        best = own.max(axis=1)
        by_meaning = _STEEPNESS * (best - self.labels.floors[own.argmax(axis=1)])
        by_words = 10 * (best / _FLOOR_OF_WORDS - 1)
        return np.asarray(np.where(self._meaning(places).any(axis=1), by_meaning, by_words), np.float32)

    def _scores(
        self, ids: NDArray[np.int64], places: Vectors, term_rows: Any, *, with_peers: bool
    ) -> tuple[Vectors, Vectors]:
        """Each document's score for each concept, and a column with the chance that it is on any."""
        own = self._similarities(places, term_rows) + self._corrections(places)
        trust = self._trust * with_peers
        blended = (own - self.offsets + trust * self._peers(ids, self._centred(places))) / (1 + trust)
        # However well the rest of the collection fits, a document that is near to nothing stays out.
        least = np.maximum(_LEAST_SIMILARITY, _LEAST_OF_FLOOR * self.labels.floors[own.argmax(axis=1)])
        belonging = expit(self._evidence(own, places) + self.prior) * (own.max(axis=1) > least)
        return (blended - self.penalties) * (1 + trust / 3), belonging[:, None]

    def _corrections(self, places: Vectors) -> Vectors:
        """What each concept gains from the nearest document that a user filed under it.

        What all the documents share is no likeness: among birds, a hawk is not like a dove.
        """
        ours, theirs = unit(places - self.mean), unit(self.corrected_places - self.mean)
        in_meaning = self._meaning(ours) @ self._meaning(theirs).T - _LIKE_IN_MEANING
        likeness = np.maximum(in_meaning, ours @ theirs.T - _LIKE_IN_SPACE)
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


def _prior(evidence: Vectors) -> float:
    """The log odds of being on any concept, estimated from the documents' evidence by expectation-maximisation."""
    on, off = _PRIOR_COUNTS
    share = on / (on + off)
    for _ in range(12):
        share = min(_MOST_PRIOR, (expit(evidence + logit(share)).sum() + on) / (len(evidence) + on + off))
    return float(logit(share))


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
