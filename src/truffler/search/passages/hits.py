"""Makes hits of ranked passages. Their documents are cut again, since the index holds no text."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from truffler.reading.passages.cutter import cut
from truffler.search.analysis import Span
from truffler.search.hits import RERANKED, hit_of, reranked
from truffler.search.index_reader import IndexView
from truffler.search.passages.indexing import digest_of
from truffler.search.passages.ranker import RankedPassages
from truffler.search.passages.reader import PassageView
from truffler.search.passages.storage import NUMBER_BITS
from truffler.search.passages.vectors import in_context
from truffler.search.query_plan import ResolvedQuery
from truffler.search.ranking import Scored
from truffler.search.snippets import SnippetGenerator, SnippetSource
from truffler.types.document import Document
from truffler.types.hits import Explanation, Hit
from truffler.types.view import Passage


class PassageHitBuilder:
    def __init__(self, view: IndexView, passages: PassageView, resolved: ResolvedQuery, ranked: RankedPassages) -> None:
        self._view, self._passages, self._resolved, self._ranked = view, passages, resolved, ranked

    def best(self, limit: int) -> list[tuple[Document, Passage, float]]:
        """The best passage of each of the `limit` best sections, with its score. Copies are not folded."""
        entries, found = self._ranked.entries, dict[tuple[int, str], tuple[Document, Passage, float]]()
        for start in range(0, len(entries), max(1, limit)):
            if len(found) >= limit:
                break
            loaded = self.load(some := entries[start : start + limit])
            for entry in some:
                if entry.id in loaded:
                    document, passage = loaded[entry.id]
                    found.setdefault((document.id, passage.anchor), (document, passage, entry.score))
        return list(found.values())[:limit]

    def rerank(self) -> None:
        first = self._ranked.entries[:RERANKED]
        texts = {key: in_context(document.title, passage) for key, (document, passage) in self.load(first).items()}
        self._ranked.entries[:RERANKED] = reranked(first, texts, self._resolved.text)

    def folded(self) -> list[tuple[Scored, tuple[int, ...]]]:
        """The best of the passages that have the same text, with the other documents that have it."""
        groups: dict[str, list[Scored]] = defaultdict(list)
        for entry in self._ranked.entries:
            groups[self._ranked.names[entry.id].partition("-")[0]].append(entry)
        return [
            (best, tuple(sorted({other.id >> NUMBER_BITS for other in others} - {best.id >> NUMBER_BITS})))
            for best, *others in groups.values()
        ]

    def hits(self, page: Sequence[tuple[Scored, tuple[int, ...]]], *, explain: bool) -> tuple[Hit, ...]:
        snippets, hits = SnippetGenerator(self._view, self._resolved), []
        loaded = self.load([entry for entry, _ in page])
        for entry, copies in page:
            if entry.id not in loaded:
                continue
            document, passage = loaded[entry.id]
            source = SnippetSource(passage.text, "", "", document.language, "".join(passage.headings[-1:]))
            snippet, _ = snippets.snippet(source, Span(0, len(passage.text)))
            explanation = (
                Explanation(entry.parts, snippets.frequencies(passage.text, source.language)) if explain else None
            )
            hit = hit_of(self._view.store, document, entry.score, snippet, copies, explanation)
            hits.append(
                replace(hit, link=passage.link, headings=passage.headings, offset=passage.start, passage=passage)
            )
        return tuple(hits)

    def load(self, entries: Sequence[Scored]) -> dict[int, tuple[Document, Passage]]:
        """By key. A passage whose document has changed since it was indexed is left out."""
        wanted: dict[int, dict[int, int]] = defaultdict(dict)
        for entry in entries:
            wanted[entry.id >> NUMBER_BITS][self._passages.span(entry.id).start] = entry.id
        loaded = {}
        for document in self._view.store.documents.load(list(wanted)):
            if self._passages.tables.digest(document.id) != digest_of(document):
                continue
            for passage in cut(document, around=wanted[document.id]):
                if (key := wanted[document.id].get(passage.start)) is not None:
                    loaded[key] = document, replace(passage, id=f"{document.id}-{self._ranked.names[key]}")
        return loaded
