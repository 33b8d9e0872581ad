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
from truffler.crawl.brief import stored_policy, stored_seeds
from truffler.crawl.budget import Budget
from truffler.crawl.coordinator import Coordinator, Means, sole_crawl
from truffler.crawl.crawling import fetch_settings
from truffler.crawl.pages import DUPLICATE, SOFT_404
from truffler.crawl.rules import SEED, Rules
from truffler.crawl.scout import Ground
from truffler.ingest.examiner import Examiner
from truffler.ingest.finisher import Finisher
from truffler.ingest.job import guard_for_added
from truffler.ingest.judging import judge_uncrawled, stored_topic
from truffler.ingest.model_choice import ready_model
from truffler.ingest.pool import Pool
from truffler.model import clock
from truffler.model.crawl import RefreshResult, Stop
from truffler.model.errors import TrufflerError
from truffler.model.policy import Policy
from truffler.store.archive import ORIGINAL_IS_LOST
from truffler.store.store import Store
from truffler.web.fetcher import Fetcher
from truffler.web.settings import FetchSettings

log = logging.getLogger(__name__)

_HOUR, _DAY = 3600, 86400
_LONGEST = 90 * _DAY

# Also what was passed over for what it said, since it may say something else now.
_REVISITED = f"""
    body is null and iif(state = 'read', document not null or a.via like '% file' or a.via = '{SEED}',
                         state = 'skipped' and reason in ('{DUPLICATE}', 'noindex', '{SOFT_404}'))
"""
_PAGES = f"""
    select a.id, state, visited_at, found_at, (select count(*) - 1 from versions where document = d.id) as changes
    from addresses a left join documents d on d.address = a.id where {_REVISITED} and visited_at < ?
"""


async def refresh(
    store: Store,
    changes: Mapping[str, Any],
    means: Means,
    *,
    only_due: bool,
    headers: Sequence[str],
    cookies: Path | None,
) -> RefreshResult:
    database, topic = store.database, stored_topic(store)
    has_crawled = database.value("select 1 from addresses where state = 'read'")
    added = database.value(f"select count(*) from documents where {refresh_added.ADDED}")
    if not (added or (topic and has_crawled)):
        raise TrufflerError(f"{store.folder} holds nothing from the web. To update added files, add them again.")
    with sole_crawl(store):
        crawl_policy, seeds = stored_policy(store), stored_seeds(store)
        barred = _barred(store, crawl_policy.changed(changes))
        pages = added + database.value(f"select count(*) from addresses a where {_REVISITED}") - len(barred)
        # Every page gets its turn, and new links get as much again as a crawl would.
        limits = {"max_pages": crawl_policy.max_pages and pages + crawl_policy.max_pages, "max_time": None}
        policy = crawl_policy.changed(limits | {"strategy": "focused"}).changed(changes)
        settings = fetch_settings(policy, seeds, headers, cookies)
        model = ready_model(store, means.progress)

        def new_budget() -> Budget:
            return Budget(store, "refresh", topic.words if topic else "", policy, seeds)

        if not (topic and has_crawled):
            failed = await _revisit_added(store, means, budget := new_budget(), policy, settings, only_due)
            await _settle_added(store, Examiner(model, topic=topic), means)
            budget.save(stopped := budget.exhausted() or "no links left")
            return _result(store, budget, stopped, failed)
        coordinator = Coordinator(store, topic, policy, means, settings)
        async with Fetcher(settings) as fetcher, coordinator.pool:
            ground = await coordinator.ground(fetcher, new_budget)
            failed = await _revisit_added(store, means, ground.budget, policy, settings, only_due)
            _queue_revisits(ground, barred, only_due)
            stopped = await coordinator.run(ground, {})
    return _result(store, ground.budget, stopped, failed + _failed(ground))


def lateness(watched: float, changes: int, since_visit: float) -> float:
    """The time since a page's last visit, over the time that it should wait. From 1 up it is due.

    A page waits half of the time that its changes have been apart, so one that never changes waits ever longer.
    """
    return since_visit / min(max((watched + _DAY) / (changes + 1) / 2, _HOUR), _LONGEST)


def _barred(store: Store, policy: Policy) -> set[int]:
    """The addresses that were read under an earlier policy, and that this one rules out."""
    rules = Rules(policy)
    rules.load_roots(store.database)
    rows = store.database.execute(f"select id, url, via from addresses a where {_REVISITED}")
    barred = {id for id, url, via in rows if rules.bars_revisit(url, via)}
    if barred:
        log.warning("Addresses that the policy now rules out are not refreshed: %s.", f"{len(barred):,}")
    return barred


def _queue_revisits(ground: Ground, barred: set[int], only_due: bool) -> None:
    frontier, now = ground.frontier, clock.now()
    queued = frontier.queued()
    frontier.set_aside(queued[queued < ground.budget.first_address])
    if not ground.budget.is_resumed:
        ground.store.database.execute(
            "update addresses set attempts = 0 where state in ('read', 'skipped') and attempts"
        )
    late = {}
    for id, state, visited_at, found_at, changes in ground.store.database.execute(_PAGES, ground.budget.started_at):
        since_visit = clock.seconds_between(visited_at, now)
        if state == "skipped":
            late[id] = lateness(_LONGEST, 0, since_visit)
        elif found_at:
            late[id] = lateness(clock.seconds_between(found_at, visited_at), changes, since_visit)
        else:
            late[id] = math.inf  # Sitemaps and feeds exist to announce changes.
    lost = ground.store.database.column(f"select address from documents where gone_at is null and {ORIGINAL_IS_LOST}")
    late |= dict.fromkeys(late.keys() & lost, math.inf)
    due = (id for id in late if id not in barred and (late[id] >= 1 or not only_due))
    ids = np.array(sorted(due, key=late.__getitem__), np.int64)
    # Above any new link, whose priority ends at 1, and below redirects.
    frontier.release(ids, np.linspace(1.01, 1.99, len(ids)))


async def _revisit_added(
    store: Store, means: Means, budget: Budget, policy: Policy, settings: FetchSettings, only_due: bool
) -> list[str]:
    """Returns the addresses that failed."""
    now = clock.now()

    def late(page: sqlite3.Row) -> float:
        watched = clock.seconds_between(page["found_at"], page["checked_at"])
        since_visit = math.inf if page["is_lost"] else clock.seconds_between(page["checked_at"], now)
        return lateness(watched, page["changes"], since_visit)

    pages = sorted(store.database.execute(refresh_added.PAGES, budget.started_at), key=late, reverse=True)
    async with Fetcher(replace(settings, guard=guard_for_added(store))) as fetcher:
        added = refresh_added.AddedPages(store, means, budget, fetcher, policy.delay)
        await added.refresh([page for page in pages if late(page) >= 1 or not only_due])
    return added.failed


async def _settle_added(store: Store, examiner: Examiner, means: Means) -> None:
    async with Pool.of(examiner, means.workers) as pool:
        await judge_uncrawled(store, examiner, pool, means.progress)
        await Finisher(store, examiner, pool, means.stages).drain(means.progress)


def _failed(ground: Ground) -> list[str]:
    waiting = [ground.frontier.addresses.get(id) for id in ground.frontier.queued().tolist()]
    failed = ground.store.database.column(
        "select a.url from addresses a join documents d on d.id = a.document "
        "where state = 'read' and reason not null and gone_at is null and visited_at >= ?",
        ground.budget.started_at,
    )
    return failed + [page.url for page in waiting if page.state == "read" and ground.hosts[page.host].problem]


def _result(store: Store, budget: Budget, stopped: Stop, failed: list[str]) -> RefreshResult:
    def pages(condition: str) -> list[str]:
        query = f"select url from documents where kept and (address not null or via = 'address') and {condition}"
        return store.database.column(f"{query} order by id", budget.started_at)

    return RefreshResult(
        stopped,
        budget.requests,
        new=pages("address not null and found_at >= ?"),
        changed=pages("changed_at >= ?1 and found_at < ?1"),
        gone=pages("gone_at >= ?"),
        failed=failed,
        started_at=budget.started_at,
        unchanged=len(pages("gone_at is null and checked_at >= ?1 and changed_at < ?1")),
    )
