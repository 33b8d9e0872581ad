"""`refresh`: asks again for the pages that were read, those most likely to have changed first."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from truffler.crawl.brief import stored_policy, stored_seeds
from truffler.crawl.budget import Budget
from truffler.crawl.coordinator import Coordinator, Means, sole_crawl
from truffler.crawl.crawling import fetch_settings
from truffler.crawl.scout import Ground
from truffler.ingest.judging import stored_topic
from truffler.ingest.model_choice import ready_model
from truffler.model import clock
from truffler.model.crawl import RefreshResult, Stop
from truffler.model.errors import TrufflerError
from truffler.store.archive import ORIGINAL_IS_LOST
from truffler.store.store import Store
from truffler.web.fetcher import Fetcher

_HOUR, _DAY = 3600, 86400
_LONGEST = 90 * _DAY

# Also what was passed over for what it said, since it may say something else now.
_REVISITED = """
    body is null and iif(state = 'read', document not null or a.via like '% file' or a.via = 'seed',
                         state = 'skipped' and reason in ('duplicate', 'noindex', 'soft 404'))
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
    topic = stored_topic(store)
    if topic is None or not store.database.value("select 1 from addresses where state = 'read'"):
        raise TrufflerError(f"{store.folder} holds nothing that was crawled. To update added files, add them again.")
    with sole_crawl(store):
        crawl_policy, seeds = stored_policy(store), stored_seeds(store)
        pages = store.database.value(f"select count(*) from addresses a where {_REVISITED}")
        # Every page gets its turn, and new links get as much again as a crawl would.
        limits = {"max_pages": crawl_policy.max_pages and pages + crawl_policy.max_pages, "max_time": None}
        policy = crawl_policy.changed(limits | {"strategy": "focused"}).changed(changes)
        settings = fetch_settings(policy, seeds, headers, cookies)
        ready_model(store, means.progress)
        coordinator = Coordinator(store, topic, policy, means, settings)
        async with Fetcher(settings) as fetcher, coordinator.pool:
            ground = await coordinator.ground(fetcher, lambda: Budget(store, "refresh", topic.words, policy, seeds))
            _queue_revisits(ground, only_due)
            stopped = await coordinator.run(ground, {})
    return _result(ground, stopped)


def lateness(watched: float, changes: int, since_visit: float) -> float:
    """The time since a page's last visit, over the time that it should wait. From 1 up it is due.

    A page waits half of the time that its changes have been apart, so one that never changes waits ever longer.
    """
    return since_visit / min(max((watched + _DAY) / (changes + 1) / 2, _HOUR), _LONGEST)


def _queue_revisits(ground: Ground, only_due: bool) -> None:
    frontier, now = ground.frontier, clock.now()
    queued = frontier.queued()
    frontier.hold(queued[queued < ground.budget.first_address])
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
    ids = np.array(sorted((id for id in late if late[id] >= 1 or not only_due), key=late.__getitem__), np.int64)
    # Above any new link, whose priority ends at 1, and below redirects.
    frontier.release(ids, np.linspace(1.01, 1.99, len(ids)))


def _result(ground: Ground, stopped: Stop) -> RefreshResult:
    database, since = ground.store.database, ground.budget.started_at

    def crawled(condition: str) -> list[str]:
        return database.column(f"select url from documents where address not null and {condition} order by id", since)

    waiting = [ground.frontier.addresses.get(id) for id in ground.frontier.queued().tolist()]
    failed = database.column(
        "select a.url from addresses a join documents d on d.id = a.document "
        "where state = 'read' and reason not null and gone_at is null and visited_at >= ?",
        since,
    )
    failed += [address.url for address in waiting if address.state == "read" and ground.hosts[address.host].problem]
    return RefreshResult(
        stopped,
        ground.budget.requests,
        new=crawled("kept and found_at >= ?"),
        changed=crawled("kept and changed_at >= ?1 and found_at < ?1"),
        gone=crawled("kept and gone_at >= ?"),
        failed=failed,
        started_at=since,
        unchanged=len(crawled("kept and checked_at >= ?1 and changed_at < ?1")),
    )
