"""Makes hits of ranked ids: titles, snippets, explanations, and reranking by a cross-encoder."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace

from pyroaring import BitMap

from truffler.language.files import ModelUnavailableError
from truffler.reading.passages.outline import section_at
from truffler.search.analysis import REFERENCES, REMARKS, Span, references, remarks
from truffler.search.index_reader import IndexView
from truffler.search.query_plan import ResolvedQuery
from truffler.search.ranking import DuplicateGroups, Ranking, Scored, in_order
from truffler.search.snippets import SnippetGenerator, SnippetSource
from truffler.store.database import AMONG
from truffler.store.store import Store
from truffler.types.document import Document
from truffler.types.hits import Explanation, Hit, Snippet
from truffler.types.signal import Signal

RERANKED = 30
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
            entry, close = by_id[document.id], self._ranking.by_meaning.get(document.id)
            span, written = _beside_text(document, close or spans.get(document.id))
            source = SnippetSource(document.text, document.description, written, document.language, document.title)
            explanation = None
            if explain:
                whole = "\n".join([document.title, document.text.removeprefix(document.title), written])
                explanation = Explanation(entry.parts, self._snippets.frequencies(whole, document.language))
            snippet, offset = self._snippets.snippet(source, span, by_meaning=bool(close))
            hit = hit_of(self._view.store, document, entry.score, snippet, copies.of(document.id), explanation)
            if offset is not None:
                section = section_at(document, offset)
                hit = replace(hit, link=section.link(document.url), headings=section.headings, offset=offset)
            hits.append(hit)
        return tuple(hits)

    def rerank(self) -> None:
        first = self._ranking.head[:RERANKED]
        spans, passages = self._spans([entry.id for entry in first]), {}
        for document in self._view.store.documents.load([entry.id for entry in first]):
            span, written = _beside_text(document, self._ranking.by_meaning.get(document.id) or spans.get(document.id))
            passage = document.text.removeprefix(document.title)
            if span and span.start:
                source = SnippetSource(document.text, "", written, document.language)
                passage = self._snippets.snippet(source, span, _RERANKED_CHARACTERS, by_meaning=True)[0].text
            passages[document.id] = f"{document.title} {passage}"
        self._ranking.head[:RERANKED] = reranked(first, passages, self._resolved.text)

    def _spans(self, ids: Sequence[int]) -> dict[int, Span]:
        known, text = self._ranking.passages, self._view.text
        passages = {id: known[id] for id in ids if id in known}
        if self._resolved.words and (others := (BitMap(ids) - BitMap(passages)) & self._resolved.matches):
            passages |= text.best(self._resolved.scorer, others, 2 * len(others), narrow=True)
        return dict(zip(passages, text.spans(passages.values()), strict=True))


def _beside_text(document: Document, best: Span | None) -> tuple[Span | None, str]:
    """The span for a snippet, and its `remarks`. A page's references take their place if they matched best."""
    return (REMARKS, references(document)) if best == REFERENCES else (best, remarks(document))


def hit_of(
    store: Store,
    document: Document,
    score: float,
    snippet: Snippet,
    copies: tuple[int, ...],
    explanation: Explanation | None,
) -> Hit:
    """A hit that links to the document as a whole."""
    query = f"select id, url from documents where id {AMONG}"
    urls = dict(map(tuple, store.database.execute(query, json.dumps(copies)))) if copies else {}
    names = (document.url, document.source_id, document.title, document.type)
    copy_urls = tuple(urls.get(id, "") for id in copies)
    return Hit(document.id, *names, score, snippet, copies, explanation, copy_urls, document.url)


def reranked(entries: list[Scored], texts: Mapping[int, str], query: str) -> list[Scored]:
    """With the cross-encoder's score for their `texts` added. It only ever adds, so they stay ahead of the rest."""
    from truffler.language.reranker import load_reranker

    if len(texts) < 2:
        return entries
    try:
        odds = load_reranker().score(query, list(texts.values()))
    except ModelUnavailableError as error:
        error.warn("The results are not reranked.")
        return entries
    rescaled = dict(zip(texts, ((odds - odds.min()) / max(odds.max() - odds.min(), 1)).tolist(), strict=True))
    scores = [entry.score for entry in entries]
    weight = max(max(scores) - min(scores), max(scores) / 4)
    return in_order(entry.plus(Signal("cross-encoder", rescaled.get(entry.id, 0.0), weight)) for entry in entries)
