"""Searching a collection."""

import logging
from collections.abc import Iterator
from functools import cached_property, partial
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, cast, get_args

import numpy as np
from pyroaring import BitMap

from truffler.language.encoder import NO_MODEL, Encoder, load_encoder
from truffler.language.files import ModelUnavailableError
from truffler.language.vector_types import TransformerVectors
from truffler.plugins.loading import NONE, load
from truffler.search import filters, ranking, similarity, spelling, syntax, vector_spaces
from truffler.search.analysis import Span
from truffler.search.cluster_pruning import ClusterPruner
from truffler.search.facets import counts
from truffler.search.hits import HitBuilder
from truffler.search.hybrid import HybridRanker
from truffler.search.index_reader import IndexReader, IndexView
from truffler.search.plugin_vectors import PluginVectors, forget_embedder
from truffler.search.query_plan import ResolvedQuery
from truffler.search.ranking import DuplicateGroups, Ranking
from truffler.store.querylog import QueryRecorder
from truffler.store.store import Store
from truffler.types.errors import UsageError
from truffler.types.hits import Hits, Rank, Similarity
from truffler.types.plugins import Embedder
from truffler.types.progress import Progress, silent

if TYPE_CHECKING:
    from truffler.search.passages.searcher import PassageSearcher

_READ_FIRST = 20
_NO_QUERY = syntax.Group(())
_NO_VECTOR = cast(TransformerVectors, np.zeros(0, np.float32))


class Searcher:
    """`Collection.search`. Call it to search. Threads may share one."""

    def __init__(self, store: Store, embedder: Embedder | str | None = None) -> None:
        self._plugin = None
        if embedder == NONE:
            forget_embedder(store)
        elif embedder is not None:
            self._plugin = PluginVectors(store, load("embedder", embedder))
        self._has_asked_for_embedder = False
        self._store = store
        self._reader = IndexReader(store)
        self._latent = vector_spaces.LatentSpace()
        self._pruner = ClusterPruner()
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
        passages: bool = False,
        wait: float | None = None,
        progress: Progress = silent,
    ) -> Hits:
        """One page of the documents that match `query`. Any text is a query, and a blank one matches everything.

        With `clusters`, only the hits in so many of the clusters nearest the query are given.

        With `passages`, each hit is a passage. The model first reads those that it has not read yet, which can take
        long. `wait` limits that to so many seconds, and the result's `pending` then counts the documents that are left.
        """
        _check(rank, limit, offset, clusters)
        _check_passages(passages, rank, wait, facets)
        tree = syntax.parse(query)
        pending = self._read_passages(rank, wait, progress, tree) if passages else 0

        def search_passages(view: IndexView) -> Hits:
            resolved, vector = self._resolve(view, tree, rank == "hybrid", clusters)
            with self._passages.ranked(view, resolved, tree, vector, rank, rerank) as builder:
                found = builder.folded()
                page = builder.hits(found[offset : offset + limit], explain=explain)
            return Hits(page, len(found), spelling.suggest(view, resolved, query), pending=pending)

        def search(view: IndexView) -> Hits:
            resolved, ranked = self._rank(view, query, tree, rank, rerank, clusters)
            suggestion = spelling.suggest(view, resolved, query)
            return _page(view, resolved, ranked, slice(offset, offset + limit), facets, explain, suggestion)

        hits = self._reader.read(search_passages if passages else search)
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
        return self._reader.read(
            lambda view: [one.id for one in _with_duplicates(view, *self._rank(view, query, tree, rank))]
        )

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
            resolved = ResolvedQuery(view, syntax.parse(query))
            copies = DuplicateGroups(view, view.everything | BitMap([source.id]), view.everything).of(source.id)
            ranked = similarity.like(view, source, resolved.matches - BitMap([source.id, *copies]))
            return _page(view, resolved, ranked, slice(offset, offset + limit), facets, explain)

        return self._reader.read(search)

    def similarity(self, first: str | int, second: str | int) -> Similarity:
        """How alike two documents are."""
        documents = self._store.documents
        one, other = (documents.get(documents.find(name)) for name in (first, second))
        return self._reader.read(lambda view: similarity.similarity(view, one, other))

    def run(
        self,
        queries: str | PathLike[str],
        *,
        rank: Rank = "hybrid",
        limit: int = 10,
        rerank: bool = False,
        clusters: int | None = None,
        passages: bool = False,
        progress: Progress = silent,
    ) -> Iterator[str]:
        """The lines of a TREC run for a table of queries, which are read as plain words and are not logged.

        With `passages` it ranks sections by their best passage, and names them `SOURCE_ID#ANCHOR`.
        """
        from truffler.search import runs

        _check(rank, limit, clusters=clusters)
        _check_passages(passages, rank)
        texts = runs.read_queries(Path(queries))
        if passages:
            self._read_passages(rank, None, progress)

        def search(query: str, view: IndexView) -> list[tuple[str, float]]:
            ranked = self._rank(view, query, syntax.plain(query), rank, rerank, clusters)
            naming = "select coalesce(source_id, url) from documents where id = ?"
            entries = islice(_with_duplicates(view, *ranked), limit)
            return [(self._store.database.value(naming, one.id) or f"#{one.id}", one.score) for one in entries]

        def search_passages(query: str, view: IndexView) -> list[tuple[str, float]]:
            resolved, vector = self._resolve(view, tree := syntax.plain(query), rank == "hybrid", clusters)
            with self._passages.ranked(view, resolved, tree, vector, rank, rerank) as builder:
                return [
                    ((document.source_id or document.url) + f"#{passage.anchor}" * bool(passage.anchor), score)
                    for document, passage, score in builder.best(limit)
                ]

        for id, query in texts.items():
            scores: dict[str, float] = {}
            for name, score in self._reader.read(partial(search_passages if passages else search, query)):
                scores.setdefault(runs.token(name), score)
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
        resolved, vector = self._resolve(view, tree, rank == "hybrid" and not self._plugin, clusters)
        if not resolved.words:
            only_signs = bool(query.strip(" \t\r\n*")) and not tree.parts
            return resolved, Ranking([], BitMap() if only_signs else resolved.matches)
        if rank == "hybrid":
            if self._plugin:
                ranked = HybridRanker(view, resolved, self._plugin.query(resolved.text), self._plugin).rank()
            else:
                self._ask_for_embedder()
                ranked = HybridRanker(view, resolved, vector, None, partial(self._close_within, vector)).rank()
            ranking.add_topic_scores(view, resolved, ranked)
        else:
            ranks = {"bm25": ranking.by_bm25, "cosine": vector_spaces.by_cosine, "lsa": self._latent.rank}
            ranked = ranks[rank](view, resolved)
        if rerank:
            HitBuilder(view, resolved, ranked).rerank()
        ranking.put_exact_spellings_first(view, resolved, ranked)
        ranking.put_titles_first(view, resolved, ranked)
        return resolved, ranked

    def _resolve(
        self, view: IndexView, tree: syntax.Group, by_meaning: bool, clusters: int | None
    ) -> tuple[ResolvedQuery, TransformerVectors]:
        resolved = ResolvedQuery(view, tree)
        vector = self._vector(view, resolved) if by_meaning or clusters else _NO_VECTOR
        if clusters:
            nearest = self._pruner.nearest(view, resolved, vector)
            resolved.filtered &= BitMap.union(BitMap(), *nearest[: clusters if resolved.words else None])
        return resolved, vector if by_meaning else _NO_VECTOR

    @cached_property
    def _passages(self) -> "PassageSearcher":
        from truffler.search.passages.searcher import PassageSearcher

        return PassageSearcher(self._store)

    def _read_passages(self, rank: Rank, wait: float | None, progress: Progress, tree: syntax.Group = _NO_QUERY) -> int:
        """Brings the passage index up to date, starting with the documents that answer the query best."""
        from truffler.search.passages import indexing

        def best_documents(view: IndexView) -> list[int]:
            resolved, vector = self._resolve(view, tree, rank == "hybrid", None)
            if not resolved.words:
                return []
            ranked = HybridRanker(view, resolved, vector).rank()
            return [entry.id for entry in islice(_with_duplicates(view, resolved, ranked), _READ_FIRST)]

        if self._plugin and rank == "hybrid":
            logging.getLogger(__name__).warning("Passages are searched by the built-in model, not by the embedder.")
        encoder = self._encoder() if rank == "hybrid" else None
        return indexing.catch_up(self._store, encoder, wait, progress, lambda: self._reader.read(best_documents))

    def _close_within(self, vector: TransformerVectors, is_needed: bool) -> dict[int, tuple[float, Span]]:
        return self._passages.close_within(self._encoder(), vector, is_needed)

    def _ask_for_embedder(self) -> None:
        if not self._has_asked_for_embedder and (name := self._store.database.settings.plugins.get("embedder")):
            logging.getLogger(__name__).warning(
                "Searching by the built-in model. The collection has the vectors of the embedder %s too: give it again "
                "with --embedder, or delete them with --embedder none.",
                name,
            )
        self._has_asked_for_embedder = True

    def _vector(self, view: IndexView, resolved: ResolvedQuery) -> TransformerVectors:
        if resolved.words and len(view.snapshot.vector_ids) and (encoder := self._encoder()):
            return encoder.embed_query(resolved.text)
        return _NO_VECTOR

    def _encoder(self) -> Encoder | None:
        """Asked for at each search, since the collection's model may change while a server runs."""
        model = self._store.model or NO_MODEL
        try:
            return None if model in self._unavailable else load_encoder(model)
        except ModelUnavailableError as error:
            self._unavailable.add(model)
            error.warn("Searching by words only, which finds less.")
            return None


def _with_duplicates(view: IndexView, resolved: ResolvedQuery, ranked: Ranking) -> Iterator[ranking.Scored]:
    return ranking.entries(view, resolved, ranked, resolved.filtered)


def _page(
    view: IndexView,
    resolved: ResolvedQuery,
    ranked: Ranking,
    page: slice,
    facets: bool,
    explain: bool,
    suggestion: str | None = None,
) -> Hits:
    copies = DuplicateGroups(view, ranked.matches, resolved.filtered)
    start, stop, _ = page.indices(copies.total)
    entries = list(islice(copies.fold(ranking.entries(view, resolved, ranked, copies.wanted)), start, stop))
    hits = HitBuilder(view, resolved, ranked).hits(entries, copies, explain=explain)
    return Hits(hits, copies.total, suggestion, counts(view, copies.count) if facets else {})


def _check_passages(passages: bool, rank: str, wait: float | None = None, facets: bool = False) -> None:
    if wait is not None and not (passages and wait >= 0):
        raise UsageError("--wait limits the reading of passages. Give 0 or more seconds, together with --passages.")
    if passages and rank not in ("hybrid", "bm25"):
        raise UsageError(f"The rank {rank} compares whole documents. For passages, choose hybrid or bm25.")
    if passages and facets:
        raise UsageError("Facets count documents. Ask for them in a search without --passages.")


def _check(rank: str, limit: int = 0, offset: int = 0, clusters: int | None = None) -> None:
    if clusters is not None and clusters < 1:
        raise UsageError("A search needs at least one cluster to look in. Give 1 or more.")
    if rank not in get_args(Rank):
        raise UsageError(f"There is no rank {rank!r}. Choose from {', '.join(get_args(Rank))}.")
    if limit < 0 or offset < 0:
        raise UsageError("The limit and the offset cannot be negative. Give 0 or more.")
