"""The library's one entrance. It wires the parts together and holds no logic of its own.

Parts are imported where they are used, so that a command loads only what it needs.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self

from truffler.model.document import Document
from truffler.model.progress import Progress, silent
from truffler.model.reading import ReadOptions
from truffler.model.results import AddResult

if TYPE_CHECKING:
    from truffler.export.exporter import Exporter
    from truffler.ingest.finisher import Stage
    from truffler.organise.ontologies import Ontologies
    from truffler.search.searcher import Searcher
    from truffler.store.store import Store


class Collection:
    """A folder of documents, with all that is known about them. The first call that writes creates it."""

    def __init__(self, folder: str | PathLike[str] = "collection") -> None:
        self.folder = Path(folder).expanduser()
        self._opened: Store | None = None

    def __repr__(self) -> str:
        return f"Collection({str(self.folder)!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Releases the database. Everything is already saved, and the collection can still be used afterwards."""
        if self._opened:
            self._opened.database.close()

    def add(
        self,
        *sources: str | PathLike[str],
        rows: bool = False,
        select: str | None = None,
        between: tuple[str, str] | None = None,
        ocr: bool = False,
        model: str | None = None,
        workers: int | None = None,
        progress: Progress = silent,
    ) -> AddResult:
        """Adds files, folders, zip archives, WARC files, other collections and single web addresses.

        JSON Lines files give a document for each record, and so do other tables with `rows`.
        """
        from truffler.ingest import background, job

        store = self._open(create=True)
        named = [source if isinstance(source, str) else Path(source) for source in sources]
        options = ReadOptions(select, between, ocr)
        work = job.add(
            store, named, _stages(), options=options, rows=rows, model=model, workers=workers, progress=progress
        )
        return background.run(work, store.database)

    def document(self, name: str | int) -> Document:
        """One document, by its address, its file's path or name, its record's id, or its own id."""
        documents = self._open().documents
        return documents.get(documents.find(name))

    def documents(self, *, all: bool = False) -> Iterator[Document]:
        """The kept documents, or with `all` every one that was read, in the order of their arrival."""
        documents = self._open().documents
        return documents.load(documents.ids(kept_only=not all))

    @cached_property
    def search(self) -> Searcher:
        """Call it to search: `collection.search("kiwi")`. Its methods give similar documents, facets and the like."""
        from truffler.search.searcher import Searcher

        return Searcher(self._open())

    @cached_property
    def export(self) -> Exporter:
        """Call it to write documents out: `collection.export("birds.csv")`."""
        from truffler.export.exporter import Exporter

        return Exporter(self._open(), self.search)

    @cached_property
    def ontology(self) -> Ontologies:
        """The concepts under which documents are filed."""
        from truffler.organise.ontologies import Ontologies

        return Ontologies(self._open)

    def _open(self, create: bool = False) -> Store:
        from truffler.store.store import Store

        if self._opened is None:
            self._opened = Store(self.folder, create=create)
        return self._opened


def _stages() -> Sequence[Stage]:
    """What follows the change log, in order."""
    from truffler.search.index import catch_up

    return [catch_up]
