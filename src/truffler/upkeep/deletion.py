"""Deletes documents for good: from the database, and from the archive, whose files are written anew without them."""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import groupby
from operator import itemgetter

from truffler.store.archive import ArchiveWriter, RecordLocation
from truffler.store.bookmarks import BookmarkTable
from truffler.store.database import AMONG
from truffler.store.store import Store
from truffler.store.urls import UrlTable
from truffler.types.errors import UsageError
from truffler.types.progress import Progress
from truffler.upkeep import traces
from truffler.web import urls
from truffler.web.domains import without_www


def site_named(text: str) -> str:
    """The host, and any port, that a user means by a host name or by the URL of a front page."""
    _, _, host, rest = urls.parse_user_url(text).split("/", 3)
    if rest:
        raise UsageError(
            f"{host}/{rest} is only a part of a site. Give --site {host} to remove all of it, or name single documents."
        )
    return without_www(host)


def documents_of_site(store: Store, site: str) -> list[int]:
    """Also bars the site's other URLs, and erases its bookmarks. `site` comes from `site_named`."""
    hosts = [id for id, name in store.database.execute("select id, name from hosts") if _is_within(name, site)]
    with store.database.transaction():
        UrlTable(store.database).remove_of_hosts(hosts)
        BookmarkTable(store.database).delete_of_hosts(lambda host: _is_within(host, site))
        traces.erase_of_removed_urls(store)
    rows = store.database.execute("select id, url from documents where url like 'http%://%'")
    return [id for id, url in rows if _is_within(url.split("/")[2], site)]


def remove(store: Store, ids: Sequence[int], progress: Progress) -> None:
    """All or nothing: the old files are deleted only after the commit, or by the next writer if this one dies."""
    database, among = store.database, json.dumps(list(ids))
    holding = database.column(f"select distinct archive from versions where document {AMONG}", among)
    archives = sorted({*holding, *database.settings.archives_with_remains})
    # A backup holds the lock, so that the files which it has yet to copy stay.
    with database.lock("removal"), store.archive.writer() as writer, ExitStack() as held:
        for number in archives:
            held.enter_context(database.lock(f"archive-{number}"))
        writer.open(reuse=False)
        # A power cut must not undo the commit once the old files are gone.
        with database.durably(), writer.transaction():
            traces.erase(store, ids)
            store.documents.delete(ids)
            del database.settings.archives_with_remains
            for done, number in enumerate(archives):
                progress("Writing the archive anew", done, len(archives))
                _move_records(store, number, writer)
        for number in archives:
            store.archive.path(number).unlink(missing_ok=True)


def _move_records(store: Store, archive: int, writer: ArchiveWriter) -> None:
    """A bundle is made anew of the records that stay in it."""
    query = "select rowid, document, number, lost, archive, offset, length, digest, part from versions"
    rows = store.database.execute(f"{query} where archive = ? order by offset, length, part", archive).fetchall()
    for _, together in groupby(rows, itemgetter("offset", "length")):
        records = {}
        for row, document, number, lost, *place in together:
            record = store.archive.read(RecordLocation(*place)) if lost else store.archive.record(document, number)
            if record:
                records[row] = record
            else:
                store.documents.move_record(row, writer.append(b"")._replace(digest=""))
        moved = writer.append_bundle([*records.values()]) if len(records) > 1 else map(writer.append, records.values())
        for row, new_place in zip(records, moved, strict=True):
            store.documents.move_record(row, new_place)
    store.archive.forget(archive)


def _is_within(host: str, site: str) -> bool:
    """`site` covers its subdomains, and every port unless it names one."""
    return any(f".{name}".endswith(f".{site}") for name in (host, host.rpartition(":")[0]))
