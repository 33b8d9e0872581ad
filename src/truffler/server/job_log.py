"""The record of long jobs. The server and the jobs' own processes both write it, so it outlasts either."""

import json
import secrets
import sqlite3
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter

from truffler.server.databases import ServerDatabase
from truffler.types import clock
from truffler.types.classification import ClassifyResult, Cluster
from truffler.types.crawl import CrawlResult, RefreshResult
from truffler.types.evaluation import Evaluation
from truffler.types.plugins import FieldCount
from truffler.types.results import AddResult, RereadResult
from truffler.types.starts import BookmarkImport, RankedSite

Kind = Literal[
    "crawl",
    "refresh",
    "topic",
    "sites",
    "add",
    "upload",
    "bookmarks",
    "ontology",
    "classify",
    "cluster",
    "evaluate",
    "fields",
    "review",
    "reread",
]
State = Literal["queued", "running", "paused", "done", "failed", "stopped"]
Result = CrawlResult | RefreshResult | AddResult | BookmarkImport | ClassifyResult | Evaluation | RereadResult

_RESULTS: dict[Kind, Any] = {
    "crawl": CrawlResult,
    "refresh": RefreshResult,
    "sites": list[RankedSite],
    "add": AddResult,
    "upload": AddResult,
    "bookmarks": BookmarkImport,
    "classify": ClassifyResult,
    "cluster": list[Cluster],
    "evaluate": Evaluation,
    "fields": list[FieldCount],
    "reread": RereadResult,
}
_REMEMBERED = 20
"""Ended jobs of each kind in each collection."""
_FILES = "files sent"
"""The key among the stored arguments for the name of the first uploaded file, and the number of files."""
_SCHEMA = """
    create table if not exists jobs (
        id text not null unique, collection text not null, kind text not null, user text not null,
        arguments text not null, state text not null default 'queued', created_at text not null, ended_at text,
        step text not null default '', done integer not null default 0, total integer,
        notices text not null default '[]', result text, error text
    );
"""


@dataclass(frozen=True, slots=True)
class Job:
    id: str
    collection: str
    kind: Kind
    user: str
    state: State
    created_at: str
    ended_at: str | None
    step: str
    done: int
    total: int | None
    error: str | None
    notices: list[str]
    result: Result | list[RankedSite] | list[Cluster] | list[FieldCount] | None
    """An upload that was stopped, or that failed, has what it had done by then."""
    file: str | None = None
    """The name of the first file that was sent for it."""
    file_count: int = 0

    @property
    def is_active(self) -> bool:
        return self.state in ("queued", "running")

    @property
    def queue(self) -> tuple[str, str]:
        """One job of a queue runs at a time. Jobs that take the crawl lock have their own, so others need not wait."""
        return self.collection, "frontier" if self.kind in ("crawl", "refresh", "topic", "reread") else "other"


class JobLog:
    """The table of jobs, with their arguments, states, progress and results."""

    def __init__(self, state: Path) -> None:
        self.folder = state / "jobs"
        """Holds each job's uploaded files until it ends, in a folder named by its id."""
        self.folder.mkdir(exist_ok=True)
        self._records = ServerDatabase(state / "jobs.db", _SCHEMA)

    def add(self, id: str, collection: str, kind: Kind, user: str, arguments: dict[str, Any]) -> Job:
        self._records.rows(
            "delete from jobs where ended_at not null and rowid in "
            "(select rowid from jobs where collection = ? and kind = ? order by rowid desc limit -1 offset ?)",
            *(collection, kind, _REMEMBERED - 1),
        )
        if files := sorted(path for path in (self.folder / id).rglob("*") if path.is_file()):
            arguments = arguments | {_FILES: [files[0].relative_to(self.folder / id).as_posix(), len(files)]}
        [row] = self._records.rows(
            "insert into jobs (id, collection, kind, user, arguments, created_at) "
            "values (?, ?, ?, ?, ?, ?) returning *",
            *(id, collection, kind, user, json.dumps(arguments), clock.now()),
        )
        return _job(row)

    def get(self, id: str) -> Job | None:
        return next(map(_job, self._records.rows("select * from jobs where id = ?", id)), None)

    def arguments(self, id: str) -> dict[str, Any]:
        stored = json.loads(self._records.rows("select arguments from jobs where id = ?", id)[0][0])
        return {name: value for name, value in stored.items() if name != _FILES}

    def latest(self, collection: str, *kinds: Kind, limit: int = 20) -> list[Job]:
        query = (
            "select * from jobs where collection = ? and (?2 = '[]' or kind in (select value from json_each(?2))) "
            "order by rowid desc limit ?"
        )
        return [*map(_job, self._records.rows(query, collection, json.dumps(kinds), limit))]

    def unended(self) -> list[Job]:
        return [*map(_job, self._records.rows("select * from jobs where ended_at is null order by rowid"))]

    def move(self, id: str, old: State, new: State) -> bool:
        """Changes a job's state. False if it was not `old`, as when the job has just ended by itself."""
        ended_at = clock.now() if new == "stopped" else None
        query = "update jobs set state = ?, ended_at = ? where id = ? and state = ? returning 1"
        return bool(self._records.rows(query, new, ended_at, id, old))

    def report(self, id: str, step: str, done: int, total: int | None) -> None:
        self._records.rows("update jobs set step = ?, done = ?, total = ? where id = ?", step, done, total, id)

    def notify(self, id: str, notice: str) -> None:
        self._records.rows(
            "update jobs set notices = json_insert(notices, '$[#]', ?1) "
            "where id = ?2 and json_array_length(notices) < 300 and ?1 not in (select value from json_each(notices))",
            *(notice.encode(errors="replace").decode(), id),
        )

    def save_partial(self, job: Job, result: object) -> None:
        self._records.rows("update jobs set result = ? where id = ?", _packed(job, result), job.id)

    def end(self, job: Job, result: object = None, error: str | None = None) -> None:
        self._records.rows(
            "update jobs set state = ?, result = coalesce(?, result), error = ?, ended_at = ? "
            "where id = ? and ended_at is null",
            *("failed" if error else "done", _packed(job, result), error, clock.now(), job.id),
        )


def new_id() -> str:
    return secrets.token_hex(8)


@cache
def _adapter(kind: Kind) -> TypeAdapter[Any]:
    return TypeAdapter(_RESULTS[kind])


def _packed(job: Job, result: object) -> str | None:
    return None if result is None else _adapter(job.kind).dump_json(result).decode()


def _job(row: sqlite3.Row) -> Job:
    plain = "id collection kind user state created_at ended_at step done total error"
    file, file_count = json.loads(row["arguments"]).get(_FILES, (None, 0))
    return Job(
        **{name: row[name] for name in plain.split()},
        notices=json.loads(row["notices"]),
        result=None if row["result"] is None else _adapter(row["kind"]).validate_json(row["result"]),
        file=file,
        file_count=file_count,
    )
