import asyncio
import socket
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from truffler.agent.errors import OfflineError, WireError
from truffler.agent.pairing import ALPHABET, PairingCode, parse_address
from truffler.agent.wire import MAX_GREETING, Channel, Message

VALUES = st.recursive(st.none() | st.integers() | st.text(), lambda inner: st.lists(inner, max_size=3), max_leaves=5)
FIELDS = st.dictionaries(st.text(max_size=5), VALUES, max_size=3)
MESSAGES = st.builds(Message, st.text(max_size=3), FIELDS, st.binary(max_size=300), st.integers(-99, 99))


def carried(messages=(), raw=b""):
    """What one end makes of what the other sent, until it fails."""

    async def run():
        near, far = [await asyncio.open_connection(sock=end) for end in socket.socketpair()]
        sender, receiver, got = Channel(*near), Channel(*far), []
        near[1].write(raw)
        for message in messages:
            sender.send(message)
        sender.close()
        try:
            while True:
                got.append(await receiver.receive())
        except (OfflineError, WireError) as error:
            return got, error
        finally:
            receiver.close()

    return asyncio.run(run())


@given(st.lists(MESSAGES, max_size=4))
def test_messages_arrive_as_they_were_sent(messages):
    got, ending = carried(messages)
    assert (got, type(ending)) == (messages, OfflineError)


@given(st.binary(max_size=40) | st.sampled_from([b"[]", b"7", b"{}", b'["a",[]]', b'["a",{},"1"]', b"[" * 1500]))
def test_nonsense_is_refused(packed):
    packer = zlib.compressobj(wbits=-15)
    piece = (packer.compress(packed) + packer.flush(zlib.Z_SYNC_FLUSH))[:-4]
    got, ending = carried(raw=bytes([len(piece)]) + piece)
    assert (got, type(ending)) == ([], WireError)


def test_a_stranger_may_send_little_whether_packed_or_not():
    for _, ending in (carried([Message("a", {}, bytes(MAX_GREETING))]), carried(raw=b"\xff\xff\x01")):
        assert "too large" in str(ending)


@given(st.text(ALPHABET, min_size=28, max_size=28))
def test_a_code_may_be_typed_sloppily(letters):
    code = PairingCode.parse(letters)
    assert PairingCode.parse(f" {code} ".lower().replace("0", "o").replace("1", "l")) == code
    with pytest.raises(ValueError, match="seven groups"):
        PairingCode.parse(letters[1:])


def test_addresses():
    assert [*map(parse_address, ["pi.local", "10.0.0.2:80", "[::1]:5"])] == [
        ("pi.local", 7843),
        ("10.0.0.2", 80),
        ("::1", 5),
    ]
    for wrong in ("::1", "a:99999", "http://a", "a:b"):
        with pytest.raises(ValueError, match="no address"):
            parse_address(wrong)
