"""Keeps the index, which is all derived, level with the collection's change log.

tantivy commits first and the side index second, with the position. After a crash between the two, the same changes are
applied again, to the same effect.
"""

import json
import logging
import shutil
import sqlite3
import traceback
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np
import tantivy
from xxhash import xxh3_64_intdigest

from truffler.search import filter_values, text_index
from truffler.search.analysis import analyse, file_name, remarks
from truffler.search.passages import storage
from truffler.search.side_index import IndexState, SideIndex, SideIndexWriter
from truffler.store.database import AMONG
from truffler.store.store import Store
from truffler.types.document import Document
from truffler.types.errors import TrufflerError

log = logging.getLogger(__name__)

# Raise it when the analysis or a schema changes, and every index is built anew.
_VERSION = 6
_DOCUMENTS_A_COMMIT = 5000
"""A short document counts for less, down to a tenth: each commit adds a segment with its own list of all terms."""
_USUAL_WORDS = 300
_WRITER_BYTES = 48_000_000
_REMOVED = "select 1 from changes left join documents on id = document where position > ? and id is null"
_KEPT = "select count(*) from changes join documents on id = document where position > ? and kept"
_NOT_DAMAGE = (
    "no space",
    "disk is full",
    "permission denied",
    "read-only",
    "readonly",
    "quota",
    "too large",
    "i/o",
    "locked",
)


class DamagedError(TrufflerError):
    """The index is missing, unreadable or not this collection's."""


def folder_of(store: Store) -> Path:
    return store.index_folder()


@contextmanager
def translating_errors(store: Store) -> Iterator[None]:
    """Turns the failures of tantivy and of the side index into DamagedError, unless it is the disk that failed."""
    try:
        yield
    except TrufflerError:
        raise
    except BaseException as error:
        if not _is_from_the_files(error):
            raise
        cause = " ".join(str(error).split())[:200]
        if any(sign in cause.lower() for sign in _NOT_DAMAGE):
            raise TrufflerError(
                f"Could not write to {folder_of(store)} ({cause}). What was stored is safe: see that the disk has "
                "room and the folder is writable, then run the command again."
            ) from error
        raise DamagedError(f"The index cannot be read ({cause}). Run `truffler check`.") from error


def _is_from_the_files(error: BaseException) -> bool:
    """A fault elsewhere in a search must not cost a rebuild."""
    # Bad bytes can make tantivy panic, and the class of that exception cannot be imported.
    if type(error).__name__ == "PanicException" or isinstance(error, sqlite3.DatabaseError | OSError):
        return True
    _, *modules = (frame.f_globals.get("__name__") for frame, _ in traceback.walk_tb(error.__traceback__))
    is_in_index_code = not {__name__, text_index.__name__, SideIndex.__module__}.isdisjoint(modules)
    return isinstance(error, ValueError) and is_in_index_code


def state_of(store: Store, side_index: SideIndex) -> IndexState:
    state = side_index.state()
    if state.recipe != _recipe(store) or state.position > store.documents.position():
        raise ValueError("it was made by another version, or from other documents")
    if not (folder_of(store) / "text" / "meta.json").exists():
        raise ValueError("a part is missing")
    return state


def catch_up(store: Store) -> None:
    """Brings the index up to the end of the change log, and builds it anew if it is damaged."""
    with store.database.lock("index"):
        update(store)


def update(store: Store, *, anew: bool = False) -> None:
    """`catch_up`, for a caller that holds the index lock."""
    if not anew:
        try:
            return _apply_changes(store)
        except DamagedError as error:
            log.info("%s", error)
    folder = folder_of(store)
    with translating_errors(store):
        _clear(store, with_passages=anew)
        (folder / "text").mkdir(parents=True, exist_ok=True)
        tantivy.Index(text_index.SCHEMA, str(folder / "text"), reuse=False)
        with closing(SideIndex(folder, create=True)) as side_index:
            SideIndexWriter.start(side_index, _recipe(store))
    return _apply_changes(store)


def _clear(store: Store, *, with_passages: bool) -> None:
    """The passages' vectors are dear, so they outlast a rebuild unless that was asked for."""
    folder = folder_of(store)
    if not with_passages and storage.exists(store):
        with suppress(sqlite3.Error), closing(storage.PassageTables(store)) as tables:
            tables.start_over()
            shutil.rmtree(folder / "text", ignore_errors=True)
            for path in folder.iterdir():
                if not path.name.startswith(storage.FILE_NAME):
                    with suppress(OSError):
                        path.unlink()
            return
    shutil.rmtree(folder, ignore_errors=True)


def _recipe(store: Store) -> str:
    return f"{_VERSION} {store.model}"


def _apply_changes(store: Store) -> None:
    with translating_errors(store), closing(SideIndex(folder_of(store))) as side_index:
        position = state_of(store, side_index).position
        query = f"""
            select document, position, max(0.1, min(1, coalesce(word_count, 0) / {_USUAL_WORDS}.0)) as size
            from changes left join documents on id = document where position > ? order by position
        """
        changes = store.database.execute(query, position).fetchall()
        # tantivy only marks a deleted row, and its words would stay on the disk.
        if position and store.database.value(_REMOVED, position):
            raise ValueError("it holds documents that were removed for good")
        is_long = len(changes) > _DOCUMENTS_A_COMMIT < store.database.value(_KEPT, position)
        commits = np.cumsum([0, *(change["size"] for change in changes)])[:-1] // _DOCUMENTS_A_COMMIT
        for start, end in pairwise([*np.unique(commits, return_index=True)[1].tolist(), len(changes)]):
            if is_long:
                log.warning("Indexing: %s of %s", f"{start:,}", f"{len(changes):,}")
            batch = changes[start:end]
            side_writer = SideIndexWriter(side_index)
            with ExitStack() as held:
                _IndexBatch(store, side_index, side_writer, held).apply([change["document"] for change in batch])
            side_writer.commit(batch[-1]["position"])
        indexed = len(side_index.bitmap(filter_values.EVERYTHING)) if changes else 0
        if changes and text_index.TextIndex(folder_of(store) / "text").documents() != indexed:
            raise ValueError("its two parts disagree")


class _IndexBatch:
    """Applies one batch of changed documents to both parts of the index."""

    def __init__(self, store: Store, side_index: SideIndex, side_writer: SideIndexWriter, held: ExitStack) -> None:
        self._store = store
        self._side_index = side_index
        self._side_writer = side_writer
        self._held = held

    def apply(self, changed: Sequence[int]) -> None:
        database = self._store.database
        query = f"select id, finished from documents where kept and gone_at is null and id {AMONG}"
        finished = dict(map(tuple, database.execute(query, json.dumps(changed))))
        # After a change of model the index starts empty. A document that lacks only its vector is found by its words.
        waiting = [id for id, is_finished in finished.items() if not is_finished]
        absent = list(set(waiting) - self._side_index.column("digest", waiting).keys())
        query = f"select document from bodies where keywords != '[]' and document {AMONG}"
        finished |= dict.fromkeys(database.column(query, json.dumps(absent)), True)
        # One that waits for its keyphrases and vector stays as it is, and is logged as changed again afterwards.
        ids = sorted(id for id in changed if finished.get(id, True))
        digests, rejected = self._side_index.column("digest", ids), self._rejected(ids)
        indexed = list(digests)
        self._side_writer.remove_filter_values(indexed)
        worded = []
        for document in self._store.documents.load([id for id in ids if id in finished]):
            refused = rejected[document.id]
            self._side_writer.add_filter_values(
                document.id, filter_values.keys(document, refused), filter_values.attributes(document, refused)
            )
            self._write(document, digests.pop(document.id, None))
            # The vector of an empty text lies near every short query.
            worded += [document.id] if document.word_count or document.title else []
        for id in digests:
            self._side_writer.drop_profile(id)
            self._writer.delete_documents_by_term("id", id)
        self._side_writer.set_signs(*self._store.documents.vectors(worded), cleared=indexed)

    def _write(self, document: Document, old_digest: int | None) -> None:
        parts = (document.language, document.title, document.description, document.text, remarks(document))
        digest = xxh3_64_intdigest("\0".join([*parts, document.markdown, file_name(document)]).encode()) >> 1 | 1
        # Classifying and clustering log a change to every document, but alter no word.
        if digest == old_digest:
            return
        if old_digest:
            self._side_writer.drop_profile(document.id)
        analysis = analyse(document)
        self._side_writer.add_profile(document.id, digest, analysis, document.word_count)
        self._writer.delete_documents_by_term("id", document.id)
        for row in text_index.rows(document, analysis):
            self._writer.add_document(row)

    def _rejected(self, ids: Sequence[int]) -> dict[int, list[filter_values.Key]]:
        rejected = defaultdict(list)
        query = f"select document, name, value from annotations where kind = 'rejected' and document {AMONG}"
        for id, name, value in self._store.database.execute(query, json.dumps(ids)):
            rejected[id].append((name, value))
        return rejected

    @cached_property
    def _writer(self) -> tantivy.IndexWriter:
        """Opened only when there are words to write. It commits when the batch ends well."""
        index = tantivy.Index.open(str(folder_of(self._store) / "text"))
        index.config_reader("manual")
        return self._held.enter_context(index.writer(_WRITER_BYTES, 1))
