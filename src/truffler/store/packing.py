"""The compact forms in which the database holds a document's texts, its vector and a page's features."""

import sys
import threading
import zlib
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

BODY_PARTS = ("description", "keywords", "metadata", "text", "markdown")
"""They repeat each other, so they are compressed together. The view `bodies` has a column for each."""

_SEPARATOR = b"\xff"  # UTF-8 has no such byte.
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
# Below this, deflate is the smaller by a sixth. Above, zstd is several times as fast.
_ZSTD_FROM_BYTES = 800
_OPTIONS: dict[int, int] = {zstd.CompressionParameter.compression_level: 3, zstd.CompressionParameter.checksum_flag: 1}


class _Compressors(threading.local):
    """Making a compressor takes as long as using it on a page."""

    def __init__(self) -> None:
        self.zstd = zstd.ZstdCompressor(options=_OPTIONS)


_compressors = _Compressors()


def compress(data: bytes) -> bytes:
    if len(data) < _ZSTD_FROM_BYTES:
        deflater = zlib.compressobj(wbits=11, memLevel=4)
        return deflater.compress(data) + deflater.flush()
    return _compressors.zstd.compress(data, zstd.ZstdCompressor.FLUSH_FRAME)


def decompress(packed: bytes) -> bytes:
    """Raises ValueError if a byte has changed: both formats carry a checksum."""
    try:
        return zstd.decompress(packed) if packed[:4] == _ZSTD_MAGIC else zlib.decompress(packed)
    except (zstd.ZstdError, zlib.error, TypeError) as error:
        raise ValueError("the compressed data is garbled") from error


def pack_body(body: Mapping[str, str]) -> bytes:
    return compress(_SEPARATOR.join([body[name].encode() for name in BODY_PARTS]))


def unpack_body(packed: bytes) -> dict[str, str]:
    return dict(zip(BODY_PARTS, map(bytes.decode, decompress(packed).split(_SEPARATOR)), strict=True))


def body_part(packed: bytes, number: int) -> bytes:
    """An SQL function. SQLite would hide an exception, so a garbled body gives what is no text, which shows damage."""
    try:
        return _parts(packed)[number]
    except (ValueError, IndexError):
        return _SEPARATOR


@lru_cache(maxsize=1)  # A query asks for each column of a row in turn.
def _parts(packed: bytes) -> list[bytes]:
    return decompress(packed).split(_SEPARATOR)


def pack_vector(halves: bytes) -> bytes:
    """A byte for each float16 component of a unit vector, scaled to the largest. A cosine moves by about 0.0004."""
    vector = np.frombuffer(halves, np.float16, len(halves) // 2).astype(np.float32)
    vector[~np.isfinite(vector)] = 0
    return bytes(np.rint(vector * (127 / np.abs(vector).max(initial=1e-9))).astype(np.int8).data)


def unpack_vectors(packed: Sequence[bytes]) -> NDArray[np.float32]:
    """Unit vectors, a row for each."""
    vectors = np.frombuffer(b"".join(packed), np.int8).astype(np.float32).reshape(len(packed), -1 if packed else 0)
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors)).clip(1)[:, None]
    return vectors
