"""What the server needs of a collection beyond the public interface."""

from collections.abc import Sequence
from pathlib import Path

from truffler import wiring
from truffler.collection import Collection
from truffler.crawl.inspect import activity
from truffler.types.activity import Activity
from truffler.types.crawl import Stop
from truffler.types.progress import Progress, silent
from truffler.types.reading import ReadOptions
from truffler.types.results import AddResult
from truffler.types.starts import BookmarkImport


def activity_of(collection: Collection) -> Activity:
    """The harvest curve, and the latest finds, sites and failures, also while another process crawls."""
    return activity.activity(collection._open())


def last_stop(collection: Collection) -> Stop | None:
    """Why the last run ended. None if it is open, or if there was none."""
    stopped: Stop | None = collection._open().database.value("select stopped from runs order by id desc")
    return stopped


def last_was_refresh(collection: Collection) -> bool:
    return bool(collection._open().database.value("select kind = 'refresh' from runs order by id desc"))


def end_crawl(collection: Collection) -> bool:
    """Gives up an interrupted crawl's budget, so that the next one has a new one. False if there was none."""
    return activity.end_crawl(collection._open())


def add_upload(
    collection: Collection,
    folder: Path,
    *,
    rows: bool = False,
    ocr: bool = False,
    replace: bool = False,
    result: AddResult | None = None,
    progress: Progress = silent,
) -> AddResult:
    """`result` is filled in as the work goes."""
    from truffler.ingest import add_job
    from truffler.workers import event_loop

    store = collection._open(create=True)
    collection._replace_fallback_model(progress, None)
    options = ReadOptions(None, None, ocr)
    stages, pool_for = wiring.stages(), wiring.backend().parsing_pool
    work = add_job.add(
        store, [folder], stages, pool_for, options, progress, rows=rows, upload=True, replace=replace, result=result
    )
    return event_loop.run(work, store.database)


def add_bookmarks(
    collection: Collection, files: Sequence[Path], person: str, *, tag: str | None, progress: Progress
) -> BookmarkImport:
    """All the files count as one person's."""
    return collection.bookmarks._add(files, None, tag, person, progress)
