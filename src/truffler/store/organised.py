"""The table `organised`: the version of each document that a job, such as classify or cluster, has dealt with."""

from collections.abc import Iterable

from truffler.store.database import Database


def note_done(database: Database, job: str, versions: Iterable[tuple[int, str]]) -> None:
    """Takes pairs of a document's id and its version. A document that was removed meanwhile is left out."""
    with database.transaction():
        database.connection.executemany(
            "insert or replace into organised select id, ?, ? from documents where id = ?",
            ((job, version, id) for id, version in versions),
        )


def forget(database: Database, job: str) -> None:
    database.execute("delete from organised where job = ?", job)
