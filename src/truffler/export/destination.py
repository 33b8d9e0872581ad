"""Where an export goes. A file or a folder appears whole or not at all."""

import io
import os
import secrets
import shutil
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import IO, Any, cast

from truffler.store.database import FILE_NAME
from truffler.types.errors import TrufflerError

Output = str | PathLike[str] | IO[bytes] | IO[str]
"""A path, or an open stream, which is left open."""


def checked(output: Output) -> Path | IO[Any]:
    """Refuses a path that would damage a collection, this one or another."""
    if not isinstance(output, str | PathLike):
        return output
    path = Path(output).expanduser()
    real = path.resolve()
    for folder in (real, *real.parents):
        if os.path.isfile(folder / FILE_NAME) and (real.parent != folder or ".db" in real.name or real.is_dir()):  # noqa: PTH113
            raise TrufflerError(f"{path} belongs to the collection itself. Write somewhere else.")
    return path


@contextmanager
def opened(output: Path | IO[Any]) -> Iterator[IO[bytes]]:
    if not isinstance(output, Path):
        output.flush()
        is_text = isinstance(output, io.TextIOBase)
        stream = cast(IO[bytes], (getattr(output, "buffer", None) or _Decoding(output)) if is_text else output)
        yield stream
        stream.flush()
    elif output.is_dir():
        raise TrufflerError(f"{output} is a folder. Name a file to write.")
    elif output.exists() and not output.is_file():  # A pipe or a device must not be replaced.
        with output.open("wb") as file:
            yield file
    else:
        with _replacing(output) as draft, draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())


def write_folder(files: Iterable[tuple[str, bytes]], output: Path | IO[Any]) -> None:
    """Writes a new folder, or a zip archive if `output` is a stream or is named like one."""
    if not isinstance(output, Path) or output.suffix.lower() == ".zip":
        with opened(output) as stream, zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files:
                archive.writestr(name, content)
        return
    if output.exists() and (not output.is_dir() or any(output.iterdir()) or output.samefile(Path.cwd())):
        raise TrufflerError(f"{output} is in use. This format writes a folder of its own: name a new one.")
    with _replacing(output) as draft:
        draft.mkdir()
        for name, content in files:
            (draft / name).write_bytes(content)


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    """A path beside `path`, which takes its place if all goes well."""
    target = path.resolve()
    draft = target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        if target.is_dir():
            target.rmdir()
        draft.replace(target)
    except OSError as error:
        raise TrufflerError(
            f"Could not write {path} ({error.strerror or error}). Check the path, its permissions and the free space."
        ) from error
    finally:
        if os.path.isdir(draft):  # noqa: PTH112, since Path.is_dir raises in a folder that may not be read.
            shutil.rmtree(draft, ignore_errors=True)
        elif os.path.lexists(draft):
            draft.unlink()


class _Decoding(io.RawIOBase):
    """Lets a text format be written to a stream that takes only text, such as a StringIO."""

    def __init__(self, stream: IO[str]) -> None:
        self._stream = stream

    def write(self, data: Any) -> int:
        self._stream.write(bytes(data).decode())
        return len(data)
