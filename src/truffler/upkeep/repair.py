"""Replaces a damaged database with one made of its readable rows and of the archive. All or nothing."""

import shutil
import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from truffler.ingest.model_choice import settle_model
from truffler.store.concepts import ConceptTable
from truffler.store.database import FILE_NAME, Database
from truffler.store.store import Store
from truffler.types.errors import TrufflerError
from truffler.types.progress import Progress
from truffler.upkeep import crawl_repair
from truffler.upkeep.integrity import MENDING, unless_damaged
from truffler.upkeep.lost_rows import LostRowRebuilder
from truffler.upkeep.salvage import salvage

_SERVICES = ("services", "service_imports", "service_vectors")
_REBUILT = {"documents", "bodies", "packed_bodies", "versions", "vectors", "archives", "changes", "organised"}
_CACHES = {"robots", "patterns", "form_cues", "block_pages", "refresh_pages", "plugin_vectors"}
_LOSS_MESSAGES = {
    "settings": "Some settings, such as the topic and the policy, may be lost. Give them again with `truffler crawl`.",
    "documents": "Marks on the documents that were read again may be lost.",
    "annotations": "Some tags, notes or attributes are lost.",
    "fields": "Some values of named fields are lost. `truffler fields` finds them again.",
    "verdicts": "Some verdicts of a plug-in or a language model are lost.",
    "assignments": "Some documents have lost their concepts. `truffler classify` files them again.",
    "corrections": "Some corrections to the filing are lost.",
    "examples": "Some training records are lost. Run `truffler train` again.",
    "fitted": "The classifier or the clusters are lost. Run `truffler classify` or `truffler cluster` again.",
    "clusters": "The clusters' names are lost. Run `truffler cluster` again.",
    "alerts": "Some saved searches are lost. Add them again with `truffler alert add`.",
    "bookmarks": "Some bookmarks are lost. Import them again.",
}


async def rebuild_database(folder: Path, progress: Progress) -> tuple[list[str], list[str]]:
    """Returns what was done, and what is lost for good."""
    (folder / "locks").mkdir(exist_ok=True)
    try:
        with FileLock(folder / "locks" / "mending").acquire(blocking=False):
            return await _rebuild(folder, progress)
    except Timeout:
        raise TrufflerError(f"Another check is mending {folder}. Wait for it to end.") from None


async def _rebuild(folder: Path, progress: Progress) -> tuple[list[str], list[str]]:
    draft = folder / MENDING
    _refuse_if_in_use(folder / FILE_NAME)
    shutil.rmtree(draft, ignore_errors=True)
    try:
        store = Store(draft, create=True)
        store.archive.folder = folder / "archive"
        with closing(store.database) as database:
            database.execute("pragma foreign_keys = off")
            damaged = salvage(folder / FILE_NAME, database, progress)
            is_bare = not database.value("select 1 from settings union all select 1 from documents")
            lost = _reconcile(store, damaged, folder)
            reread, dropped = await LostRowRebuilder(store, progress).run()
            if _drop_orphans(database) and "annotations" not in damaged:
                lost.append(_LOSS_MESSAGES["annotations"])
            store.documents.note_salvaged()
        aside = _set_aside(folder)
        (draft / FILE_NAME).replace(folder / FILE_NAME)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    if is_bare:
        lost = ["Nothing could be read of the database: the topic, the queue, marks and annotations are lost."]
    lost += [f"{name} is lost from both the database and the archive." for name in dropped]
    done = [f"Made the database anew. Documents read again from the archive: {reread:,}."]
    return done + ([f"The damaged file is kept as {aside}; delete it when you are content."] if aside else []), lost


def _refuse_if_in_use(path: Path) -> None:
    """Another program would go on writing to the file that is set aside."""
    if not path.exists():
        return
    try:
        with unless_damaged(), closing(sqlite3.connect(path, timeout=1)) as connection:
            connection.executescript("pragma locking_mode = exclusive; begin exclusive; rollback")
    except sqlite3.OperationalError as error:
        if "locked" not in str(error):
            raise
        raise TrufflerError(
            f"{path} is damaged, and another program has it open. Stop that, such as `truffler serve`, and run "
            "`truffler check` again."
        ) from error


def _reconcile(store: Store, damaged: set[str], folder: Path) -> list[str]:
    """Drops the rows that depend on lost ones, and resets derived data. `damaged` names the tables that lost rows."""
    database = store.database
    lost = [message for table, message in _LOSS_MESSAGES.items() if table in damaged]
    known = {*_LOSS_MESSAGES, *crawl_repair.TABLES, *_SERVICES, *_REBUILT, *_CACHES, "concepts", "concept_ancestors"}
    lost += [f"Some rows of the table {table} are lost." for table in sorted(damaged - known)]
    with database.transaction():
        has_no_topic = "settings" in damaged and not database.settings.topic
        lost += crawl_repair.repair(database, damaged, folder, has_lost_topic=has_no_topic)
        if not damaged.isdisjoint({"concepts", "concept_ancestors"}):
            database.settings.ontology_version = "damaged"
            ConceptTable(database).save(None)
            lost.append("The ontology is lost. Add it again with `truffler ontology add`.")
        for number in store.archive.numbers() if "archives" in damaged else ():
            size = store.archive.path(number).stat().st_size
            database.execute("insert or ignore into archives values (?, ?)", number, size)
        database.execute("insert or ignore into archives select distinct archive, 0 from versions")
        # Features that are null are computed again from the archive.
        for position in store.journal.garbled():
            database.update("journal", position, features=None)
        if store.model is None:
            database.execute("delete from vectors")
        for table in (*_SERVICES, *(["organised"] if "assignments" in damaged else [])):
            database.execute(f"delete from {table}")
        database.execute("delete from settings where name glob '*_position' or name glob '*_checked'")
    settle_model(store)
    return lost


def _drop_orphans(database: Database) -> bool:
    """True if there were annotations among them."""
    annotations = database.value("select 1 from annotations where document not in (select id from documents)")
    with database.transaction():
        database.execute(
            "update documents set duplicate_of = null where duplicate_of not in (select id from documents)"
        )
        database.execute(
            "update addresses set document = null, state = 'queued', reason = null, detail = null "
            "where document not in (select id from documents)"
        )
        for table, column in database.execute(
            'select t.name, k."from" from pragma_table_list t, pragma_foreign_key_list(t.name) k '
            "where k.\"table\" = 'documents'"
        ).fetchall():
            database.execute(f"delete from {table} where {column} not in (select id from documents)")
    return bool(annotations)


def _set_aside(folder: Path) -> str | None:
    names = (f"{FILE_NAME}.damaged-{number}" for number in count(1))
    name = next(name for name in names if not (folder / name).exists())
    existed = (folder / FILE_NAME).exists()
    for suffix in ("", "-wal", "-shm"):
        if (folder / f"{FILE_NAME}{suffix}").exists():
            (folder / f"{FILE_NAME}{suffix}").rename(folder / f"{name}{suffix}")
    return name if existed else None
