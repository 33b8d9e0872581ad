"""The rows that a table had when it was last added, and has no longer. They are gone, as a page can be."""

import logging
from dataclasses import dataclass, field

from truffler.store.store import Store

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Table:
    """A file that was read to its end, as a document for each row."""

    name: str
    url: str
    identities: set[str] = field(default_factory=set)
    has_bad_rows: bool = False


def mark_missing_rows(store: Store, table: Table, last_stored: int, *, replaces: bool | None) -> list[int]:
    """Marks them as gone, and returns their ids. `last_stored` is the highest id from before the table was read.

    `replaces` says whether the table takes the place of the earlier one. With None it does if they share a row, so a
    file that is written anew for each batch of records adds to the collection.
    """
    query = "select id, identity, gone_at from documents where identity between ?1 || '#' and ?1 || '$' and id <= ?2"
    earlier = store.database.execute(query, table.url, last_stored).fetchall()
    missing = [id for id, identity, gone_at in earlier if not gone_at and identity not in table.identities]
    if not missing:
        return []
    if replaces is False:
        reason = "they stay. If it is a new version of that table, upload it so that it replaces the old one"
    elif table.has_bad_rows:
        reason = "they stay, since some rows could not be read. Mend those and add the table again"
    elif replaces is None and all(identity not in table.identities for _, identity, _ in earlier):
        reason = "they stay, since the two have no row in common"
    else:
        for id in missing:
            store.documents.mark_gone(id)
        return missing
    log.warning("%s lacks %s of the rows that it had before; %s.", table.name, f"{len(missing):,}", reason)
    return []
