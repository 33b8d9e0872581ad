"""The revisit policy of a refresh: which pages are asked for again, in which order, and with which validators."""

import logging
import math
import sqlite3
from collections.abc import Container
from typing import NamedTuple

import numpy as np

from truffler.crawl.budget import Budget
from truffler.frontier.frontier import Frontier
from truffler.frontier.url_filter import FEED_FILE, SEED, UrlFilter
from truffler.ingest.block_detector import SHORT_WORDS
from truffler.ingest.visit import DUPLICATE, SOFT_404
from truffler.store.archive import ORIGINAL_IS_LOST
from truffler.store.database import Database
from truffler.store.runs import Runs
from truffler.store.urls import ALIAS, FAILED_FOR_NOW
from truffler.types import clock
from truffler.types.keeping import UNFETCHED_KINDS
from truffler.types.policy import Policy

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
_UNFETCHED = f"select id from documents where kind in {UNFETCHED_KINDS} and ruling = 0 and not kept"
_REVISITED = f"""
    body is null and case state when 'read' then (document not null and document not in ({_UNFETCHED}))
                                                 or a.via like '% file' or a.via = '{SEED}'
                                when 'redirected' then not hops and a.reason is not '{ALIAS}'
                                                       and target in ({_DOUBTFUL_ENDS})
                                when 'failed' then reason in ('HTTP 404', 'HTTP 410', 'empty')
                                                   and not (hops or attempts)
                                                   and a.via in ('link', 'sitemap', 'feed', '{SEED}')
                                else {_PASSED_OVER} end
"""
_ADDED = "via = 'address' and address is null"
_PAGES = f"""
    select *, (select count(*) - 1 from versions where document = page.document) as changes from (
        select a.id, d.id as document, state, visited_at, found_at, kind, passes, kept and gone_at is null as is_kept,
            state = 'read' and reason not null and gone_at is null as has_failed, a.via = '{SEED}' as is_seed
        from addresses a left join documents d on d.address = a.id where {_REVISITED}
        union all select null, id, 'read', checked_at, found_at, kind, passes, 1, 0, 0 from documents where {_ADDED}
    ) page where visited_at < ?
"""
# Queued URLs that are left to a crawl. If the last one ran out of links, they are only those that a refresh found
# on dropped pages; the others wait because their site failed.
_LEFT_TO_CRAWL = """
    select a.id from addresses a left join documents d on d.address = a.parent
    where state = 'queued' and not attempts and a.id < ? and (not ? or not coalesce(mark, kept or passes, 1))
"""
# What feeds, sitemaps, engines and older pages have announced since the last crawl, and no refresh has had room for.
_ANNOUNCED = """
    select a.id from addresses a, (select min(first_address) as first from runs where kind = 'refresh' and id > ?)
    where state = 'queued' and a.id >= first and (via in ('feed', 'sitemap', 'search result') or parent < first)
"""
# A crawl may end before it reads the feed of a site where it has found something.
_UNREAD_FEEDS = f"""
    select id from addresses where state = 'queued' and via = '{FEED_FILE}'
    and host in (select host from addresses a join documents d on d.address = a.id where kept)
"""


class Revisit(NamedTuple):
    address: int | None
    """The id of its URL in the frontier. None for a page that came by `add`."""
    document: int | None


class Plan(NamedTuple):
    """The pages to ask for before any new link, and those to ask for after them all. The most urgent come first."""

    first: list[Revisit]
    last: list[Revisit]


class _StoredPage(NamedTuple):
    revisit: Revisit
    visited_at: str
    lateness: float
    is_due: bool
    is_kept: bool
    is_listing: bool
    announces: bool
    """It is a feed, a sitemap or a seed."""


def count_added(database: Database) -> int:
    return int(database.value(f"select count(*) from documents where {_ADDED}"))


def count_crawled(database: Database) -> int:
    """The URLs in the frontier that a whole refresh asks for."""
    queries = (
        f"select count(*) from addresses a where {_REVISITED}",
        f"select count(*) from addresses where {FAILED_FOR_NOW}",
    )
    return sum(map(database.value, queries))


def barred_urls(database: Database, policy: Policy) -> set[int]:
    """The ids of the URLs that were read under an earlier policy, and that this one rules out."""
    url_filter = UrlFilter(policy)
    url_filter.load_roots(database)
    rows = database.execute(f"select id, url, via from addresses a where {_REVISITED}")
    barred = {id for id, url, via in rows if url_filter.bars_revisit(url, via)}
    if barred:
        log.warning("Addresses that the policy now rules out are not refreshed: %s.", f"{len(barred):,}")
    return barred


def revisits(
    database: Database, started_at: str, failed: Container[int], barred: Container[int | None], *, only_due: bool
) -> Plan:
    """The crawled and added pages that the run has yet to ask for.

    Kept pages are the most urgent, so that a limit or the retries of other pages never cost them their turn. A page
    that failed last time is due at once. `failed` names the added documents that did.
    """
    pages = [page for page in _stored_pages(database, started_at, failed, barred) if page.is_due or not only_due]
    pages.sort(key=lambda page: (page.is_kept or page.is_listing, page.lateness))
    return Plan([page.revisit for page in reversed(pages)], [])


def turn_revisits(
    database: Database, started_at: str, failed: Container[int], barred: Container[int | None], max_pages: int | None
) -> Plan:
    """For a turn of watching, whose budget may be far smaller than the collection.

    A third of it is set aside for what announces new pages (feeds, sitemaps and seeds), a third for stored pages, and
    the rest goes to new links first. Once the due pages have been asked for, it goes to the kept ones that are not due.
    """
    stored = _stored_pages(database, started_at, failed, barred)
    sources = [Revisit(id, None) for id in database.column(_UNREAD_FEEDS)]
    # A long list of seeds must not crowd out the feeds.
    stored.sort(key=lambda page: (page.revisit.document is not None, page.visited_at))
    sources += [page.revisit for page in stored if page.announces]
    wanted = [page for page in stored if not page.announces and (page.is_due or page.is_kept or page.is_listing)]
    wanted.sort(key=lambda page: (page.is_due, page.is_kept, page.is_listing, page.lateness), reverse=True)
    pages, third = [page.revisit for page in wanted], math.ceil(max_pages / 3) if max_pages else len(stored + sources)
    return Plan(sources[:third] + pages[:third], sources[third:] + pages[third:])


def _stored_pages(
    database: Database, started_at: str, failed: Container[int], barred: Container[int | None]
) -> list[_StoredPage]:
    lost = set(database.column(f"select id from documents where gone_at is null and {ORIGINAL_IS_LOST}"))
    now, pages = clock.now(), []
    for row in database.execute(_PAGES, started_at):
        if row["id"] not in barred:
            late = math.inf if row["document"] in lost else _lateness_of(row, now)
            is_due = late >= 1 or bool(row["has_failed"]) or row["document"] in failed
            is_read, is_file = row["state"] == "read", row["document"] is None
            is_listing = is_read and (is_file or bool(row["kind"] == "listing" and row["passes"]))
            standing = bool(row["is_kept"]), is_listing, is_read and (is_file or bool(row["is_seed"]))
            pages.append(_StoredPage(Revisit(row["id"], row["document"]), row["visited_at"], late, is_due, *standing))
    return pages


def enqueue_revisits(database: Database, frontier: Frontier, budget: Budget, plan: Plan, *, is_turn: bool) -> None:
    """Queues the plan's crawled pages, and what a failing site has withheld. The rest of the old queue is set aside."""
    last = Runs(database).latest("crawl")
    ran_out = last is not None and last.stopped in ("no links left", "hosts unreachable")
    left = np.array(database.column(_LEFT_TO_CRAWL, budget.first_address, ran_out), np.int64)
    if is_turn:
        left = np.setdiff1d(left, np.array(database.column(_ANNOUNCED, last.id if last else 0), np.int64))
    frontier.defer(left)
    if not budget.is_resumed:
        frontier.addresses.forget_past_failures()
        frontier.retry_failed()
    # The priorities of new links are from 0 to 1, and those of redirects are 2.
    for pages, highest, lowest in ((plan.first, 1.99, 1.01), (plan.last, 1e-5, 1e-6)):
        ids = [page.address for page in pages if page.address is not None]
        frontier.release(np.array(ids, np.int64), np.linspace(highest, lowest, len(ids)))


def safe_validators(
    database: Database, document: int, etag: str | None, last_modified: str | None
) -> tuple[str | None, str | None]:
    """Those of a stored page's ETag and Last-Modified on which a 304 can be trusted."""
    query = f"select gone_at not null or {ORIGINAL_IS_LOST}, word_count from documents where id = ?"
    is_gone, word_count = database.execute(query, document).fetchone() or (True, 0)
    # A page that was gone, or whose original is lost, must be seen again, whatever its validators say.
    if is_gone:
        return None, None
    # A few words may be a block page that went unnoticed, whose date would vouch for the older real page.
    return etag, None if word_count <= SHORT_WORDS else last_modified


def lateness(watched: float, changes: int, since_visit: float) -> float:
    """The time since a page's last visit, over the time that it should wait. From 1 up it is due.

    A page waits half of the time that its changes have been apart, so one that never changes waits ever longer.
    """
    return since_visit / min(max((watched + _DAY) / (changes + 1) / 2, _HOUR), _LONGEST)


def _lateness_of(page: sqlite3.Row, now: str) -> float:
    since_visit = clock.seconds_between(page["visited_at"], now)
    if page["state"] != "read":
        return lateness(_LONGEST, 0, since_visit)
    if page["found_at"] is None:
        return math.inf  # Sitemaps and feeds exist to announce changes.
    return lateness(clock.seconds_between(page["found_at"], page["visited_at"]), page["changes"], since_visit)
