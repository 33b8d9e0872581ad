import gzip
import random
import tracemalloc
import zlib
from contextlib import suppress

import brotli
import pytest
from hypothesis import given
from hypothesis import strategies as st

from truffler.types.errors import UnreadableError
from truffler.types.outcome import Fetched
from truffler.web.content_encoding import decode, zstd

TEXT = b"<html>" + random.Random(1).randbytes(20_000).hex().encode() + b" owls" * 150_000
PACKERS = {
    "gzip": lambda data: gzip.compress(data, 1),
    "deflate": lambda data: zlib.compress(data, 1),
    "bare deflate": lambda data: zlib.compress(data, 1, -15),
    "br": lambda data: brotli.compress(data, quality=2),
    "zstd": zstd.compress,
}


def unpack(body, label="", limit=10**6):
    return decode(Fetched("http://a.test/", 200, (("Content-Encoding", label),), body), limit)


@pytest.mark.parametrize("label", ["gzip", "X-GZIP", "deflate", "br", "zstd"])
@pytest.mark.parametrize("packing", [*PACKERS, "none"])
def test_the_bytes_overrule_the_label(packing, label):
    assert unpack(PACKERS.get(packing, bytes)(TEXT), label) == TEXT


@pytest.mark.parametrize(
    ("layers", "label"),
    [
        ("gzip", ""),
        ("gzip gzip", "gzip"),
        ("gzip br", "br"),
        ("br gzip", "br, gzip"),
        ("br br", "br,br"),
        ("", "utf-8"),
    ],
)
def test_every_layer_is_undone(layers, label):
    body = TEXT
    for layer in layers.split():
        body = PACKERS[layer](body)
    assert unpack(body, label) == TEXT


@pytest.mark.parametrize("packing", ["gzip", "zstd"])
def test_members_are_joined_and_trailing_rubbish_is_ignored(packing):
    assert unpack(PACKERS[packing](TEXT) + PACKERS[packing](b"end") + b"\n<!-- 0.2 s -->") == TEXT + b"end"


@pytest.mark.parametrize("packing", PACKERS)
def test_a_cut_body_is_damaged(packing):
    with pytest.raises(UnreadableError, match="damaged"):
        unpack(PACKERS[packing](TEXT)[:5000], packing.split()[-1])


@pytest.mark.parametrize("packing", PACKERS)
def test_a_bomb_is_stopped_while_it_unpacks(packing):
    bomb = PACKERS[packing](bytes(30_000_000))
    tracemalloc.start()
    try:
        with pytest.raises(UnreadableError, match="too large"):
            unpack(bomb, packing.split()[-1])
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()


def test_the_limit_is_exact():
    assert unpack(gzip.compress(b"12345"), limit=5) == b"12345"
    with pytest.raises(UnreadableError, match="too large"):
        unpack(b"123456", limit=5)


@given(st.text("abc <>/\né{}3;", max_size=300), st.sampled_from(list(PACKERS)))
def test_any_text_survives_packing(text, packing):
    assert unpack(PACKERS[packing](text.encode()), packing.split()[-1]) == text.encode()


@given(
    st.sampled_from([b"", b"\x1f\x8b\x08", b"\x28\xb5\x2f\xfd", b"\x78\x9c"]),
    st.binary(),
    st.sampled_from(["br", "gzip"]),
)
def test_rubbish_raises_nothing_but_unreadable(start, rest, label):
    with suppress(UnreadableError):
        assert len(unpack(start + rest, label, 1000)) <= 1000
