"""Adds where each imported file of a service's description was redirected to. The next refresh fills it in."""

import sqlite3


def upgrade(connection: sqlite3.Connection) -> None:
    connection.execute("alter table service_files add column location text")
