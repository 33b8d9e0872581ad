"""`--sync`: the rows that keep another index in step with the collection, deletions included.

It follows the change log, so a document also counts as changed when it is marked, annotated, judged or read again.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from truffler.store.store import Store


class Sync:
    """Make it before any document is chosen, so that what changes during the export is sent by the next one."""

    def __init__(self, store: Store, since: str) -> None:
        self._is_first = not since
        self.synced_at = store.documents.next_change_time()
        self.changed = store.documents.changed_from(since) if since else store.documents.ids(kept_only=False)

    def rows(self, rows: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        """`rows`, and then a tombstone for each changed document that has none among them."""
        written = set()
        for row in rows:
            written.add(row["id"])
            yield row | {"deleted": False, "synced_at": self.synced_at}
        for id in () if self._is_first else self.changed:
            if id not in written:
                yield {"id": id, "deleted": True, "synced_at": self.synced_at}
