"""Upgrades a format 1 database to the current format, in one transaction.

Each module of this package is one step. It has a function `upgrade(connection)`, and the steps run in the order of
their names.
"""

import pkgutil
import sqlite3
from importlib import import_module


def upgrade(connection: sqlite3.Connection) -> None:
    """Runs every step. The caller holds the transaction, so a kill or a full disk leaves format 1 as it was."""
    for name in sorted(module.name for module in pkgutil.iter_modules(__path__)):
        import_module(f"{__name__}.{name}").upgrade(connection)
