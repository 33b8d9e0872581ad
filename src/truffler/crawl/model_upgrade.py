"""Gives a collection the model that could not be had when it was begun."""

from collections.abc import Sequence
from contextlib import suppress

from truffler.crawl.coordinator import CrawlRunningError, sole_crawl
from truffler.crawl.steering import Steering
from truffler.ingest import background
from truffler.ingest.deriver import Stage
from truffler.ingest.examiner import Examiner
from truffler.ingest.finisher import Finisher
from truffler.ingest.judging import stored_topic
from truffler.ingest.model_choice import better_model, change_model, end_fallback, ready_model
from truffler.ingest.pool import Pool
from truffler.model.progress import Progress
from truffler.store.store import Store


def replace_fallback(store: Store, stages: Sequence[Stage], progress: Progress, workers: int | None) -> None:
    """Changes the model, and makes scores, vectors, concepts and the index again. After a kill it goes on.

    It does nothing beside a running crawl, whose readers have the old model.
    """
    with suppress(CrawlRunningError):
        with sole_crawl(store):
            if (choice := better_model(store)) is None:
                return
            change_model(store, choice.name)
        ready_model(store, progress)
        if stored_topic(store):
            Steering(store, stages).change(progress=progress)
        else:
            background.run(_finish(store, Examiner(choice.name), stages, progress, workers), store.database)
        if not choice.missing:
            end_fallback(store)


async def _finish(
    store: Store, examiner: Examiner, stages: Sequence[Stage], progress: Progress, workers: int | None
) -> None:
    async with Pool.of(examiner, workers) as pool:
        await Finisher(store, examiner, pool, stages).drain(progress)
