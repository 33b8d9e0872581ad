"""What the form that starts a crawl opens with: what the collection stores, and what was typed but not stored."""

from dataclasses import dataclass
from typing import Any

from truffler.collection import Collection
from truffler.server.collection_internals import activity_of, stored_start
from truffler.server.job_log import Job, JobLog
from truffler.web.contact import default_contact


@dataclass(frozen=True, slots=True)
class CrawlForm:
    stored: dict[str, Any]
    """The topic and the settings, under the names that start a crawl."""
    seeds: list[str]
    has_crawled: bool
    asked: dict[str, Any]
    """The request for a crawl that failed or was halted before it began, or for suggestions since the last crawl."""
    suggestions: Job | None
    has_default_contact: bool


def crawl_form(collection: Collection, job_log: JobLog, name: str) -> CrawlForm:
    last_run = activity_of(collection).updated_at or ""
    asked: dict[str, Any] = {}
    suggestions = None
    for job in reversed(job_log.latest(name, "crawl", "sites", limit=20)):
        arguments = job_log.arguments(job.id)
        if job.kind == "sites" and job.created_at > last_run:
            suggestions = job
            asked |= {key: arguments[key] for key in ("topic", "search_engine", "contact") if arguments.get(key)}
        elif job.kind == "crawl":
            # A crawl whose seeds cannot be read fails after its run, and the next try must name them again.
            since = job.ended_at if job.state == "failed" else job.created_at
            asked, suggestions = arguments if job.state != "done" and (since or "") >= last_run else {}, None
    stored, seeds, has_crawled = stored_start(collection)
    return CrawlForm(stored, seeds, has_crawled, asked, suggestions, bool(default_contact()))
