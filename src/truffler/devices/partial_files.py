"""Files on their way from a device. What has arrived of each lies on disk, so that it can resume."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import quote, unquote_to_bytes

from truffler.agent.errors import WireError
from truffler.agent.wire import Message
from truffler.ingest.payloads import MAX_BYTES

MOST_AT_ONCE = 8
LONGEST_PATH = 12_000
"""Once percent-encoded."""

_TRAVERSAL = re.compile(rb"(?:^|\\)\.\.?(?:\\|$)|[/\0]|^\\|^[A-Za-z]:\\|^$")


def device_url(device: str, path: object) -> str:
    """The `device:` URL of a file. It is only a name: no path from a device is ever opened here."""
    if not isinstance(path, str) or len(path) > LONGEST_PATH or not path.isascii():
        raise WireError("a file name is malformed")
    parts = [unquote_to_bytes(part) for part in path.split("/")]
    if any(map(_TRAVERSAL.search, parts)):
        raise WireError("a file name climbs out of its folder")
    return f"device://{device}/" + "/".join(quote(part, "") for part in parts)


def drafts_folder(device: str, collection: Path) -> Path:
    return collection / "incoming" / "devices" / device


@dataclass(frozen=True, slots=True)
class PartialFile:
    url: str
    size: int
    hash: str
    draft: Path

    @classmethod
    def offered(cls, offer: Message, device: str, collection: Path) -> Self:
        url, size, hash = device_url(device, offer.fields.get("path")), offer.count("size"), offer.text("hash", 64)
        if size > MAX_BYTES:
            raise WireError(f"a file is over the limit of {MAX_BYTES // 1_000_000} MB")
        name = hashlib.sha256(f"{url} {size} {hash}".encode()).hexdigest()[:32]
        return cls(url, size, hash, drafts_folder(device, collection) / name)

    @property
    def name(self) -> str:
        return unquote_to_bytes(self.url.rpartition("/")[2]).decode(errors="replace")

    def begin(self) -> int:
        """How many bytes are here. A device's oldest unfinished files make way."""
        self.draft.parent.mkdir(parents=True, exist_ok=True)
        others = [path for path in self.draft.parent.iterdir() if path != self.draft]
        for old in sorted(others, key=lambda path: path.stat().st_mtime_ns)[: 1 - MOST_AT_ONCE]:
            old.unlink()
        self.draft.touch()
        return self.draft.stat().st_size

    def append(self, part: bytes) -> None:
        if not self.draft.exists() or self.draft.stat().st_size + len(part) > self.size:
            raise WireError("a part is not of a file that was offered")
        with self.draft.open("ab") as file:
            file.write(part)

    def contents(self) -> bytes | None:
        """None unless it is all here, and is what was offered."""
        try:
            body = self.draft.read_bytes()
        except FileNotFoundError:  # The device can have it discarded at any moment, by offering it twice.
            return None
        return body if hashlib.sha256(body).hexdigest() == self.hash else None

    def discard(self) -> None:
        self.draft.unlink(missing_ok=True)
