"""Following long jobs."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query

from truffler.server.access import EDITOR, Readable, Server
from truffler.server.job_log import Job, Kind
from truffler.server.launching import Wait, awaited
from truffler.server.refusals import RefusalError
from truffler.types.errors import TrufflerError

router = APIRouter(prefix="/collections/{name}/jobs")


def _job(_: Readable, server: Server, name: str, id: str) -> Job:
    if (job := server.jobs.job_log.get(id)) is None or job.collection != name:
        raise RefusalError(404, "There is no such job. Old ones are forgotten; check the list of jobs.")
    return job


Known = Annotated[Job, Depends(_job)]


@router.get("")
def list_jobs(
    _: Readable,
    server: Server,
    name: str,
    kind: Annotated[list[Kind] | None, Query()] = None,
    limit: Annotated[int, Query(ge=1, le=100)] = 20,
) -> list[Job]:
    """The newest first. The latest twenty of each kind are remembered, with their results and notices."""
    return server.jobs.job_log.latest(name, *kind or (), limit=limit)


@router.get("/{id}")
async def get_job(job: Known, server: Server, wait: Wait = 0) -> Job:
    """Its progress, and in the end its result or its error."""
    return await awaited(server, job, wait)


@router.post("/{id}/stop", dependencies=[EDITOR])
def stop_job(job: Known, server: Server) -> Job:
    """What it has stored so far stays."""
    if job.kind in ("crawl", "refresh"):
        raise TrufflerError("This job is a crawl. Stop it through crawl/stop.")
    server.jobs.halt(job, "stopped")
    return server.jobs.job_log.get(job.id) or job
