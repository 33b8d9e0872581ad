"""Notes that the documents of format 1 wait to be read again. Until then, today's readings differ from theirs."""

import sqlite3


def upgrade(connection: sqlite3.Connection) -> None:
    connection.execute("insert into settings select 'reread_up_to', '0' from documents where type != 'record' limit 1")
