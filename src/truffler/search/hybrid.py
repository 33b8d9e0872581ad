"""The default rank: words and meaning, then feedback from the best hits, then a vote among neighbours.

The weights are round values from a broad plateau on Cranfield and NFCorpus; bench/search_quality.py measures them.
"""

from collections.abc import Sequence

import numpy as np
from pyroaring import BitMap
from tantivy import Query

from truffler.language.encoder import Encoder, Vectors, unit
from truffler.model.signal import Signal
from truffler.search import pool, text
from truffler.search.analysis import Profile
from truffler.search.question import Question
from truffler.search.ranking import DEPTH, WORDS, Ranking, Scored, in_order
from truffler.search.view import View

_WORDS, _MEANING = 0.35, 0.65
_FEEDBACK_WORDS, _FEEDBACK_MEANING = 0.7, 0.4
_NEIGHBOURS = 0.5

_NEAREST = 200
_POOL = 100
_FEEDBACK_HITS, _FEEDBACK_TERMS, _FEEDBACK_DEPTH = 10, 10, 50
# A hit that scores this much below the best has 1/e of its say, so a clear winner speaks alone.
_TEMPERATURE = 0.07
_NEIGHBOUR_COUNT = 5
# A document's own vote, against squared similarities. One with no close neighbour keeps its score.
_OWN_VOTE = 0.1
_DEEP = 0.9

# The cosine from which a document matches without a word of the query. Unrelated queries reach 0.15 to 0.3.
CLOSE = 0.35
# A lesser cosine will do for a document that is also much like the best hits.
_NEAR, _LIKE_THE_BEST = 0.2, 0.5


def by_hybrid(view: View, question: Question, encoder: Encoder | None) -> Ranking:
    return _Hybrid(view, question, encoder).rank()


class _Hybrid:
    def __init__(self, view: View, question: Question, encoder: Encoder | None) -> None:
        self._view = view
        self._question = question
        self._vector = encoder.encode([question.text])[0] if encoder else np.zeros(0, np.float32)
        self._meanings = pool.Meanings(view, len(self._vector))
        self._among = question.allowed if encoder and question.is_loose else question.matches
        self._passages = question.best(DEPTH)
        self._best = max((passage.score for passage in self._passages.values()), default=1.0)
        spans = view.text.spans(self._passages.values())
        self._deep = {id for id, span in zip(self._passages, spans, strict=True) if span.start}
        self._words_weight = _WORDS if encoder else 2 * _WORDS
        self._closest = 0.0

    def rank(self) -> Ranking:
        ids = sorted({*list(self._passages)[:_POOL], *self._nearest(self._vector, _NEAREST)})
        cosines = self._meanings.of(ids) @ self._vector
        self._closest = float(cosines.max(initial=0))
        first = self._direct(ids) @ [self._words_weight, _MEANING]
        order = np.argsort(-first, kind="stable")
        qualified = self._matching(ids) | (cosines >= CLOSE)
        leaders = order[qualified[order]][:_FEEDBACK_HITS]
        if not len(leaders):
            return Ranking([], self._question.matches)
        shares = np.exp((first[leaders] - first[leaders[0]]) / _TEMPERATURE)
        head = self._with_feedback(
            [ids[n] for n in (*order[:_POOL], *leaders)], [ids[n] for n in leaders], shares / shares.sum()
        )
        return Ranking(head, self._question.matches | BitMap(entry.id for entry in head), self._passages)

    def _with_feedback(self, ids: list[int], leaders: list[int], shares: Vectors) -> list[Scored]:
        view = self._view
        centre = (shares @ self._meanings.of(leaders)).astype(np.float32)
        ids = sorted({*ids, *self._with_typical_terms(leaders, shares), *self._nearest(self._vector + centre, _POOL)})
        vectors = self._meanings.of(ids)
        cosines, likeness = vectors @ self._vector, vectors @ centre
        qualified = self._matching(ids) | (cosines >= CLOSE) | ((cosines >= _NEAR) & (likeness >= _LIKE_THE_BEST))
        ids = [id for id, qualifies in zip(ids, qualified, strict=True) if qualifies]
        profiles = pool.leading_profiles(view, ids)
        shared = pool.cosines(view, profiles, pool.leading_profiles(view, leaders), shares)
        values = np.column_stack([self._direct(ids), shared, likeness[qualified].clip(0)])
        weights = np.array([self._words_weight, _MEANING, _FEEDBACK_WORDS, _FEEDBACK_MEANING])
        kept = np.argsort(-(values @ weights), kind="stable")[:_POOL]
        ids, values = [ids[n] for n in kept], values[kept]
        votes = self._votes(ids, [profiles[n] for n in kept], values @ weights)
        reasons = [f"{WORDS}, against the best", "meaning", "terms of the best hits", "meaning of the best hits"]
        heard = [0, 1, 2, 3] if len(self._vector) else [0, 2]
        own = (weights * (1 - _NEIGHBOURS)).tolist()
        return in_order(
            Scored(
                id, (*(Signal(reasons[n], row[n], own[n]) for n in heard), Signal("similar hits", vote, _NEIGHBOURS))
            )
            for id, row, vote in zip(ids, values.tolist(), votes.tolist(), strict=True)
        )

    def _direct(self, ids: Sequence[int]) -> Vectors:
        """Two columns: how well each document answers the query by words, and by meaning."""
        words = np.array([self._passages[id].score / self._best if id in self._passages else 0 for id in ids])
        # A vector stands for a document's opening, and must not count against a passage far below it.
        presumed = np.array([id in self._deep for id in ids], bool) * words**2 * self._closest * _DEEP
        return np.column_stack([words, np.maximum(self._meanings.of(ids) @ self._vector, presumed)])

    def _votes(self, ids: Sequence[int], profiles: Sequence[Profile], scores: Vectors) -> Vectors:
        """The mean score of the hits most like each. Documents that answer a query tend to resemble each other."""
        terms, vectors = pool.term_vectors(self._view, profiles), self._meanings.of(ids)
        likeness = (0.8 * terms @ terms.T + 0.2 * vectors @ vectors.T).clip(0)
        np.fill_diagonal(likeness, 0)
        least = np.sort(likeness, axis=1)[:, -min(_NEIGHBOUR_COUNT, len(ids))]
        links = np.where(likeness >= least[:, None], likeness**2, 0)
        return np.asarray((links @ scores + _OWN_VOTE * scores) / (links.sum(axis=1) + _OWN_VOTE))

    def _with_typical_terms(self, leaders: Sequence[int], shares: Vectors) -> list[int]:
        terms = pool.typical_terms(self._view, leaders, shares, _FEEDBACK_TERMS)
        query = text.any_of(Query.boost_query(text.term("passage", term), weight) for term, weight in terms.items())
        found = self._view.text.best(query, self._view.everything, _FEEDBACK_DEPTH)
        return [id for id in found if id in self._among]

    def _nearest(self, vector: Vectors, wanted: int) -> list[int]:
        return self._view.nearest(unit(vector), self._among, wanted) if len(vector) else []

    def _matching(self, ids: Sequence[int]) -> Vectors:
        return np.array([id in self._question.matches for id in ids], bool)
