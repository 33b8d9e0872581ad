"""Decompresses response bodies. Content-Encoding is often wrong, so a format's signature outranks it."""

import sys
import zlib
from collections.abc import Callable, Iterator
from typing import Any

import brotli
from isal import igzip_lib

from truffler.types.errors import UnreadableError
from truffler.types.outcome import Fetched

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_LAYERS = 5
_STEP = 256 * 1024
_GZIP = b"\x1f\x8b\x08"
_ZSTD = b"\x28\xb5\x2f\xfd"
_ERRORS: tuple[Any, ...] = (EOFError, zlib.error, igzip_lib.IsalError, brotli.error, zstd.ZstdError)
_DOCUMENT_SIGNATURES = (b"%PDF-", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\xff\xfe", b"\xfe\xff")
_CONTROL_BYTES = bytes([*range(9), 11, *range(14, 27), *range(28, 32)])

Decoder = Callable[[bytes], Iterator[bytes]]
_Decompressor = igzip_lib.IgzipDecompressor | zstd.ZstdDecompressor


def decode(fetched: Fetched, limit: int) -> bytes:
    """The body with every layer of compression undone. It is never unpacked much beyond `limit` bytes."""
    body = _decompress(fetched, limit, whole=True)
    if len(body) > limit:
        raise _too_large(limit)
    return body


def decode_start(fetched: Fetched, size: int) -> bytes:
    """The first `size` bytes of the unpacked body, of which the end may be missing."""
    return _decompress(fetched, size, whole=False)[:size]


def is_compressed(fetched: Fetched) -> bool:
    return _decoder(fetched.body, _labels(fetched)) is not None


def looks_like_document(start: bytes) -> bool:
    """Whether bytes begin like text, or like a binary format that holds text."""
    return start.startswith(_DOCUMENT_SIGNATURES) or is_text(start)


def is_text(start: bytes) -> bool:
    start = start[:512]
    return len(start.translate(None, _CONTROL_BYTES)) == len(start)


def _labels(fetched: Fetched) -> list[str]:
    labels = ",".join(fetched.all_headers("content-encoding")).lower().replace("x-", "").split(",")
    return [label.strip() for label in labels if label.strip() in ("gzip", "deflate", "br", "zstd")]


def _decompress(fetched: Fetched, limit: int, whole: bool) -> bytes:
    body, labels = fetched.body, _labels(fetched)
    for _ in range(MAX_LAYERS + 1):
        decoder = _decoder(body, labels)
        if decoder is None:
            return body
        if decoder in (_brotli, _raw_deflate):
            body = _decompress_by_trial(decoder, body, limit, whole)
        else:
            body = _collect(decoder(body), limit, whole)
        labels = labels[:-1]
    raise UnreadableError("damaged", f"packed more than {MAX_LAYERS} times")


def _decoder(body: bytes, labels: list[str]) -> Decoder | None:
    if body.startswith(_GZIP):
        return _gzip
    if body.startswith(_ZSTD):
        return _zstd
    if not labels or not body:
        return None
    if body[:2] in (b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda", b"\x58\x85", b"\x68\x81"):
        return _zlib
    return _brotli if labels[-1] == "br" else _raw_deflate


def _decompress_by_trial(labelled: Decoder, body: bytes, limit: int, whole: bool) -> bytes:
    """Brotli and bare deflate have no signature, so the only test is to try."""
    for decoder in dict.fromkeys((labelled, _brotli, _raw_deflate, _zlib)):
        try:
            # Plain text can pass for the start of either, so only an end proves anything about it.
            return _collect(decoder(body), limit, whole or looks_like_document(body))
        except UnreadableError as error:
            if error.reason != "damaged":
                raise
    if looks_like_document(body):
        return body
    raise UnreadableError("damaged", "the compressed data cannot be unpacked")


def _collect(pieces: Iterator[bytes], limit: int, whole: bool) -> bytes:
    body = bytearray()
    try:
        for piece in pieces:
            body += piece
            if len(body) > limit:
                if whole:
                    raise _too_large(limit)
                break
    except _ERRORS as error:
        if whole or not body:
            raise UnreadableError("damaged", "the compressed data is broken or cut short") from error
    return bytes(body)


def _too_large(limit: int) -> UnreadableError:
    return UnreadableError("too large", f"over {limit:,} bytes when unpacked")


def _blocks(body: bytes) -> Iterator[bytes]:
    """Small inputs keep the copying of leftovers linear, however many members a file has."""
    return (body[start : start + 16384] for start in range(0, len(body), 16384))


def _members(body: bytes, signature: bytes, start: Callable[[], _Decompressor]) -> Iterator[bytes]:
    """Unpacks one member after another, and ignores what follows the last, as browsers do."""
    member, offset = start(), 0
    for block in _blocks(body):
        offset += len(block)
        while block or not (member.needs_input or member.eof):
            if member.eof:
                if not body.startswith(signature, offset - len(block)):
                    return
                member = start()
            yield member.decompress(block, _STEP)
            block = member.unused_data if member.eof else b""
    if not member.eof:
        raise EOFError


def _gzip(body: bytes) -> Iterator[bytes]:
    return _members(body, _GZIP, lambda: igzip_lib.IgzipDecompressor(flag=igzip_lib.DECOMP_GZIP))


def _zlib(body: bytes) -> Iterator[bytes]:
    return _members(body, body[:2], lambda: igzip_lib.IgzipDecompressor(flag=igzip_lib.DECOMP_ZLIB))


def _raw_deflate(body: bytes) -> Iterator[bytes]:
    stream = zlib.decompressobj(-15)
    yield stream.decompress(body, _STEP)
    while not stream.eof and (piece := stream.decompress(stream.unconsumed_tail, _STEP)):
        yield piece
    # With no checksum, leftovers are the only sign that this was never deflate.
    if not stream.eof or len(stream.unused_data) > 8:
        raise EOFError


def _zstd(body: bytes) -> Iterator[bytes]:
    return _members(body, _ZSTD, zstd.ZstdDecompressor)


def _brotli(body: bytes) -> Iterator[bytes]:
    stream = brotli.Decompressor()
    yield stream.process(body, output_buffer_limit=_STEP)
    while not stream.is_finished():
        piece = stream.process(b"", output_buffer_limit=_STEP)
        if not piece and not stream.is_finished():
            raise EOFError
        yield piece
