"""Ranks passages in the three steps of the hybrid rank, and with its weights.

Candidates come from the windows of the text index that BM25 likes best, and from the nearest vectors. So the passages
need no inverted index of their own.
"""

import json
import math
from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from truffler.language.encoder import Vectors, unit
from truffler.language.vector_types import TransformerVectors
from truffler.search import candidates, hybrid
from truffler.search.analysis import Span, profile
from truffler.search.index_reader import IndexView
from truffler.search.passages.conditions import Conditions
from truffler.search.passages.reader import Candidates, Keys, PassageView
from truffler.search.passages.storage import NUMBER_BITS
from truffler.search.query_plan import ResolvedQuery
from truffler.search.ranking import Scored, in_order
from truffler.search.side_index import SLOTS
from truffler.search.syntax import Group
from truffler.store.database import AMONG

_REASONS = ("BM25, against the best", "meaning", "it has all the words", *hybrid.REASONS[3:])
_WINDOWS, _BY_WORDS, _NEAREST, _POOL, _FEEDBACK_HITS = 100, 400, 200, 100, 10
# A query with phrases or operators is checked against the text of so many passages, in so many documents.
_MOST_CHECKED, _CHECKED_DOCUMENTS = 3000, 100
_WHOLE = Span(0, 2**32 - 1)
_K1, _B = 1.2, 0.75
_COMMON = 10
# The cosine from which a passage matches without a word of the query. One sentence of several may be all that fits.
_CLOSE = 0.25


class RankedPassages(NamedTuple):
    entries: list[Scored]
    """Best first, each by its key."""
    names: dict[int, str]


class PassageRanker:
    """Ranks one query. `vector` is the query's embedding, and is empty for a rank by words alone."""

    def __init__(
        self, view: IndexView, passages: PassageView, resolved: ResolvedQuery, tree: Group, vector: TransformerVectors
    ) -> None:
        self._view, self._passages, self._resolved, self._tree, self._vector = view, passages, resolved, tree, vector
        # Function words have no terms, and are looked for in the text.
        self._is_strict = not resolved.is_loose or not any(resolved.forms.values())
        self._among = resolved.filtered & (resolved.matches if self._is_strict else resolved.allowed)
        self._is_narrow = len(self._among) < len(view.snapshot.everything)

    def by_bm25(self) -> RankedPassages:
        found = self._candidates()
        scores, _ = self._bm25(found)
        matching = np.flatnonzero((scores > 0) | self._is_strict)
        entries = (Scored(int(found.keys[n]), ("BM25",), (float(scores[n]),), (1.0,)) for n in matching)
        return _ranked(in_order(entries), found)

    def by_hybrid(self) -> RankedPassages:
        found = self._candidates()
        weights = np.array(hybrid.WEIGHTS if len(self._vector) else hybrid.WEIGHTS_WITH_NO_MODEL)
        words, is_complete = self._bm25(found)
        words, cosines = words / (words.max(initial=0) or 1), found.vectors @ self._vector
        matching = np.flatnonzero((words > 0) | (cosines >= _CLOSE) | self._is_strict)
        if not len(matching):
            return RankedPassages([], {})
        # One that still waits for its vector is presumed as close in meaning as it is in words.
        meaning = np.where(found.vectors.any(axis=1), cosines, words * cosines.max())
        direct = np.column_stack([words, meaning, is_complete])
        first = direct @ weights[:3]
        order = matching[np.argsort(-first[matching], kind="stable")]
        pool, best = order[:_POOL], order[:_FEEDBACK_HITS]
        shares, profiles = hybrid.feedback_shares(first[best]), found.profiles(pool)
        shared = candidates.cosines(self._passages, profiles, profiles[: len(best)], shares)
        similarities = found.vectors[pool] @ (shares @ found.vectors[best])
        values = np.column_stack([direct[pool], shared, similarities.clip(0)])
        votes = hybrid.votes(candidates.term_vectors(self._passages, profiles), found.vectors[pool], values @ weights)
        head = hybrid.scored(found.keys[pool].tolist(), _REASONS, values, weights.tolist(), votes)
        rest = order[_POOL:]
        scale = [max(0.0, head[-1].score) / max(float(first[pool[-1]]), 1e-6)]
        tail = zip(found.keys[rest].tolist(), first[rest].clip(0).tolist(), strict=True)
        return _ranked(head + [Scored(key, ("words and meaning",), [score], scale) for key, score in tail], found)

    def _candidates(self) -> Candidates:
        resolved, passages, among = self._resolved, self._passages, self._among
        windows = self._view.text.windows(resolved.scorer, among, _WINDOWS, narrow=self._is_narrow) if among else []
        if len(resolved.forms) > 1 and among:
            windows[:0] = self._view.text.windows(resolved.all_words, among, _WINDOWS // 4, narrow=self._is_narrow)
        windows = list(dict.fromkeys(windows))
        if self._is_strict:
            ids = list(dict.fromkeys([*(id for id, _ in windows), *among[:_CHECKED_DOCUMENTS]]))[:_CHECKED_DOCUMENTS]
            keys = self._checked(passages.within([*windows, *((id, _WHOLE) for id in ids)], _MOST_CHECKED))
        else:
            near = passages.nearest(self._vector, among if self._is_narrow else None, _NEAREST)
            near = near[[id in among for id in (near >> NUMBER_BITS).tolist()]] if len(near) else near
            keys = np.concatenate([passages.within(windows, _BY_WORDS), near])
        return passages.load(keys, len(self._vector))

    def _checked(self, keys: Keys) -> Keys:
        query = f"select id, text, language from documents join bodies on document = id where id {AMONG}"
        keys, kept = np.unique(keys), []
        for id, text, language in self._view.store.database.execute(query, json.dumps((keys >> NUMBER_BITS).tolist())):
            for key in keys[keys >> NUMBER_BITS == id].tolist():
                if Conditions(self._resolved, text[slice(*self._passages.span(key))], language).meet(self._tree):
                    kept.append(key)
        return np.array(kept, np.int64)

    def _bm25(self, found: Candidates) -> tuple[Vectors, NDArray[np.bool_]]:
        """Each passage's score, and whether it has all of several words."""
        size, hashes, counts = len(found.keys), found.terms["hash"].copy(), found.terms["count"].astype(np.float32)
        rows = np.repeat(np.arange(size), np.diff(found.edges))
        damping = _K1 * (1 - _B + _B * np.bincount(rows, counts, size) / self._passages.snapshot.mean_length)
        scores, having = np.zeros(size, np.float32), np.zeros(size, int)
        asked = {word: forms for word, forms in self._resolved.forms.items() if forms}
        repeats = Counter(self._resolved.words)
        for word, forms in asked.items():
            own = profile(dict.fromkeys(forms, 1))["hash"] & 0xFFFFFF
            places = np.concatenate([np.flatnonzero(hashes == one) for one in own])
            frequencies = np.bincount(rows[places], counts[places], size)
            scores += repeats[word] * self._idf(list(forms), own) * frequencies * (_K1 + 1) / (frequencies + damping)
            having += frequencies > 0
        return scores, (having == len(asked)) & (len(asked) > 1)

    def _idf(self, terms: list[str], hashes: NDArray[np.uint32]) -> float:
        """A common term is counted in the sample. For a rare one, the text index knows better."""
        snapshot = self._passages.snapshot
        size, sampled = len(snapshot.keys), int(snapshot.doc_freq[hashes % SLOTS].sum())
        if sampled >= _COMMON or snapshot.sampled == size:
            frequency = sampled * size / max(1, snapshot.sampled)
        else:
            frequency = sum(self._view.text.doc_freq("passage", term) for term in terms)
        return math.log(1 + (max(0, size - frequency) + 0.5) / (frequency + 0.5))


def _ranked(entries: list[Scored], found: Candidates) -> RankedPassages:
    return RankedPassages(entries, dict(zip(found.keys.tolist(), found.names, strict=True)))


def closest(passages: PassageView, vector: TransformerVectors) -> dict[int, tuple[float, Span]]:
    """For a search of documents: those with a passage that is close in meaning, each with its cosine and its place."""
    found = passages.load(passages.nearest(unit(vector), None, _POOL), len(vector))
    scored = sorted(zip((found.vectors @ vector).tolist(), found.keys.tolist(), strict=True))
    return {key >> NUMBER_BITS: (cosine, passages.span(key)) for cosine, key in scored if cosine >= hybrid.CLOSE}
