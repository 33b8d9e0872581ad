"""`remove`: deletes documents for good."""

import logging
import time
from collections.abc import Sequence

from truffler.ingest.stages import Stage
from truffler.steering.rescore import needs_rescore
from truffler.steering.steering import Steering
from truffler.store.database import FILE_NAME
from truffler.store.document_reader import AmbiguousNameError
from truffler.store.runs import crawl_lock
from truffler.store.store import Store
from truffler.store.urls import BulkUrlLookup
from truffler.types.errors import TrufflerError, UsageError
from truffler.types.progress import Progress
from truffler.upkeep import deletion, removed_urls

log = logging.getLogger(__name__)

_CHECKPOINT_TRIES = 25


def remove(
    store: Store, names: Sequence[str | int], sites: Sequence[str], stages: Sequence[Stage], progress: Progress
) -> list[int]:
    if not names and not sites:
        raise UsageError("Name the documents to remove, or a site with --site.")
    hosts = [deletion.site_named(site) for site in sites]
    with crawl_lock(store):
        addresses = BulkUrlLookup(store.database)
        ids = {id for name in names for id in _named(store, name, addresses)}
        for host in hosts:
            ids.update(deletion.documents_of_site(store, host))
        if ids:
            deletion.remove(store, sorted(ids), progress)
        removed_urls.save(store.database)
    rescore_if_stale(store, stages)
    for stage in stages:
        stage(store)
    _empty_wal(store)
    for path in sorted(store.folder.glob(f"{FILE_NAME}.damaged-*")):
        log.warning("%s may still hold what was removed. Delete that file too.", path)
    return sorted(ids)


def rescore_if_stale(store: Store, stages: Sequence[Stage]) -> None:
    """Scores the crawled pages again if their features are out of date, as when an example has been removed."""
    if store.topic and needs_rescore(store):
        Steering(store, stages).view()


def _named(store: Store, name: str | int, addresses: BulkUrlLookup) -> list[int]:
    """One document, or all that came from an added table, zip archive or folder."""
    try:
        return [store.documents.find(name, addresses, sure=True)]
    except AmbiguousNameError:
        raise
    except TrufflerError:
        if not isinstance(name, int) and (ids := store.documents.within(name)):
            return ids
        raise


def _empty_wal(store: Store) -> None:
    """The write-ahead log holds older pages of the database, and cannot be emptied while someone reads."""
    path = store.folder / f"{FILE_NAME}-wal"
    for _ in range(_CHECKPOINT_TRIES):
        store.database.checkpoint()
        if not path.exists() or not path.stat().st_size:
            return
        time.sleep(0.1)
    log.warning("Another program is reading the collection. %s holds what was removed until that has ended.", path)
