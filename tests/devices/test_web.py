"""Real agents fetch for a crawl. Loopback is private, so most are started with --allow-private."""

import gzip
import threading
from contextlib import suppress
from itertools import pairwise

import pytest
from warcio.archiveiterator import ArchiveIterator

from bench.devices.relay import Relay
from tests.crawling import PLAIN, article, prose, star, stored, wait_until
from tests.devices.rig import Rig
from tests.sites import Reply, page
from truffler import UsageError
from truffler.devices import remote_fetcher

WEB = ("--web", "--allow-private")


class EnoughError(Exception):
    pass


@pytest.fixture
def rig(tmp_path):
    with Rig(tmp_path) as rig:
        yield rig


def crawl(rig, seeds, begin, until=None, **settings):
    """A crawl in this process. `begin` starts the agents."""

    def invite(invitation):
        is_first = not rig.port
        rig.invitation, rig.port = invitation, int(invitation.address.rpartition(":")[2])
        if is_first:
            begin()

    def watch(progress):
        if until and until(progress):
            raise EnoughError

    settings = PLAIN | {"devices": True, "devices_only": True, "max_time": 150, "sitemaps": False} | settings
    with suppress(EnoughError):
        rig.collection.crawl("birds", seeds=seeds, listen="127.0.0.1:0", invite=invite, watch=watch, **settings)


def agent(rig, name, options=WEB):
    return rig.agent(name, *options, code=rig.invitation.code)


def is_from_device(request):
    return request.headers["Accept-Encoding"] == "gzip, deflate"


def test_what_comes_home_and_what_can_be_done_with_it(rig, serve, tmp_path):
    owl = page("Owls are birds", f"Birds of the night. {prose('owl')} Birds hunt.", {"/tax": "tax", "/hidden": "birds"})
    links = {"/go": "birds", "/notes.txt": "birds", "/api.json": "birds", "/gone": "birds", "/tax": "tax"}
    site = serve(
        {
            "/robots.txt": Reply("", 301, {"Location": "/sitemap-rules"}),
            "/sitemap-rules": "User-agent: *\nDisallow: /hidden",
            "/": Reply(page("Front", prose("front"), links), headers={"Set-Cookie": "visit=1"}),
            "/go": Reply("", 302, {"Location": "/owl"}),
            "/owl": Reply(gzip.compress(owl.encode()), headers={"Content-Encoding": "gzip", "ETag": '"1"'}),
            "/tax": page("Income tax", prose("tax", 3000), {"/wren": "small birds"}),
            "/wren": page("Wrens are birds", f"Small birds. {prose('wren')}"),
            "/notes.txt": Reply("Notes on birds\n" + prose("notes", 30_000), headers={"Content-Type": "text/plain"}),
            "/api.json": '{"openapi": "3.0.0", "info": {"title": "Birds", "version": "1"}, "paths": {}}',
        }
    )
    collection = rig.collection
    crawl(rig, [site.url()], lambda: agent(rig, "phone"), threshold=0.5, max_pages=8)
    assert all(map(is_from_device, site.log))
    assert sorted(site.paths) == ["/", "/api.json", "/go", "/gone", "/notes.txt", "/owl", "/tax", "/wren"]
    assert site.log[-1].headers["Cookie"] == "visit=1"
    assert stored(collection, site) == ["/", "/api.json", "/notes.txt", "/owl", "/wren"]
    assert collection.show(site.url("/api.json")).document.type == "service"
    assert collection.show.original(site.url("/notes.txt")).decode() == site.routes["/notes.txt"].body
    assert 'phone sent only the opening of "Income tax"' in collection.why(site.url("/tax")).reason
    assert "phone sent its text, not the original" in collection.why(site.url("/owl")).reason
    assert prose("owl") in collection.show(site.url("/owl")).document.text

    collection.export(tmp_path / "birds.warc")
    with (tmp_path / "birds.warc").open("rb") as stream:
        kinds = {(r.rec_headers["WARC-Target-URI"], r.rec_type) for r in ArchiveIterator(stream)}
    assert (site.url("/owl"), "conversion") in kinds
    assert (site.url("/owl"), "response") not in kinds

    site.routes["/wren"] = page("Wrens are birds", f"Small birds. {prose('news')}")
    assert collection.refresh(workers=1).changed == [site.url("/wren")]
    assert collection.show.original(site.url("/owl")).decode() == owl
    assert "original" not in collection.why(site.url("/owl")).reason

    collection.topic.change("income tax")
    assert collection.why(site.url("/tax")).state == "queued"


def test_home_asks_again_for_a_page_that_it_would_keep(rig, serve):
    site = serve({"/": article("front", "/a"), "/a": article("a")})
    crawl(rig, [site.url()], lambda: agent(rig, "phone"), threshold=0.5, max_pages=2)
    assert stored(rig.collection, site) == ["/"]
    rig.collection.crawl(threshold=0, workers=1)
    assert stored(rig.collection, site) == ["/", "/a"]


def test_a_killed_agents_host_passes_to_another_and_the_delay_holds(rig, serve, monkeypatch):
    def fatal(request):
        site.routes["*"] = lambda request: article(request.path)
        agents[0].kill()
        agent(rig, "second")

    monkeypatch.setattr(remote_fetcher, "START_SECONDS", 4)
    rules = "User-agent: *\nCrawl-delay: 0.3\nDisallow: /a3"
    site, agents = serve({"/robots.txt": rules, "/": star(4)["/"], "*": fatal}), []
    crawl(rig, [site.url()], lambda: agents.append(agent(rig, "first")), lambda progress: progress.kept == 4)
    assert stored(rig.collection, site) == ["/", "/a0", "/a1", "/a2"]
    assert (len(site.paths), len(set(site.paths))) == (5, 4)
    assert min(later.time - earlier.time for earlier, later in pairwise(site.log)) > 0.25


def test_a_cut_link_and_a_killed_coordinator_lose_and_double_nothing(rig, serve):
    held, go_on = threading.Semaphore(0), threading.Semaphore(0)

    def slow(route):
        def reply(request):
            site.routes[request.path] = route
            held.release()
            go_on.acquire(timeout=90)
            return route

        return reply

    site = serve({f"/{n}": article(n, f"/{n + 1}" if n < 4 else "/0") for n in range(5)})
    site.routes |= {path: slow(site.routes[path]) for path in ("/1", "/3")}
    options = ("--seed", site.url("/0"), "--devices-only", "--delay=0", "--threshold=0", "--model=none")
    rig.listen("birds", *options)
    with Relay(rig.port) as relay:
        rig.agent("phone", *WEB, home=relay.address)
        assert held.acquire(timeout=90)
        relay.cut()
        go_on.release()
        assert held.acquire(timeout=90)
        rig.home.kill()
        go_on.release()
        rig.listen("birds", *options)
        wait_until(lambda: len(stored(rig.collection, site)) == 5, pause=0.1)
    assert stored(rig.collection, site) == ["/0", "/1", "/2", "/3", "/4"]
    assert site.paths == ["/0", "/1", "/2", "/3", "/3", "/4"]


def test_home_cannot_relax_an_agents_guard(rig, serve):
    def is_refused(_):
        return "private address" in rig.collection.status().skipped

    site = serve(star(1))
    crawl(rig, [site.url()], lambda: agent(rig, "phone", ["--web"]), is_refused, allow_private=True)
    assert "--allow-private on the agent" in rig.collection.why(site.url()).reason
    assert site.log == []


def test_home_keeps_hosts_with_logins_and_hands_over_the_rest(rig, serve):
    def has_passed(_):
        return any(map(is_from_device, open_site.log)) and "/last" in own_site.paths

    def endless(request):
        number = int(request.path[1:])
        return article(number, own_site.url("/last") if is_from_device(request) else f"/{number + 1}")

    open_site = serve({"/robots.txt": "", "*": endless}, "127.0.0.2")
    own_site = serve({"/": article("own", open_site.url("/0")), "/last": article("last")})
    settings = {"devices_only": False, "headers": ["X-Key: secret"], "delay": 0.3, "skip_traps": False}
    crawl(rig, [own_site.url()], lambda: agent(rig, "phone"), has_passed, **settings)
    assert has_passed(None)
    assert not any(map(is_from_device, own_site.log))
    assert not any("X-Key" in request.headers for request in open_site.log)
    assert min(b.time - a.time for a, b in pairwise(open_site.log) if is_from_device(b)) > 0.15
    with pytest.raises(UsageError, match="Logins"):
        crawl(rig, [own_site.url()], None, headers=["X-Key: secret"])
