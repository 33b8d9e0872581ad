"""Format 1 stored the model "none" both when the user chose it and when no model could be downloaded."""

import sqlite3


def upgrade(connection: sqlite3.Connection) -> None:
    connection.execute(
        """insert into settings select 'model_fallback', '{"from_format_1": true}' from settings
        where name = 'model' and value = '"none"'"""
    )
