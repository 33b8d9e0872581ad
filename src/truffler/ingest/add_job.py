"""`add` from start to end: sets up the model, pool and fetcher, adds the sources, then scores, enriches and indexes."""

import json
import os
from collections.abc import Callable, Sequence
from ipaddress import ip_network
from pathlib import Path

from truffler.ingest.add import Adder, is_url
from truffler.ingest.enrich import Enricher
from truffler.ingest.model_choice import ready_model
from truffler.ingest.parse import PageParser
from truffler.ingest.reservations import SiteReservations
from truffler.ingest.scoring import score_uncrawled
from truffler.ingest.stages import Stage
from truffler.language.encoder import NO_MODEL
from truffler.language.files import ModelUnavailableError
from truffler.reading.html import check_options
from truffler.store.database import AMONG
from truffler.store.store import Store
from truffler.types.progress import Progress
from truffler.types.reading import ReadOptions
from truffler.types.results import AddResult
from truffler.web import urls
from truffler.web.fetcher import Fetcher
from truffler.web.guard import Guard
from truffler.web.polite import PoliteFetcher
from truffler.web.settings import FetchSettings
from truffler.workers.pool import WorkerPool


async def add(
    store: Store,
    sources: Sequence[str | Path],
    stages: Sequence[Stage],
    pool_for: Callable[[PageParser], WorkerPool],
    options: ReadOptions,
    progress: Progress,
    *,
    rows: bool,
    upload: bool = False,
    replace: bool = False,
    model: str | None = None,
    result: AddResult | None = None,
) -> AddResult:
    """An `upload` came from elsewhere: each file is known by its path within the folder, and can refer to no other.

    With `replace`, an uploaded file becomes the new version of the document that has its name. Otherwise both are kept.
    A `result` is filled in as the work goes, so that the caller has it after an interruption.
    """
    check_options(options)
    if not upload:
        _note_roots(store, [Path(source) for source in sources if not is_url(source)])
    web_urls = [url for source in sources if is_url(source) and (url := urls.resolve(str(source)))]
    try:
        parser = PageParser(ready_model(store, progress, model), options, store.topic)
    except ModelUnavailableError as error:
        if model is not None or store.model is None:
            raise
        error.warn("What is added is found by its words alone, until a later job has the model.")
        # Without the topic nothing is scored, since scores by words are not comparable with the collection's.
        parser = PageParser(NO_MODEL, options)
    settings = FetchSettings(Guard.for_user_urls(web_urls), store.policy.contact)
    _note_networks(store, settings.guard)
    async with pool_for(parser) as pool, Fetcher(settings) as fetcher:
        web = PoliteFetcher(fetcher)
        adder = Adder(store, parser, pool, web, rows=rows, upload=upload, replace=replace, result=result)
        result = await adder.add(sources, progress)
        if web_urls:
            await _read_reservations(store, result.documents, web, fetcher)
        await score_uncrawled(store, parser, pool, progress)
        await Enricher(store, parser, pool, stages).drain(progress)
    return result


async def _read_reservations(store: Store, documents: Sequence[int], web: PoliteFetcher, fetcher: Fetcher) -> None:
    query = f"select url from documents where via = 'address' and id {AMONG}"
    origins = set(map(urls.origin, store.database.column(query, json.dumps(list(documents)))))
    sites = SiteReservations(store, web.politeness)
    for origin in origins:
        sites.read_robots(origin)
    await sites.read_tdmrep(filter(sites.is_due, origins), fetcher)


def guard_for_added(store: Store) -> Guard:
    """Opens the networks that `add` opened. A page's stored URL may be a redirect's end, so it opens none."""
    return Guard(networks=tuple(map(ip_network, store.database.settings.added_networks)))


def _note_networks(store: Store, guard: Guard) -> None:
    if guard.networks:
        with store.database.transaction():
            networks = {*guard_for_added(store).networks, *guard.networks}
            store.database.settings.added_networks = sorted(map(str, networks))


def _note_roots(store: Store, paths: list[Path]) -> None:
    """An added file may refer to others, as a service description does. Only those in these folders may be read."""
    there = filter(os.path.exists, paths)  # Path.exists raises where it may not look.
    roots = {str(path.resolve() if path.is_dir() else path.resolve().parent) for path in there}
    with store.database.transaction():
        store.database.settings.added_roots = sorted(roots.union(store.database.settings.added_roots))
