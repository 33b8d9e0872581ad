"""Listing and making collections."""

import sqlite3
import unicodedata
from dataclasses import dataclass

from fastapi import APIRouter

from truffler.server.access import EDITOR, READER, Body, Readable, Server
from truffler.server.collection_folders import CollectionFolders
from truffler.server.redacting import redacted_status
from truffler.types.crawl import Status
from truffler.types.errors import TrufflerError

router = APIRouter(prefix="/collections")


class NewCollection(Body):
    name: str


@dataclass(frozen=True, slots=True)
class Listing:
    name: str
    status: Status | None
    error: str | None = None
    """Why it cannot be opened, if it has no status."""


@router.get("", dependencies=[READER])
def list_collections(server: Server) -> list[Listing]:
    return [_listing(server.collections, name) for name in server.collections.folders()]


@router.post("", dependencies=[EDITOR], status_code=201)
def create_collection(new: NewCollection, server: Server) -> Listing:
    name = " ".join(unicodedata.normalize("NFC", new.name).split())
    server.collections.create(name)
    return _listing(server.collections, name)


@router.get("/{name}/status")
def get_status(collection: Readable) -> Status:
    """Counts of pages and words, rates, and the reasons for what was skipped or failed."""
    return collection.status()


def _listing(collections: CollectionFolders, name: str) -> Listing:
    try:
        return Listing(name, redacted_status(collections.open(name)))
    except (TrufflerError, sqlite3.DatabaseError) as error:
        return Listing(name, None, collections.without_paths(str(error)))
