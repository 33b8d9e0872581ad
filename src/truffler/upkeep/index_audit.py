"""Checks that the search index is undamaged, and holds just the documents that it should."""

import json
import struct
import zlib
from contextlib import closing
from pathlib import Path

from pyroaring import BitMap

from truffler.search import filter_values, index
from truffler.search.side_index import SideIndex
from truffler.search.text_index import TextIndex
from truffler.store.store import Store
from truffler.upkeep.integrity import is_whole

# Every file of a tantivy segment ends in JSON with the checksum of what precedes it, that JSON's length, and a mark.
_FOOTER = struct.Struct("<II")
_CHUNK = 1 << 22


def fault_of(store: Store) -> str | None:
    """What is wrong with the index as it stands. To be behind the change log is no fault."""
    folder = index.folder_of(store)
    if not folder.exists():
        return "missing"
    try:
        with index.translating_errors(store), closing(SideIndex(folder)) as side_index:
            position = index.state_of(store, side_index).position
            if not is_whole(side_index.connection) or not all(map(_has_its_checksum, _segment_files(folder / "text"))):
                return "damaged"
            indexed = side_index.bitmap(filter_values.EVERYTHING)
            if TextIndex(folder / "text").documents() != len(indexed):
                return "damaged"
    except index.DamagedError:
        return "damaged"
    database = store.database
    pending = BitMap(store.documents.changed_since(position)[0])
    pending |= BitMap(database.column("select id from documents where kept and not finished"))
    wanted = BitMap(database.column("select id from documents where kept and gone_at is null"))
    return "out of step" if (wanted ^ indexed) - pending else None


def _segment_files(folder: Path) -> list[Path]:
    try:
        segments = json.loads((folder / "meta.json").read_bytes())["segments"]
        return [path for segment in segments for path in folder.glob(f"{segment['segment_id'].replace('-', '')}.*")]
    except (ValueError, LookupError, TypeError) as error:
        raise index.DamagedError(str(error)) from error


def _has_its_checksum(path: Path) -> bool:
    with path.open("rb") as file:
        try:
            file.seek(-_FOOTER.size, 2)
            length, _ = _FOOTER.unpack(file.read())
            left = file.seek(-_FOOTER.size - length, 2)
            stated = json.loads(file.read(length))["crc"]
        except (OSError, ValueError, LookupError, TypeError):
            return False
        file.seek(0)
        checksum = 0
        while chunk := file.read(min(left, _CHUNK)):
            checksum, left = zlib.crc32(chunk, checksum), left - len(chunk)
    return bool(checksum == stated)
