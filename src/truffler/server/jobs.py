"""Runs each long job in a process of its own, so that searches stay quick and a crash takes only that job."""

import os
import shutil
import subprocess
import sys
import threading
from collections import Counter
from contextlib import suppress
from typing import Any

from filelock import FileLock, Timeout

from truffler.language.threads import ONE_THREAD
from truffler.server.collection_folders import CollectionFolders
from truffler.server.job_log import Job, JobLog, Kind, State, new_id
from truffler.types.errors import TrufflerError
from truffler.web.guard import PUBLIC_ONLY

_AT_ONCE = {"frontier": 4, "other": 2}
_TRIES = 3
_WORKER = "from truffler.server.worker import main; main()"


class Jobs:
    """Supervises the jobs' processes: starts queued jobs, pauses and stops them, and restarts those that crash."""

    def __init__(self, collections: CollectionFolders, *, allow_private: bool) -> None:
        self._server_lock = FileLock(collections.state / "server.lock", thread_local=False)
        try:
            self._server_lock.acquire(timeout=2)
        except Timeout:
            raise TrufflerError(
                f"Another server is running on {collections.state}. Use that one, or stop it."
            ) from None
        self.job_log = JobLog(collections.state)
        self._collections = collections
        self._environment = {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        self._environment |= {} if allow_private else {PUBLIC_ONLY: "1"}
        self._running: dict[str, tuple[Job, subprocess.Popen[bytes], threading.Thread]] = {}
        self._crashes = Counter[str]()
        self._is_closed = False
        self._lock = threading.RLock()

    def open(self) -> None:
        """Queues again the jobs that were running when the server last ended, and deletes the uploads of ended ones."""
        unended = {job.id for job in self.job_log.unended()}
        for id in unended:
            self.job_log.move(id, "running", "queued")
        for path in self.job_log.folder.iterdir():
            if path.is_dir() and path.name not in unended:
                shutil.rmtree(path, ignore_errors=True)
        self._start_queued()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            ids = list(self._running)
        self._interrupt(ids)
        self._server_lock.release()

    def start(self, collection: str, kind: Kind, user: str, arguments: dict[str, Any], id: str | None = None) -> Job:
        job = self.job_log.add(id or new_id(), collection, kind, user, arguments)
        self._start_queued()
        return job

    def halt(self, job: Job, state: State) -> None:
        """Leaves the job paused or stopped, once its process has ended."""
        with self._lock:
            for old in ("queued", "running", "paused"):
                self.job_log.move(job.id, old, state)
        self._interrupt([job.id])
        self._delete_uploads(job)

    def resume(self, job: Job) -> None:
        self.job_log.move(job.id, "paused", "queued")
        self._start_queued()

    def _start_queued(self) -> None:
        with self._lock:
            for job in [] if self._is_closed else self.job_log.unended():
                queues = [other.queue for other, *_ in self._running.values()]
                has_room = sum(kind == job.queue[1] for _, kind in queues) < _AT_ONCE[job.queue[1]]
                if job.queue not in queues and has_room and self.job_log.move(job.id, "queued", "running"):
                    self._launch(job)

    def _launch(self, job: Job) -> None:
        try:
            process = self._spawn(job)
        except OSError as error:
            self.job_log.end(job, error=f"The server could not start the job ({error.strerror}). Try again later.")
            self._delete_uploads(job)
            return
        watcher = threading.Thread(target=self._watch, args=(job, process), daemon=True)
        self._running[job.id] = job, process, watcher
        watcher.start()

    def _spawn(self, job: Job) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [sys.executable, "-P", "-c", _WORKER, self._collections.folder, self._collections.state, job.id],
            # The worker ends when this pipe closes, which the system sees to even if the server is killed.
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            env=ONE_THREAD | os.environ | self._environment,
            start_new_session=True,
        )

    def _watch(self, job: Job, process: subprocess.Popen[bytes]) -> None:
        process.wait()
        with self._lock, process:
            del self._running[job.id]
            if not self._is_closed and self.job_log.move(job.id, "running", "queued"):
                self._crashes[job.id] += 1
                if self._crashes[job.id] >= _TRIES:
                    self.job_log.end(
                        job, error="The job keeps being killed, perhaps for want of memory. Tell an admin."
                    )
            self._start_queued()
        self._delete_uploads(job)

    def _interrupt(self, ids: list[str]) -> None:
        with self._lock:
            running = [self._running[id] for id in ids if id in self._running]
        for _, process, _ in running:
            with suppress(OSError):
                process.stdin.close()  # type: ignore[union-attr]
        for _, process, watcher in running:
            watcher.join(20)
            process.kill()
            watcher.join()

    def _delete_uploads(self, job: Job) -> None:
        if (self.job_log.get(job.id) or job).ended_at:
            shutil.rmtree(self.job_log.folder / job.id, ignore_errors=True)
