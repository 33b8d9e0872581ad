"""The statistics in the report, counted from the collection's database."""

import json
from collections import Counter
from dataclasses import dataclass
from typing import Any

from truffler.export.records import site
from truffler.export.redaction import Redactor
from truffler.store.database import AMONG, Database
from truffler.store.store import Store
from truffler.types.plugins import Verdict

_KEPT = "kept and gone_at is null"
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
        count(*) filter (where {_KEPT} and mark) as marked, count(*) filter (where needs_browser) as shells,
        min(found_at) as first, max(checked_at) as last,
        count(*) filter (where {_KEPT} and id in (select document from annotations)) as annotated,
        (select coalesce(sum(requests), 0) from runs) as requests,
        (select count(*) from addresses where state = 'queued') as queued
        from documents"""
    ).fetchone()
    return dict(row)


def runs(database: Database, redactor: Redactor) -> list[Run]:
    plain = ("kind", "topic", "started_at", "ended_at", "requests", "seconds", "stopped")
    return [
        Run(
            seeds=list(map(redactor.address, json.loads(row["seeds"]))),
            policy=redactor.policy(json.loads(row["policy"])),
            **{name: row[name] for name in plain},
        )
        for row in database.execute("select * from runs order by id")
    ]


def example_addresses(database: Database, redactor: Redactor) -> list[str]:
    """The examples that are web pages. Files are private, in their names as in their text."""
    sources = database.settings.examples
    return [redactor.text(source) for source in sources if site(source) and not redactor.is_removed(source)]


def verdicts(store: Store, redactor: Redactor) -> list[tuple[str, bool, Verdict]]:
    """The address of each document that a language model or a plug-in judged, whether it is kept, and the verdict."""
    given = store.documents.verdicts()
    by_plugin = "id in (select document from verdicts where wanted = '')"
    query = f"select id, url, kept from documents where id {AMONG} order by {by_plugin}, id"
    rows = store.database.execute(query, json.dumps([*given]))
    return [(redactor.text(url), bool(kept), redactor.value(given[id])) for id, url, kept in rows]


def exclusions(database: Database, redactor: Redactor) -> list[Exclusion]:
    """Why documents that were read are not in the corpus, and why other addresses gave no document."""
    rows = database.execute(
        f"""select 'Read', case when mark = 0 then 'dropped by a user'
        when not kept and passes then 'left out by kind or address' when not kept then 'off topic'
        else 'gone from the web' end, count(*), min(url) from documents
        where not ({_KEPT}) group by 2 order by 3 desc"""
    ).fetchall()
    rows += database.execute(
        """select iif(state = 'skipped', 'Skipped', 'Failed'), coalesce(reason, 'unknown'), count(*), min(url)
        from addresses where state in ('skipped', 'failed') and coalesce(reason, '') not in ('no sitemap', 'removed')
        group by 1, 2 order by 1 desc, 3 desc"""
    ).fetchall()
    return [Exclusion(stage, reason, count, redactor.address(url)) for stage, reason, count, url in rows]


def scores(database: Database) -> list[tuple[float, int, int]]:
    """From the highest band of scores down: its lower end, and how many documents in it are kept and are not.

    Marked documents are left out, since a mark sets the score, and so are those that are gone.
    """
    rows = database.execute(
        "select min(cast(score * ?1 as integer), ?1 - 1), sum(kept), sum(not kept) from documents "
        "where score not null and mark is null and gone_at is null group by 1",
        _SCORE_BANDS,
    )
    counts = {band: (kept, others) for band, kept, others in rows}
    return [(band / _SCORE_BANDS, *counts.get(band, (0, 0))) for band in reversed(range(_SCORE_BANDS)) if counts]


def make_up(database: Database, redactor: Redactor) -> dict[str, Counter[str]]:
    """The kept documents, counted in several ways."""

    def count(what: str, tables: str = "") -> Counter[str]:
        rows = database.execute(f"select {what}, count(*) from documents d {tables} where {_KEPT} group by 1")
        return Counter({redactor.text(str(name or "not stated")): number for name, number in rows})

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
