"""The concept tree: reading it, editing it, and filing documents under it."""

from dataclasses import dataclass
from io import BytesIO
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from pydantic import Field

from truffler.collection import Collection
from truffler.server.access import Body, Editable, Readable, Reader, Server, ServerState
from truffler.server.accounts import User
from truffler.server.downloads import DOWNLOAD, download
from truffler.server.job_log import Job
from truffler.server.launching import Launcher
from truffler.server.redacting import stored_concepts, without_folders
from truffler.server.uploads import UPLOAD
from truffler.types.classification import Method
from truffler.types.concept import Branch
from truffler.types.errors import TrufflerError

router = APIRouter(prefix="/collections/{name}")

Named = Annotated[str, Query(description="The concept's IRI, or its label.")]
_SUFFIXES = {"skos": ".ttl", "owl": ".owl", "outline": ".txt"}


class NewConcept(Body):
    label: str
    broader: list[str] = Field(default_factory=list)
    """Its parents; none for a top concept."""


class ConceptChange(Body):
    label: str | None = None
    broader: list[str] | None = None
    """Its new parents; an empty list moves it to the top."""
    synonyms: list[str] | None = None
    definition: str | None = None
    former_synonyms: list[str] | None = None
    """The synonyms as you read them. Those that others have added or removed since then stay so."""


class Classifying(Body):
    method: Method | None = None
    threshold: Annotated[float, Field(ge=0, le=1)] | Literal["none"] | None = None


@dataclass(frozen=True, slots=True)
class Edited:
    tree: list[Branch]
    job: Job | None
    """It files the documents anew. The counts are out of date until it ends."""


@dataclass(frozen=True, slots=True)
class Filing:
    waiting: int
    """The documents that are not yet filed under the present concepts. The counts are out of date until it is 0."""


@router.get("/concepts")
def list_concepts(
    collection: Readable, concept: str | None = None, depth: Annotated[int | None, Query(ge=1)] = None
) -> list[Branch]:
    """The tree with its counts, each concept before its narrower ones. It is empty if there is no ontology."""
    concept = concept and stored_concepts(collection, [concept])[0]
    return collection.ontology.tree(concept, depth=depth) if collection.ontology.get() else []


@router.post("/concepts", status_code=201)
def add_concept(collection: Editable, server: Server, user: Reader, name: str, new: NewConcept) -> Edited:
    _require_no_replacement(server, name)
    collection.ontology.add_concept(new.label, broader=stored_concepts(collection, new.broader))
    return _edited(collection, server, user, name)


@router.patch("/concepts")
def change_concept(
    collection: Editable, server: Server, user: Reader, name: str, concept: Named, change: ConceptChange
) -> Edited:
    """Renames or moves a concept. It keeps its IRI."""
    _require_no_replacement(server, name)
    change.broader = change.broader and stored_concepts(collection, change.broader)
    collection.ontology.change_concept(stored_concepts(collection, [concept])[0], **dict(change))
    return _edited(collection, server, user, name)


@router.delete("/concepts")
def remove_concept(collection: Editable, server: Server, user: Reader, name: str, concept: Named) -> Edited:
    """Its narrower concepts move up."""
    _require_no_replacement(server, name)
    collection.ontology.remove_concept(stored_concepts(collection, [concept])[0])
    return _edited(collection, server, user, name)


@router.get("/ontology", **DOWNLOAD)
def export_ontology(collection: Readable, name: str, format: Literal["skos", "owl", "outline"] = "skos") -> Response:
    collection.ontology.export(written := BytesIO(), format=format)
    return download(name + _SUFFIXES[format], lambda file: file.write(without_folders(collection, written.getvalue())))


@router.post("/ontology", **UPLOAD)
async def upload_ontology(launcher: Launcher, merge: bool = False, language: str = "en") -> Job:
    """Files the documents under the ontology in one file. It replaces the present one, or with `merge` joins it."""
    return await launcher.start_with_files("ontology", max_files=1, merge=merge, language=language)


@router.post("/ontology/default", status_code=202)
async def use_default_ontology(launcher: Launcher, merge: bool = False) -> Job:
    """The same for the general ontology that comes with truffler."""
    return await launcher.start("ontology", merge=merge)


@router.get("/classify")
def get_filing(collection: Readable) -> Filing:
    from truffler.organise.classify.assignments import AssignmentUpdater

    return Filing(AssignmentUpdater(collection._open()).count_waiting())


@router.post("/classify", status_code=202)
async def classify(launcher: Launcher, choices: Classifying) -> Job:
    """Files the kept documents. A collection with no ontology gets the general one."""
    return await launcher.start("classify", **dict(choices))


def _require_no_replacement(server: ServerState, name: str) -> None:
    """An edit would be confirmed and then lost, if a job is about to replace the ontology."""
    for job in server.jobs.job_log.unended():
        if (job.collection, job.kind) == (name, "ontology") and not server.jobs.job_log.arguments(job.id).get("merge"):
            raise TrufflerError("A new vocabulary is replacing these concepts. Make your change once it is in.")


def _edited(collection: Collection, server: ServerState, user: User, name: str) -> Edited:
    if not (tree := list_concepts(collection)):
        return Edited([], None)
    waiting = (job for job in server.jobs.job_log.latest(name, "classify", limit=1) if job.state == "queued")
    return Edited(tree, next(waiting, None) or server.jobs.start(name, "classify", user.name, {}))
