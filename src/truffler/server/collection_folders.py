"""The collections that a server offers: the one that `-c` names, or all those in that folder."""

import hashlib
import os
import re
import sys
import threading
from pathlib import Path

import platformdirs

from truffler.collection import Collection
from truffler.server.refusals import RefusalError
from truffler.store.database import FILE_NAME, Database
from truffler.types.errors import TrufflerError, UsageError
from truffler.types.names import without_marks

_STATE = ".server"
_NAME = re.compile(r"\w(?:[\w '’&,·・་-]*[\w’་])?")
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)


class CollectionFolders:
    """Lists, opens and creates collections by name, and locates the server's state folder."""

    def __init__(self, folder: Path, state: Path | None = None) -> None:
        self.folder = folder.expanduser().resolve()
        if self.folder.is_file():
            raise TrufflerError(f"{folder} is a file. Give a collection, or a folder of collections, with -c.")
        self.is_single = (self.folder / FILE_NAME).is_file()
        self.state = state.expanduser().resolve() if state else self._usual_state()
        """The folder for accounts and jobs."""
        if any((place / FILE_NAME).is_file() for place in (self.state, *self.state.parents)):
            raise UsageError(f"Accounts cannot be kept in a collection, as {self.state} is. Give another --state.")
        self.state.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._opened: dict[str, tuple[int, Collection]] = {}
        self._lock = threading.Lock()

    def folders(self) -> dict[str, Path]:
        """By name. A name is only ever looked up here, never joined to a path, and links are not followed."""
        if self.is_single:
            return {self.folder.name: self.folder}
        found = sorted(self.folder.glob(f"*/{FILE_NAME}"), key=lambda path: path.parent.name.casefold())
        return {
            name: path.parent
            for path in found
            if without_marks(name := path.parent.name).isprintable() and name[0] != "." and path.resolve() == path
        }

    def open(self, name: str) -> Collection:
        """Requests share one `Collection`, and so its index and model."""
        if (folder := self.folders().get(name)) is None:
            raise RefusalError(404, f'There is no collection "{name}". Choose one from the list.')
        file = (folder / FILE_NAME).stat().st_ino  # It changes when a backup is put in the collection's place.
        with self._lock:
            if name not in self._opened or self._opened[name][0] != file:
                self._opened[name] = file, Collection(folder)
            return self._opened[name][1]

    def create(self, name: str) -> None:
        if self.is_single:
            raise TrufflerError("This server shows one collection. To make more, start it with -c on a folder of them.")
        is_short = len(name) <= 64 and len(name.encode(errors="replace")) <= 255
        if not (is_short and _NAME.fullmatch(without_marks(name))) or _WINDOWS_DEVICE.fullmatch(name):
            raise UsageError("A collection's name is up to 64 letters, digits, spaces and hyphens, such as Sea birds.")
        with self._lock:
            self.folder.mkdir(parents=True, exist_ok=True)
            if name.casefold() in (path.name.casefold() for path in self.folder.iterdir()):
                raise TrufflerError(f'The name "{name}" is taken. Choose another.')
            Database(self.folder / name, create=True).close()

    def without_paths(self, message: str) -> str:
        """Takes the server's own folders out of a message for a client."""
        message = message.replace(sys.executable, "python")
        above = self.folder.parent if self.is_single else self.folder
        for folder in (self.state, above, Path.home()):
            if folder != folder.parent:
                message = re.sub(rf"(?<![\w/]){re.escape(f'{folder}{os.sep}')}", "", message)
        return message

    def _usual_state(self) -> Path:
        inside, beside = self.folder / _STATE, self.folder.parent / f"{self.folder.name}{_STATE}"
        if self.is_single and inside.is_dir() and not beside.exists():  # It had accounts before it had documents.
            inside.rename(beside)
        usual = beside if self.is_single else inside
        if os.access(next(filter(Path.exists, (usual, *usual.parents))), os.W_OK):
            return usual
        if (usual / "accounts.db").exists():
            raise TrufflerError(
                f"The accounts in {usual} are read-only. Copy that folder, and name the copy with --state."
            )
        key = hashlib.sha256(os.fsencode(self.folder)).hexdigest()[:16]
        return Path(platformdirs.user_state_dir("truffler"), "servers", key).resolve()
