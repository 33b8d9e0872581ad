"""Takes documents out of the concepts that have left the ontology.

Format 1 kept such a concept as a label of its own if a document had been corrected to it.
"""

import sqlite3

_OWN_LABELS = "select value from examples, json_each(labels) union select label from corrections where concept = label"
_OUTSIDE = "select distinct concept from assignments where concept not in (select iri from concepts)"


def upgrade(connection: sqlite3.Connection) -> None:
    own = {_key(label) for (label,) in connection.execute(_OWN_LABELS)}
    removed = [(concept,) for (concept,) in connection.execute(_OUTSIDE) if _key(concept) not in own]
    log = "insert or replace into changes (document) select document from assignments where concept = ?"
    connection.executemany(log, removed)
    connection.executemany("delete from assignments where concept = ?", removed)


def _key(label: str) -> str:
    return "".join(filter(str.isalnum, label.casefold()))
