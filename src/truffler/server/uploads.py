"""Receives a multipart form's files into a job's folder, as they arrive."""

import re
import shutil
import unicodedata
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from itertools import count
from pathlib import Path
from typing import IO, Any

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from python_multipart import MultipartParser
from python_multipart.exceptions import MultipartParseError
from python_multipart.multipart import parse_options_header
from starlette.requests import ClientDisconnect

from truffler.server.middleware import BODY_LIMIT
from truffler.types.errors import TrufflerError, UsageError

MAX_FILES = 20_000

_FILES = {"type": "array", "items": {"type": "string", "contentMediaType": "application/octet-stream"}}
_FORM = {"schema": {"type": "object", "properties": {"files": _FILES}, "required": ["files"]}}
UPLOAD: dict[str, Any] = {
    "status_code": 202,
    "openapi_extra": {"requestBody": {"required": True, "content": {"multipart/form-data": _FORM}}},
}
"""A route's options. FastAPI would read a declared form before it knows who sent it."""

_NOT_A_FORM = "Send one or more files as a multipart form, as in: curl -F files=@paper.pdf"
_NAME_BYTES = 200
_MAX_DEPTH = 15


@asynccontextmanager
async def received(request: Request, folder: Path, max_bytes: int, max_files: int = MAX_FILES) -> AsyncIterator[None]:
    """Streams the request's files into `folder`, which is deleted if that or the `with` block fails."""
    request.scope[BODY_LIMIT] = max_bytes
    kind, options = parse_options_header(request.headers.get("content-type"))
    if kind != b"multipart/form-data" or not options.get(b"boundary"):
        raise UsageError(_NOT_A_FORM)
    writer = _Writer(folder, max_files)
    try:
        await _receive(request, options[b"boundary"], writer)
        yield
    except BaseException:
        writer.close()
        shutil.rmtree(folder, ignore_errors=True)
        raise


async def _receive(request: Request, boundary: bytes, writer: "_Writer") -> None:
    try:
        parser = MultipartParser(boundary, writer.callbacks())
        async for chunk in request.stream():
            await run_in_threadpool(parser.write, chunk)
    except (MultipartParseError, ClientDisconnect):
        raise UsageError(_NOT_A_FORM) from None
    except OSError as error:
        raise TrufflerError(f"The server could not store the upload ({error.strerror}). Tell its admin.") from None
    if not (writer.count and writer.is_complete):
        raise UsageError(_NOT_A_FORM)


def relative_path(name: str) -> Path:
    """The client's name for a file, as a path that stays within a folder on any system."""
    name = re.sub(r'[\x00-\x1f\x7f<>:"|?*]|%22', "_", unicodedata.normalize("NFC", name))
    parts = [_shortened(part) for step in re.split(r"[/\\]", name) if (part := step.strip().rstrip(". "))]
    return Path(*parts[-_MAX_DEPTH:] or ["unnamed"])


def _shortened(name: str) -> str:
    suffix = Path(name).suffix[:10]
    is_long = len(name.encode()) > _NAME_BYTES
    return name.encode()[:_NAME_BYTES].decode(errors="ignore") + suffix if is_long else name


class _Writer:
    """The callbacks of the multipart parser. They write each part that has a file name."""

    def __init__(self, folder: Path, max_files: int) -> None:
        self.count = 0
        self.is_complete = False
        self._folder = folder
        self._max_files = max_files
        self._head = bytearray()
        self._file: IO[bytes] | None = None

    def callbacks(self) -> Any:
        def into(take: Callable[[bytes], object]) -> Callable[[bytes, int, int], object]:
            return lambda data, start, end: take(data[start:end])

        return {
            "on_part_begin": self._head.clear,
            "on_header_field": into(self._head.extend),
            "on_header_value": into(self._head.extend),
            "on_header_end": lambda: self._head.extend(b"\n"),
            "on_headers_finished": self._open,
            "on_part_data": into(lambda data: self._file and self._file.write(data)),
            "on_part_end": self.close,
            "on_end": lambda: setattr(self, "is_complete", True),
        }

    def close(self) -> None:
        if self._file:
            self._file.close()
        self._file = None

    def _open(self) -> None:
        disposition = re.search(rb"(?im)^content-disposition(.*)", self._head)
        if not (name := disposition and parse_options_header(bytes(disposition[1]))[1].get(b"filename")):
            return
        self.count += 1
        if self.count > self._max_files:
            raise UsageError(f"That is too many files; the limit here is {self._max_files:,}. Send fewer at a time.")
        self._file = self._free(relative_path(name.decode(errors="replace"))).open("xb")

    def _free(self, wanted: Path) -> Path:
        """Two files may come with one name, or a file with a folder's."""
        folder = self._folder
        for part in wanted.parent.parts:
            folder = _numbered(folder / part, Path.is_file)
        folder.mkdir(parents=True, exist_ok=True)
        return _numbered(folder / wanted.name, Path.exists)


def _numbered(path: Path, is_taken: Callable[[Path], bool]) -> Path:
    others = (path.with_name(f"{path.stem} ({n}){path.suffix}") for n in count(2))
    return next(other for other in others if not is_taken(other)) if is_taken(path) else path
