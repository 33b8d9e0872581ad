"""Gives a collection the model that could not be had when it was begun."""

from collections.abc import Sequence
from contextlib import suppress

from truffler.ingest.enrich import Enricher
from truffler.ingest.model_choice import better_model, change_model, end_fallback, ready_model
from truffler.ingest.parse import PageParser
from truffler.ingest.stages import Stage
from truffler.steering.steering import Steering
from truffler.store.runs import CrawlRunningError, crawl_lock
from truffler.store.store import Store
from truffler.types.progress import Progress
from truffler.workers import event_loop
from truffler.workers.pool import ProcessPool


def replace_fallback(store: Store, stages: Sequence[Stage], progress: Progress, workers: int | None) -> None:
    """Changes the model, and makes scores, vectors, concepts and the index again. After a kill it goes on.

    It does nothing beside a running crawl, whose workers have the old model.
    """
    with suppress(CrawlRunningError):
        with crawl_lock(store):
            if (choice := better_model(store)) is None:
                return
            change_model(store, choice.name)
        ready_model(store, progress)
        if store.topic:
            Steering(store, stages).change(progress=progress)
        else:
            event_loop.run(_enrich(store, PageParser(choice.name), stages, progress, workers), store.database)
        if not choice.missing:
            end_fallback(store)


async def _enrich(
    store: Store, parser: PageParser, stages: Sequence[Stage], progress: Progress, workers: int | None
) -> None:
    async with ProcessPool.of(parser, workers) as pool:
        await Enricher(store, parser, pool, stages).drain(progress)
