"""The rows or files that a table or a zip archive had when it was last added, and has no longer. They are gone."""

import logging
import re
from dataclasses import dataclass, field

from truffler.store.store import Store

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Table:
    """A file that was read to its end, as a document for each row, or for each member of a zip archive."""

    name: str
    url: str
    identities: set[str] = field(default_factory=set)
    has_bad_rows: bool = False
    is_zip: bool = False

    def has(self, identity: str) -> bool:
        """What came from inside a member, such as a row, goes with that member."""
        if not self.is_zip:
            return identity in self.identities
        member = re.split("#|!/", identity.removeprefix(f"{self.url}!/"))[0]
        return f"{self.url}!/{member}" in self.identities


def mark_missing_rows(store: Store, table: Table, last_stored: int, *, replaces: bool | None) -> list[int]:
    """Marks them as gone, and returns their ids. `last_stored` is the highest id from before the table was read.

    `replaces` says whether the table takes the place of the earlier one. With None it does if they share a row, so a
    file that is written anew for each batch of records adds to the collection.
    """
    first, beyond, part, whole = ("!/", "!0", "file", "archive") if table.is_zip else ("#", "$", "row", "table")
    query = "select id, identity, gone_at from documents where identity between ? and ? and id <= ?"
    earlier = store.database.execute(query, table.url + first, table.url + beyond, last_stored).fetchall()
    missing = [id for id, identity, gone_at in earlier if not gone_at and not table.has(identity)]
    if not missing:
        return []
    if replaces is False:
        reason = f"they stay. If it is a new version of that {whole}, upload it so that it replaces the old one"
    elif table.has_bad_rows:
        reason = "they stay, since some rows could not be read. Mend those and add the table again"
    elif replaces is None and not any(table.has(identity) for _, identity, _ in earlier):
        reason = f"they stay, since the two have no {part} in common"
    else:
        for id in missing:
            store.documents.mark_gone(id)
        return missing
    log.warning("%s lacks %s of the %ss that it had before; %s.", table.name, f"{len(missing):,}", part, reason)
    return []
