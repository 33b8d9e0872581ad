"""Starting, pausing, resuming and stopping a collection's crawl."""

import threading
from dataclasses import dataclass, replace
from typing import Any, Literal

from truffler.plugins.endpoint import operator_endpoint
from truffler.server.collection_folders import CollectionFolders
from truffler.server.collection_internals import (
    activity_of,
    end_crawl,
    end_refresh,
    last_stop,
    mark_counting,
    topic_reading,
)
from truffler.server.job_log import Job, Kind
from truffler.server.jobs import Jobs
from truffler.types.activity import Activity
from truffler.types.crawl import Status
from truffler.types.errors import TrufflerError
from truffler.types.topic import TopicReading

Phase = Literal["never crawled", "running", "running elsewhere", "paused", "ended", "failed"]

_ELSEWHERE = "This crawl was started from a terminal. Press Ctrl-C there; then it can be resumed here."


@dataclass(frozen=True, slots=True)
class Crawl:
    phase: Phase
    """Once it has ended, `status.state` says why; if it has failed, `job.error` does."""
    job: Job | None
    status: Status
    activity: Activity
    judge_model: str | None
    """The language model that the server's operator has named, if any."""
    judge_calls: int
    """The most calls to it that one job may make."""
    reading: TopicReading | None
    """How the topic is read."""


class Crawls:
    """Controls crawl jobs, and works out a crawl's phase from its job and from the collection's latest run."""

    def __init__(self, collections: CollectionFolders, jobs: Jobs) -> None:
        self._collections = collections
        self._jobs = jobs
        self._lock = threading.RLock()
        self._steered: list[str] = []

    def get(self, name: str) -> Crawl:
        collection, job_log = self._collections.open(name), self._jobs.job_log
        job = next(iter(job_log.latest(name, "crawl", "refresh", limit=1)), None)
        was_steered = self._is_steered(name)
        status, activity = collection.status(), activity_of(collection)
        phase: Phase = "never crawled" if status.state == "never crawled" else "ended"
        if job and job.is_active:
            phase = "running"
        elif status.state == "running" and activity.is_open and not (was_steered or self._is_steered(name)):
            phase = "running elsewhere"
        elif job and job.state == "failed" and (job.ended_at or "") >= (activity.updated_at or ""):
            phase = "failed"
        elif activity.is_open or self._awaits_resuming(job, activity):
            phase = "paused"
        if status.state == "running" and phase in ("ended", "paused", "failed"):  # Only steering has the frontier.
            status = replace(status, state=last_stop(collection) or "interrupted")
        if job and job.kind == "refresh" and job.state in ("paused", "stopped") and activity.is_refresh:
            job = replace(job, result=collection.last_refresh())
        named = operator_endpoint()
        model, calls = (named.model, named.calls) if named else (None, 0)
        return Crawl(phase, job, status, activity, model, calls, topic_reading(collection))

    def start(self, name: str, user: str, arguments: dict[str, Any], kind: Kind, *, unless_paused: bool = False) -> Job:
        """Starts a job that needs the frontier: a crawl, a refresh, a change of topic or a new reading."""
        with self._lock:
            now = self.get(name)
            if now.phase in ("running", "running elsewhere"):
                raise TrufflerError("A crawl is running in this collection. Wait for it, or pause it first.")
            if unless_paused and now.phase == "paused":
                raise TrufflerError("A crawl is paused in this collection. Resume it or stop it first.")
            if now.job and kind != "reread":  # Resumed later, it would bring its old topic and settings back.
                self._jobs.halt(now.job, "stopped")
            if kind == "crawl":  # The crawl would end it too, but the job would then take that for its own end.
                end_refresh(collection := self._collections.open(name))
                now = replace(now, activity=activity_of(collection))
            ended = {"ended_runs": now.activity.ended_runs} if kind in ("crawl", "refresh") else {}
            return self._jobs.start(name, kind, user, arguments | ended)

    def pause(self, name: str) -> None:
        if job := self._ours(name, "running", "paused").job:
            self._jobs.halt(job, "paused")

    def resume(self, name: str, user: str) -> None:
        with self._lock:
            now = self._ours(name, "running", "paused", "failed")
            if now.phase == "running":
                return
            if now.job and self._awaits_resuming(now.job, now.activity):
                self._jobs.resume(now.job)
            elif now.job and now.phase == "failed":
                self.start(name, user, self._jobs.job_log.arguments(now.job.id), now.job.kind)
            else:
                self.start(name, user, {}, "refresh" if now.activity.is_refresh else "crawl")

    def stop(self, name: str, user: str) -> None:
        if job := self._ours(name, "running", "paused", "failed", "ended").job:
            self._jobs.halt(job, "stopped")
        if end_crawl(self._collections.open(name)):
            # Changing nothing still gives the last pages their scores, keyphrases and concepts.
            self._jobs.start(name, "topic", user, {})

    def mark(self, name: str, document: int, *, keep: bool | None) -> tuple[int, int] | None:
        """Returns how many other documents the mark keeps and drops, if that is known in time."""
        is_crawling = self.get(name).phase.startswith("running")
        self._steered.append(name)  # It takes the crawl lock, which must not be reported as a running crawl.
        try:
            return mark_counting(self._collections.open(name), document, keep=keep, is_crawling=is_crawling)
        finally:
            self._steered.remove(name)

    def _awaits_resuming(self, job: Job | None, activity: Activity) -> bool:
        """Someone may have finished a paused crawl from a terminal."""
        if job is None or job.state != "paused":
            return False
        return bool(self._jobs.job_log.arguments(job.id)["ended_runs"] == activity.ended_runs)

    def _is_steered(self, name: str) -> bool:
        steering = self._jobs.job_log.latest(name, "topic", "reread", "review", "fields", limit=3)
        return name in self._steered or any(job.is_active for job in steering)

    def _ours(self, name: str, *phases: Phase) -> Crawl:
        now = self.get(name)
        if now.phase not in phases:
            raise TrufflerError(_ELSEWHERE if now.phase == "running elsewhere" else "No crawl is under way. Start one.")
        return now
