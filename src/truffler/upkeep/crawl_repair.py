"""Makes the crawl's salvaged tables agree again, keeping as much of them as can be kept."""

import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np

from truffler.frontier.seen_urls import SeenUrls
from truffler.store.database import Database
from truffler.store.journal import pack, unpack
from truffler.store.urls import UrlTable
from truffler.upkeep import removed_urls
from truffler.web import urls

_FORMS = ("listings", "askings", "doors")
TABLES = ("addresses", "hosts", "journal", *_FORMS, "engine_searches", "runs")

_LINKS_AN_ENTRY = 1000
# For a URL of which only the hash is left. The name is reserved, and a removed URL is never requested.
_UNKNOWN_URL = "http://removed.invalid/"


def repair(database: Database, damaged: set[str], folder: Path, *, has_lost_topic: bool) -> list[str]:
    """`damaged` names the tables that have lost rows, and `folder` is the collection's. Returns what is lost."""
    lost = ["Some runs are lost from the crawl's history."] if "runs" in damaged else []
    removed: dict[int, str | None] = dict.fromkeys(removed_urls.keys_on_file(folder))
    removed |= map(tuple, database.execute("select key, url from addresses where reason = 'removed'"))
    if has_lost_topic or "addresses" in damaged:
        _forget_urls(database)
        lost.append(
            "The crawl's queue is lost. The documents stay, and `truffler crawl` starts again from the seeds. "
            "What was removed stays barred."
        )
    else:
        if "hosts" in damaged:
            _restore_hosts(database)
        if "journal" in damaged:
            _restore_journal(database)
        if not damaged.isdisjoint(_FORMS):
            for table in _FORMS:
                database.execute(f"delete from {table}")
            lost.append("The record of what search forms were asked is lost. Their results stay.")
        if "engine_searches" in damaged:
            lost.append("Some of the record of what search engines were asked is lost. Their results stay.")
    UrlTable(database).remove({key: url or _UNKNOWN_URL for key, url in removed.items()})
    return lost


def _forget_urls(database: Database) -> None:
    """Empties the frontier. A page that was read is not read again, so only a new crawl finds the lost URLs."""
    for table in ("addresses", "hosts", "journal", *_FORMS, "engine_searches"):
        database.execute(f"delete from {table}")
    database.execute("update runs set first_address = 0")
    database.execute("update documents set address = null where address not null")
    database.execute("update bookmarks set address = null")
    # These say what has been matched with, and entered into, the old queue.
    del database.settings.linked_up_to, database.settings.bookmarks_matched_up_to


def _restore_hosts(database: Database) -> None:
    rows = database.execute("select host, min(url), count(request) from addresses group by host").fetchall()
    for id, url, requests in rows:
        database.execute(
            "insert or ignore into hosts (id, name, requests) values (?, ?, ?)", id, url.split("/")[2], requests
        )
    # Ids must be dense, and a host may have had no URL.
    for id in range(database.value("select coalesce(max(id), 0) from hosts")):
        database.execute("insert or ignore into hosts (id, name) values (?, ?)", id, f"lost-{id}.invalid")


def _restore_journal(database: Database) -> None:
    """Enters again the pages, links, redirects and marks that it lacks. Their features come from the archive."""
    keys = SeenUrls.of(database)
    unseen = database.execute(
        "select address, links from documents left join packed_bodies on document = id "
        "where address not in (select address from journal where kind = 'page' and address not null) "
        "and address not null order by address"
    )
    for address, packed in unseen.fetchall():
        links = []
        with suppress(zlib.error, UnicodeDecodeError):
            links = zlib.decompress(packed or b"").decode().splitlines()
        ids = keys.find(list(map(urls.key, links)))
        database.insert("journal", kind="page", address=address, links=pack(np.unique(ids[ids >= 0])))
    queued = set(database.column("select id from addresses where state = 'queued'"))
    for packed in database.column("select links from journal where links not null"):
        queued.difference_update(unpack(packed).tolist())
    unlinked = np.array(sorted(queued), np.int64)
    for start in range(0, len(unlinked), _LINKS_AN_ENTRY):
        database.insert("journal", kind="links", links=pack(unlinked[start : start + _LINKS_AN_ENTRY]))
    database.execute(
        "insert into journal (kind, address, value) select 'redirect', id, target from addresses "
        "where state = 'redirected' and target not null "
        "and id not in (select address from journal where kind = 'redirect')"
    )
    database.execute("delete from journal where kind = 'mark'")
    database.execute(
        "insert into journal (kind, address, value) select 'mark', address, mark from documents "
        "where address not null and mark not null"
    )
