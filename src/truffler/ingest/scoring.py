"""Makes a collection's focus, and scores the documents that no crawl fetched."""

from contextlib import aclosing
from functools import cached_property

from truffler.focus.features.extractor import FeatureExtractor
from truffler.focus.features.page import PageFeatures
from truffler.focus.focus import THRESHOLD, Focus
from truffler.focus.transfer.priors import TransferPriors
from truffler.focus.uncrawled_classifier import UncrawledClassifier
from truffler.ingest.parse import PageParser
from truffler.language.encoder import load_encoder
from truffler.language.models import NO_MODEL
from truffler.store.store import Store
from truffler.types.document import Document
from truffler.types.progress import Progress
from truffler.types.reading import Reading
from truffler.types.topic import Topic
from truffler.workers.event_loop import in_batches
from truffler.workers.pool import WorkerPool


def extractor_of(store: Store, topic: Topic) -> FeatureExtractor:
    return FeatureExtractor(topic, load_encoder(store.model or NO_MODEL))


def new_focus(store: Store, extractor: FeatureExtractor) -> Focus:
    """A focus that has seen no page yet."""
    priors = store.database.settings.transfer_priors
    return Focus(extractor, store.database.settings.threshold, TransferPriors.from_json(priors) if priors else None)


async def score_uncrawled(store: Store, parser: PageParser, pool: WorkerPool, progress: Progress) -> None:
    """Scores the added documents that have no score yet, if there is a topic."""
    ids = store.database.column("select id from documents where address is null and score is null")
    if parser.topic and ids:
        await UncrawledScorer(store, parser, pool).score(ids, progress)


def reading_of(document: Document) -> Reading:
    return Reading(document.type, document.title, document.description, document.text, language=document.language)


class UncrawledScores:
    """The scores of a set of documents with no links between them. Each depends on the others in the set."""

    def __init__(self, store: Store, extractor: FeatureExtractor) -> None:
        threshold = store.database.settings.threshold
        self.threshold = THRESHOLD if threshold is None else threshold
        self._classifier = UncrawledClassifier(extractor)
        self._rows: dict[int, int] = {}

    def observe(self, document: Document, features: PageFeatures, mark: bool | None) -> None:
        verdict = document.verdict.score if document.verdict else None
        self._classifier.observe(self._rows.setdefault(document.id, len(self._rows)), features, mark, verdict)

    def all(self) -> dict[int, float]:
        """The score of every document that was observed, by its id."""
        return dict(zip(self._rows, self._classifier.scores().tolist(), strict=True))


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
        self._store.documents.set_scores(scores.all().items(), scores.threshold)

    async def _features_of(self, document: Document) -> tuple[Document, bytes]:
        return document, await self._pool.run(self._parser.look, document.url, reading_of(document))

    @cached_property
    def _scores(self) -> UncrawledScores:
        assert self._parser.topic
        return UncrawledScores(self._store, extractor_of(self._store, self._parser.topic))
