"""Stores digests, and how their delivery has gone. It owns the tables `digests`, `news` and `deliveries`."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from uuid import uuid4

from truffler.store.database import Database
from truffler.types import clock
from truffler.types.digest import Delivery, Digest, News
from truffler.types.errors import TrufflerError
from truffler.watching.news import Item

MAX_FAILURES = 200
"""Of one digest in one channel. With a try every quarter of an hour, that is two days."""

_HAS_NEWS = "(has_new_outage or exists (select 1 from news where digest = digests.id))"


class DigestTable:
    """A digest holds no title or address of its own, so a document that is removed leaves every digest."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(
        self, started_at: str, requests: int, items: Iterable[Item], unreadable: dict[str, str], channels: Iterable[str]
    ) -> Digest:
        """Call it in a transaction. Unless the digest is quiet, it then awaits delivery through `channels`."""
        database = self._database
        before = json.loads(database.value("select unreadable from digests order by id desc") or "{}")
        id = database.insert(
            "digests",
            uuid=str(uuid4()),
            started_at=started_at,
            ended_at=clock.now(),
            requests=requests,
            unreadable=json.dumps(unreadable),
            has_new_outage=not unreadable.keys() <= before.keys(),
        )
        for section, document, details, query in items:
            score = database.value("select score from documents where id = ?", document)
            stored = json.dumps(details | {"score": score})
            database.insert("news", digest=id, document=document, section=section, query=query, details=stored)
        digest = self.get(id)
        for channel in () if digest.is_quiet else channels:
            database.insert("deliveries", digest=id, channel=channel)
        return digest

    def get(self, id: int) -> Digest:
        row = self._database.execute("select * from digests where id = ?", id if abs(id) < 2**63 else 0).fetchone()
        if row is None:
            raise TrufflerError(f"There is no digest {id}. `truffler digests` lists them.")
        return self._digest(row)

    def latest(self, limit: int, before: int | None = None, *, all: bool = False) -> list[Digest]:
        query = f"select * from digests where (?1 is null or id < ?1) and (?2 or {_HAS_NEWS}) order by id desc limit ?3"
        return [*map(self._digest, self._database.execute(query, before, all, min(limit, 2**31)).fetchall())]

    def last_turn(self) -> str | None:
        """When the last turn that came to its end began."""
        started_at: str | None = self._database.value("select started_at from digests order by id desc")
        return started_at

    def unsent(self, channel: str) -> list[int]:
        query = (
            "select digest from deliveries join digests on id = digest "
            f"where channel = ? and sent_at is null and failures < ? and {_HAS_NEWS} order by digest"
        )
        return self._database.column(query, channel, MAX_FAILURES)

    def note_delivery(self, digest: int, channel: str, problem: str | None) -> None:
        self._database.execute(
            "update deliveries set sent_at = iif(?1 is null, ?2, null), problem = ?1, "
            "failures = failures + (?1 not null) where digest = ?3 and channel = ?4",
            *(problem, clock.now(), digest, channel),
        )

    def _digest(self, row: sqlite3.Row) -> Digest:
        sections, matches = defaultdict[str, list[News]](list), defaultdict[str, list[News]](list)
        query = (
            "select id, url, title, section, query, details from news join documents on id = document "
            "where digest = ? order by json_extract(details, '$.score') desc, id"
        )
        for id, url, title, section, alert, details in self._database.execute(query, row["id"]):
            (sections[section] if alert is None else matches[alert]).append(News(id, url, title, **json.loads(details)))
        sent = self._database.execute("select channel, sent_at, problem from deliveries where digest = ?", row["id"])
        is_quiet = not (sections or matches or row["has_new_outage"])
        return Digest(
            **{name: row[name] for name in ("id", "uuid", "started_at", "ended_at", "requests")},
            new=sections["new"],
            changed=sections["changed"],
            gone=sections["gone"],
            off_topic=sections["off_topic"],
            matches=dict(sorted(matches.items())),
            unreadable=json.loads(row["unreadable"]),
            is_quiet=is_quiet,
            deliveries=[Delivery(*delivery) for delivery in sent],
        )
