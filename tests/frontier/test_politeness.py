import itertools
import socket
import time

import pytest

from tests.crawling import PLAIN, article, crawl, star, stored
from tests.sites import Reply, page
from truffler import TrufflerError
from truffler.frontier.hosts import Hosts
from truffler.types.outcome import Fetched
from truffler.web.robots import Robots


def robots(text):
    return {"/robots.txt": Reply(text, headers={"Content-Type": "text/plain"})}


def gaps(requests):
    return [later.time - earlier.time for earlier, later in itertools.pairwise(requests)]


def test_robots_txt_is_obeyed_and_explained(collection, serve):
    site = serve(star(3) | robots("User-agent: *\nDisallow: /\n\nUser-agent: truffler\nDisallow: /a1"))
    result = crawl(collection, site)
    assert sorted(site.paths) == ["/", "/a0", "/a2"]
    assert result.status.skipped == {"forbidden by robots.txt": 1}
    assert collection.why(site.url("/a1")).reason == "forbidden by robots.txt"


def test_a_seed_that_robots_txt_forbids_is_an_error(collection, serve):
    site = serve(star(3) | robots("\ufeffUser-agent: *\nDisallow: /"))
    with pytest.raises(TrufflerError, match=r"forbidden by robots\.txt"):
        crawl(collection, site)
    assert site.paths == []


def test_nothing_is_fetched_until_robots_txt_can_be_read(collection, serve):
    site = serve(star(2) | {"/robots.txt": Reply("", 503)})
    with pytest.raises(TrufflerError, match=r"robots\.txt unreachable.*HTTP 503"):
        crawl(collection, site)
    assert site.paths == []
    del site.routes["/robots.txt"]
    assert crawl(collection, site).kept == 3


@pytest.mark.parametrize(("rules", "delay"), [("", 0.3), ("User-agent: *\nCrawl-delay: 0.3", 0)])
def test_requests_to_one_host_are_spaced(collection, serve, rules, delay):
    site = serve(star(5) | robots(rules))
    crawl(collection, site, delay=delay, sitemaps=False)
    # The server's threads note the time a little late under load, so single gaps can look short; their sum cannot.
    assert sum(gaps(site.log)) >= 6 * 0.3


def test_retry_after_rests_the_whole_host_and_the_page_is_then_kept(collection, serve):
    replies = iter([Reply("", 429, {"Retry-After": 2}), article("late")])
    site = serve(star(3) | {"/a0": lambda _: next(replies)})
    crawl(collection, site, concurrency=1, strategy="breadth", sitemaps=False)
    assert site.paths[:2] == ["/", "/a0"]
    assert gaps(site.log)[2] >= 2
    assert stored(collection, site) == ["/", "/a0", "/a1", "/a2"]


def test_a_page_that_always_fails_gets_three_tries_and_more_in_the_next_run(collection, serve):
    site = serve(star(2) | {"/a0": Reply("", 500), "/a1": Reply("", 404)})
    assert crawl(collection, site).status.failed == {"HTTP 404": 1, "HTTP 500": 1}
    assert (site.paths.count("/a0"), site.paths.count("/a1")) == (3, 1)
    site.routes["/a0"] = article("mended")
    assert crawl(collection, site).requests == 1
    assert stored(collection, site) == ["/", "/a0"]


def test_a_dead_host_and_a_stalled_one_do_not_hold_up_the_rest(collection, serve):
    with socket.create_server(("127.0.0.1", 0)) as closed:
        dead = f"http://127.0.0.1:{closed.getsockname()[1]}/"
    stalled = serve({"/robots.txt": "", "*": lambda _: time.sleep(30)})
    site = serve(star(20) | {"/": article("front", dead, stalled.url(), *(f"/a{n}" for n in range(20)))})
    result = crawl(collection, site, timeout=1.5, max_pages=23)
    assert result.kept >= 20
    assert "connection refused" in collection.why(dead).reason


def test_nofollow_and_noindex_are_obeyed(collection, serve):
    links = '<a href="/never" rel="external nofollow noopener">x</a><a href="/later" rel=nofollow>x</a>'
    site = serve(
        {
            "/": article("front", "/noindex", "/nofollow", "/header").replace("</ul>", links + "</ul>"),
            "/noindex": article("noindex", "/later", head='<meta name="robots" content="noindex">'),
            "/nofollow": article("nofollow", "/hidden", head='<meta name="robots" content="nofollow">'),
            "/header": Reply(article("header", "/hidden"), headers={"X-Robots-Tag": "none"}),
            "/later": article("later"),
        }
    )
    result = crawl(collection, site)
    assert sorted(site.paths) == ["/", "/header", "/later", "/nofollow", "/noindex"]
    assert stored(collection, site) == ["/", "/later", "/nofollow"]
    assert result.status.skipped == {"nofollow": 2, "noindex": 2}


def test_a_header_goes_to_the_seeds_site_alone_and_is_never_stored(collection, serve):
    other = serve({"/": article("other")})
    site = serve({"/": article("front", "/away", "/logout"), "/away": Reply("", 302, {"Location": other.url()})})
    crawl(collection, site, headers=["X-Token: open-sesame"])
    assert {request.headers["X-Token"] for request in site.log} == {"open-sesame"}
    assert {request.headers["X-Token"] for request in other.log} == {None}
    assert "/logout" not in site.paths
    collection.close()
    assert not any(b"open-sesame" in path.read_bytes() for path in collection.folder.rglob("*") if path.is_file())


def test_the_address_guard_holds_for_links_and_redirects(collection, serve, monkeypatch):
    monkeypatch.setattr("truffler.web.guard.Guard.allows", lambda self, address: str(address) == "127.0.0.1")
    inner = serve({"*": article("inner")}, host="127.0.0.2")
    site = serve({"/": article("front", inner.url(), "/away"), "/away": Reply("", 302, {"Location": inner.url("/x")})})
    result = crawl(collection, site)
    assert inner.log == []
    assert (result.requests, result.status.skipped) == (2, {"private address": 2})


def test_sitemaps_and_feeds_feed_the_frontier_and_sitemaps_are_free(collection, serve):
    site = serve({path: article(path) for path in ("/mapped", "/posted")})
    xml = {"Content-Type": "application/xml"}
    index = f"<sitemapindex><sitemap><loc>{site.url('/sitemap-1.xml')}</loc></sitemap></sitemapindex>"
    site.routes |= robots(f"Sitemap: {site.url('/sitemap-index.xml')}") | {
        "/": page("Front", "Welcome.", head='<link rel="alternate" type="application/rss+xml" href="/feed">'),
        "/sitemap-index.xml": Reply(index, headers=xml),
        "/sitemap-1.xml": Reply(
            f"<urlset><url><loc><![CDATA[{site.url('/mapped')}]]></loc></url></urlset>", headers=xml
        ),
        "/feed": Reply(f"<rss><channel><item><link>{site.url('/posted')}</link></item></channel></rss>", headers=xml),
    }
    result = collection.crawl("birds", seeds=site.url(), **PLAIN)
    assert stored(collection, site) == ["/", "/mapped", "/posted"]
    assert result.requests == 4
    assert collection.document(site.url("/mapped")).via == "sitemap"


def test_a_link_by_a_scheme_that_the_host_does_not_serve_holds_up_no_other(collection, serve):
    site = serve(star(3))
    secure = site.url("/birds").replace("http:", "https:")
    site.routes["/"] = page("Birds", "All about birds.", {secure: "birds", "/a0": "a", "/a1": "b", "/a2": "c"})
    result = crawl(collection, site, strategy="breadth", concurrency=1, sitemaps=False)
    assert (result.stopped, stored(collection, site)) == ("no links left", ["/", "/a0", "/a1", "/a2"])
    assert result.status.skipped == {"scheme not served": 1}


def test_the_longer_crawl_delay_of_a_hosts_two_schemes_holds(collection, serve):
    site = serve({"/": article("front")})
    crawl(collection, site)
    hosts = Hosts(collection._open().database, 0)
    for scheme, text in (("https", b"User-agent: *\nCrawl-delay: 9"), ("http", b"")):
        origin = f"{scheme}://{hosts[0].name}"
        hosts.reached(hosts[0], origin, Robots.from_outcome(Fetched(f"{origin}/robots.txt", 200, (), text)))
    assert hosts[0].crawl_delay == 9
