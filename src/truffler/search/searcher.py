"""Searching a collection."""

from tantivy import Occur, Query

from truffler.language.words import terms
from truffler.model.hits import Hit, Hits, Rank, Snippet
from truffler.search.index import catch_up, open_index
from truffler.store.querylog import QueryLog
from truffler.store.store import Store


class Searcher:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.log = QueryLog(store.folder)

    def __call__(
        self, query: str, *, rank: Rank = "hybrid", limit: int = 10, offset: int = 0, facets: bool = False
    ) -> Hits:
        scores = self._scores(query)
        self.log.record(query, len(scores))
        page = self._store.documents.load(list(scores)[offset : offset + limit])
        hits = (Hit(d.id, d.url, d.source_id, d.title, d.type, scores[d.id], Snippet(d.text[:240])) for d in page)
        return Hits(tuple(hits), len(scores))

    def matching(self, query: str) -> list[int]:
        """The ids of all documents that match, best first. The query is not logged."""
        return list(self._scores(query))

    def _scores(self, query: str) -> dict[int, float]:
        catch_up(self._store)
        index = open_index(self._store)
        searcher = index.searcher()
        clauses = [(Occur.Should, Query.term_query(index.schema, "text", term)) for term in terms(query)]
        hits = searcher.search(Query.boolean_query(clauses), searcher.num_docs + 1).hits
        ids = searcher.fast_field_values("id", [address for _, address in hits])
        return {int(id or 0): score for id, (score, _) in zip(ids, hits, strict=True)}
