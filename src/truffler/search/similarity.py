"""How alike documents are, by their terms and by their meaning."""

import numpy as np
from pyroaring import BitMap
from tantivy import Query

from truffler.search import candidates as pool
from truffler.search import text_index
from truffler.search.analysis import Profile, analyse, profile
from truffler.search.hybrid import CLOSE
from truffler.search.index_reader import IndexView
from truffler.search.ranking import Ranking, Scored, in_order
from truffler.search.text_index import Ids
from truffler.types.document import Document
from truffler.types.hits import Similarity
from truffler.types.signal import Signal, total

_CANDIDATES = 150
_QUERY_TERMS = 25
_SHARED_TERMS = 10
# Documents on unrelated subjects share a few common words, which comes to a cosine of up to about this.
_SOME_TERMS = 0.08


def similarity(view: IndexView, first: Document, second: Document) -> Similarity:
    (terms, one), (other_terms, other) = _weighed(view, first), _weighed(view, second)
    words = float(pool.cosines(view, [other], [one], [1])[0])
    _, vectors = view.store.documents.vectors([first.id, second.id])
    meaning = float(vectors[0] @ vectors[-1]) if len(vectors) == len({first.id, second.id}) else None
    shared = sorted(terms.keys() & other_terms.keys(), key=lambda term: (-terms[term] * other_terms[term], term))
    parts = _parts(words, meaning)
    return Similarity(total(parts), parts, tuple(shared[:_SHARED_TERMS]))


def like(view: IndexView, document: Document, among: Ids) -> Ranking:
    terms, source = _weighed(view, document)
    top_terms = sorted(terms, key=lambda term: -terms[term])[:_QUERY_TERMS]
    query = text_index.any_of(Query.boost_query(text_index.term("passage", term), terms[term]) for term in top_terms)
    candidates = set(view.text.best(query, among, _CANDIDATES, narrow=True))
    _, own = view.store.documents.vectors([document.id])
    ids = sorted(candidates.union(*(view.nearest(vector, among, _CANDIDATES) for vector in own)))
    words = pool.cosines(view, view.side_index.profiles(ids), [source], [1]).tolist()
    meanings = (pool.VectorCache(view, own.shape[1]).of(ids) @ own[0]).tolist() if len(own) else [None] * len(ids)
    head = in_order(
        Scored(id).plus(*_parts(by_words, by_meaning))
        for id, by_words, by_meaning in zip(ids, words, meanings, strict=True)
        if by_words >= _SOME_TERMS or (by_meaning or 0) >= CLOSE
    )
    return Ranking(head, BitMap(entry.id for entry in head))


def _weighed(view: IndexView, document: Document) -> tuple[dict[str, float], Profile]:
    """Its terms' TF-IDF weights, and its profile. It is analysed anew, since only kept documents are in the index."""
    counts = analyse(document).counts
    terms = profile(counts)
    return dict(zip(counts, view.weigh([terms])[2].tolist(), strict=True)), terms


def _parts(words: float, meaning: float | None) -> tuple[Signal, ...]:
    if meaning is None:
        return (Signal("TF-IDF cosine", min(words, 1.0)),)
    return Signal("TF-IDF cosine", min(words, 1.0), 0.5), Signal("meaning", float(np.clip(meaning, 0, 1)), 0.5)
