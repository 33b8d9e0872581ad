"""A collection's counts and rates."""

from truffler.frontier.url_filter import NO_SITEMAP
from truffler.steering.unmarked import harvested
from truffler.store.runs import CURRENT
from truffler.store.store import Store
from truffler.store.urls import SETTLED, UrlTable
from truffler.types.block import BLOCK_REASONS
from truffler.types.crawl import Status

_UNMATCHED = """
    select count(*) from documents where word_count = 0 and gone_at is null
    and (select json_extract(metadata, '$.unmatched') from bodies where document = id) not null
"""
_LEFT_OUT = """
    select kind, count(*) from documents where ruling = 0 and passes and mark is null and not kept and gone_at is null
    group by kind order by 2 desc
"""


def status(store: Store) -> Status:
    database = store.database
    documents, kept, finds, words, needs_browser, gone = database.execute(
        f"select count(*), total(kept and gone_at is null), total({harvested(store)}), "
        "total((kept and gone_at is null) * word_count), "
        "total(needs_browser and address not null and gone_at is null), count(gone_at) from documents"
    ).fetchone()
    requests = int(database.value("select total(requests) from runs"))
    first_visits = int(database.value("select total(requests) from hosts"))
    tallies: dict[str, dict[str, int]] = {"skipped": {}, "failed": {}}
    for state, reason, count in database.execute(
        f"select state, reason, count(*) from addresses where {SETTLED} group by 1, 2 order by 3 desc"
    ):
        if state in tallies and reason != NO_SITEMAP:
            tallies[state][reason] = tallies[state].get(reason, 0) + count
        elif state == "read" and reason in BLOCK_REASONS:
            tallies["failed"][reason] = tallies["failed"].get(reason, 0) + count
    unreachable = database.execute(
        # Left to choose, SQLite would read the whole queue even when no host has a problem.
        "select name, problem from hosts where problem not null "
        "and +id in (select host from addresses where state = 'queued') order by requests desc"
    )
    return Status(
        topic=database.settings.topic.get("words"),
        model=store.model,
        policy=database.settings.policy,
        state=_state(store),
        requests=requests,
        documents=documents,
        kept=int(kept),
        harvest_rate=finds / first_visits if first_visits else 0.0,
        queued=UrlTable(database).count_queued(),
        left_to_find=database.settings.left_to_find,
        words=int(words),
        size=store.size(),
        skipped=tallies["skipped"],
        failed=tallies["failed"],
        unreachable=dict(map(tuple, unreachable)),
        needs_browser=int(needs_browser),
        gone=gone,
        unmatched=database.value(_UNMATCHED),
        left_out=dict(map(tuple, database.execute(_LEFT_OUT))),
        fields=[store.documents.count_field(*field) for field in store.policy.fields.items()],
        plugins=database.settings.plugins,
        verdicts=len(store.documents.verdicts()),
    )


def _state(store: Store) -> str:
    last = store.database.execute(f"select stopped {CURRENT}").fetchone()
    if last is None:
        return "never crawled"
    return "running" if store.database.is_held("crawl") else str(last["stopped"] or "interrupted")
