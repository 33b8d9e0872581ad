"""The table `devices`, with a row for each device that has paired. Only this module writes it."""

import hashlib
import itertools
import re
import sqlite3

from truffler.store.database import Database
from truffler.types import clock
from truffler.types.device import Device
from truffler.types.errors import TrufflerError


class DeviceTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Device]:
        rows = self._database.execute("select * from devices order by name").fetchall()
        # A crawl that was killed leaves its devices marked as connected.
        is_crawling = bool(rows) and self._database.is_held("crawl")
        return [
            Device(
                state="revoked" if not row["token"] else "connected" if is_crawling and row["connected"] else "away",
                **{name: row[name] for name in ("name", "paired_at", "seen_at", "items", "bytes_seen", "bytes_sent")},
            )
            for row in rows
        ]

    def by_token(self, token: str) -> sqlite3.Row | None:
        row: sqlite3.Row | None = self._database.execute(
            "select * from devices where token = ?", _hash(token)
        ).fetchone()
        return row

    def pair(self, name: str, token: str) -> None:
        """A name that is in use gets a number. That of a revoked device is taken over, with its documents."""
        stem = re.sub("[^a-z0-9]+", "-", name.lower())[:40].strip("-") or "device"
        with self._database.transaction():
            taken = set(self._database.column("select name from devices where token not null"))
            names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
            self._database.execute(
                "insert or replace into devices (name, token, paired_at, seen_at) values (?, ?, ?, ?)",
                *(next(name for name in names if name not in taken), _hash(token), clock.now(), clock.now()),
            )

    def is_paired(self, token_hash: str) -> bool:
        return bool(self._database.value("select 1 from devices where token = ?", token_hash))

    def record_contact(self, token_hash: str, bytes_sent: int, **columns: int) -> None:
        """Notes that the device was just heard from, adds to its `bytes_sent`, and sets `columns`."""
        changes = "".join(f", {name} = ?" for name in columns)
        self._database.execute(
            f"update devices set seen_at = ?, bytes_sent = bytes_sent + ?{changes} where token = ?",
            *(clock.now(), bytes_sent, *columns.values(), token_hash),
        )

    def disconnect_all(self) -> None:
        self._database.execute("update devices set connected = 0")

    def revoked(self) -> set[str]:
        """One entry for each pairing that has been ended."""
        return set(self._database.column("select name || ' ' || paired_at from devices where token is null"))

    def revoke_all(self) -> bool:
        """False if no device was paired."""
        return bool(self._database.execute("update devices set token = null where token not null").rowcount)

    def revoke(self, name: str) -> None:
        if not self._database.execute("update devices set token = null where name = ?", name.lower()).rowcount:
            raise TrufflerError(f"No device is called '{name}'. `truffler device list` shows their names.")


def _hash(token: str) -> str:
    """A token is random and long, so it needs no salt and no slow hash."""
    return hashlib.sha256(token.encode()).hexdigest()
