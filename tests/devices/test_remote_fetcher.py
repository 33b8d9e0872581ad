"""Leases and answers, against a stand-in for a device's connection."""

import asyncio

import pytest

from truffler.agent.errors import WireError
from truffler.agent.web.dictionary_coding import Writer
from truffler.agent.wire import Message
from truffler.crawl.runner import TaskLostError
from truffler.devices import remote_fetcher as remotes
from truffler.devices.answers import outcome_of
from truffler.devices.remote_fetcher import LeaseReply, RemoteFetcher
from truffler.ingest.parse import PageParser

URL = "http://site.test/"


class Line:
    def __init__(self):
        self.sent = {}
        self.remote = RemoteFetcher("phone", {"timeout": 0})
        self.connect()

    def send(self, kind, **fields):
        self.sent[kind] = fields

    def connect(self, *holding):
        self.remote.join(self)
        self.say("clock", now=1000)
        self.say("ready", turn=self.sent["terms"]["turn"], holding=list(holding))

    def say(self, kind, body=b"", **fields):
        self.remote.take(Message(kind, {"epoch": self.sent["terms"]["epoch"]} | fields, body))

    async def lease(self):
        task = asyncio.ensure_future(self.remote.lease({"url": URL}))
        await asyncio.sleep(0)
        return task


def test_only_the_first_answer_to_an_open_lease_of_this_epoch_counts():
    async def run():
        line = Line()
        lease = await line.lease()
        assert 1000 <= line.sent["lease"]["by"] < 1100
        line.say("result", b"another's", lease=2)
        line.say("result", b"old", lease=1, epoch=0)
        line.say("part", b"ri", lease=1)
        line.say("result", b"ght", lease=1)
        line.say("result", b"again", lease=1)
        return await lease

    assert asyncio.run(run()).content == b"right"


def test_a_device_that_is_back_keeps_the_leases_that_it_holds():
    async def run():
        line = Line()
        kept, forgotten = await line.lease(), await line.lease()
        line.remote.leave()
        line.connect(1)
        line.say("ready", turn=1, holding=[])
        line.say("result", b"here", lease=1)
        return await asyncio.gather(kept, forgotten, return_exceptions=True)

    kept, forgotten = asyncio.run(run())
    assert (kept.content, type(forgotten)) == (b"here", TaskLostError)


def test_a_device_that_does_not_answer_loses_its_lease_and_a_late_text_keeps_both_in_step(monkeypatch):
    async def run():
        line, writer = Line(), Writer()
        with pytest.raises(TaskLostError):
            await (await line.lease())
        assert not line.remote.is_available
        lease = await line.lease()
        for number in (1, 2):
            line.say("result", writer.write("Tbarn owl"), lease=number, **{"is": "text"})
        return await lease

    monkeypatch.setattr(remotes, "_SILENCE_SECONDS", 0)
    assert asyncio.run(run()).content == "Tbarn owl"


def test_an_oversized_reply_is_refused(monkeypatch):
    async def run():
        line = Line()
        lease = await line.lease()
        with pytest.raises(WireError, match="too large"):
            line.say("part", bytes(101), lease=1)
        lease.cancel()
        return line.remote.is_available

    monkeypatch.setattr(remotes, "MOST_BYTES", 100)
    assert not asyncio.run(run())


@pytest.mark.parametrize(
    "fields",
    [{"error": "made up"}, {"status": "200"}, {"headers": [["a\r\nb", "c"]]}, {"headers": [1]}, {"digest": "x\r\ny"}],
)
def test_a_malformed_answer_is_refused(fields):
    with pytest.raises(WireError):
        outcome_of(
            LeaseReply(Message("result", {"status": 200, "is": "text", "digest": "0" * 12} | fields), "TOwl"), URL, "a"
        )


def test_a_text_stays_text_and_headers_keep_their_say():
    fields = {"status": 200, "is": "text", "digest": "0" * 12, "headers": [["x-robots-tag", "noarchive"]]}
    text = 'T</title><b>\x1ep<script>x</script> & an owl\x1e\x02pjavascript:x"><p>no\towl\x03'
    reading = PageParser("none").read(outcome_of(LeaseReply(Message("result", fields), text), URL, "phone"))
    assert (reading.title, reading.text) == ("</title><b>", "<script>x</script> & an owl")
    assert (reading.links, reading.robots) == ([], {"noarchive"})
