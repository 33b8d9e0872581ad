"""The addresses that `remove` has barred from crawls. A file lists their hashes too, in case the database is lost."""

import os
from collections.abc import Mapping
from pathlib import Path

from truffler.store.database import Database
from truffler.store.urls import SETTLED, UrlTable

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
    UrlTable(database).remove({key: url or _UNKNOWN for key, url in urls.items()})
