"""A job's process. Interrupted, it leaves the job as it is, and the same job run again goes on from there."""

import _thread
import logging
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock

from truffler.server.accounts import digest
from truffler.server.collection_folders import CollectionFolders
from truffler.server.job_log import Job, JobLog
from truffler.server.tasks import JobContext, carry_out
from truffler.types.errors import TrufflerError
from truffler.types.garbage_collection import collect_rarely
from truffler.workers.process import take_input

_REPORT_SECONDS = 0.5
_SECONDS_TO_END = 10


def main() -> None:
    folder, state, id = sys.argv[1:]
    collect_rarely()
    with suppress(KeyboardInterrupt):
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.default_int_handler)
        threading.Thread(target=_end_with_the_server, args=(take_input(),), daemon=True).start()
        home, ledger = CollectionFolders(Path(folder), Path(state)), JobLog(Path(state))
        lane = digest(str(job.lane)) if (job := ledger.get(id)) else id
        # The process of a server that was killed may still be winding up.
        with FileLock(ledger.folder / f"{lane[:16]}.lock"):
            if (job := ledger.get(id)) and job.is_active:
                work(home, ledger, job)


def work(home: CollectionFolders, ledger: JobLog, job: Job) -> None:
    files = ledger.folder / job.id
    reporter = _Reporter(home, ledger, job)
    logging.getLogger("truffler").addHandler(reporter)
    try:
        task = JobContext(home.open(job.collection), files, job.user, reporter.progress)
        ledger.end(job, carry_out(job.kind, task, ledger.arguments(job.id)))
    except TrufflerError as error:
        ledger.end(job, error=reporter.public(str(error)))
    except Exception:
        logging.getLogger().exception("The %s job of %s failed.", job.kind, job.collection)
        ledger.end(job, error="The job failed. The server's log says why; tell its admin.")
    finally:
        logging.getLogger("truffler").removeHandler(reporter)


class _Reporter(logging.Handler):
    def __init__(self, home: CollectionFolders, ledger: JobLog, job: Job) -> None:
        super().__init__(logging.WARNING)
        self._home, self._ledger, self._id = home, ledger, job.id
        self._reported_at = 0.0

    def progress(self, step: str, done: int, total: int | None) -> None:
        if time.monotonic() - self._reported_at >= _REPORT_SECONDS:
            self._reported_at = time.monotonic()
            self._ledger.report(self._id, step, done, total)

    def emit(self, record: logging.LogRecord) -> None:
        self._ledger.notify(self._id, self.public(record.getMessage()))

    def public(self, message: str) -> str:
        return self._home.without_paths(message.replace(f"{self._ledger.folder / self._id}{os.sep}", ""))


def _end_with_the_server(pipe: BinaryIO) -> None:
    os.read(pipe.fileno(), 1)
    _thread.interrupt_main()
    time.sleep(_SECONDS_TO_END)
    os._exit(1)
