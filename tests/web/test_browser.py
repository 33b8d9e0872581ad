import asyncio
import gzip
import json
import os
import signal
import socket
from ipaddress import ip_network

import pytest

from tests.sites import Reply
from tests.web.fetching import fetch
from truffler.types.outcome import Failed, Redirected, Skipped
from truffler.types.task import Task
from truffler.web import browser
from truffler.web.credentials import Credentials
from truffler.web.fetcher import Fetcher, FetchSettings
from truffler.web.guard import Guard

needs_browser = pytest.mark.skipif(bool(browser.unavailable()), reason=browser.unavailable() or "")
# 127.0.0.2 stands for a private machine that the guard protects.
ONE_ADDRESS = Guard(networks=(ip_network("127.0.0.1/32"),))
FILLER = "Enough words for the page to count as filled. " * 3


def shell(script, body=""):
    return f"""<!doctype html><title>Shell</title><body><p>{FILLER}</p><div id=app></div>{body}
        <script>const show = text => app.append(text); {script}</script>"""


@pytest.fixture(scope="module")
def shared():
    """One fetcher for the module, since Chromium is slow to start."""
    with asyncio.Runner() as runner:
        fetcher = Fetcher(FetchSettings(ONE_ADDRESS, timeout=120))
        yield runner, fetcher
        runner.run(fetcher.__aexit__())


@pytest.fixture
def render(shared):
    runner, fetcher = shared
    return lambda url, **options: runner.run(fetcher.fetch(Task(url, render=True, **options)))


@needs_browser
def test_scripts_fill_the_page_and_the_headers_describe_the_result(serve, render):
    html = shell(
        "fetch('/data').then(r => r.text()).then(show); card.attachShadow({mode: 'open'}).innerHTML = 'in <slot>'",
        "<meta charset=latin1>café<div id=card>shadow</div><noscript>Enable scripts</noscript>"
        "<img src=/a.png><iframe src=/frame></iframe><video src=/a.mp4></video>",
    )
    headers = {"Content-Type": "text/html", "Content-Encoding": "gzip", "ETag": '"1"', "X-Robots-Tag": "noarchive"}
    site = serve({"/": Reply(gzip.compress(html.encode("latin-1")), headers=headers), "/data": "Совы"})
    page = render(site.url(), cookies=(("visit", "7"),))
    text = page.body.decode()
    assert page.rendered
    assert '<div id="app">Совы</div>' in text and "café" in text and "in <slot>shadow</slot>" in text
    assert "latin1" not in text and "Enable scripts" not in text
    assert page.header("content-type") == "text/html; charset=utf-8"
    assert page.header("content-length") == str(len(page.body))
    assert (page.header("content-encoding"), page.header("etag")) == (None, None)
    assert page.header("x-robots-tag") == "noarchive"
    assert site.paths == ["/", "/data"]
    assert site.log[-1].headers["Cookie"] == "visit=7"
    assert all(request.headers["User-Agent"].startswith("truffler/") for request in site.log)


@needs_browser
def test_scripts_obey_robots_and_are_downloaded_once_for_a_site(serve, render):
    script = Reply(
        "document.title = 'Ran'", headers={"Content-Type": "text/javascript", "Cache-Control": "max-age=999"}
    )
    html = shell("fetch('/private/x').catch(() => show('re' + 'fused'))", "<script src=/app.js></script>")
    site = serve({"/robots.txt": "User-agent: *\nDisallow: /private", "/app.js": script, "*": html})
    for path in ("/1", "/2"):
        body = render(site.url(path)).body
        assert b"<title>Ran</title>" in body and b"refused" in body
    assert site.paths == ["/1", "/app.js", "/2"]


@needs_browser
def test_leaving_the_page_is_reported_and_not_followed(serve, render):
    site = serve({"/": shell("location = '/next'"), "/old": Reply("", 301, {"Location": "/"})})
    assert render(site.url()) == Redirected(site.url("/next"), 200)
    assert render(site.url("/old")) == Redirected(site.url("/"), 301)
    assert site.paths == ["/", "/old"]


@needs_browser
def test_forms_and_popups_go_nowhere(serve, render):
    site = serve({"/": shell("open('/popup'); document.forms[0].submit()", "<form method=post action=/buy></form>")})
    assert render(site.url()).rendered
    assert site.paths == ["/"]


@needs_browser
def test_what_is_not_html_comes_back_as_it_is(serve, render):
    site = serve({"/doc": b"%PDF-1.7 <<"})
    document = render(site.url("/doc"))
    assert (document.body, document.rendered) == (b"%PDF-1.7 <<", False)
    assert render(site.url("/gone")).reason == "HTTP 404"


@needs_browser
def test_no_kind_of_request_reaches_a_guarded_address(serve, render):
    guarded = serve({"*": "secret"}, host="127.0.0.2")
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.2", 0))
        udp.setblocking(False)
        script = f"""
            const guarded = "{guarded.root}";
            fetch(guarded + "/fetch").catch(() => 0); fetch("/bounce").catch(() => 0);
            navigator.sendBeacon(guarded + "/beacon");
            new WebSocket(guarded.replace("http", "ws")); new WebSocket("ws://" + location.host + "/socket");
            new Worker(URL.createObjectURL(new Blob([`fetch("${{guarded}}/worker")`])));
            const peer = new RTCPeerConnection({{iceServers: [{{urls: "stun:127.0.0.2:{udp.getsockname()[1]}"}}]}});
            peer.createDataChannel("x"); peer.setLocalDescription();"""
        tags = f"<iframe src={guarded.root}/frame></iframe><link rel=prefetch href={guarded.root}/prefetch>"
        site = serve({"/": shell(script, tags), "/bounce": Reply("", 302, {"Location": guarded.url("/bounced")})})
        assert render(site.url()).rendered
        with pytest.raises(BlockingIOError):
            udp.recv(1)
    assert "/bounce" in site.paths
    assert guarded.log == []


@needs_browser
def test_a_crashed_browser_is_started_again(serve, shared, render):
    runner, fetcher = shared
    site = serve({"/": shell("show(6 * 7)")})
    render(site.url())

    async def crash():
        chromium = fetcher._browser._chromium
        session = await chromium.new_browser_cdp_session()
        processes = (await session.send("SystemInfo.getProcessInfo"))["processInfo"]
        os.kill(next(process["id"] for process in processes if process["type"] == "browser"), signal.SIGKILL)
        while chromium.is_connected():
            await asyncio.sleep(0.05)

    runner.run(crash())
    assert b">42<" in render(site.url()).body


@needs_browser
def test_logins_reach_the_site_but_not_where_it_redirects(serve, tmp_path):
    other = serve({"*": Reply("ok", headers={"Access-Control-Allow-Origin": "*"})}, host="127.0.0.2")
    site = serve({"/": shell("fetch('/api')"), "/api": Reply("", 302, {"Location": other.url("/cdn")})})
    jar = tmp_path / "cookies.json"
    jar.write_text(json.dumps([{"domain": "127.0.0.1", "name": "login", "value": "s3"}]))
    credentials = Credentials.load(["X-Key: k3"], jar, [site.url()])
    assert fetch(Task(site.url(), render=True), credentials=credentials, timeout=120).rendered
    sent = site.log[-1]
    assert (sent.path, sent.headers["X-Key"], sent.headers["Cookie"]) == ("/api", "k3", "login=s3")
    assert other.paths == ["/cdn"]
    assert not any("X-Key" in request.headers or "Cookie" in request.headers for request in other.log)


@needs_browser
def test_a_script_that_never_ends_meets_the_deadline(serve):
    outcome = fetch(Task(serve({"/": shell("for (;;);")}).url(), render=True), timeout=3)
    assert isinstance(outcome, Failed) and outcome.reason == "timeout"


@needs_browser
@pytest.mark.parametrize("program", ["no-such-browser", "false"])
def test_without_a_working_browser_nothing_is_requested_and_the_remedy_is_named(serve, monkeypatch, program):
    monkeypatch.setenv("TRUFFLER_CHROMIUM", program)
    site = serve({"/": "page"})
    outcome = fetch(Task(site.url(), render=True))
    assert isinstance(outcome, Skipped) and not outcome.requested and "TRUFFLER_CHROMIUM" in outcome.detail
    assert site.log == []
