"""Adds the tables of digests and alerts."""

import sqlite3
from importlib import resources


def upgrade(connection: sqlite3.Connection) -> None:
    script = resources.files("truffler.store").joinpath("schema/watching.sql").read_text(encoding="utf-8")
    for statement in script.split(";\n"):
        connection.execute(statement)
