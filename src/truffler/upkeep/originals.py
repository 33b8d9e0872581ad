"""Verifies every archived record against its digest, rescues rows from damaged bundles, and lists what is lost."""

import hashlib
import json
import zlib
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from typing import Literal

from truffler.reading.formats import RECORD_TYPE
from truffler.store import local_paths, warc
from truffler.store.archive import RecordLocation
from truffler.store.database import AMONG
from truffler.store.store import Store
from truffler.types.progress import Progress
from truffler.types.reading import Original
from truffler.types.results import Loss

_RECORDS = "select rowid, lost, archive, offset, length, digest from versions order by archive, offset"
_BUNDLED = f"""
    select versions.rowid as row, archive, offset, length, id, url, source_id, hash, fetched_at
    from versions join documents on id = document
    where versions.rowid {AMONG} and part not null and text is null order by archive, offset
"""
_GZIP_HEADER, _STEP = 10, 16
_LOSSES = """
    select id, url, identity, number, text is null as is_current, address, gone_at,
    (select body not null from addresses a where a.id = address) as was_posted
    from versions join documents on id = document where lost order by id, number
"""


def newly_lost_and_restored(store: Store, progress: Progress) -> tuple[list[int], list[int]]:
    """The rows of `versions` that are lost and not yet noted as such, and those that are noted but are back."""
    rows, lost, back = store.database.execute(_RECORDS).fetchall(), list[int](), list[int]()
    for done, (row, was_lost, *place) in enumerate(rows):
        if (store.archive.read(RecordLocation(*place)) is None) != was_lost:
            (back if was_lost else lost).append(row)
        if done % 500 == 0:
            progress("Checking the archive", done, len(rows))
    return lost, back


def rescue_bundled(store: Store, lost: list[int]) -> set[int]:
    """Archives again the rows of tables that a damaged bundle still holds whole. Returns their rows of `versions`."""
    rows, found = store.database.execute(_BUNDLED, json.dumps(lost)).fetchall(), []
    for place, together in groupby(rows, itemgetter("archive", "offset", "length")):
        # A row's original is one line of JSON, and the database has its hash.
        lines = {hashlib.sha256(line).hexdigest(): line for line in _remains(store, *place).split(b"\r\n")}
        found += [(row, lines[row["hash"]]) for row in together if row["hash"] in lines]
    if found:
        with store.archive.writer() as writer:
            writer.open(reuse=False)  # The damaged file may yet be replaced by a whole copy.
            with writer.transaction():
                for row, line in found:
                    original = Original(line, name=row["source_id"] or "", content_type=RECORD_TYPE)
                    record = warc.pack(original, row["url"], row["fetched_at"])
                    store.documents.restore_original(row["id"], writer.append(record), row["hash"])
    return {row["row"] for row, _ in found}


def _remains(store: Store, archive: int, offset: int, length: int) -> bytes:
    """A damaged record, unpacked as far as that goes. What comes after the damage may be wrong."""
    unpacker, parts = zlib.decompressobj(-zlib.MAX_WBITS), []
    with suppress(OSError, zlib.error), store.archive.path(archive).open("rb") as file:
        file.seek(offset + _GZIP_HEADER)
        for _ in range(0, length, _STEP):
            parts.append(unpacker.decompress(file.read(_STEP)))
    return b"".join(parts)


def losses(store: Store) -> list[Loss]:
    found = []
    remedy: Literal["refresh", "add"] | None
    for id, url, identity, number, is_current, address, gone_at, was_posted in store.database.execute(_LOSSES):
        remedy = None if gone_at or was_posted or not is_current else "add" if address is None else "refresh"
        file = local_paths.shown(local_paths.file_address(identity)) if identity.startswith("file:") else None
        found.append(Loss(id, url, number, remedy, file))
    return found


def files_of(store: Store, rows: list[int]) -> list[int]:
    return store.database.column(f"select distinct archive from versions where rowid {AMONG}", json.dumps(rows))
