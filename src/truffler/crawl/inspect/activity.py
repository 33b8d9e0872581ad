"""Looking on at a crawl, and ending one that was interrupted."""

import json
from bisect import bisect_right

from truffler.steering.unmarked import harvested
from truffler.store.runs import CURRENT, Runs, crawl_lock
from truffler.store.store import Store
from truffler.types.activity import Activity, FailedUrl, RecentDocument, SiteTally

_SHOWN = 30
_CURVE_POINTS = 400


def harvest_curve(store: Store) -> list[tuple[float, float]]:
    """After each number of requests, how many of the pages fetched so far the crawl keeps, marks aside."""
    places = store.database.column(
        f"select request from addresses where id in (select address from documents where {harvested(store)} "
        "and gone_at is null) and request not null order by request"
    )
    last = store.database.value("select max(request) from addresses")
    if last is None:
        return []
    return [(mark, bisect_right(places, mark)) for mark in [*range(0, last, last // _CURVE_POINTS + 1), last]]


def activity(store: Store) -> Activity:
    database = store.database
    run = database.execute(f"select * {CURRENT}").fetchone()
    latest = database.execute(
        "select id, url, title, score, kept, mark from documents where address not null and (kept or mark not null) "
        "and gone_at is null order by id desc limit ?",
        _SHOWN,
    ).fetchall()
    sites = database.execute(
        "select name, requests, coalesce(finds, 0), problem from hosts left join (select host, count(*) as finds "
        "from documents d join addresses a on a.id = d.address "
        "where kept and gone_at is null group by host) on host = id "
        "where requests or problem not null order by 3 desc, 2 desc limit ?",
        _SHOWN,
    ).fetchall()
    losses = database.execute(
        "select url, state, coalesce(reason, ''), coalesce(detail, '') from addresses "
        "where state in ('skipped', 'failed') and coalesce(reason, '') not in ('no sitemap', 'removed') "
        "order by visited_at desc, id desc limit ?",
        _SHOWN,
    ).fetchall()
    return Activity(
        requests=run["requests"] if run else 0,
        budget=json.loads(run["policy"]).get("max_pages") if run else None,
        kept=store.documents.finds_since(run["started_at"]) if run else 0,
        seconds=run["seconds"] if run else 0.0,
        updated_at=run["ended_at"] if run else None,
        is_open=run is not None and run["stopped"] is None,
        is_refresh=run is not None and run["kind"] == "refresh",
        ended_runs=database.value("select count(stopped) from runs"),
        seeds=store.database.settings.seeds[:1000],
        curve=harvest_curve(store),
        latest=[
            RecentDocument(id, url, title, score, bool(kept), None if mark is None else bool(mark))
            for id, url, title, score, kept, mark in latest
        ],
        sites=[SiteTally(*row) for row in sites],
        losses=[FailedUrl(*row) for row in losses],
    )


def end_crawl(store: Store) -> bool:
    with crawl_lock(store):
        return Runs(store.database).stop_interrupted()
