"""Replies with untrusted content, sent as sandboxed attachments so that no browser renders them on this origin."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from tempfile import TemporaryFile
from typing import IO, Any
from urllib.parse import quote

from fastapi.responses import StreamingResponse

_BYTES = "application/octet-stream"
DOWNLOAD: dict[str, Any] = {
    "response_class": StreamingResponse,
    "responses": {200: {"description": "A file to save.", "content": {_BYTES: {}}}},
}
"""A route's options, for the OpenAPI description."""


def download(name: str, write: Callable[[IO[bytes]], object]) -> StreamingResponse:
    """All is written before any is sent, so that a failure is an error and not half a file."""
    file = TemporaryFile()  # noqa: SIM115 - the reply closes it
    try:
        write(file)
    except BaseException:
        file.close()
        raise
    name = "".join(map(_safe, name))[-150:].strip(". ") or "download"
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}",
        "Content-Security-Policy": "sandbox; default-src 'none'; frame-ancestors 'none'",
        "Content-Length": str(file.seek(0, 2)),
    }
    return StreamingResponse(_chunks(file), headers=headers, media_type=_BYTES)


def _safe(character: str) -> str:
    return character if re.match(r"[\w .()+-]", character) or unicodedata.category(character)[0] == "M" else "_"


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(lambda: file.read(1 << 18), b"")
