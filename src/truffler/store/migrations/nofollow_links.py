"""Has the next crawl go through the links of added documents again, since format 1 also queued the nofollow ones."""

import sqlite3


def upgrade(connection: sqlite3.Connection) -> None:
    connection.execute("delete from settings where name = 'linked_up_to'")
