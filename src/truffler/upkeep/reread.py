"""`reread`: gives the stored documents today's reading of their archived originals. Nothing is fetched.

A reading replaces the old one in place, since the page itself has not changed. Each batch commits with the id that it
reached, so an interrupted run goes on from there.
"""

import json
import logging
from collections.abc import Callable, Sequence
from contextlib import aclosing, suppress
from typing import NamedTuple

import numpy as np

from truffler.ingest.aliases import move_to_canonical
from truffler.ingest.document_writer import replace_reading
from truffler.ingest.model_choice import ready_model
from truffler.ingest.parse import PageParser, ParsedPage, has_time_for_care
from truffler.ingest.reservations import reservations_of
from truffler.ingest.stages import Stage
from truffler.language.models import NO_MODEL
from truffler.steering.final_scores import FinalScores
from truffler.store.database import AMONG
from truffler.store.runs import crawl_lock
from truffler.store.store import Store
from truffler.store.urls import BulkUrlLookup
from truffler.types.errors import TrufflerError, UnreadableError
from truffler.types.progress import Progress
from truffler.types.reading import ReadOptions
from truffler.types.results import Problem, RereadResult
from truffler.web import urls
from truffler.workers.event_loop import in_batches
from truffler.workers.pool import WorkerPool

log = logging.getLogger(__name__)

# A record was a row among others, which its original does not hold, and its reading does not depend on the readers.
_WAITING = "select id from documents where id > ? and type != 'record' order by id"
_KEPT = "select id from documents where kept and gone_at is null"
_STORED = """
    select url, address, hash, options, kept or address is null or markdown != '' as needs_markdown
    from documents join bodies on document = id where id = ?
"""


class _Reread(NamedTuple):
    id: int
    source: tuple[str, str]
    """The hash and the options that it was read from."""
    parsed: ParsedPage
    older_texts: dict[int, str]
    """By the number of the version."""


async def reread(
    store: Store, stages: Sequence[Stage], pool_for: Callable[[PageParser], WorkerPool], progress: Progress
) -> RereadResult:
    with crawl_lock(store):
        model, policy = ready_model(store, progress, None), store.policy
        parser = PageParser(model, policy.read_options, store.topic, careful=has_time_for_care(policy))
        has_scans = bool(store.database.value("select 1 from documents where json_extract(options, '$[2]')"))
        # A pool allows the time for OCR only if its parser asks for OCR.
        reader = PageParser(NO_MODEL, ReadOptions(ocr=has_scans))
        async with pool_for(reader) as pool:
            result = await _Rereader(store, reader, pool).run(progress)
        # The score of an added document depends on the others, so all are scored together.
        if store.database.value("select 1 from documents where address is null and score is null"):
            store.documents.forget_uncrawled_scores()
        async with pool_for(parser) as pool:
            scores = FinalScores(store, parser, pool, stages, progress)
            journal = await scores.journal(parser.topic)
            queued = store.database.column("select id from addresses where state = 'queued'")
            await scores.write(journal, np.array(queued, np.int64))
        _finish(store, result)
    return result


async def reread_if_due(
    store: Store, stages: Sequence[Stage], pool_for: Callable[[PageParser], WorkerPool], progress: Progress
) -> None:
    """For a crawl, a refresh or a change of topic, which would mix two readings, or take a better one for a change."""
    if store.database.settings.reread_up_to is not None:
        log.warning("The stored pages are first read again, as this version of truffler reads them.")
        result = await reread(store, stages, pool_for, progress)
        for url in result.no_longer_kept:
            log.warning("No longer kept: %s", url)


def _finish(store: Store, result: RereadResult) -> None:
    database = store.database
    with database.transaction():
        before, now = set(database.settings.kept_before_reread or ()), set(database.column(_KEPT))
        query = f"select url from documents where id {AMONG} order by id"
        result.no_longer_kept = database.column(query, json.dumps(list(before - now)))
        result.newly_kept = database.column(query, json.dumps(list(now - before)))
        del database.settings.kept_before_reread, database.settings.reread_up_to


class _Rereader:
    def __init__(self, store: Store, parser: PageParser, pool: WorkerPool) -> None:
        self._store = store
        self._database = store.database
        self._parser = parser
        self._pool = pool
        self._addresses = BulkUrlLookup(store.database)
        self._result = RereadResult()

    async def run(self, progress: Progress) -> RereadResult:
        database, settings = self._database, self._database.settings
        with database.transaction():
            if settings.kept_before_reread is None:
                settings.kept_before_reread, settings.reread_up_to = database.column(_KEPT), 0
        waiting = database.column(_WAITING, settings.reread_up_to)
        # Batches come in the order in which they are done, so the place to go on from is the first id that is not.
        done, reached = set(), 0
        async with aclosing(in_batches(map(self._read, waiting), ahead=8 * self._pool.size)) as batches:
            async for batch in batches:
                with database.transaction():
                    for id, outcome in batch:
                        self._take(outcome)
                        done.add(id)
                    while reached < len(waiting) and waiting[reached] in done:
                        reached += 1
                    if reached:
                        settings.reread_up_to = waiting[reached - 1]
                progress("Reading again", len(done), len(waiting))
        return self._result

    async def _read(self, id: int) -> tuple[int, _Reread | Problem | None]:
        if (row := self._database.execute(_STORED, id).fetchone()) is None:
            return id, None
        options = ReadOptions.from_json(row["options"])

        async def version(number: int | None, *, with_markdown: bool) -> ParsedPage:
            record = self._store.archive.record(id, number)
            return await self._pool.run(self._parser.read_again, record, options, with_markdown)

        try:
            parsed = await version(None, with_markdown=bool(row["needs_markdown"]))
        except UnreadableError as error:
            return id, Problem(row["url"], error.reason, error.detail)
        except TrufflerError:
            return id, Problem(row["url"], "its original is lost or damaged", "`truffler check` tells more")
        # Or `diff` would show what the reading has changed, and not what the page has.
        older = {}
        for number in self._database.column("select number from versions where document = ? and text not null", id):
            with suppress(TrufflerError):
                older[number] = (await version(number, with_markdown=False)).reading.text
        return id, _Reread(id, (row["hash"], row["options"]), parsed, older)

    def _take(self, outcome: _Reread | Problem | None) -> None:
        if isinstance(outcome, Problem):
            log.warning("Left as it was: %s", outcome)
            self._result.problems.append(outcome)
        elif outcome:
            row = self._database.execute(_STORED, outcome.id).fetchone()
            # `add` may have replaced it meanwhile.
            if row and (row["hash"], row["options"]) == outcome.source:
                self._store_reading(outcome, row["url"], row["address"])

    def _store_reading(self, outcome: _Reread, url: str, address: int | None) -> None:
        store, result, (id, _, parsed, older_texts) = self._store, self._result, outcome
        canonical = parsed.reading.canonical
        columns = {} if address is None else {"canonical": urls.key(canonical) if canonical else None}
        store.documents.set_older_texts(id, older_texts)
        store.documents.add_reservations(id, reservations_of(store, parsed.reading, url))
        if replace_reading(store, id, parsed, **columns):
            result.improved += 1
            store.documents.forget_uncrawled_score(id)
            store.journal.forget_page_features(address)
        else:
            result.unchanged += 1
        if move_to_canonical(store, id, parsed.reading, self._addresses):
            result.moved[url] = self._database.value("select url from documents where id = ?", id)
