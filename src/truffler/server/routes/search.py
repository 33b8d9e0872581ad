"""Searching, and taking the results away."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response

from truffler.crawl.inspect.dropped import Cause, Dropped, dropped
from truffler.export import formats
from truffler.export.records import PATH, field_key, split_names
from truffler.search.syntax import LONGEST_QUERY, filter_spans
from truffler.server.access import Found, Readable
from truffler.server.downloads import DOWNLOAD, download
from truffler.server.redacting import stored_query
from truffler.types.errors import UsageError
from truffler.types.hits import Hits, Rank

router = APIRouter(prefix="/collections/{name}")

_CONSIDERED = 2000


def _query(
    collection: Readable, query: Annotated[str, Query(json_schema_extra={"maxLength": LONGEST_QUERY})] = ""
) -> str:
    if len(query) > LONGEST_QUERY:
        raise UsageError(f"A search may have {LONGEST_QUERY:,} characters, and this has {len(query):,}. Shorten it.")
    return stored_query(collection, query)


Words = Annotated[str, Depends(_query)]
Limit = Annotated[int, Query(ge=0, le=200)]
Offset = Annotated[int, Query(ge=0, lt=2**31)]


@router.get("/search")
def search(
    collection: Readable,
    query: Words,
    rank: Rank = "hybrid",
    limit: Limit = 10,
    offset: Offset = 0,
    facets: bool = False,
    explain: bool = False,
    clusters: Annotated[int | None, Query(ge=1, le=500, description="Look only in so many of the nearest.")] = None,
    passages: Annotated[bool, Query(description="Rank passages instead of documents.")] = False,
    wait: Annotated[float, Query(ge=0, le=30, description="Seconds to spend on passages not yet read.")] = 5,
) -> Hits:
    """A blank query matches everything. A snippet's highlights count Unicode code points.

    Passages are read as they are searched: while `pending` is above 0, asking again gives a fuller answer.
    """
    return collection.search(
        query,
        rank=rank,
        limit=limit,
        offset=offset,
        facets=facets,
        explain=explain,
        clusters=clusters,
        passages=passages,
        wait=wait if passages else None,
    )


@router.get("/documents/{id}/like")
def list_similar(collection: Readable, document: Found, query: Words, limit: Limit = 10, offset: Offset = 0) -> Hits:
    """The documents most like this one; with `query`, only those that match it."""
    return collection.search.like(document.id, query, limit=limit, offset=offset)


@router.get("/completions")
def list_completions(collection: Readable, query: Words, limit: Limit = 10) -> list[str]:
    """Earlier queries that begin like this one and found something, the commonest first.

    Each click on a facet is logged as a query with a filter. Those are offered only once a filter is being typed.
    """
    earlier = collection.queries.completions(query, _CONSIDERED)
    return [text for text in earlier if ":" in query or not filter_spans(text)][:limit]


@router.get("/dropped")
def list_dropped(
    collection: Readable, query: Words, cause: Cause | None = None, limit: Limit = 20, offset: Offset = 0
) -> Dropped:
    """The documents that searches leave out; with `query`, those that have its words in their title or address."""
    return dropped(collection._open(), query, cause, slice(offset, offset + limit))


@router.get("/queries")
def list_queries(collection: Readable, limit: Limit = 20) -> dict[str, int]:
    """The commonest queries, each with how often it was asked."""
    return collection.queries.frequent(limit)


@router.get("/export", **DOWNLOAD)
def export(
    collection: Readable,
    format: Annotated[str, Query(json_schema_extra={"enum": [format.name for format in formats.FORMATS]})] = "jsonl",
    query: Annotated[str | None, Query(max_length=LONGEST_QUERY)] = None,
    all: bool = False,
    fields: str | None = None,
    since: str | None = None,
    parts: str | None = None,
    size: int | None = None,
    overlap: int | None = None,
    vectors: bool = False,
    sync: bool = False,
) -> Response:
    """The kept documents, or those that match `query`, as `truffler export` writes them. Folders come as zip files."""
    if fields and PATH in map(field_key, split_names(fields)):
        raise UsageError("The server does not give out its paths. Leave out the field path.")
    chosen, query = formats.choose(format), query and stored_query(collection, query)
    suffix = next(iter(chosen.suffixes), ".zip") + ".gz" * (chosen.name == "warc")
    return download(
        collection.folder.name + suffix,
        lambda file: collection.export(
            file,
            format=chosen.name,
            query=query or None,
            all=all,
            fields=fields,
            since=since,
            parts=parts,
            size=size,
            overlap=overlap,
            vectors=vectors,
            sync=sync,
        ),
    )


@router.get("/report", **DOWNLOAD)
def get_report(collection: Readable) -> Response:
    """One HTML page on how the collection was made."""
    return download(f"{collection.folder.name}-report.html", collection.report)
