"""Spares tests the costs of starting: only some kinds of job have a process, and routes are built once."""

import asyncio
import io
import threading
from contextlib import suppress

from truffler.server import app, jobs, worker
from truffler.server.collection_folders import CollectionFolders
from truffler.workers import event_loop

IN_PROCESSES = {"crawl"}
"""Kinds of job."""

_routed, _apps, _run = app._routed, [], event_loop.run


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
    patch.setattr(event_loop, "run", _run_until_interrupted)


def _run_until_interrupted(job, database=None):
    """In a job's thread, the closing of its input does what Ctrl-C does in a process."""
    if not isinstance(thread := threading.current_thread(), _Thread):
        return _run(job, database)

    async def watched():
        task = asyncio.create_task(job)
        while not (task.done() or thread.stdin.closed):
            await asyncio.wait([task], timeout=0.05)
        task.cancel()
        await asyncio.wait([task])
        return task

    if (task := _run(watched(), database)).cancelled():
        raise KeyboardInterrupt
    return task.result()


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
        with suppress(KeyboardInterrupt):
            worker.work(CollectionFolders(self._collections.folder, self._collections.state), self._job_log, self._job)

    def wait(self):
        self.join()

    def kill(self):
        pass

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass
