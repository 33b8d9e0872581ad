"""The addresses that `remove` has barred from crawls. A file lists their hashes too, in case the database is lost."""

import os
from collections.abc import Mapping
from pathlib import Path

from truffler.store.database import Database
from truffler.store.urls import SETTLED

FILE_NAME = "removed.txt"

# For an address of which only the hash is left. The name is reserved, and a skipped address is never requested.
_UNKNOWN = "http://removed.invalid/"


def keys_in(database: Database) -> set[int]:
    return set(
        database.column(f"select key from addresses where {SETTLED} and state = 'skipped' and reason = 'removed'")
    )


def keys_on_file(folder: Path) -> set[int]:
    path = folder / FILE_NAME
    words = path.read_text(errors="replace").split() if path.exists() else []
    return {key for word in words if word.removeprefix("-").isdecimal() and -(2**63) <= (key := int(word[:21])) < 2**63}


def save(database: Database) -> None:
    """Brings the file up to date."""
    listed = keys_on_file(database.folder)
    if keys := keys_in(database) - listed:
        with (database.folder / FILE_NAME).open("a") as file:
            # Each begins a line, so that none is joined to one that a kill cut short.
            file.writelines(f"\n{key}" for key in sorted(keys))
            file.flush()
            os.fsync(file.fileno())


def bar(database: Database, urls: Mapping[int, str | None]) -> None:
    """Marks addresses as removed, by their keys, and enters those that no crawl has seen."""
    known = {key: id for id, key in database.execute("select id, key from addresses") if key in urls}
    for key, url in urls.items():
        if key in known:
            database.update("addresses", known[key], state="skipped", reason="removed", detail=None, document=None)
            continue
        url = url or _UNKNOWN
        id = database.value("select coalesce(max(id) + 1, 0) from addresses")
        columns = {"via": "removal", "anchor": "", "depth": 0, "state": "skipped", "reason": "removed"}
        database.insert("addresses", id=id, key=key, url=url, host=_host_id(database, url.split("/")[2]), **columns)


def _host_id(database: Database, name: str) -> int:
    database.execute("insert or ignore into hosts (id, name) select coalesce(max(id) + 1, 0), ? from hosts", name)
    return int(database.value("select id from hosts where name = ?", name))
