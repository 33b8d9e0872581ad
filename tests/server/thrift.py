"""Spares tests the costs of starting: only jobs that get interrupted have a process, and routes are built once."""

import io
import threading

from truffler.server import app, jobs, worker
from truffler.server.collection_folders import CollectionFolders

IN_PROCESSES = {"crawl"}
"""Kinds of job."""

_routed, _apps = app._routed, []


def economise(patch):
    spawn = jobs.Jobs._spawn
    patch.setattr(
        jobs.Jobs, "_spawn", lambda self, job: spawn(self, job) if job.kind in IN_PROCESSES else _Thread(self, job)
    )
    patch.setattr("truffler.workers.pool.default_workers", lambda: 1)
    patch.setattr(
        jobs, "_WORKER", f"from truffler.workers import pool; pool.default_workers = lambda: 1; {jobs._WORKER}"
    )
    patch.setenv("TRUFFLER_MODEL", "none")
    patch.setattr(app, "_routed", _idle_app)


def _idle_app():
    for used in _apps:
        if used.state.server.jobs._is_closed:
            return used
    _apps.append(_routed())
    return _apps[-1]


class _Thread(threading.Thread):
    """Does what a job's process does, and passes for its `Popen`."""

    def __init__(self, supervisor, job):
        super().__init__(daemon=True)
        self._collections, self._job_log, self._job = supervisor._collections, supervisor.job_log, job
        self.stdin = io.BytesIO()
        self.start()

    def run(self):
        worker.work(CollectionFolders(self._collections.folder, self._collections.state), self._job_log, self._job)

    def wait(self):
        self.join()

    def kill(self):
        pass

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass
