import gzip
import io
import socket
import time
import zlib
from ipaddress import ip_address

import pytest

from tests.sites import Reply
from truffler.agent.web import fetching, guard
from truffler.agent.web.fetching import BlockingFetcher, FetchError, HttpRequest, unpacked
from truffler.web.guard import Guard

ADDRESSES = """8.8.8.8 127.0.0.1 10.1.2.3 192.168.0.1 100.64.0.1 169.254.1.1 0.0.0.0 224.0.0.1 168.63.129.16 ::1 ::
fe80::1 fd00::1 fd00:ec2::1 2606:4700::1 ::ffff:10.0.0.1 ::ffff:169.254.1.1 64:ff9b::808:808
64:ff9b::a00:1 2002:a00:1::"""


@pytest.fixture
def fetch():
    fetcher = BlockingFetcher()

    def fetch(url, *, private=True, timeout=20, start_in=60, room=True):
        body = io.BytesIO()
        request = HttpRequest(url, {}, None, timeout, private, time.time() + start_in, lambda _: room)
        return fetcher.fetch(request, body), body

    yield fetch
    fetcher.close()


@pytest.mark.parametrize("private", [False, True])
def test_the_guard_judges_as_the_one_at_home(private):
    for address in map(ip_address, ADDRESSES.split()):
        assert guard.allows(address, private) == Guard(private).allows(address), address


def test_only_a_checked_address_is_connected_to(monkeypatch, fetch):
    names = {"inside.test": ["192.168.0.1"], "near.test": ["169.254.1.1"], "both.test": ["10.0.0.1", "8.8.8.8"]}
    names |= {"self.test": ["8.8.4.4", "::ffff:8.8.4.4"], "printer.test": ["2606:4700:0:1::7"]}
    own = {4: "8.8.4.4", 6: "2606:4700:0:1::2"}
    assert guard.own_address_toward(ip_address("127.0.0.1")) == "127.0.0.1"
    monkeypatch.setattr(guard, "own_address_toward", lambda address: own[address.version])
    tried = []

    def no_network(address, _):
        tried.append(address[0])
        raise ConnectionRefusedError

    monkeypatch.setattr(guard, "addresses_of", names.__getitem__)
    monkeypatch.setattr(socket, "create_connection", no_network)
    refused = {"inside.test": False, "self.test": False, "printer.test": False, "near.test": True, "both.test:25": True}
    for host, private in refused.items():
        with pytest.raises(guard.RefusedError):
            fetch(f"http://{host}/", private=private)
    with pytest.raises(FetchError, match="connection refused"):
        fetch("http://both.test/", private=False)
    assert tried == ["8.8.8.8"]


def test_one_request_is_made_just_as_written_and_connections_are_kept(serve, fetch):
    site = serve({"/a": "owl", "/go": Reply("", 302, {"Location": "/a"})})
    assert fetch(site.url("/a?"))[1].getvalue() == b"owl"
    assert fetch(site.url("/go"))[0].header("location") == "/a"
    assert site.paths == ["/a?", "/go"]
    assert site.log[0].connection is site.log[1].connection


def test_a_lease_that_has_run_out_is_not_acted_on(serve, fetch):
    site = serve({})
    with pytest.raises(FetchError, match="late"):
        fetch(site.url(), start_in=-1)
    assert site.log == []


def drip(request):
    request.connection.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
    while True:
        request.connection.wfile.write(b"more")
        time.sleep(0.02)


def cut_short(request):
    request.connection.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 50\r\n\r\nhalf")


@pytest.mark.parametrize(
    ("route", "options", "reason"),
    [
        (drip, {"timeout": 1}, "endless stream|timeout"),
        (cut_short, {}, "connection lost"),
        ("x" * 20_000, {}, "too large"),
        (b"\x89PNG\r\n" + bytes(99), {}, "image"),
        ("owl", {"room": False}, "allowance"),
    ],
    ids=range(5),
)
def test_limits(serve, fetch, monkeypatch, route, options, reason):
    monkeypatch.setattr(fetching, "MOST_BYTES", 10_000)
    with pytest.raises(FetchError, match=reason):
        fetch(serve({"/": route}).url(), **options)


def test_a_packed_body_that_states_its_unpacked_length_is_kept(serve, fetch):
    def route(request):
        head = b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: 900\r\n\r\n"
        request.connection.wfile.write(head + gzip.compress(b"owl" * 300))

    assert unpacked(fetch(serve({"/": route}).url())[1], "gzip", 900) == b"owl" * 300


def test_unpacking_is_bounded():
    assert unpacked(io.BytesIO(gzip.compress(bytes(1_000_000))), "gzip", 1000) is None
    assert unpacked(io.BytesIO(zlib.compress(b"owl", wbits=-15)), "deflate", 1000) == b"owl"
