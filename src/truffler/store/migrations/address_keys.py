"""Gives addresses the keys, and pages the identities, that `urls.canonical` now gives them.

Format 1 left parameters such as `session_id=UUID` out of both, so one row stood for many pages. With its own key it
stands for the page that was fetched, and the others are new when a link next names them.
"""

import sqlite3

from truffler.web import urls


def upgrade(connection: sqlite3.Connection) -> None:
    # The requests of search engines and forms have keys that are not those of their addresses.
    rows = connection.execute(
        "select id, key, url from addresses where instr(url, '=') and body is null "
        "and via not like '%query%' and via not like '%description%' and via not in ('search', 'form page again')"
    )
    changes = {new: id for id, old, url in rows if (new := urls.key(url)) != old}
    if changes:
        for (key,) in connection.execute("select key from addresses"):
            changes.pop(key, None)
        connection.executemany("update addresses set key = ? where id = ?", changes.items())
    pages = connection.execute(
        "select id, identity, url from documents where instr(url, '=') and identity like 'http%' "
        "and not instr(identity, ' ') and not instr(identity, '#') and via != 'record'"
    ).fetchall()
    connection.executemany(
        "update or ignore documents set identity = ? where id = ?",
        ((identity, id) for id, old, url in pages if (identity := urls.canonical(url)) != old),
    )
