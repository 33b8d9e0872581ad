"""Brings every document's score up to date: at the end of a run, and after the topic or a mark has changed."""

from collections.abc import Sequence

import numpy as np

from truffler.frontier.arrays import Ids
from truffler.ingest.enrich import Enricher
from truffler.ingest.parse import PageParser, has_time_for_care
from truffler.ingest.scoring import extractor_of, score_uncrawled
from truffler.ingest.stages import Stage
from truffler.language.models import NO_MODEL
from truffler.steering.journal import CrawlJournal, FocusJournal
from truffler.steering.rescore import rescore
from truffler.store.store import Store
from truffler.types.policy import Policy
from truffler.types.progress import Progress
from truffler.types.topic import Topic
from truffler.workers.pool import ProcessPool, WorkerPool


class FinalScores:
    def __init__(
        self, store: Store, parser: PageParser, pool: WorkerPool, stages: Sequence[Stage], progress: Progress
    ) -> None:
        self._store = store
        self._parser = parser
        self._pool = pool
        self._progress = progress
        self.enricher = Enricher(store, parser, pool, stages)

    async def journal(self, topic: Topic | None) -> CrawlJournal:
        """Restores the focus from its journal. If the topic has changed, the stored pages are first read again."""
        if topic is None:
            return CrawlJournal(self._store)
        extractor = extractor_of(self._store, topic)
        await rescore(self._store, self._parser, extractor, self._pool, self._progress)
        return FocusJournal(self._store, extractor, self._progress)

    async def write(self, journal: CrawlJournal | None, queued: Ids) -> None:
        """Scores all documents, then enriches and indexes the kept ones. `journal` is None if nothing was crawled."""
        if isinstance(journal, FocusJournal):
            async with self.enricher.stage_runner.in_background():
                journal.follow_verdicts()
                journal.follow_marks()
                journal.update_scores(queued)
        elif journal:
            self._store.documents.score_by_verdicts(journal.threshold)
        await score_uncrawled(self._store, self._parser, self._pool, self._progress)
        await self.enricher.drain(self._progress)


async def score_again(
    store: Store, topic: Topic | None, policy: Policy, stages: Sequence[Stage], progress: Progress
) -> None:
    """Scores everything stored, outside a run. Call it with the crawl lock held."""
    parser = PageParser(store.model or NO_MODEL, policy.read_options, topic, careful=has_time_for_care(policy))
    async with ProcessPool.of(parser, None) as pool:
        scores = FinalScores(store, parser, pool, stages, progress)
        queued = store.database.column("select id from addresses where state = 'queued'")
        await scores.write(await scores.journal(topic), np.array(queued, np.int64))
