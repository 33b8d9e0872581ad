"""One document: reading it, and writing on it."""

import threading
from dataclasses import dataclass, fields
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field

from truffler.export.writers.folders import original_name
from truffler.server.access import EDITOR, Body, Found, Readable, Server
from truffler.server.downloads import DOWNLOAD, download
from truffler.server.redacting import stored_concepts
from truffler.types.annotation import Sheet
from truffler.types.crawl import Trace
from truffler.types.document import Document
from truffler.types.view import View

router = APIRouter(prefix="/collections/{name}/documents/{id}")

Version = Annotated[int | None, Query(ge=1, lt=2**31)]
Count = Annotated[int, Query(ge=0, le=1000)]

# What is learned from annotations is kept between requests, and is not made to be shared by threads.
_ANNOTATING = threading.Lock()


class AnnotationChange(Body):
    set: dict[str, str | list[str]] = Field(default_factory=dict)
    """Attributes, each with the value or values that replace those it has."""
    add: dict[str, str | list[str]] = Field(default_factory=dict)
    """Attributes, each with values to have beside its others. Unlike `set`, it keeps what another editor gave."""
    remove: dict[str, str | list[str]] = Field(default_factory=dict)
    """Attributes, each with the values to take from it."""
    accept: list[str] = Field(default_factory=list)
    """Attributes whose likeliest proposal is right."""
    reject: list[str | tuple[str, str]] = Field(default_factory=list)
    """Attributes, or pairs of an attribute and a value, that are wrong."""
    unreject: list[str | tuple[str, str]] = Field(default_factory=list)
    unset: list[str] = Field(default_factory=list)
    tag: list[str] = Field(default_factory=list)
    untag: list[str] = Field(default_factory=list)
    note: list[str] = Field(default_factory=list)
    unnote: list[str | int] = Field(default_factory=list)
    """Notes, by their text or their number from 1."""


class Mark(Body):
    keep: bool | None
    """Null takes the mark back."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Marked(Document):
    others_kept: int | None
    """How many other documents the mark has brought in. Null if a running crawl has yet to take it up."""
    others_dropped: int | None


class Correction(Body):
    labels: list[str]
    """Concepts, by label or IRI. None at all takes a correction back."""


@dataclass(frozen=True, slots=True)
class Difference:
    diff: str


@router.get("")
def get_document(collection: Readable, document: Found, version: Version = None) -> View:
    """The document with its versions, and its text in passages graded against the topic."""
    return collection.show(document.id, version=version)


@router.get("/original", **DOWNLOAD)
def get_original(collection: Readable, document: Found, version: Version = None) -> Response:
    """The bytes that the publisher or the user gave."""
    body = collection.show.original(document.id, version=version)
    own_name = document.source_id if document.via in ("file", "upload") else None
    return download(own_name or original_name(document, "", body), lambda file: file.write(body))


@router.get("/diff")
def get_diff(collection: Readable, document: Found, version: Version = None) -> Difference:
    """A unified diff from an older version, by default the last, to the current one."""
    return Difference(collection.diff(document.id, version=version))


@router.get("/why")
def get_path(collection: Readable, document: Found) -> Trace:
    """The path that led to it, and why it was kept or dropped."""
    return collection.why(f"#{document.id}")


@router.get("/annotation")
def get_annotation(collection: Readable, document: Found, questions: Count = 5, terms: Count = 20) -> Sheet:
    """Term frequencies, proposed attributes, and the adaptive form."""
    with _ANNOTATING:
        return collection.annotate(document.id, questions=questions, terms=terms)


@router.patch("/annotation", dependencies=[EDITOR])
def change_annotation(collection: Readable, document: Found, change: AnnotationChange) -> Sheet:
    """Makes all of these changes or none, and gives the form as it then is."""
    with _ANNOTATING:
        collection.annotate.edit(document.id, **dict(change))
        return collection.annotate(document.id)


@router.put("/mark", dependencies=[EDITOR])
def mark_document(collection: Readable, document: Found, mark: Mark, server: Server, name: str) -> Marked:
    """A thumb up or down. It outranks the score, and steers a running crawl."""
    kept, dropped = server.crawls.mark(name, document.id, keep=mark.keep) or (None, None)
    document = collection.document(document.id)
    own = {field.name: getattr(document, field.name) for field in fields(document)}
    return Marked(**own, others_kept=kept, others_dropped=dropped)


@router.put("/concepts", dependencies=[EDITOR])
def correct_concepts(collection: Readable, document: Found, correction: Correction) -> Document:
    """Files the document under these concepts for good. The classifier learns from it."""
    return collection.classify.correct(document.id, stored_concepts(collection, correction.labels))[0]


@router.delete("", dependencies=[EDITOR], status_code=204)
def remove_document(collection: Readable, document: Found) -> None:
    """Deletes it for good."""
    collection.remove(document.id)
