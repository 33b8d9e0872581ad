import asyncio
import gzip
import socket
import threading
import time

import pytest

from tests.sites import Reply
from tests.web.fetching import LOOPBACK, fetch, fetch_all, raw
from truffler.types.outcome import Failed, Redirected, Skipped, Unchanged
from truffler.types.task import Task
from truffler.web.content_encoding import decode
from truffler.web.fetcher import Fetcher, FetchSettings

OK = b"HTTP/1.1 200 OK\r\n"
TEXT = b"<p>Owls hunt at night.</p>" * 200
PACKED = gzip.compress(TEXT)


def endless(head, piece, pause=0.0):
    def answer(request):
        request.connection.wfile.write(head)
        while True:
            request.connection.wfile.write(piece)
            time.sleep(pause)

    return answer


@pytest.fixture
def get(serve):
    return lambda route, **settings: fetch(serve({"*": route}).url("/a/b"), **settings)


@pytest.mark.parametrize("path", ["/Rates.svc?wsdl", "/%7Ea%2fb;jsessionid=1?z=%3A&a=[1]|+&utm_source=x", "//a", "/a?"])
def test_the_address_is_sent_as_it_is(serve, path):
    site = serve({"*": "page"})
    fetch(site.url(path))
    assert site.log[0].connection.requestline == f"GET {path} HTTP/1.1"


def test_the_user_agent_names_truffler_and_the_contact(serve):
    site = serve({"/": "page"})
    fetch(site.url(), contact="zoë@a.test\n")
    product, contact = site.log[0].headers["User-Agent"].split(" ")
    assert product.startswith("truffler/") and contact == "(zo%C3%AB@a.test)"


def test_a_form_is_posted(serve):
    site = serve({"/": "results"})
    fetch(Task(site.url(), "POST", "q=owls", headers=(("X-Token", "1"),)))
    (request,) = site.log
    assert (request.method, request.body, request.headers["X-Token"]) == ("POST", b"q=owls", "1")
    assert request.headers["Content-Type"] == "application/x-www-form-urlencoded"


def test_validators_go_back_unchanged(serve):
    site = serve({"/": Reply("", 304)})
    assert fetch(Task(site.url(), etag='W/"1"', last_modified="yesterday")) == Unchanged()
    assert (site.log[0].headers["If-None-Match"], site.log[0].headers["If-Modified-Since"]) == ('W/"1"', "yesterday")


@pytest.mark.parametrize(
    ("location", "path"),
    [(b"../owls/#x", "/owls/"), ("/é x".encode(), "/%C3%A9%20x"), (b"/caf\xe9", "/caf%E9"), (b"?p=2", "/a/b?p=2")],
)
def test_a_redirect_is_resolved_and_not_followed(serve, location, path):
    site = serve({"*": raw(b"HTTP/1.1 302 Found\r\nSet-Cookie: a=1\r\nLocation: " + location + b"\r\n\r\n")})
    assert fetch(site.url("/a/b")) == Redirected(site.url(path), 302, (("a", "1"),))
    assert len(site.log) == 1


@pytest.mark.parametrize(
    ("route", "reason", "status", "transient"),
    [
        (Reply("", 404), "HTTP 404", 404, False),
        (Reply("", 503), "HTTP 503", 503, True),
        (Reply("", 999), "HTTP 999", 999, False),
        (Reply("", 302), "HTTP 302", 302, False),
        (Reply("", 302, {"Location": "mailto:a@a.test"}), "bad redirect", 302, False),
        (raw(b"SSH-2.0\r\n\r\n"), "bad reply", None, False),
        (raw(OK + b"X: " + b"x" * 70_000 + b"\r\n\r\n"), "bad reply", None, False),
        (raw(OK + b"Content-Length: 99\r\n\r\nhalf"), "connection lost", None, True),
        (raw(OK + b"Transfer-Encoding: chunked\r\n\r\n9\r\nhalf"), "connection lost", None, True),
        (
            raw(OK + b"Content-Encoding: gzip\r\nContent-Length: 999\r\n\r\n" + PACKED[:40]),
            "connection lost",
            None,
            True,
        ),
    ],
)
def test_failures_are_named(get, route, reason, status, transient):
    outcome = get(route)
    assert isinstance(outcome, Failed) and outcome.detail
    assert (outcome.reason, outcome.status, outcome.transient) == (reason, status, transient)


@pytest.mark.parametrize(
    ("value", "seconds"),
    [("2", 2), ("99999999", 3600), ("-5", 0), ("soon", None), ("nan", None), ("Mon, 01 Jan 2001 00:00:30 GMT", 30)],
)
def test_retry_after_is_read_and_capped(get, value, seconds):
    outcome = get(
        raw(f"HTTP/1.1 429 Slow\r\nDate: Mon, 01 Jan 2001 00:00:00 GMT\r\nRetry-After: {value}\r\n\r\n".encode())
    )
    assert (outcome.transient, outcome.retry_after) == (True, seconds)


def test_hosts_that_cannot_be_reached():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        urls = [f"http://127.0.0.1:{deaf.getsockname()[1]}/", "http://nowhere.test/", "ftp://a.test/"]
        assert [outcome.reason for outcome in fetch_all(urls)] == ["connection refused", "unknown host", "bad address"]


def test_a_dropped_connection_is_not_retried_in_secret(serve):
    site = serve({"/": "page", "/drop": raw(b"")})
    _, outcome = fetch_all([site.url(), site.url("/drop")])
    assert (outcome.reason, outcome.transient) == ("connection lost", True)
    assert site.paths == ["/", "/drop"]
    assert site.log[0].connection is site.log[1].connection


@pytest.mark.parametrize(
    "reply",
    [
        OK + b"Content-Encoding: gzip\r\nContent-Length: %d\r\n\r\n" % len(TEXT) + PACKED,
        OK + b"Content-Encoding: gzip\r\n\r\n" + gzip.compress(PACKED),
        OK + b'Content-Disposition: attachment; filename="caf\xe9.pdf"\r\n\r\n' + TEXT,
        OK + b"Content-Security-Policy: " + b"x" * 20_000 + b"\r\n" + b"Link: x\r\n" * 200 + b"\r\n" + TEXT,
        OK + b"Content-Type: image/png\r\n\r\n" + TEXT,
        OK + b"Content-Type: text/html\r\nContent-Type: text/plain\r\nX-Folded: a\r\n b\r\n\r\n" + TEXT,
        OK + b"Content-Length: %d\r\n" % len(TEXT) * 2 + b"\r\n" + TEXT,
        OK + b"Content-Length: %d\r\n\r\n" % len(TEXT) + TEXT + b"<!-- served in 0.2 s -->",
        OK + b"Content-Length: many\r\n\r\n" + TEXT,
        OK + b"Bad Name: 1\r\nNo colon\r\nX : 1\r\n\r\n" + TEXT,
        OK + b"Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n" % (len(TEXT), TEXT),
        b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n" + OK + b"\r\n" + TEXT,
        b"\r\nhttp/1.1  200 \xe9\r\nTransfer-Encoding: identity\r\nX: \x00\x01\r\n\r\n" + TEXT,
        b"HTTP/1.0 200\nServer: old\n\n" + TEXT,
    ],
    ids=lambda reply: reply[17:45].decode("ascii", "ignore"),
)
def test_what_a_browser_copes_with_is_fetched(get, reply):
    page = get(raw(reply))
    assert decode(page, 10**6) == TEXT
    assert page.all_headers("content-length") == [str(len(page.body))]
    assert str(page.headers).encode().decode() and "\\udc" not in str(page.headers)


def test_a_head_may_arrive_in_pieces(get):
    def answer(request):
        for byte in OK + b"Content-Length: 2\r\n\r\nhi":
            request.connection.wfile.write(bytes([byte]))
            time.sleep(0.002)

    assert get(answer).body == b"hi"


def test_surplus_bytes_do_not_spoil_the_next_request(serve):
    site = serve(
        {
            "/": raw(OK + b"Content-Length: 4\r\n\r\npage and more"),
            "/same": raw(b"HTTP/1.1 304 OK\r\n\r\nbody"),
            "*": "next",
        }
    )
    first, second, third = fetch_all([site.url(), site.url("/next"), site.url("/same")])
    assert (first.body, second.body, third) == (b"page", b"next", Unchanged())


def test_chunking_leaves_no_trace(get):
    def chunked(size):
        chunks = [PACKED[start : start + size] for start in range(0, len(PACKED), size)] + [b""]
        body = b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in chunks)
        return get(raw(OK + b"Transfer-Encoding: chunked\r\nContent-Encoding: gzip\r\n\r\n" + body))

    one, other = chunked(7), chunked(50)
    assert one.body == other.body == PACKED
    assert one.headers == other.headers == (("Content-Encoding", "gzip"), ("Content-Length", str(len(PACKED))))


def test_cookies_come_back_apart_from_the_headers(serve):
    lines = b'Set-Cookie: a="1=2"; Path=/\r\nset-cookie: gone=x; Max-Age=0\r\nSet-Cookie: junk\r\n'
    site = serve({"/": raw(OK + lines + b"Set-Cookie: old=x; Expires=Thu, 01-Jan-1970 00:00:01 GMT\r\n\r\npage")})
    page = fetch(site.url())
    assert page.cookies == (("a", '"1=2"'), ("gone", ""), ("old", ""))
    assert page.header("set-cookie") is None
    fetch(Task(site.url(), cookies=page.cookies))
    assert site.log[1].headers["Cookie"] == 'a="1=2"'


@pytest.mark.parametrize(
    ("route", "reason"),
    [
        (endless(OK + b"Content-Type: text/html\r\n\r\nID3\x03", bytes(600), 0.01), "audio or video"),
        (endless(OK + b"Content-Type: audio/mpeg\r\n\r\n", bytes(range(256)), 0.01), "audio or video"),
        (endless(OK + b"Content-Type: text/event-stream\r\n\r\n", b"data: 1\n\n", 0.01), "endless stream"),
        (endless(OK + b"\r\n", TEXT), "too large"),
        (raw(OK + b"Content-Length: 9000000000\r\n\r\n"), "too large"),
        (Reply(b"\x89PNG\r\n\x1a\n"), "image"),
    ],
)
def test_what_will_not_be_kept_is_cut_off(get, route, reason):
    outcome = get(route, max_bytes=10**6)
    assert isinstance(outcome, Skipped) and (outcome.reason, outcome.requested) == (reason, True)


@pytest.mark.parametrize("start", [b"%PDF-1.7\n\x00\x01", b"PK\x03\x04\x00", b"BMW cars", b"ID3 tags", b"<svg/>"])
def test_documents_are_not_taken_for_media(get, start):
    assert get(Reply(start, headers={"Content-Type": "video/mp4"})).body == start


@pytest.mark.parametrize("head", [OK + b"X: ", OK + b"Content-Length: 9999\r\n\r\n"])
def test_a_dripping_reply_meets_the_deadline(get, head):
    outcome = get(endless(head, b"x", 0.02), timeout=0.3)
    assert (outcome.reason, outcome.transient) == ("timeout", True)


def test_text_without_end_is_skipped_at_the_deadline(get):
    assert get(endless(OK + b"\r\n", b"more ", 0.02), timeout=3).reason == "endless stream"


def test_hundreds_of_requests_are_in_flight_at_once(serve):
    everyone = threading.Barrier(200, timeout=50)
    site = serve({"*": lambda request: (everyone.wait(), request.path)[1]})

    async def run():
        async with Fetcher(FetchSettings(LOOPBACK)) as fetcher:
            return await asyncio.gather(*(fetcher.fetch(Task(site.url(f"/{number}"))) for number in range(200)))

    assert [page.body for page in asyncio.run(run())] == [b"/%d" % number for number in range(200)]
