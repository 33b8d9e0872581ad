"""Chooses documents, and hands them to a format's writer."""

import gzip
import io
import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Protocol

from truffler.export import destination, formats
from truffler.export.batch import Batch
from truffler.export.records import FIELDS, PASSAGE_FIELDS, chosen_fields, column_of, require_known, split_names
from truffler.export.redaction import Redactor
from truffler.export.since import Since, moment
from truffler.export.sync import Sync
from truffler.store.store import Store
from truffler.types.document import Document
from truffler.types.errors import TrufflerError, UsageError
from truffler.types.plugins import ExportWriter
from truffler.types.progress import Progress, silent
from truffler.types.view import PASSAGE_WORDS

if TYPE_CHECKING:
    from truffler.export.vectors import RowVectors

log = logging.getLogger(__name__)


class Matcher(Protocol):
    def matching(self, query: str) -> list[int]: ...


class Exporter:
    """`Collection.export`: selects documents, redacts them, and calls the format's writer."""

    def __init__(self, store: Store, searcher: Matcher) -> None:
        self._store = store
        self._searcher = searcher
        self._passages = self._failed = 0
        """The passages that the latest export wrote and the documents that it could not, for the command's report."""

    def __call__(
        self,
        output: destination.Output,
        *,
        format: ExportWriter | str | None = None,
        all: bool = False,
        fields: str | Sequence[str] | None = None,
        query: str | None = None,
        since: Since | None = None,
        parts: str | Sequence[str] | None = None,
        size: int | None = None,
        overlap: int | None = None,
        vectors: bool = False,
        sync: bool = False,
        progress: Progress = silent,
    ) -> int:
        """Writes the kept documents, or with `all` every one that was read, and returns how many.

        The format follows from the suffix, and is JSON Lines for a stream. `query` chooses the documents that match a
        search; `since` those new or changed since a date, a time or an age ("7d"). `parts` keeps only the passages
        with those grades: core, related, background. `size` and `overlap` are those of the format "passages", in words.
        `vectors` adds each row's embedding. With `sync`, `since` takes in every kind of change, and deletions too.
        """
        target = destination.checked(output)
        chosen = formats.choose(format, target if isinstance(target, Path) else None)
        _check(chosen, target, fields=fields is not None, parts=parts is not None)
        _check_for_index(chosen, vectors=vectors, sync=sync, is_partial=query is not None or parts is not None)
        cutting = _cutting(chosen, size, overlap)
        columns = _distinct(_columns(self._store, chosen, fields), chosen, vectors=vectors, sync=sync)
        start = "" if since is None else moment(since)
        redactor = Redactor(self._store.database)
        changes = Sync(self._store, start) if sync else None
        ids = sorted({*self._ids(all, None, "")} & {*changes.changed}) if changes else self._ids(all, query, start)
        documents: Iterator[Document] = map(redactor.document, _tracked(self._store, ids, progress))
        grades = None if parts is None else _grades(self._store, split_names(parts))
        if grades and not chosen.has_passages:
            documents = _trimmed(self._store, documents, grades)
        counted = _Counted(documents)
        batch = Batch(
            self._store,
            redactor,
            counted,
            columns,
            start,
            grades,
            *cutting,
            self._vectors() if vectors else None,
            changes,
        )
        _write(chosen, batch, target)
        self._passages, self._failed = batch.passages, batch.failed
        if chosen.name in ("warc", "originals") and redactor.with_secret_links:
            log.warning(
                "Originals are exported as they came, and %s of them have links with a key or a session id.",
                f"{redactor.with_secret_links:,}",
            )
        return counted.count - batch.left_out

    def query_vector(self, text: str) -> list[float]:
        """The embedding of a query, to be compared with the exported vectors by cosine."""
        return self._vectors().of_query(text)

    def _vectors(self) -> "RowVectors":
        from truffler.export.vectors import RowVectors

        return RowVectors(self._store)

    def _ids(self, all: bool, query: str | None, since: str) -> list[int]:
        ids = self._store.database.column(
            "select id from documents where (? or (kept and gone_at is null)) "
            "and max(changed_at, coalesce(gone_at, '')) >= ? order by id",
            *(all, since),
        )
        if query is None:
            return ids
        allowed = set(ids)
        return [id for id in self._searcher.matching(query) if id in allowed]


def _check(format: formats.Format, target: Path | IO[Any], *, fields: bool, parts: bool) -> None:
    if fields and not format.fields:
        raise UsageError(f"The format {format.name} has fields of its own. Leave out --fields.")
    if parts and not format.has_text:
        raise UsageError(f"The format {format.name} does not hold the main text. Leave out --parts.")
    takes_only_text = isinstance(target, io.TextIOBase) and not hasattr(target, "buffer")
    if format.binary and not isinstance(target, Path) and (takes_only_text or target.isatty()):
        raise UsageError(f"The format {format.name} is not text. Name a file with --output.")


def _check_for_index(format: formats.Format, *, vectors: bool, sync: bool, is_partial: bool) -> None:
    if (vectors or sync) and not format.for_indexes:
        option = "--vectors" if vectors else "--sync"
        raise UsageError(f"The format {format.name} has no place for {option}. Choose jsonl, parquet or passages.")
    if sync and is_partial:
        raise UsageError("What --query or --parts chooses can change unseen by --sync. Filter in your index instead.")


def _distinct(columns: tuple[str, ...], format: formats.Format, *, vectors: bool, sync: bool) -> tuple[str, ...]:
    """A named field makes way for a column of its name that the export adds. `--sync` needs the `id`."""
    added = {*PASSAGE_FIELDS * format.has_passages, *("vector", "vector_model") * vectors}
    added = (added | {*("deleted", "synced_at") * sync}) - {*FIELDS}
    renamed = (f"attributes.{name}" if name in added else name for name in columns)
    return tuple(dict.fromkeys([*["id"] * (sync and "id" not in columns), *renamed]))


def _cutting(format: formats.Format, size: int | None, overlap: int | None) -> tuple[int, int]:
    cutting = (PASSAGE_WORDS if size is None else size, overlap or 0)
    if size is not None or overlap is not None:
        from truffler.reading.passages.cutter import check_size

        if not format.has_passages:
            raise UsageError("--size and --overlap are those of passages. Add --format passages.")
        check_size(*cutting)
    return cutting


def _columns(store: Store, format: formats.Format, fields: str | Sequence[str] | None) -> tuple[str, ...]:
    """By default, each named field follows the attributes, as a column of its own."""
    named = list(store.policy.fields)
    if fields is None:
        after = format.fields.index("attributes") + 1 if "attributes" in format.fields else len(format.fields)
        own = [column for name in named if format.fields and (column := column_of(name)) not in format.fields]
        return (*format.fields[:after], *own, *format.fields[after:])
    columns = chosen_fields(split_names(fields), named)
    require_known(store.database, columns, named)
    return columns


def _tracked(store: Store, ids: list[int], progress: Progress) -> Iterator[Document]:
    for done, document in enumerate(store.documents.load(ids), 1):
        yield document
        progress("Exporting", done, len(ids))


def _grades(store: Store, parts: list[str]) -> frozenset[str]:
    from truffler.export.passages import chosen_grades

    grades = chosen_grades(parts)
    if not store.database.settings.topic:
        raise TrufflerError("Passages are graded against the topic, and this collection has none. Leave out --parts.")
    return grades


def _trimmed(store: Store, documents: Iterator[Document], grades: frozenset[str]) -> Iterator[Document]:
    from truffler.export.passages import Grader
    from truffler.language.words import count_words

    grader, empty = Grader(store), 0
    for document in documents:
        if text := grader.keep(document, grades):
            yield replace(document, text=text, markdown="", word_count=count_words(text))
        else:
            empty += 1
    if empty:
        log.warning("Documents left out for having no %s passage: %s.", " or ".join(sorted(grades)), f"{empty:,}")


def _write(format: formats.Format, batch: Batch, target: Path | IO[Any]) -> None:
    writer = format.load()
    if format.folder:
        destination.write_folder(writer(batch), target)
        return
    zipped = isinstance(target, Path) and target.suffix.lower() == ".gz"
    with destination.opened(target) as stream:
        if format.name == "warc":
            # Readers seek to single records, so each is compressed on its own.
            batch.compressed = zipped or not isinstance(target, Path)
            writer(batch, stream)
        elif zipped:
            with gzip.GzipFile("", "wb", 6, stream, mtime=0) as packed:
                writer(batch, packed)
        else:
            writer(batch, stream)


class _Counted(Iterator[Document]):
    def __init__(self, documents: Iterator[Document]) -> None:
        self._documents = documents
        self.count = 0

    def __next__(self) -> Document:
        document = next(self._documents)
        self.count += 1
        return document
