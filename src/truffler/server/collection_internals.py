"""What the server needs of a collection beyond the public interface."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from truffler import wiring
from truffler.collection import Collection
from truffler.crawl.inspect import activity, harvest
from truffler.export.redaction import Redactor
from truffler.focus.topic.reading import reading_of
from truffler.store.runs import CURRENT, Runs
from truffler.types.activity import Activity
from truffler.types.crawl import Find, Stop
from truffler.types.errors import TrufflerError
from truffler.types.progress import Progress, silent
from truffler.types.reading import ReadOptions
from truffler.types.results import AddResult
from truffler.types.starts import BookmarkImport
from truffler.types.topic import TopicReading

_SECONDS_FOR_A_MARK = 3


def activity_of(collection: Collection) -> Activity:
    """The harvest curve, and the latest finds, sites and failures, also while another process crawls."""
    return activity.activity(collection._open())


def last_stop(collection: Collection) -> Stop | None:
    """Why the last run ended. None if it is open, or if there was none."""
    stopped: Stop | None = collection._open().database.value(f"select stopped {CURRENT}")
    return stopped


def require_no_plugins(collection: Collection) -> None:
    """Refuses to have a collection fetch if it needs a plug-in for that, since a server runs none."""
    recorded = collection._open().database.settings.plugins
    if needed := " and ".join(f"the {kind} {recorded[kind]}" for kind in ("judge", "URL filter") if kind in recorded):
        raise TrufflerError(
            f"This collection was shaped by {needed}, and a server runs no plug-ins. Watch it from the program that "
            "crawled it, or ask the server's admin to crawl it once with --judge none --url-filter none."
        )


def topic_reading(collection: Collection) -> TopicReading | None:
    topic = collection._open().topic
    return reading_of(topic) if topic else None


def harvest_of(collection: Collection) -> tuple[list[Find], dict[str, int]]:
    """Some of the crawled pages that are kept, and their commonest URL patterns."""
    return harvest.sample(collection._open()), harvest.main_patterns(collection._open())


def stored_start(collection: Collection) -> tuple[dict[str, Any], list[str], bool]:
    """The topic and policy under the names that start a crawl, the seeds, and whether any page has been crawled."""
    from truffler.steering.examples import title_of
    from truffler.steering.topic_edits import topic_to_change

    store = collection._open()
    topic = topic_to_change(store)
    stored = store.policy.to_dict() | {
        "topic": topic.words if topic else None,
        "literal": bool(topic and topic.literal),
        "examples": [*map(title_of, topic.examples)] if topic else [],
        "unwanted": topic.unwanted if topic else (),
        "vetoed": topic.vetoed if topic else (),
    }
    has_crawled = store.database.value("select 1 from documents where address not null")
    return stored, store.database.settings.seeds, bool(has_crawled)


def stored_seeds(collection: Collection, shown: Sequence[str]) -> list[str]:
    """Restores the secrets that replies have taken out of the seeds among `shown`."""
    database = collection._open().database
    seeds = database.settings.seeds if shown else []
    whole = dict(zip(map(Redactor(database).address, seeds), seeds, strict=True))
    return [whole.get(url, url) for url in shown]


def mark_counting(collection: Collection, id: int, *, keep: bool | None, is_crawling: bool) -> tuple[int, int] | None:
    """Marks a document, and counts the others that this keeps and drops. None if a crawl is slow to take it up."""
    store = collection._open()
    database, settings = store.database, store.database.settings

    def standing() -> tuple[set[int], set[int]]:
        kept = database.column("select id from documents where kept and gone_at is null and id != ?", id)
        return set(kept), {other for others in (settings.turned_by_marks or {}).values() for other in others}

    (kept, turned), start = standing(), store.journal.end()
    newest = database.value("select max(id) from documents")
    collection.topic.mark(id, keep=keep)
    if is_crawling and store.topic:
        end, deadline = store.journal.end(), time.monotonic() + _SECONDS_FOR_A_MARK
        while store.journal.marks(max(start, settings.scored_up_to), end):
            if time.monotonic() > deadline:
                return None
            time.sleep(0.05)
    kept_now, turned_now = standing()
    moved = {other for other in kept ^ kept_now if other <= newest}
    if is_crawling:  # It also moves pages by what it learns meanwhile.
        moved &= turned ^ turned_now
    return len(moved & kept_now), len(moved & kept)


def end_refresh(collection: Collection) -> None:
    """Gives up an interrupted refresh, so that the next one asks for every page."""
    Runs(collection._open().database).stop_interrupted("refresh")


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
