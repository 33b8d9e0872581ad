"""The user's proxy, and the browser's. A local server stands in for the user's."""

import asyncio

import pytest

from tests.web.fetching import LOOPBACK, fetch
from truffler.web.guard import Guard
from truffler.web.proxy import GuardingProxy
from truffler.web.resolver import GuardedResolver


@pytest.fixture
def office(serve, monkeypatch):
    proxy = serve({"*": "from the proxy"})
    monkeypatch.setenv("http_proxy", proxy.root.replace("//", "//me:secret@"))
    monkeypatch.setenv("https_proxy", proxy.root.replace("//", "//me:secret@"))
    return proxy


def test_requests_go_through_the_users_proxy(office):
    assert fetch("http://outside.test/a?b", guard=Guard()).body == b"from the proxy"
    assert office.log[0].path == "http://outside.test/a?b"
    assert office.log[0].headers["Proxy-Authorization"] == "Basic bWU6c2VjcmV0"


@pytest.mark.parametrize("host", ["inner.test", "intranet", "wiki.internal"])
def test_names_are_checked_before_the_proxy_hears_of_them(office, names, host):
    names["inner.test"] = ["127.0.0.2"]
    assert fetch(f"http://{host}/", guard=Guard()).reason == "private address"
    assert office.log == []


def test_loopback_and_exempt_hosts_are_reached_directly(office, serve, names, monkeypatch):
    names["near.test"] = ["127.0.0.1"]
    monkeypatch.setenv("no_proxy", "near.test")
    site = serve({"/": "direct"})
    assert fetch(site.url()).body == fetch(site.url().replace("127.0.0.1", "near.test")).body == b"direct"


def test_a_proxy_that_fails_is_named_without_its_password(office, monkeypatch):
    refused = fetch("https://outside.test/")
    monkeypatch.setenv("http_proxy", office.root.replace("http://", "socks5://me:secret@"))
    for outcome in (refused, fetch("http://outside.test/")):
        assert outcome.reason == "proxy error" and "secret" not in outcome.detail


def through_proxy(guard, hosts, *messages):
    """What the browser's proxy answers. Each message but the first waits for the head of a reply."""

    async def run():
        proxy = GuardingProxy(GuardedResolver(guard))
        proxy.hosts, proxy.bytes_left = hosts, 10**6
        reader, writer = await asyncio.open_connection("127.0.0.1", (await proxy.start()).rpartition(":")[2])
        answer = b""
        for message in messages:
            writer.write(f"{message} HTTP/1.1\r\nConnection: close\r\n\r\n".encode())
            answer += await reader.readuntil(b"\r\n\r\n")
        answer += await reader.read()
        writer.close()
        await proxy.close()
        return answer

    return asyncio.run(run())


def test_the_browsers_proxy_relays_requests_and_tunnels(serve):
    site = serve({"*": "page"})
    relayed = through_proxy(LOOPBACK, {"127.0.0.1"}, f"GET {site.url('/plain')}")
    assert relayed.endswith(b"Connection: close\r\n\r\npage")
    assert through_proxy(LOOPBACK, {"127.0.0.1"}, f"CONNECT {site.root[7:]}", "GET /tunnelled").endswith(b"page")
    assert site.paths == ["/plain", "/tunnelled"]


@pytest.mark.parametrize("line", ["GET http://{}/", "CONNECT {}"])
@pytest.mark.parametrize(("guard", "host"), [(Guard(), "127.0.0.1"), (Guard(), "inner.test"), (LOOPBACK, "other.test")])
def test_the_browsers_proxy_refuses_guarded_and_unasked_hosts(serve, names, line, guard, host):
    names["inner.test"] = names["other.test"] = ["127.0.0.1"]
    site = serve({"*": "secret"})
    message = line.format(site.root[7:].replace("127.0.0.1", host))
    assert through_proxy(guard, {"127.0.0.1", "inner.test"}, message).startswith(b"HTTP/1.1 403")
    assert site.log == []


def test_the_browsers_proxy_goes_on_through_the_users(office):
    assert through_proxy(Guard(), {"outside.test"}, "GET http://outside.test/a").endswith(b"from the proxy")
    assert office.log[0].headers["Proxy-Authorization"] == "Basic bWU6c2VjcmV0"
