"""`refresh`: asks again for the pages that were read, those most likely to have changed first."""

import logging
import math
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from truffler.crawl import refresh_added
from truffler.crawl.budget import Budget
from truffler.crawl.coordinator import Coordinator, RunOptions
from truffler.crawl.ground import Ground
from truffler.crawl.refresh_report import note_due, note_kept, refresh_report
from truffler.discovery.fetch_settings import fetch_settings
from truffler.frontier.url_filter import SEED, UrlFilter
from truffler.ingest.add_job import guard_for_added
from truffler.ingest.block_detector import SHORT_WORDS, forget_blocks
from truffler.ingest.enrich import Enricher
from truffler.ingest.model_choice import ready_model
from truffler.ingest.parse import PageParser
from truffler.ingest.scoring import score_uncrawled
from truffler.ingest.visit import DUPLICATE, SOFT_404
from truffler.store.archive import ORIGINAL_IS_LOST
from truffler.store.runs import crawl_lock
from truffler.store.store import Store
from truffler.store.urls import FAILED_FOR_NOW
from truffler.types import clock
from truffler.types.crawl import RefreshResult, Stop
from truffler.types.errors import TrufflerError
from truffler.types.policy import Policy
from truffler.web.fetcher import Fetcher
from truffler.web.settings import FetchSettings
from truffler.workers.pool import ProcessPool

log = logging.getLogger(__name__)

_HOUR, _DAY = 3600, 86400
_LONGEST = 90 * _DAY

# Besides pages, a refresh asks for dead links and for what was passed over for what it said, since that may change.
_PASSED_OVER = f"state = 'skipped' and reason in ('{DUPLICATE}', 'noindex', '{SOFT_404}')"
# And redirects that may have led to a block page: to a few words, to no page, or to where many others lead.
_DOUBTFUL_ENDS = f"""
    select target from addresses r where state = 'redirected' group by target having count(*) >= 3 or exists (
        select 1 from addresses t left join documents d on d.id = t.document
        where t.id = r.target and (word_count <= {SHORT_WORDS} or {_PASSED_OVER} or (state = 'failed' and attempts)))
"""
_REVISITED = f"""
    body is null and case state when 'read' then document not null or a.via like '% file' or a.via = '{SEED}'
                                when 'redirected' then not hops and target in ({_DOUBTFUL_ENDS})
                                when 'failed' then reason in ('HTTP 404', 'HTTP 410', 'empty')
                                                   and not (hops or attempts)
                                                   and a.via in ('link', 'sitemap', 'feed', '{SEED}')
                                else {_PASSED_OVER} end
"""
_PAGES = f"""
    select a.id, state, visited_at, found_at, d.id as document, kept and gone_at is null as is_kept,
        state = 'read' and reason not null and gone_at is null as has_failed,
        (select count(*) - 1 from versions where document = d.id) as changes
    from addresses a left join documents d on d.address = a.id where {_REVISITED} and visited_at < ?
"""
# Queued addresses that are left to a crawl. If the last one ran out of links, they are only those that a refresh found
# on dropped pages; the others wait because their site failed.
_LEFT_TO_CRAWL = """
    select a.id from addresses a left join documents d on d.address = a.parent
    where state = 'queued' and not attempts and a.id < ? and (not ? or not coalesce(kept, 1))
"""


async def refresh(
    store: Store,
    changes: Mapping[str, Any],
    means: RunOptions,
    *,
    only_due: bool,
    headers: Sequence[str],
    cookies: Path | None,
) -> RefreshResult:
    database, topic = store.database, store.topic
    has_crawled = database.value("select 1 from addresses where state = 'read'")
    added = database.value(f"select count(*) from documents where {refresh_added.ADDED}")
    if not (added or (topic and has_crawled)):
        raise TrufflerError(f"{store.folder} holds nothing from the web. To update added files, add them again.")
    with crawl_lock(store):
        crawl_policy, seeds = store.policy, store.database.settings.seeds
        barred = _barred(store, crawl_policy.changed(changes))
        pages = added + database.value(f"select count(*) from addresses a where {_REVISITED}") - len(barred)
        pages += database.value(f"select count(*) from addresses where {FAILED_FOR_NOW}")
        # Every page gets its turn, and new links get as much again as a crawl would.
        limits = {"max_pages": crawl_policy.max_pages and pages + crawl_policy.max_pages, "max_time": None}
        policy = crawl_policy.changed(limits | {"strategy": "focused"}).changed(changes)
        settings = fetch_settings(policy, seeds, headers, cookies)
        model = ready_model(store, means.progress)

        def new_budget() -> Budget:
            with database.transaction():
                budget = Budget(store, "refresh", topic.words if topic else "", policy, seeds)
                if not budget.is_resumed:
                    note_kept(database)
            return budget

        if not (topic and has_crawled):
            await _revisit_added(store, means, budget := new_budget(), policy, settings, only_due)
            await _settle_added(store, PageParser(model, topic=topic), means)
            budget.save(stopped := budget.exhausted() or "no links left")
            return _result(store, budget, stopped)
        coordinator = Coordinator(store, topic, policy, means, settings)
        async with Fetcher(settings) as fetcher, coordinator.pool:
            ground = await coordinator.ground(fetcher, new_budget)
            with database.transaction():
                _queue_revisits(ground, barred, only_due)
            await _revisit_added(store, means, ground.budget, policy, settings, only_due)
            stopped = await coordinator.run(ground, {})
    return _result(store, ground.budget, stopped)


def lateness(watched: float, changes: int, since_visit: float) -> float:
    """The time since a page's last visit, over the time that it should wait. From 1 up it is due.

    A page waits half of the time that its changes have been apart, so one that never changes waits ever longer.
    """
    return since_visit / min(max((watched + _DAY) / (changes + 1) / 2, _HOUR), _LONGEST)


def _barred(store: Store, policy: Policy) -> set[int]:
    """The addresses that were read under an earlier policy, and that this one rules out."""
    url_filter = UrlFilter(policy)
    url_filter.load_roots(store.database)
    rows = store.database.execute(f"select id, url, via from addresses a where {_REVISITED}")
    barred = {id for id, url, via in rows if url_filter.bars_revisit(url, via)}
    if barred:
        log.warning("Addresses that the policy now rules out are not refreshed: %s.", f"{len(barred):,}")
    return barred


def _queue_revisits(ground: Ground, barred: set[int], only_due: bool) -> None:
    """Kept pages go first, so that a limit or the retries of other pages never cost them their turn."""
    database, now = ground.store.database, clock.now()
    _queue_unread(ground)
    lost = set(database.column(f"select address from documents where gone_at is null and {ORIGINAL_IS_LOST}"))
    ranks, documents = {}, []
    for page in database.execute(_PAGES, ground.budget.started_at):
        late = math.inf if page["id"] in lost else _lateness_of(page, now)
        if page["id"] not in barred and (late >= 1 or page["has_failed"] or not only_due):
            is_listing = page["state"] == "read" and page["document"] is None
            ranks[page["id"]] = bool(page["is_kept"] or is_listing), late
            documents.append(page["document"])
    note_due(database, filter(None, documents))
    ids = np.array(sorted(ranks, key=ranks.__getitem__), np.int64)
    # Above any new link, whose priority ends at 1, and below redirects.
    ground.frontier.release(ids, np.linspace(1.01, 1.99, len(ids)))


def _queue_unread(ground: Ground) -> None:
    """Queues the addresses that a failing site has withheld, and sets the rest of the old queue aside."""
    database, frontier, budget = ground.store.database, ground.frontier, ground.budget
    last_stop = database.value("select stopped from runs where kind = 'crawl' order by id desc")
    ran_out = last_stop in ("no links left", "hosts unreachable")
    frontier.set_aside(np.array(database.column(_LEFT_TO_CRAWL, budget.first_address, ran_out), np.int64))
    if not budget.is_resumed:
        frontier.addresses.forget_past_failures()
        frontier.retry_failed()


def _lateness_of(page: sqlite3.Row, now: str) -> float:
    since_visit = clock.seconds_between(page["visited_at"], now)
    if page["state"] != "read":
        return lateness(_LONGEST, 0, since_visit)
    if page["found_at"] is None:
        return math.inf  # Sitemaps and feeds exist to announce changes.
    return lateness(clock.seconds_between(page["found_at"], page["visited_at"]), page["changes"], since_visit)


async def _revisit_added(
    store: Store, means: RunOptions, budget: Budget, policy: Policy, settings: FetchSettings, only_due: bool
) -> None:
    now = clock.now()

    def late(page: sqlite3.Row) -> float:
        watched = clock.seconds_between(page["found_at"], page["checked_at"])
        since_visit = math.inf if page["is_lost"] else clock.seconds_between(page["checked_at"], now)
        return lateness(watched, page["changes"], since_visit)

    pages = sorted(store.database.execute(refresh_added.PAGES, budget.started_at), key=late, reverse=True)
    pages = [page for page in pages if late(page) >= 1 or not only_due]
    with store.database.transaction():
        note_due(store.database, (page["id"] for page in pages))
    async with Fetcher(replace(settings, guard=guard_for_added(store))) as fetcher:
        added = refresh_added.AddedPages(store, means, budget, fetcher, policy.delay)
        await added.refresh(pages)


async def _settle_added(store: Store, parser: PageParser, means: RunOptions) -> None:
    async with ProcessPool.of(parser, means.workers) as pool:
        await score_uncrawled(store, parser, pool, means.progress)
        await Enricher(store, parser, pool, means.stages).drain(means.progress)


def _result(store: Store, budget: Budget, stopped: Stop) -> RefreshResult:
    if stopped == "no links left":
        forget_blocks(store.database, budget.started_at)
    result = refresh_report(store.database)
    assert result is not None
    return result
