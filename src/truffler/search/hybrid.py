"""The default rank: BM25 with embeddings, then pseudo-relevance feedback, then smoothing among similar hits.

The weights are round values from a broad plateau on the sets of bench/search_quality.py.
"""

from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np
from pyroaring import BitMap
from tantivy import Query

from truffler.language.encoder import Vectors, unit
from truffler.language.vector_types import TransformerVectors
from truffler.search import candidates, text_index
from truffler.search.analysis import Profile, Span
from truffler.search.index_reader import IndexView
from truffler.search.plugin_vectors import PluginVectors
from truffler.search.query_plan import ResolvedQuery
from truffler.search.ranking import WORDS, Ranking, Scored, in_order

REASONS = (
    f"{WORDS}, against the best",
    "meaning",
    "one passage has all the words",
    "terms of the best hits",
    "meaning of the best hits",
)
WEIGHTS = (0.3, 0.7, 0.1, 0.7, 0.4)
WEIGHTS_WITH_NO_MODEL = (0.7, 0.0, 0.1, 0.7, 0.0)
_NEIGHBOURS = 0.5

_NEAREST = 200
_POOL = 100
_FEEDBACK_HITS, _FEEDBACK_TERMS, _FEEDBACK_DEPTH = 10, 10, 50
# A hit that scores this much below the best has 1/e of its weight in feedback, so a clear winner dominates.
_TEMPERATURE = 0.07
_NEIGHBOUR_COUNT = 5
# A document's own vote, against squared similarities. One with no close neighbour keeps its score.
_OWN_VOTE = 0.05
# A passage far down that has all of three or more words is presumed this close in meaning, against the closest
# document. To presume it of a word or two would put passing mentions ahead of documents on the subject.
_DEEP = 0.9

# The cosine from which a document matches without a word of the query. Unrelated queries reach 0.15 to 0.3.
CLOSE = 0.35
# A lesser cosine will do for a document that is also much like the best hits, and earns a place among the first.
_NEAR, _LIKE_THE_BEST, _RELATED_WITHIN = 0.1, 0.4, 10
# Below this cosine no document is plainly about the query, so single passages are asked too.
_PLAINLY = 0.5

CloseWithin = Callable[[bool], dict[int, tuple[float, Span]]]
"""Gives the documents with a passage that is close to the query. It is told whether no whole document is close."""


class HybridRanker:
    """Ranks one query. `vector` is the query's embedding, and is empty if there is no model."""

    def __init__(
        self,
        view: IndexView,
        resolved: ResolvedQuery,
        vector: TransformerVectors,
        plugin: PluginVectors | None = None,
        close_within: CloseWithin = lambda _: {},
    ) -> None:
        self._close_within = close_within
        self._within: dict[int, tuple[float, Span]] = {}
        self._view = view
        self._resolved = resolved
        self._vector = vector
        self._embeddings = plugin or candidates.VectorCache(view, len(self._vector))
        self._among = resolved.allowed if len(vector) and resolved.is_loose else resolved.matches
        self._complete = resolved.complete(_POOL)
        self._passages = resolved.best | self._complete
        self._best = max((passage.score for passage in self._passages.values()), default=1.0)
        spans = view.text.spans(self._complete.values())
        self._deep = {id for id, span in zip(self._complete, spans, strict=True) if span.start}
        self._weights = WEIGHTS if len(vector) else WEIGHTS_WITH_NO_MODEL
        self._closest = 0.0
        self._trust = _DEEP * min(1, (len(resolved.forms) - 1) / 2)

    def rank(self) -> Ranking:
        ids = sorted({*list(self._passages)[:_POOL], *self._complete, *self._nearest(self._vector, _NEAREST)})
        cosines = self._embeddings.of(ids) @ self._vector
        self._closest = float(cosines.max(initial=0))
        has_all_words = self._complete if len(self._resolved.forms) > 1 else self._passages
        if len(self._vector) and self._resolved.is_loose and not has_all_words and self._closest < _PLAINLY:
            self._within = self._closer_passages()
            ids = sorted({*ids, *self._within})
            cosines = self._cosines(ids)
        first = self._direct(ids) @ self._weights[:3]
        order = np.argsort(-first, kind="stable")
        qualified = (n for n in order if cosines[n] >= CLOSE or self._is_match(ids[n]))
        feedback_hits = np.fromiter(islice(qualified, _FEEDBACK_HITS), int)
        if not len(feedback_hits):
            return Ranking([], self._resolved.matches)
        shares = feedback_shares(first[feedback_hits])
        head = self._with_feedback(
            [ids[n] for n in (*order[:_POOL], *feedback_hits)], [ids[n] for n in feedback_hits], shares
        )
        places = {id: span for id, (_, span) in self._within.items()}
        return Ranking(head, self._resolved.matches | BitMap(entry.id for entry in head), self._passages, places)

    def _closer_passages(self) -> dict[int, tuple[float, Span]]:
        found = {id: one for id, one in self._close_within(self._closest < CLOSE).items() if id in self._among}
        cosines = self._embeddings.of(list(found)) @ self._vector
        return {id: one for (id, one), cosine in zip(found.items(), cosines, strict=True) if one[0] > cosine}

    def _cosines(self, ids: Sequence[int]) -> Vectors:
        """Of each document's vector, or of a passage's that is known to be closer."""
        cosines = self._embeddings.of(ids) @ self._vector
        if not self._within:
            return cosines
        return np.maximum(cosines, [self._within[id][0] if id in self._within else -1 for id in ids])

    def _with_feedback(self, ids: list[int], feedback_hits: list[int], shares: Vectors) -> list[Scored]:
        view = self._view
        centre = (shares @ self._embeddings.of(feedback_hits)).astype(np.float32)
        sources, near = candidates.leading_profiles(view, feedback_hits), self._nearest(self._vector + centre, _POOL)
        ids = sorted({*ids, *near, *self._with_typical_terms(feedback_hits, sources, shares)})
        vectors = self._embeddings.of(ids)
        cosines, similarities = self._cosines(ids), vectors @ centre
        related = (cosines >= _NEAR) & (similarities >= _LIKE_THE_BEST)
        profiles = candidates.leading_profiles(view, ids)
        shared = candidates.cosines(view, profiles, sources, shares)
        values = np.column_stack([self._direct(ids), shared, similarities.clip(0)])
        order = np.argsort(-(values @ self._weights), kind="stable")
        sure = np.array([self._is_match(id) for id in ids], bool) | (cosines >= CLOSE)
        kept = order[(sure | related)[order]][:_POOL]
        terms = candidates.term_vectors(view, [profiles[n] for n in kept])
        voted = votes(terms, vectors[kept], values[kept] @ self._weights)
        reasons = [reason.replace("meaning", self._embeddings.reason) for reason in REASONS]
        head = scored([ids[n] for n in kept], reasons, values[kept], self._weights, voted)
        unsure = {ids[n] for n in kept if not sure[n]}
        return [entry for place, entry in enumerate(head) if place < _RELATED_WITHIN or entry.id not in unsure]

    def _direct(self, ids: Sequence[int]) -> Vectors:
        """The first three columns of `REASONS`, which come from the query alone."""
        words = np.array([self._passages[id].score / self._best if id in self._passages else 0 for id in ids])
        # A vector stands for a document's opening, and must not count against a passage far below it.
        presumed = np.array([id in self._deep for id in ids], bool) * words**2 * self._closest * self._trust
        meaning = np.maximum(self._cosines(ids), presumed)
        return np.column_stack([words, meaning, [id in self._complete for id in ids]])

    def _with_typical_terms(
        self, feedback_hits: Sequence[int], profiles: Sequence[Profile], shares: Vectors
    ) -> list[int]:
        terms = candidates.typical_terms(self._view, feedback_hits, profiles, shares, _FEEDBACK_TERMS)
        query = text_index.any_of(
            Query.boost_query(text_index.term("passage", term), weight) for term, weight in terms.items()
        )
        found = self._view.text.best(query, self._view.everything, _FEEDBACK_DEPTH)
        return [id for id in found if id in self._among]

    def _nearest(self, vector: TransformerVectors, wanted: int) -> list[int]:
        return self._embeddings.nearest(unit(vector), self._among, wanted) if len(vector) else []

    def _is_match(self, id: int) -> bool:
        """The passages answer first, since the matches may still be being computed."""
        return id in self._passages or id in self._resolved.matches


def feedback_shares(scores: Vectors) -> Vectors:
    """How much each of the best hits counts in feedback. `scores` descend."""
    shares = np.exp((scores - scores[0]) / _TEMPERATURE)
    return np.asarray(shares / shares.sum())


def votes(terms: Vectors, vectors: TransformerVectors, scores: Vectors) -> Vectors:
    """The mean score of the hits most like each. Texts that answer a query tend to resemble each other."""
    similarities = (0.8 * (terms @ terms.T) + 0.2 * (vectors @ vectors.T)).clip(0)
    np.fill_diagonal(similarities, 0)
    least = np.sort(similarities, axis=1)[:, -min(_NEIGHBOUR_COUNT, len(scores))]
    links = np.where(similarities >= least[:, None], similarities**2, 0)
    return np.asarray((links @ scores + _OWN_VOTE * scores) / (links.sum(axis=1) + _OWN_VOTE))


def scored(
    ids: list[int], reasons: Sequence[str], values: Vectors, weights: Sequence[float], voted: Vectors
) -> list[Scored]:
    """In order, by their own weighted `values` and by the `votes` of their neighbours."""
    used = [n for n, weight in enumerate(weights) if weight]
    reasons = [*(reasons[n] for n in used), "similar hits"]
    weights = [*(weights[n] * (1 - _NEIGHBOURS) for n in used), _NEIGHBOURS]
    rows = np.column_stack([values[:, used], voted]).tolist()
    return in_order(Scored(id, reasons, row, weights) for id, row in zip(ids, rows, strict=True))
