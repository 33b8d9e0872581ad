"""The facts of how a corpus was made, counted from its database."""

import json
from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass
from typing import Any

from truffler.export.records import site
from truffler.store.database import Database

_KEPT = "kept and gone_at is null"
_CURVE_POINTS = 400
_SCORE_BANDS = 10


@dataclass(frozen=True, slots=True)
class Run:
    kind: str
    topic: str
    seeds: list[str]
    policy: dict[str, Any]
    started_at: str
    ended_at: str | None
    requests: int
    seconds: float
    stopped: str | None


@dataclass(frozen=True, slots=True)
class Exclusion:
    stage: str
    reason: str
    count: int
    example: str


def totals(database: Database) -> dict[str, Any]:
    row = database.execute(
        f"""select count(*) as read, count(*) filter (where {_KEPT}) as kept,
        coalesce(sum(word_count) filter (where {_KEPT}), 0) as words,
        count(*) filter (where {_KEPT} and address not null) as crawled,
        count(*) filter (where {_KEPT} and duplicate_of not null) as copies,
        count(*) filter (where mark) as marked, count(*) filter (where needs_browser) as shells,
        min(found_at) as first, max(checked_at) as last,
        (select count(distinct document) from annotations) as annotated,
        (select coalesce(sum(requests), 0) from runs) as requests,
        (select count(*) from addresses where state = 'queued') as queued
        from documents"""
    ).fetchone()
    return dict(row)


def runs(database: Database) -> list[Run]:
    plain = ("kind", "topic", "started_at", "ended_at", "requests", "seconds", "stopped")
    return [
        Run(seeds=json.loads(row["seeds"]), policy=json.loads(row["policy"]), **{name: row[name] for name in plain})
        for row in database.execute("select * from runs order by id")
    ]


def exclusions(database: Database) -> list[Exclusion]:
    """Why documents that were read are not in the corpus, and why other addresses gave no document."""
    rows = database.execute(
        f"""select 'Read', case when mark = 0 then 'dropped by a user' when not kept then 'off topic'
        else 'gone from the web' end, count(*), min(url) from documents
        where not ({_KEPT}) group by 2 order by 3 desc"""
    ).fetchall()
    rows += database.execute(
        """select iif(state = 'skipped', 'Skipped', 'Failed'), coalesce(reason, 'unknown'), count(*), min(url)
        from addresses where state in ('skipped', 'failed') and reason is not 'no sitemap'
        group by 1, 2 order by 1 desc, 3 desc"""
    ).fetchall()
    return [Exclusion(*row) for row in rows]


def harvest(database: Database) -> list[tuple[float, float]]:
    """After each number of requests, how many of the pages fetched so far are kept today."""
    places = database.column(
        f"select request from documents d join addresses a on a.id = d.address where {_KEPT} and request not null "
        "order by request"
    )
    last = database.value("select max(request) from addresses")
    if last is None:
        return []
    return [(mark, bisect_right(places, mark)) for mark in [*range(0, last, last // _CURVE_POINTS + 1), last]]


def scores(database: Database) -> list[tuple[float, int, int]]:
    """From the highest band of scores down: its lower end, and how many documents in it are kept and are not."""
    rows = database.execute(
        f"select min(cast(score * ?1 as integer), ?1 - 1), sum({_KEPT}), sum(not ({_KEPT})) from documents "
        "where score not null group by 1",
        _SCORE_BANDS,
    )
    counts = {band: (kept, others) for band, kept, others in rows}
    return [(band / _SCORE_BANDS, *counts.get(band, (0, 0))) for band in reversed(range(_SCORE_BANDS)) if counts]


def make_up(database: Database) -> dict[str, Counter[str]]:
    """The kept documents, counted in several ways."""

    def count(what: str, tables: str = "") -> Counter[str]:
        rows = database.execute(f"select {what}, count(*) from documents d {tables} where {_KEPT} group by 1")
        return Counter({str(name or "not stated"): number for name, number in rows})

    urls = database.column(f"select url from documents where {_KEPT}")
    return {
        "Sites": Counter(site(url) or "local files" for url in urls),
        "Concepts": count("label", "join assignments on document = d.id and rank = 0"),
        "Languages": count("language"),
        "Types": count("d.type"),
        "How they were found": count("via"),
        "Licences": count("json_extract(metadata, '$.licence')", "join bodies on document = d.id"),
        "Reservations": count("value", ", json_each(reservations)"),
    }
