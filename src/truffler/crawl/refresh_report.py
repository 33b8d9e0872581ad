"""What the latest refresh has found. It is read from the collection, so an interrupted one has a report too."""

import sqlite3
from collections.abc import Iterable

from truffler.frontier.url_filter import SITEMAP_FILE
from truffler.store.database import Database
from truffler.store.urls import SETTLED
from truffler.types.crawl import RefreshResult

_DOCUMENTS = """
    select d.url, d.kept, d.address, d.found_at, d.changed_at, d.checked_at, d.gone_at, p.was_kept, p.is_due,
        coalesce(iif(a.visited_at >= ?1, a.reason, h.problem), p.failure) as failure
    from documents d left join refresh_pages p on p.document = d.id
    left join addresses a on a.id = d.address left join hosts h on h.id = a.host and p.is_due
    where p.document not null or (d.address not null and max(d.checked_at, a.visited_at) >= ?1) order by d.id
"""


def note_kept(database: Database) -> None:
    """Records, as a refresh begins, which pages from the web are kept."""
    database.execute("delete from refresh_pages")
    database.execute(
        "insert into refresh_pages (document, was_kept) select id, kept and gone_at is null from documents "
        "where address not null or via = 'address'"
    )


def failed_added(database: Database) -> set[int]:
    """The added documents that failed in the latest refresh."""
    query = (
        "select document from refresh_pages join documents on id = document where failure not null and address is null"
    )
    return set(database.column(query))


def note_due(database: Database, documents: Iterable[int]) -> None:
    """Records the documents that the refresh means to ask for."""
    database.connection.executemany("update refresh_pages set is_due = 1 where document = ?", zip(documents))


def note_failure(database: Database, document: int, reason: str) -> None:
    """For an added page, or a crawled one that awaits another try. Any other has the reason at its address."""
    database.execute("update refresh_pages set failure = ? where document = ?", reason, document)


def refresh_report(database: Database) -> RefreshResult | None:
    """None if the collection has never been refreshed."""
    run = database.execute("select * from runs where kind = 'refresh' order by id desc").fetchone()
    if run is None:
        return None
    start = run["started_at"]
    lists: dict[str, list[str]] = {name: [] for name in _HEADS}
    causes = {}
    for page in database.execute(_DOCUMENTS, start):
        if head := _head_of(page, start):
            lists[head].append(page["url"])
        if head == "failed":
            causes[page["url"]] = page["failure"]
    no_documents = database.value(
        f"select count(*) from addresses where {SETTLED} and visited_at >= ? and via != ? "
        "and not hops and not (state = 'read' and document not null)",
        *(start, SITEMAP_FILE),
    )
    return RefreshResult(
        run["stopped"] or "interrupted",
        run["requests"],
        new=lists["new"],
        changed=lists["changed"],
        gone=lists["gone"],
        failed=lists["failed"],
        unchanged=len(lists["unchanged"]),
        started_at=start,
        off_topic=lists["off topic"],
        causes=causes,
        not_kept=len(lists["not kept"]) + no_documents,
        not_compared=len(lists["not compared"]),
    )


_HEADS = ("new", "changed", "gone", "failed", "unchanged", "off topic", "not kept", "not compared")


def _head_of(page: sqlite3.Row, start: str) -> str | None:
    """The one head under which a document is counted. None if the refresh had nothing to do with it."""
    is_kept, is_compared = page["kept"] and not page["gone_at"], page["checked_at"] >= start
    if page["found_at"] >= start:
        return "new" if is_kept else "not kept"
    if page["was_kept"] and page["gone_at"]:
        return "gone"
    if page["was_kept"] and not is_kept:
        return "off topic"
    if is_kept and is_compared and (page["changed_at"] >= start or not page["was_kept"]):
        return "changed"
    if page["failure"] and not (is_compared or page["gone_at"]):
        return "failed"
    if is_kept:
        return "unchanged" if is_compared else "not compared" if page["is_due"] else None
    return "not kept" if is_compared or page["failure"] else "not compared" if page["is_due"] else None
