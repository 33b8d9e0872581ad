"""Each collection's schedule, its channels and its feed tokens. They are kept in the server's state folder."""

import json
import logging
import secrets
import sqlite3
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from truffler.collection import Collection
from truffler.server.accounts import User, digest
from truffler.server.databases import ServerDatabase
from truffler.types.crawl import RefreshResult
from truffler.types.errors import TrufflerError
from truffler.types.progress import Progress
from truffler.watching.delivery import Channel
from truffler.watching.notifications import notifications
from truffler.watching.watch import MAX_PAGES
from truffler.watching.webhook import Webhook
from truffler.watching.wording import Sender
from truffler.web.guard import Guard

log = logging.getLogger(__name__)

_SCHEMA = f"""
    create table if not exists watches (
        collection text primary key, every text, max_pages integer not null default {MAX_PAGES},
        webhook text, secret text, notify text not null default '[]'
    );
    create table if not exists feed_tokens (
        hash text primary key, collection text not null, user text not null,
        user_since text not null,  -- so that a token does not pass to a later user of the same name
        unique (collection, user)
    );
"""


@dataclass(frozen=True, slots=True)
class WatchSettings:
    every: str | None = None
    """None while the collection has no schedule."""
    max_pages: int = MAX_PAGES
    webhook: str | None = None
    secret: str | None = None
    notify: tuple[str, ...] = ()

    def channels(self, *, allow_private: bool) -> list[Channel]:
        channels: list[Channel] = [Webhook(self.webhook, self.secret, Guard(allow_private))] if self.webhook else []
        try:
            return [*channels, *notifications(self.notify)]
        except TrufflerError as error:  # Apprise may have been uninstalled since.
            log.warning("%s", error)
            return channels


class Watches:
    """The database of watch settings and feed tokens. Of a token only a hash is stored."""

    def __init__(self, state: Path) -> None:
        self._records = ServerDatabase(state / "watches.db", _SCHEMA)

    def all(self) -> dict[str, WatchSettings]:
        return {row["collection"]: _settings(row) for row in self._records.rows("select * from watches")}

    def get(self, name: str) -> WatchSettings:
        return self.all().get(name, WatchSettings())

    def change(self, name: str, **fields: Any) -> None:
        fields |= {"notify": json.dumps(fields["notify"])} if "notify" in fields else {}
        with self._records.transaction() as database:
            database.execute("insert or ignore into watches (collection) values (?)", [name])
            for field, value in fields.items():
                database.execute(f"update watches set {field} = ? where collection = ?", [value, name])

    def new_feed_token(self, name: str, user: User) -> str:
        """It takes the place of the one that the user had for this collection."""
        token = secrets.token_urlsafe(32)
        row = digest(token), name, user.name, user.created_at
        self._records.rows("insert or replace into feed_tokens values (?, ?, ?, ?)", *row)
        return token

    def revoke_feed_token(self, name: str, user: User) -> None:
        self._records.rows("delete from feed_tokens where collection = ? and user = ?", name, user.name)

    def has_feed_token(self, name: str, user: User) -> bool:
        query = "select 1 from feed_tokens where collection = ? and user = ? and user_since = ?"
        return bool(self._records.rows(query, name, user.name, user.created_at))

    def opens_feed(self, name: str, token: str, users: list[User]) -> bool:
        query = "select user, user_since from feed_tokens where collection = ? and hash = ?"
        holders = {tuple(row) for row in self._records.rows(query, name, digest(token))}
        return any((user.name, user.created_at) in holders for user in users)


def _settings(row: sqlite3.Row) -> WatchSettings:
    notify = tuple(json.loads(row["notify"]))
    return WatchSettings(row["every"], row["max_pages"], row["webhook"], row["secret"], notify)


def sender_of(name: str, server_url: str) -> Sender:
    return Sender(name, f"{server_url.rstrip('/')}/collections/{quote(name, safe='')}")


def take_turn(
    collection: Collection, state: Path, progress: Progress, *, server_url: str, allow_private: bool, **model: Any
) -> RefreshResult | None:
    """The work of a turn's job. It reads the channels itself, so that no job's arguments hold a secret."""
    name = collection.folder.name
    settings = Watches(state).get(name)
    options = {"max_pages": settings.max_pages, "progress": progress, **model}
    collection.watch._turn(sender_of(name, server_url), settings.channels(allow_private=allow_private), options)
    return collection.last_refresh()
