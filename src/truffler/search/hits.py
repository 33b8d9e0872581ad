"""Makes hits of ranked ids: titles, snippets, explanations, and reranking by a cross-encoder."""

from collections.abc import Sequence

from pyroaring import BitMap

from truffler.language.files import ModelUnavailableError
from truffler.search.analysis import Span, remarks
from truffler.search.index_reader import IndexView
from truffler.search.query_plan import ResolvedQuery
from truffler.search.ranking import DuplicateGroups, Ranking, Scored, in_order
from truffler.search.snippets import SnippetGenerator, SnippetSource
from truffler.types.hits import Explanation, Hit
from truffler.types.signal import Signal

_RERANKED = 30
_RERANKED_CHARACTERS = 900


class HitBuilder:
    """Loads the documents of one ranking, to build a page of hits or to rerank the first of them."""

    def __init__(self, view: IndexView, resolved: ResolvedQuery, ranking: Ranking) -> None:
        self._view = view
        self._resolved = resolved
        self._ranking = ranking
        self._snippets = SnippetGenerator(view, resolved)

    def hits(self, ranked: Sequence[Scored], copies: DuplicateGroups, *, explain: bool) -> tuple[Hit, ...]:
        by_id = {entry.id: entry for entry in ranked}
        spans, hits = self._spans(list(by_id)), []
        for document in self._view.store.documents.load(list(by_id)):
            entry, written = by_id[document.id], remarks(document)
            source = SnippetSource(document.text, document.description, written, document.language, document.title)
            explanation = None
            if explain:
                whole = "\n".join([document.title, document.text.removeprefix(document.title), written])
                explanation = Explanation(entry.parts, self._snippets.frequencies(whole, document.language))
            snippet = self._snippets.snippet(source, spans.get(document.id))
            names = (document.url, document.source_id, document.title, document.type)
            hits.append(Hit(document.id, *names, entry.score, snippet, copies.of(document.id), explanation))
        return tuple(hits)

    def rerank(self) -> None:
        """Adds the cross-encoder's score to the first hits. It only ever adds, so they stay ahead of the rest."""
        from truffler.language.reranker import load_reranker

        first = {entry.id: entry for entry in self._ranking.head[:_RERANKED]}
        spans, passages = self._spans(list(first)), {}
        for document in self._view.store.documents.load(list(first)):
            span = spans.get(document.id)
            passage = document.text.removeprefix(document.title)
            if span and span.start:
                source = SnippetSource(document.text, "", remarks(document), document.language)
                passage = self._snippets.snippet(source, span, _RERANKED_CHARACTERS).text
            passages[document.id] = f"{document.title} {passage}"
        if len(passages) < 2:
            return
        try:
            odds = load_reranker().score(self._resolved.text, list(passages.values()))
        except ModelUnavailableError as error:
            error.warn("The results are not reranked.")
            return
        rescaled = dict(zip(passages, ((odds - odds.min()) / max(odds.max() - odds.min(), 1)).tolist(), strict=True))
        scores = [entry.score for entry in self._ranking.head[:_RERANKED]]
        weight = max(max(scores) - min(scores), max(scores) / 4)
        self._ranking.head[:_RERANKED] = in_order(
            entry.plus(Signal("cross-encoder", rescaled.get(id, 0.0), weight)) for id, entry in first.items()
        )

    def _spans(self, ids: Sequence[int]) -> dict[int, Span]:
        known, text = self._ranking.passages, self._view.text
        passages = {id: known[id] for id in ids if id in known}
        if self._resolved.words and (others := (BitMap(ids) - BitMap(passages)) & self._resolved.matches):
            passages |= text.best(self._resolved.scorer, others, 2 * len(others), narrow=True)
        return dict(zip(passages, text.spans(passages.values()), strict=True))
