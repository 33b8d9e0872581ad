"""Upgrades a format 1 database to the current format, in one transaction.

Each module of this package is one step. It has a function `upgrade(connection)`, and the steps run in the order of
their names, but for `packing`, which is the last.
"""

import pkgutil
import sqlite3
from importlib import import_module


def upgrade(connection: sqlite3.Connection, format: int) -> None:
    """Runs every step, unless the database has `format` already. A kill or a full disk leaves format 1 as it was."""
    connection.execute("begin immediate")
    try:
        if connection.execute("pragma user_version").fetchone()[0] < format:
            _run_steps(connection)
            connection.execute(f"pragma user_version = {format}")
        connection.commit()
    finally:
        connection.rollback()


def _run_steps(connection: sqlite3.Connection) -> None:
    # A step must not commit, as `executescript` would: a kill after it would leave half an upgrade.
    connection.set_authorizer(
        lambda action, *_: sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_TRANSACTION else sqlite3.SQLITE_OK
    )
    try:
        for name in [*sorted({module.name for module in pkgutil.iter_modules(__path__)} - {"packing"}), "packing"]:
            import_module(f"{__name__}.{name}").upgrade(connection)
    finally:
        connection.set_authorizer(None)
