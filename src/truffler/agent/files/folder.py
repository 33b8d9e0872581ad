"""A shared folder. All reading of the owner's files goes through it, and it follows no link."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import BinaryIO, NamedTuple
from urllib.parse import quote, unquote_to_bytes

_DEEPEST = 40
_CAN_ANCHOR = os.open in os.supports_dir_fd and hasattr(os, "O_NOFOLLOW")


class FolderEntry(NamedTuple):
    path: str
    """From the folder's own name on, and percent-encoded, since a name need not be text."""
    size: int
    stamp: str

    @property
    def shown(self) -> PurePosixPath:
        return PurePosixPath(unquote_to_bytes(self.path).decode(errors="replace"))


def stamp_of(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns}"


class Folder:
    def __init__(self, path: Path) -> None:
        """The folder itself may be a link, as Termux's ~/storage/downloads is."""
        self.root = path.resolve()
        self.name = quote(os.fsencode(Path(os.path.normpath(path.absolute())).name or "root"), "")

    def is_there(self) -> bool:
        """A card that is taken out leaves an empty folder, or none. Its files are not gone for that."""
        with suppress(OSError), os.scandir(self.root) as entries:
            return any(entries)
        return False

    def walk(self) -> Iterator[FolderEntry]:
        """Its files, but for hidden ones, and those in hidden folders."""
        return self._walk(self.root, self.name)

    def lacks(self, path: str) -> bool:
        """True only if the file is surely not there, or is empty: the scan passes such a one over."""
        try:
            status = self.root.joinpath(*_parts(path)).lstat()
        except OSError as error:
            return isinstance(error, (FileNotFoundError, NotADirectoryError))
        return not (stat.S_ISREG(status.st_mode) and status.st_size)

    def open(self, path: str) -> BinaryIO:
        """Raises OSError if a link, a pipe or a device has taken the place of the file or of a folder above it."""
        file = os.fdopen(self._descend(_parts(path)), "rb") if _CAN_ANCHOR else self._open_checked(_parts(path))
        if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            file.close()
            raise OSError("it is no ordinary file")
        return file

    def _walk(self, folder: Path, prefix: str) -> Iterator[FolderEntry]:
        with suppress(OSError), os.scandir(folder) as children:
            for child in children:
                # Office leaves a file named "~$…" beside each one that is open.
                if child.name.startswith((".", "~$")):
                    continue
                path = f"{prefix}/{quote(os.fsencode(child.name), '')}"
                with suppress(OSError):
                    status = child.stat(follow_symlinks=False)
                    if stat.S_ISREG(status.st_mode):
                        yield FolderEntry(path, status.st_size, stamp_of(status))
                    elif stat.S_ISDIR(status.st_mode) and path.count("/") < _DEEPEST and _is_real(Path(child)):
                        yield from self._walk(Path(child), path)

    def _descend(self, parts: list[str]) -> int:
        """Each step is taken from the open folder above it, so nothing can be swapped in meanwhile."""
        descriptor = os.open(self.root, os.O_RDONLY)
        for part in parts:
            above = descriptor
            try:
                descriptor = os.open(part, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=above)
            finally:
                os.close(above)
        return descriptor

    def _open_checked(self, parts: list[str]) -> BinaryIO:
        if not _is_real(path := self.root.joinpath(*parts)):
            raise OSError("it is a link")
        return path.open("rb")


def _is_real(path: Path) -> bool:
    """Windows' junctions look like plain folders."""
    return Path(os.path.realpath(path)) == path


def _parts(path: str) -> list[str]:
    return [os.fsdecode(unquote_to_bytes(part)) for part in path.split("/")[1:]]
