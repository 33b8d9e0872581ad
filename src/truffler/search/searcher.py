"""Searching a collection."""

import logging
from collections.abc import Iterator
from functools import partial
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import get_args

import numpy as np
from pyroaring import BitMap

from truffler.language.encoder import NO_MODEL, Encoder, Vectors, load_encoder
from truffler.language.files import ModelUnavailableError
from truffler.search import filters, ranking, similarity, spelling, syntax, vector_spaces
from truffler.search.cluster_pruning import ClusterPruner
from truffler.search.facets import counts
from truffler.search.hits import HitBuilder
from truffler.search.hybrid import HybridRanker
from truffler.search.index_reader import IndexReader, IndexView
from truffler.search.query_plan import ResolvedQuery
from truffler.search.ranking import Copies, Ranking
from truffler.store.querylog import QueryRecorder
from truffler.store.store import Store
from truffler.types.errors import UsageError
from truffler.types.hits import Hits, Rank, Similarity

_NO_VECTOR = np.zeros(0, np.float32)


class Searcher:
    """`Collection.search`. Call it to search. Threads may share one."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._viewer = IndexReader(store)
        self._latent = vector_spaces.LatentSpace()
        self._guide = ClusterPruner()
        self._log = QueryRecorder(store.folder)
        self._unavailable: set[str] = set()

    def __call__(
        self,
        query: str,
        *,
        rank: Rank = "hybrid",
        limit: int = 10,
        offset: int = 0,
        rerank: bool = False,
        facets: bool = False,
        explain: bool = False,
        clusters: int | None = None,
    ) -> Hits:
        """One page of the documents that match `query`. Any text is a query, and a blank one matches everything.

        With `clusters`, only the hits in so many of the clusters nearest the query are given.
        """
        _check(rank, limit, offset, clusters)
        tree = syntax.parse(query)

        def search(view: IndexView) -> Hits:
            question, ranked = self._rank(view, query, tree, rank, rerank, clusters)
            suggestion = spelling.suggest(view, question, query)
            return _page(view, question, ranked, slice(offset, offset + limit), facets, explain, suggestion)

        hits = self._viewer.read(search)
        # Turning a page is not another search.
        if not offset:
            named = (leaf for leaf in syntax.leaves(tree) if isinstance(leaf, syntax.Filter))
            self._log.record(
                syntax.tidy(query), hits.total, [leaf.name for leaf in named if filters.is_attribute(leaf)]
            )
        return hits

    def matching(self, query: str, *, rank: Rank = "hybrid") -> list[int]:
        """The ids of all documents that match, copies included, best first. The query is not logged."""
        _check(rank)
        tree = syntax.parse(query)
        return self._viewer.read(lambda view: [one.id for one in _unfolded(view, *self._rank(view, query, tree, rank))])

    def like(
        self,
        name: str | int,
        query: str = "",
        *,
        limit: int = 10,
        offset: int = 0,
        facets: bool = False,
        explain: bool = False,
    ) -> Hits:
        """The documents most like one, other than its copies. With `query`, only those that match it."""
        _check("hybrid", limit, offset)
        source = self._store.documents.get(self._store.documents.find(name))

        def search(view: IndexView) -> Hits:
            question = ResolvedQuery(view, syntax.parse(query))
            copies = Copies(view, view.everything | BitMap([source.id]), view.everything).of(source.id)
            ranked = similarity.like(view, source, question.matches - BitMap([source.id, *copies]))
            return _page(view, question, ranked, slice(offset, offset + limit), facets, explain)

        return self._viewer.read(search)

    def similarity(self, first: str | int, second: str | int) -> Similarity:
        """How alike two documents are."""
        documents = self._store.documents
        one, other = (documents.get(documents.find(name)) for name in (first, second))
        return self._viewer.read(lambda view: similarity.similarity(view, one, other))

    def run(
        self,
        queries: str | PathLike[str],
        *,
        rank: Rank = "hybrid",
        limit: int = 10,
        rerank: bool = False,
        clusters: int | None = None,
    ) -> Iterator[str]:
        """The lines of a TREC run for a table of queries, which are read as plain words and are not logged."""
        from truffler.search import runs

        _check(rank, limit, clusters=clusters)

        def search(query: str, view: IndexView) -> list[ranking.Scored]:
            ranked = self._rank(view, query, syntax.plain(query), rank, rerank, clusters)
            return list(islice(_unfolded(view, *ranked), limit))

        for id, query in runs.read_queries(Path(queries)).items():
            scores: dict[str, float] = {}
            for entry in self._viewer.read(partial(search, query)):
                name = self._store.database.value(
                    "select coalesce(source_id, url) from documents where id = ?", entry.id
                )
                scores.setdefault(runs.token(name or f"#{entry.id}"), entry.score)
            for place, (name, score) in enumerate(scores.items(), 1):
                yield f"{id} Q0 {name} {place} {score:.6f} truffler-{rank}"

    def _rank(
        self,
        view: IndexView,
        query: str,
        tree: syntax.Group,
        rank: Rank,
        rerank: bool = False,
        clusters: int | None = None,
    ) -> tuple[ResolvedQuery, Ranking]:
        question = ResolvedQuery(view, tree)
        vector = self._vector(view, question) if rank == "hybrid" or clusters else _NO_VECTOR
        if clusters:
            nearest = self._guide.nearest(view, question, vector)
            question.filtered &= BitMap.union(BitMap(), *nearest[: clusters if question.words else None])
        if not question.words:
            only_signs = bool(query.strip(" \t\r\n*")) and not tree.parts
            return question, Ranking([], BitMap() if only_signs else question.matches)
        if rank == "hybrid":
            ranked = HybridRanker(view, question, vector).rank()
            ranking.heed_the_judge(view, question, ranked)
        else:
            ranks = {"bm25": ranking.by_bm25, "cosine": vector_spaces.by_cosine, "lsa": self._latent.rank}
            ranked = ranks[rank](view, question)
        if rerank:
            HitBuilder(view, question, ranked).rerank()
        ranking.put_titles_first(view, question, ranked)
        return question, ranked

    def _vector(self, view: IndexView, question: ResolvedQuery) -> Vectors:
        if question.words and len(view.snapshot.vector_ids) and (encoder := self._encoder()):
            return np.asarray(encoder.encode([question.text])[0])
        return _NO_VECTOR

    def _encoder(self) -> Encoder | None:
        """Asked for at each search, since the collection's model may change while a server runs."""
        model = self._store.model or NO_MODEL
        try:
            return None if model in self._unavailable else load_encoder(model)
        except ModelUnavailableError as error:
            self._unavailable.add(model)
            logging.getLogger(__name__).warning(
                "The model %s cannot be used: %s. Searching by words only, which finds less.", error.name, error.cause
            )
            return None


def _unfolded(view: IndexView, question: ResolvedQuery, ranked: Ranking) -> Iterator[ranking.Scored]:
    return ranking.entries(view, question, ranked, question.filtered)


def _page(
    view: IndexView,
    question: ResolvedQuery,
    ranked: Ranking,
    page: slice,
    facets: bool,
    explain: bool,
    suggestion: str | None = None,
) -> Hits:
    copies = Copies(view, ranked.matches, question.filtered)
    start, stop, _ = page.indices(copies.total)
    entries = list(islice(copies.fold(ranking.entries(view, question, ranked, copies.wanted)), start, stop))
    hits = HitBuilder(view, question, ranked).hits(entries, copies, explain=explain)
    return Hits(hits, copies.total, suggestion, counts(view, copies.count) if facets else {})


def _check(rank: str, limit: int = 0, offset: int = 0, clusters: int | None = None) -> None:
    if clusters is not None and clusters < 1:
        raise UsageError("A search needs at least one cluster to look in. Give 1 or more.")
    if rank not in get_args(Rank):
        raise UsageError(f"There is no rank {rank!r}. Choose from {', '.join(get_args(Rank))}.")
    if limit < 0 or offset < 0:
        raise UsageError("The limit and the offset cannot be negative. Give 0 or more.")
