"""Relevance scores for the documents that no crawl fetched, and the focus that gives them."""

from contextlib import aclosing
from functools import cached_property

import numpy as np

from truffler.focus.features.extractor import FeatureExtractor
from truffler.focus.features.page import PageFeatures
from truffler.focus.focus import Focus
from truffler.focus.transfer.priors import TransferPriors
from truffler.ingest.parse import PageParser
from truffler.language.encoder import load_encoder
from truffler.language.models import NO_MODEL
from truffler.store.store import Store
from truffler.types.document import Document
from truffler.types.progress import Progress
from truffler.types.reading import Reading
from truffler.types.remote import PREFILTERED_VIA
from truffler.types.topic import Topic
from truffler.workers.event_loop import in_batches
from truffler.workers.pool import WorkerPool


def extractor_of(store: Store, topic: Topic) -> FeatureExtractor:
    return FeatureExtractor(topic, load_encoder(store.model or NO_MODEL))


def new_focus(store: Store, extractor: FeatureExtractor, *, is_crawled: bool = True) -> Focus:
    """A focus that has seen no page yet."""
    priors = store.database.settings.transfer_priors
    threshold = store.database.settings.threshold
    return Focus(extractor, threshold, TransferPriors.from_json(priors) if priors else None, is_crawled=is_crawled)


async def score_uncrawled(store: Store, parser: PageParser, pool: WorkerPool, progress: Progress) -> None:
    """Scores the added documents that have no score yet, if there is a topic."""
    ids = store.database.column("select id from documents where address is null and score is null")
    if parser.topic and ids:
        await UncrawledScorer(store, parser, pool).score(ids, progress)


def reading_of(document: Document) -> Reading:
    return Reading(document.type, document.title, document.description, document.text, language=document.language)


class UncrawledScores:
    """The scores of a set of documents with no links between them. Each depends on the others in the set."""

    def __init__(self, focus: Focus) -> None:
        self.focus = focus
        self._pages: dict[int, int] = {}
        self._prefiltered: set[int] = set()

    def observe(self, document: Document, features: PageFeatures, mark: bool | None) -> None:
        page, no_links = self._pages.setdefault(document.id, len(self._pages)), np.empty(0, np.int64)
        self.focus.observe(page, 0, features, no_links, no_links)
        if document.verdict:
            self.focus.add_verdict(page, document.verdict)
        if mark is not None:
            self.focus.mark(page, mark)
        if document.via == PREFILTERED_VIA:
            self._prefiltered.add(page)

    def all(self) -> dict[int, float]:
        """The score of every document that was observed, by its id."""
        scores = self.focus.scores(np.arange(len(self._pages)))
        if self._prefiltered:
            # Prefiltered files are all near the topic, so one must not lose by failing to stand out among them.
            prefiltered = np.array(sorted(self._prefiltered))
            scores[prefiltered] = self.focus.scores_of_preselected(prefiltered)
        return dict(zip(self._pages, scores.tolist(), strict=True))


class UncrawledScorer:
    """Extracts documents' features in the pool and stores their scores. Each call also revises the earlier ones."""

    def __init__(self, store: Store, parser: PageParser, pool: WorkerPool) -> None:
        self._store = store
        self._parser = parser
        self._pool = pool

    async def score(self, ids: list[int], progress: Progress) -> None:
        scores, done = self._scores, 0
        jobs = map(self._features_of, self._store.documents.load(ids))
        async with aclosing(in_batches(jobs, ahead=8 * self._pool.size)) as batches:
            async for batch in batches:
                for document, features in batch:
                    scores.observe(document, PageFeatures.from_bytes(features), document.mark)
                done += len(batch)
                progress("Judging", done, len(ids))
        self._store.documents.set_scores(scores.all().items(), scores.focus.threshold)

    async def _features_of(self, document: Document) -> tuple[Document, bytes]:
        return document, await self._pool.run(self._parser.look, document.url, reading_of(document))

    @cached_property
    def _scores(self) -> UncrawledScores:
        assert self._parser.topic
        return UncrawledScores(new_focus(self._store, extractor_of(self._store, self._parser.topic), is_crawled=False))
