"""Bringing in documents and bookmarks."""

from typing import Annotated

from fastapi import APIRouter
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from truffler.server.access import Body, Readable, Server
from truffler.server.addresses import web_addresses
from truffler.server.job_log import Job
from truffler.server.launching import Launcher
from truffler.server.uploads import UPLOAD
from truffler.types.starts import Bookmark

router = APIRouter(prefix="/collections/{name}")


class Addresses(Body):
    urls: Annotated[list[str], Field(min_length=1)]


@router.post("/uploads", **UPLOAD)
async def upload_documents(launcher: Launcher, rows: bool = False, ocr: bool = False, replace: bool = False) -> Job:
    """Adds files. For a folder, give each file its relative path as its name.

    Other content under a path that is taken is kept beside the old, as `notes (2).txt`. With `replace` it becomes the
    old document's new version. The job's result lists the documents' ids.
    """
    return await launcher.start_with_files("upload", rows=rows, ocr=ocr, replace=replace)


@router.post("/documents", status_code=202)
async def add_addresses(launcher: Launcher, server: Server, addresses: Addresses) -> Job:
    """Adds single web pages, and follows none of their links."""
    urls = await run_in_threadpool(web_addresses, addresses.urls, allow_private=server.settings.allow_private)
    return await launcher.start("add", urls=urls)


@router.post("/bookmarks", **UPLOAD)
async def upload_bookmarks(launcher: Launcher, tag: str | None = None) -> Job:
    """Imports files of bookmarks; with `tag`, only those that have it. A crawl with `bookmarks` starts from them."""
    return await launcher.start_with_files("bookmarks", tag=tag)


@router.get("/bookmarks")
def list_bookmarks(collection: Readable) -> list[Bookmark]:
    return list(collection.bookmarks)
