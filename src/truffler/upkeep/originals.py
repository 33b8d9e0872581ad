"""Verifies every archived record against its digest, and lists those that are lost."""

import json
from typing import Literal

from truffler.store.archive import RecordLocation
from truffler.store.database import AMONG
from truffler.store.store import Store
from truffler.types.progress import Progress
from truffler.types.results import Loss

_RECORDS = "select rowid, lost, archive, offset, length, digest from versions order by archive, offset"
_LOSSES = """
    select id, url, number, text is null as is_current, address, gone_at,
    (select body not null from addresses a where a.id = address) as was_posted
    from versions join documents on id = document where lost order by id, number
"""


def newly_lost_and_restored(store: Store, progress: Progress) -> tuple[list[int], list[int]]:
    """The rows of `versions` that are lost and not yet noted as such, and those that are noted but are back."""
    rows, lost, back = store.database.execute(_RECORDS).fetchall(), list[int](), list[int]()
    for done, (row, was_lost, *place) in enumerate(rows):
        if (store.archive.read(RecordLocation(*place)) is None) != was_lost:
            (back if was_lost else lost).append(row)
        if done % 500 == 0:
            progress("Checking the archive", done, len(rows))
    return lost, back


def losses(store: Store) -> list[Loss]:
    found = []
    remedy: Literal["refresh", "add"] | None
    for id, url, number, is_current, address, gone_at, was_posted in store.database.execute(_LOSSES):
        remedy = None if gone_at or was_posted or not is_current else "add" if address is None else "refresh"
        found.append(Loss(id, url, number, remedy))
    return found


def files_of(store: Store, rows: list[int]) -> list[int]:
    return store.database.column(f"select distinct archive from versions where rowid {AMONG}", json.dumps(rows))
