"""`check`: verifies a collection, repairs what can be repaired, and says what is lost."""

import asyncio
import os
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from truffler.ingest.enrich import Enricher
from truffler.ingest.parse import PageParser
from truffler.ingest.stages import Stage
from truffler.language.encoder import load_encoder
from truffler.language.models import NO_MODEL
from truffler.search import index
from truffler.store import querylog, sqlite_files
from truffler.store.database import FILE_NAME, ReadOnlyError, read_only_message
from truffler.store.runs import crawl_lock
from truffler.store.store import Store
from truffler.types.progress import Progress
from truffler.types.results import CheckResult
from truffler.upkeep import index_audit, integrity, originals, removed_urls
from truffler.upkeep.remove import rescore_if_stale
from truffler.upkeep.repair import rebuild_database
from truffler.workers.pool import ProcessPool


async def check(folder: Path, stages: Sequence[Stage], *, rebuild: bool, progress: Progress) -> CheckResult:
    _require_writable(folder)
    result = CheckResult()
    if not integrity.is_sound(folder, progress):
        result.mended, result.problems = await rebuild_database(folder, progress)
        rebuild = True
    store = Store(folder)
    try:
        with crawl_lock(store):
            _check_originals(store, result, progress)
            _check_side_files(folder, result)
            removed_urls.save(store.database)
            await _check_derived(store, stages, result, rebuild, progress)
        if rebuild:
            await asyncio.to_thread(_rescore, store, stages)
        result.documents = store.database.value("select count(*) from documents")
        result.records = store.database.value("select count(*) from versions where not lost")
    finally:
        store.database.close()
    return result


def _require_writable(folder: Path) -> None:
    """Asks the file system, since the database may be too damaged to open, or missing."""
    path = folder / FILE_NAME
    has_archive_only = not path.is_file() and (folder / "archive").is_dir()
    if (path.is_file() and not sqlite_files.is_writable(path)) or (has_archive_only and not os.access(folder, os.W_OK)):
        raise ReadOnlyError(read_only_message(folder))


def _rescore(store: Store, stages: Sequence[Stage]) -> None:
    """Computes the page features that a repaired journal lacks."""
    with closing(store.database):
        rescore_if_stale(store, stages)


def _check_originals(store: Store, result: CheckResult, progress: Progress) -> None:
    lost, back = originals.newly_lost_and_restored(store, progress)
    if rescued := originals.rescue_bundled(store, lost):
        lost = [row for row in lost if row not in rescued]
        result.mended.append(f"Rows of tables that were rescued from a damaged part of the archive: {len(rescued):,}.")
    with store.database.transaction():
        store.documents.set_lost(lost, True)
        store.documents.set_lost(back, False)
    if lost:
        files = ", ".join(str(store.archive.path(number)) for number in originals.files_of(store, lost))
        result.problems.append(f"Records missing, cut off or garbled in {files}: {len(lost):,}.")
    if back:
        result.mended.append(f"Lost records that are back in their places: {len(back):,}.")
    result.losses = originals.losses(store)


def _check_side_files(folder: Path, result: CheckResult) -> None:
    for path in integrity.side_files(folder):
        if path.suffix != ".db" or integrity.is_sound_file(path):
            continue
        if path == folder / querylog.FILE_NAME:
            querylog.QueryLog(folder).clear()
            result.problems.append("The query log was damaged, and is lost. A new one is begun.")
        else:
            result.problems.append(f"{path} is damaged. Put it back from a backup, or delete it to start anew.")


async def _check_derived(
    store: Store, stages: Sequence[Stage], result: CheckResult, rebuild: bool, progress: Progress
) -> None:
    database, parser = store.database, PageParser(store.model or NO_MODEL, topic=store.topic)
    if parser.model != NO_MODEL:
        store.documents.enrich_again_if_no_vector()
    waiting = database.value("select count(*) from documents where kept and not finished")
    if waiting and (encoder := load_encoder(parser.model)):
        encoder.prepare(progress)
    async with ProcessPool.of(parser, None) as pool:
        enricher = Enricher(store, parser, pool, stages)
        await enricher.enrich(progress)
        with database.lock("index"):
            progress("Checking the index", 0, None)
            if (fault := index_audit.fault_of(store)) or rebuild:
                index.update(store, anew=True)
                result.mended.append(f"Built the index anew{f': it was {fault}' if fault else ''}.")
        await enricher.drain(progress)
    if waiting:
        result.mended.append(f"Documents that lacked their keyphrases or vector, and have them now: {waiting:,}.")
