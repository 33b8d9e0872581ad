"""How routes start jobs, and wait for them."""

import asyncio
import time
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Query, Request
from fastapi.concurrency import run_in_threadpool

from truffler.server.access import Editable, Reader, Server, ServerState
from truffler.server.job_log import Job, Kind, new_id
from truffler.server.uploads import MAX_FILES, received

Wait = Annotated[float, Query(ge=0, le=600, description="Seconds to wait for the job's end before answering.")]


@dataclass
class _Launcher:
    _: Editable
    request: Request
    server: Server
    user: Reader
    name: str
    wait: Wait = 0

    async def start(self, kind: Kind, **arguments: Any) -> Job:
        job = await run_in_threadpool(self.server.jobs.start, self.name, kind, self.user.name, arguments)
        return await awaited(self.server, job, self.wait)

    async def start_with_files(self, kind: Kind, max_files: int = MAX_FILES, **arguments: Any) -> Job:
        jobs, id = self.server.jobs, new_id()
        async with received(self.request, jobs.job_log.folder / id, self.server.settings.max_upload, max_files):
            job = await run_in_threadpool(jobs.start, self.name, kind, self.user.name, arguments, id)
        return await awaited(self.server, job, self.wait)


Launcher = Annotated[_Launcher, Depends()]


async def awaited(server: ServerState, job: Job, seconds: float) -> Job:
    began = time.monotonic()
    while True:
        now = await run_in_threadpool(server.jobs.job_log.get, job.id)
        waited = time.monotonic() - began
        if now is None or not now.is_active or waited >= seconds:
            return now or job
        await asyncio.sleep(min(0.1 + waited / 10, 1, seconds - waited))
