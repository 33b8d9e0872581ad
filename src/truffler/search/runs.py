"""Files of queries in, TREC runs out."""

import logging
import re
from pathlib import Path
from urllib.parse import quote

from truffler.reading import tables
from truffler.reading.columns import BadRow
from truffler.types.errors import TrufflerError, UnreadableError

log = logging.getLogger(__name__)

_COLUMNS = {
    "id": ("_id", "qid", "query id", "topic id", "number", "num", "no", "topic"),
    "text": ("query", "question", "query text", "title", "description"),
}


def read_queries(path: Path) -> dict[str, str]:
    """Each query's text, by its id. Without ids, queries are numbered from 1."""
    queries: dict[str, str] = {}
    try:
        for number, row in enumerate(tables.rows(path, _COLUMNS, ["text"], headerless=["id", "text"]), 1):
            if isinstance(row, BadRow):
                log.warning("%s, %s. That query is left out.", path, row)
            elif (id := token(row.identifier("id") or str(number))) in queries:
                log.warning("%s, line %d: the id %s is taken. That query is left out.", path, row.line, id)
            else:
                queries[id] = row.text("text")
    except UnreadableError as error:
        raise TrufflerError(f"Cannot read queries from {path} ({error}). Give a table with id and text.") from error
    if not queries:
        raise TrufflerError(f"{path} holds no query. Give a table with the columns id and text.")
    return queries


def token(name: str) -> str:
    """`name` as one field of a run, whose fields are parted by white space."""
    return re.sub(r"\s", lambda space: quote(space[0]), name)
