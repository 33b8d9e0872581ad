"""The entry point of a job's process. An interrupted job keeps its state, and goes on when it is run again."""

import _thread
import logging
import os
import signal
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock

from truffler.server.accounts import digest
from truffler.server.collection_folders import CollectionFolders
from truffler.server.job_log import Job, JobLog
from truffler.server.tasks import JobContext, run_job
from truffler.types.errors import TrufflerError
from truffler.types.garbage_collection import collect_rarely
from truffler.types.results import AddResult, Problem
from truffler.workers.process import take_input

_REPORT_SECONDS = 0.5
_SECONDS_TO_END = 10
_NOTICES_ALIKE = 30


def main() -> None:
    folder, state, id = sys.argv[1:]
    collect_rarely()
    with suppress(KeyboardInterrupt):
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.default_int_handler)
        threading.Thread(target=_end_with_the_server, args=(take_input(),), daemon=True).start()
        collections, job_log = CollectionFolders(Path(folder), Path(state)), JobLog(Path(state))
        queue = digest(str(job.queue)) if (job := job_log.get(id)) else id
        # The process of a server that was killed may still be winding up.
        with FileLock(job_log.folder / f"{queue[:16]}.lock"):
            if (job := job_log.get(id)) and job.is_active:
                work(collections, job_log, job)


def work(collections: CollectionFolders, job_log: JobLog, job: Job) -> None:
    files = job_log.folder / job.id
    reporter = _Reporter(collections, job_log, job)
    logging.getLogger("truffler").addHandler(reporter)
    try:
        task = JobContext(
            collections.open(job.collection), collections.state, files, job.user, reporter.progress, reporter.added
        )
        job_log.end(job, run_job(job.kind, task, job_log.arguments(job.id)))
    except KeyboardInterrupt:
        reporter.save_result()
        raise
    except TrufflerError as error:
        job_log.end(job, error=reporter.public(str(error)))
    except Exception:
        logging.getLogger().exception("The %s job of %s failed.", job.kind, job.collection)
        job_log.end(job, error="The job failed. The server's log says why; tell its admin.")
    finally:
        logging.getLogger("truffler").removeHandler(reporter)


class _Reporter(logging.Handler):
    """Writes a job's progress, its warnings and its result so far to the job log."""

    def __init__(self, collections: CollectionFolders, job_log: JobLog, job: Job) -> None:
        super().__init__(logging.WARNING)
        self._collections, self._job_log, self._job, self._id = collections, job_log, job, job.id
        self._reported_at = 0.0
        self._alike = Counter[tuple[str, int]]()
        self.added = AddResult()
        self._saved = 0

    def progress(self, step: str, done: int, total: int | None) -> None:
        if time.monotonic() - self._reported_at >= _REPORT_SECONDS:
            self._reported_at = time.monotonic()
            self._job_log.report(self._id, step, done, total)
            self.save_result()

    def save_result(self) -> None:
        if (size := len(self.added.documents) + len(self.added.problems)) > self._saved:
            self._saved = size
            self._job_log.save_partial(self._job, self.added)

    def emit(self, record: logging.LogRecord) -> None:
        """Each line of code gives a limited number of notices, so that a flood of one sort hides no other."""
        if self._job.kind in ("upload", "add", "reread") and any(isinstance(one, Problem) for one in record.args or ()):
            return  # The result lists it.
        self._alike[source := (record.pathname, record.lineno)] += 1
        if self._alike[source] <= _NOTICES_ALIKE:
            more = " More notices like this one are not shown." * (self._alike[source] == _NOTICES_ALIKE)
            self._job_log.notify(self._id, self.public(record.getMessage()) + more)

    def public(self, message: str) -> str:
        return self._collections.without_paths(message.replace(f"{self._job_log.folder / self._id}{os.sep}", ""))


def _end_with_the_server(pipe: BinaryIO) -> None:
    """Interrupts the job when the server closes the pipe, or dies."""
    os.read(pipe.fileno(), 1)
    _thread.interrupt_main()
    time.sleep(_SECONDS_TO_END)
    os._exit(1)
