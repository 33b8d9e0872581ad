"""What the listener turns away, and what an agent will not trust."""

import asyncio
import hashlib
import secrets
import ssl
from contextlib import closing

import pytest

from tests.crawling import wait_until
from tests.devices.rig import Rig
from tests.devices.shares import BIRDS, at_home, fill
from truffler.agent.pairing import PairingCode, discover
from truffler.agent.wire import MAX_MESSAGE, PROTOCOL, Channel, Message
from truffler.devices.authentication import MAX_TRIES_PER_IP, Authenticator, LoginRefusedError
from truffler.devices.table import DeviceTable
from truffler.store.store import Store


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    with Rig(tmp_path_factory.mktemp("refusals")) as rig:
        rig.listen("birds", "--model=none")
        yield rig


def greeting(secret, name="raw"):
    fields = {"protocol": PROTOCOL, "token": secrets.token_hex(16), "model": "", "secret": secret, "name": name}
    return Message("pair", fields)


def converse(rig, name, talk):
    """Pairs without an agent, and hands the channel to `talk`."""

    async def run():
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        channel = Channel(*await asyncio.open_connection("127.0.0.1", rig.port, ssl=context))
        channel.send(greeting(PairingCode.parse(rig.code).secret, name))
        assert (await channel.receive()).kind == "welcome"
        channel.greeted()
        assert (await channel.receive()).kind == "model"
        try:
            return await talk(channel)
        finally:
            channel.close()

    return asyncio.run(run())


async def ask(channel, kind, **fields):
    channel.send(Message(kind, fields, number=-1))
    return await channel.receive()


def altered(code, at):
    return code[:at] + "01"[code[at] == "0"] + code[at + 1 :]


def test_a_wrong_code_is_refused(rig):
    agent = rig.agent("guesser", code=altered(rig.code, len(rig.code) - 1))
    agent.finish(1)
    assert "the code is wrong" in agent.said
    assert rig.device("guesser") is None


def test_an_agent_tells_nothing_to_a_wrong_certificate(rig):
    agent = rig.agent("wary", code=altered(rig.code, 0))
    agent.finish(1)
    assert "is not the one that the code names" in agent.said
    assert rig.device("wary") is None


def test_guessing_shuts_out_the_address_that_guessed(tmp_path):
    authenticator = Authenticator(DeviceTable(Store(tmp_path, create=True).database), "A" * 52)
    for _ in range(MAX_TRIES_PER_IP):
        with pytest.raises(LoginRefusedError, match="wrong"):
            authenticator.admit(greeting("guess"), "one")
    with pytest.raises(LoginRefusedError, match="too many"):
        authenticator.admit(greeting(authenticator.code.secret), "one")
    names = [
        authenticator.admit(greeting(authenticator.code.secret, "../Ann's Phone"), "two")["name"] for _ in range(2)
    ]
    assert names == ["ann-s-phone", "ann-s-phone-2"]


def test_a_code_pairs_one_device(tmp_path):
    authenticator = Authenticator(DeviceTable(Store(tmp_path, create=True).database), "A" * 52)
    secret = authenticator.code.secret
    first = greeting(secret)
    assert authenticator.admit(first, "one")["name"] == authenticator.admit(first, "one")["name"]
    with pytest.raises(LoginRefusedError, match="was used"):
        authenticator.admit(greeting(secret), "two")


def test_a_revoked_device_is_thrown_out_and_neither_its_token_nor_its_code_lets_it_back(rig, tmp_path, cli):
    card, code = fill(tmp_path / "card", {"a.txt": BIRDS}), rig.code
    agent = rig.agent("lost", "--share", card)
    agent.wait_for("Sent card/a.txt")
    assert rig.device("lost").state == "connected"
    assert cli("device", "revoke", "lost", "-c", rig.collection.folder, "--json").json[0]["state"] == "revoked"
    agent.finish(1)
    fill(card, {"b.txt": BIRDS})
    for given, why in ((False, "revoked"), (code, "the code is wrong")):
        again = rig.agent("lost", "--once", "--share", card, code=given)
        again.finish(1)
        assert why in again.said
    assert list(at_home(rig, "lost")) == ["card/a.txt"]

    wait_until(lambda: rig.code != code)
    rig.agent("lost", "--once", "--share", card).finish()
    assert sorted(at_home(rig, "lost")) == ["card/a.txt", "card/b.txt"]
    assert "No device is called" in cli("device", "revoke", "nobody", "-c", rig.collection.folder, status=1).err


def test_a_name_that_climbs_out_of_its_folder_is_refused(rig):
    paths = ["../a.txt", "card/../../a.txt", "/etc/a.txt", "card/%2E%2E/a.txt", "card/..%2Fa.txt", "card/..%5Ca.txt"]

    async def talk(channel):
        return [await ask(channel, "offer", path=path, size=1, hash="") for path in [*paths, "C:%5Ca.txt", "a%00", ""]]

    assert {reply.fields["why"] for reply in converse(rig, "climber", talk)} == {"a file name climbs out of its folder"}
    assert not list(rig.collection.folder.glob("incoming/devices/climber/*"))


def test_a_file_must_be_what_was_offered(rig):
    async def talk(channel):
        assert "over the limit" in (await ask(channel, "offer", path="a.txt", size=10**9, hash="")).fields["why"]
        offer = {"path": "a.txt", "size": 5, "hash": hashlib.sha256(b"birds").hexdigest()}
        for parts in ([b"birds and more"], [b"taxes"]):
            ticket = (await ask(channel, "offer", **offer)).fields["ticket"]
            for part in parts:
                channel.send(Message("bytes", {"ticket": ticket}, part))
            assert (await ask(channel, "finish", ticket=ticket)).fields == {"garbled": True}

    converse(rig, "liar", talk)
    assert not at_home(rig, "liar")


def test_a_device_has_eight_unfinished_files_at_most(rig):
    async def talk(channel):
        for number in range(12):
            await ask(channel, "offer", path=f"{number}.txt", size=5, hash="")

    converse(rig, "dawdler", talk)
    assert len(list((rig.collection.folder / "incoming/devices/dawdler").iterdir())) == 8


def test_a_revoked_device_leaves_no_unfinished_file(rig):
    drafts = rig.collection.folder / "incoming/devices/hoarder"

    async def talk(channel):
        await ask(channel, "offer", path="a.txt", size=5, hash="")
        assert list(drafts.iterdir())
        code = rig.code
        rig.collection.devices.revoke("hoarder")
        wait_until(lambda: not drafts.exists() and rig.code != code)

    converse(rig, "hoarder", talk)


def test_a_twin_whose_record_is_damaged_travels_again_and_the_crawl_goes_on(rig):
    offer = {"size": len(BIRDS), "hash": hashlib.sha256(BIRDS.encode()).hexdigest()}

    async def talk(channel):
        ticket = (await ask(channel, "offer", path="a.txt", **offer)).fields["ticket"]
        channel.send(Message("bytes", {"ticket": ticket}, BIRDS.encode()))
        await ask(channel, "finish", ticket=ticket)
        with closing(Store(rig.collection.folder).database) as database:
            database.execute("update versions set length = 9 where document = ?", at_home(rig, "twin")["a.txt"].id)
        return await ask(channel, "offer", path="b.txt", **offer)

    assert converse(rig, "twin", talk).fields["offset"] == 0


def test_an_oversized_batch_ends_the_connection_but_not_the_crawl(rig):
    class Oversized(Message):
        def pack(self):
            return b'["bytes",{}]\n' + bytes(2 * MAX_MESSAGE)

    async def talk(channel):
        channel.send(Oversized("bytes"))
        return await channel.receive()

    assert converse(rig, "greedy", talk) == Message("refused", {"why": "a message is too large."})
    assert converse(rig, "next", lambda channel: ask(channel, "sing")).kind == "error"


def test_a_spooled_message_counts_once_and_a_bad_one_does_not_block_the_rest(rig):
    async def talk(channel):
        channel.send(Message("gone", {"paths": [7]}, number=1))
        channel.send(Message("tally", {"items": 3, "seen": 30}, number=2))
        channel.send(Message("tally", {"items": 9, "seen": 90}, number=2))
        channel.send(Message("gone", {"paths": []}, number=3))
        while (await channel.receive()).fields != {"received": 3}:
            pass

    converse(rig, "repeater", talk)
    assert rig.device("repeater").items == 3


def test_discovery_answers_only_those_who_look_for_this_crawl(rig):
    here = ("127.0.0.1", rig.port)
    assert discover(PairingCode.parse(rig.code).mark, here, seconds=60) == [here]
    assert discover(PairingCode.parse(altered(rig.code, 0)).mark, here, seconds=0.3) == []


def test_a_taken_port_and_a_stray_listen_are_explained(rig, cli):
    taken = cli("crawl", "birds", "--devices", "--listen", rig.address, "--model=none", "--workers=1", status=1)
    assert f"Cannot listen on {rig.address}" in taken.err
    assert "--devices" in cli("crawl", "birds", "--listen", rig.address, status=2).err
