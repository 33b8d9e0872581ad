"""Searching a collection's passages."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from truffler.language.encoder import Encoder
from truffler.language.vector_types import TransformerVectors
from truffler.search.analysis import Span
from truffler.search.index_reader import IndexView
from truffler.search.passages import indexing, storage
from truffler.search.passages.hits import PassageHitBuilder
from truffler.search.passages.ranker import PassageRanker, RankedPassages, closest
from truffler.search.passages.reader import PassageReader
from truffler.search.query_plan import ResolvedQuery
from truffler.search.syntax import Group
from truffler.store.store import Store
from truffler.types.errors import TrufflerError

# A search of documents has the passages of a collection read only if that takes a few seconds.
_FEW_WORDS = 100_000
_FEW_DOCUMENTS = 1000
_MOST_SECONDS = 60
# A document of so many words has one passage, which is no other than its opening.
_SHORT = 200


class PassageSearcher:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._reader = PassageReader(store)

    @contextmanager
    def ranked(
        self, view: IndexView, resolved: ResolvedQuery, tree: Group, vector: TransformerVectors, rank: str, rerank: bool
    ) -> Iterator[PassageHitBuilder]:
        with self._reader.view() as passages:
            ranked = RankedPassages([], {})
            if resolved.words:
                ranker = PassageRanker(view, passages, resolved, tree, vector)
                ranked = ranker.by_hybrid() if rank == "hybrid" else ranker.by_bm25()
            builder = PassageHitBuilder(view, passages, resolved, ranked)
            if rerank:
                builder.rerank()
            yield builder

    def close_within(
        self, encoder: Encoder | None, vector: TransformerVectors, is_needed: bool
    ) -> dict[int, tuple[float, Span]]:
        """For a search of documents: those with a passage close to `vector`, as far as the passages have been read."""
        if is_needed and self._is_small():
            try:
                indexing.catch_up(self._store, encoder, seconds=_MOST_SECONDS)
            except TrufflerError as error:
                logging.getLogger(__name__).warning("Passages are not searched by meaning. %s", error)
                return {}
        if not storage.exists(self._store):
            return {}
        with self._reader.view() as passages:
            return closest(passages, vector) if passages.tables.is_current() else {}

    def _is_small(self) -> bool:
        sizes = self._store.database.column("select word_count from documents where kept limit ?", _FEW_DOCUMENTS)
        return len(sizes) < _FEW_DOCUMENTS and sum(sizes) <= _FEW_WORDS and max(sizes, default=0) > _SHORT
