"""Decides which stored document an added item is. It is the same one only by location or by content."""

import hashlib
import json
import logging
import os
import re
from dataclasses import replace
from functools import lru_cache
from itertools import count
from urllib.parse import unquote

from truffler.ingest.unpack import Item
from truffler.store import local_paths, warc
from truffler.store.database import AMONG
from truffler.store.store import Store
from truffler.types.document import UPLOADS
from truffler.types.errors import TrufflerError
from truffler.types.reading import Original

log = logging.getLogger(__name__)

_SUFFIX = re.compile(r"(?<=[^/])(\.\w{1,8})?(\.gz)?$")


class IdentityMatcher:
    """Serves one run of `add`. With `replace_uploads`, an upload's name counts as its location."""

    def __init__(self, store: Store, *, upload: bool, replace_uploads: bool) -> None:
        self._store = store
        self._database = store.database
        self._upload = upload
        self._replace = replace_uploads
        self._last_stored = self._database.value("select coalesce(max(id), 0) from documents")
        self._is_there = lru_cache(maxsize=100_000)(_is_there)
        self._taken: set[str] = set()
        self._series: dict[tuple[str, str], str] = {}
        self._moved: set[int] = set()
        self._warned: set[str] = set()

    def with_free_identity(self, item: Item) -> Item:
        """The item under a numbered name, as `notes (2).txt`, if its own is that of another document."""
        wanted = item.provenance.identity
        if not isinstance(item.payload, Original) or self._has_unique_location(item):
            return item
        identity = self._series.get((item.series, wanted)) or next(
            name for name in (_numbered(wanted, number) for number in count(1)) if self._may_take(item, name)
        )
        self._taken.add(identity)
        if item.series:
            self._series[item.series, wanted] = identity
        if identity == wanted:
            return item
        file = local_paths.file_address(identity)
        if (
            self._upload
            and file.startswith(UPLOADS)
            and file not in self._warned
            and not self._store.documents.with_identity(identity)
        ):
            self._warned.add(file)
            names = (unquote(name.removeprefix(UPLOADS)) for name in (local_paths.file_address(wanted), file))
            log.warning("%s is already here with other content. Both are kept, the new one as %s.", *names)
        url = identity if item.provenance.url == wanted else item.provenance.url
        return replace(item, provenance=replace(item.provenance, identity=identity, url=url))

    def moved_document(self, item: Item, hash: str) -> int | None:
        """The document with these very bytes whose file has moved, or whose row's key has changed."""
        provenance = item.provenance
        if item.other_identities:
            query = f"select id from documents where identity {AMONG} and hash = ?"
            if id := self._database.value(query, json.dumps(item.other_identities), hash):
                return int(id)
        # The files of another machine are not here either, and have not moved.
        if self._upload or provenance.via not in ("file", "record"):
            return None
        rows = self._database.execute(
            "select id, identity from documents where substr(sha256, 1, 4) = ? and hash = ? "
            "and source_id is not null and id <= ? "
            "order by relative_path is ? desc, source_id = ? desc, id",
            *(bytes.fromhex(hash[:8]), hash, self._last_stored, item.relative_path, provenance.source_id),
        )
        for id, identity in rows.fetchall():
            if id not in self._moved and self._is_there(local_paths.file_address(identity)) is False:
                self._moved.add(id)
                return int(id)
        return None

    def _has_unique_location(self, item: Item) -> bool:
        """True of a web URL and of a local path. The name of an upload, or a path elsewhere, may be anyone's."""
        identity = item.provenance.identity
        if self._upload and item.provenance.via != "warc":
            return self._replace
        if item.provenance.via in ("file", "record"):
            return True
        if identity.startswith(("http:", "https:")):
            return "#" not in identity
        return bool(self._is_there(local_paths.file_address(identity)))

    def _may_take(self, item: Item, identity: str) -> bool:
        if identity in self._taken:
            return False
        if (id := self._store.documents.with_identity(identity)) is None:
            return True
        ours = self._database.value("select hash from documents where id = ?", id)
        theirs = hashlib.sha256(item.payload.body).hexdigest()
        if ours == theirs or item.provenance.date is None:
            return bool(ours == theirs)
        # A dated copy may be an earlier or a later version of the stored document.
        return theirs in _hashes(self._store, id) or (item.source is not None and ours in _hashes(*item.source))


def _numbered(identity: str, number: int) -> str:
    if number == 1:
        return identity
    file = local_paths.file_address(identity)
    return _SUFFIX.sub(rf"%20%28{number}%29\g<0>", file.rstrip("/"), count=1) + identity[len(file) :]


def _hashes(store: Store, id: int) -> set[str]:
    """The SHA-256 of each version of a document that its archive still holds."""
    hashes = set()
    for number in store.database.column("select number from versions where document = ?", id):
        try:
            hashes.add(hashlib.sha256(warc.unpack(store.archive.record(id, number)).payload.body).hexdigest())
        except TrufflerError:
            continue
    return hashes


def _is_there(url: str) -> bool | None:
    """Whether the file at a URL exists. None if the URL is not local."""
    path = local_paths.whole_path(url)
    # Path.exists raises where it may not look.
    return None if path is None else os.path.exists(path)  # noqa: PTH110
