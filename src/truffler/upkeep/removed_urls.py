"""The URLs that `remove` has barred from crawls. A file lists their hashes too, in case the database is lost."""

import os
from pathlib import Path

from truffler.store.database import Database
from truffler.store.urls import REMOVED_IDS

FILE_NAME = "removed.txt"


def keys_on_file(folder: Path) -> set[int]:
    path = folder / FILE_NAME
    words = path.read_text(errors="replace").split() if path.exists() else []
    return {key for word in words if word.removeprefix("-").isdecimal() and -(2**63) <= (key := int(word[:21])) < 2**63}


def save(database: Database) -> None:
    """Brings the file up to date."""
    stored = database.column(f"select key from addresses where id in {REMOVED_IDS}")
    if keys := set(stored) - keys_on_file(database.folder):
        with (database.folder / FILE_NAME).open("a") as file:
            # Each begins a line, so that none is joined to one that a kill cut short.
            file.writelines(f"\n{key}" for key in sorted(keys))
            file.flush()
            os.fsync(file.fileno())
