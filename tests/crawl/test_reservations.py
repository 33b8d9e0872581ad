"""What sites reserve in headers, robots.txt and tdmrep.json."""

import json

import pytest

from tests.crawling import article, crawl, star
from tests.sites import Reply
from truffler.types.outcome import Fetched
from truffler.web.reservations import TDMREP_PATH, tdmrep_rules
from truffler.web.robots import Robots

ROBOTS = """User-agent: other
Content-Signal: search=no

User-agent: *
Content-Signal: search=yes, ai-train=no
Content-Usage: train-ai=n
Content-Usage: /a1 train-ai=y
Allow: /
"""
TDMREP = json.dumps([{"location": "/a0$", "tdm-reservation": 0}, {"location": "/a*", "tdm-reservation": 1}])


def reserved(collection, site):
    return {document.url.removeprefix(site.root): document.reservations for document in collection.documents()}


def test_each_page_gets_what_applies_to_it_and_keeps_that_when_it_changes(collection, serve):
    with_header = Reply(article(0), headers={"Content-Usage": "search=n, bots=y"})
    site = serve(star(2) | {"/a0": with_header, "/robots.txt": ROBOTS, TDMREP_PATH: TDMREP})
    expected = {
        "/": ["ai-train=no", "train-ai=n"],
        "/a0": ["ai-train=no", "search=n", "train-ai=n"],
        "/a1": ["ai-train=no", "tdm-reservation"],
    }
    crawl(collection, site)
    assert reserved(collection, site) == expected
    site.routes["/a1"] = article(1, "/a0")
    collection.refresh()
    assert reserved(collection, site) == expected
    assert [request.path for request in site.log].count(TDMREP_PATH) == 1


@pytest.mark.parametrize(("robots", "asked"), [("", 0), (ROBOTS, 1)], ids=["no sign", "reserves in robots.txt"])
def test_the_request_stays_within_the_budget_and_a_refresh_makes_up_for_it(collection, serve, robots, asked):
    site = serve(star(9) | {"/robots.txt": robots, TDMREP_PATH: '[{"location": "/", "tdm-reservation": 1}]'})
    crawl(collection, site, max_pages=5, sitemaps=False)
    paths = [request.path for request in site.log]
    assert (len(paths), paths.count(TDMREP_PATH)) == (1 + 5, asked)
    collection.refresh()
    assert all("tdm-reservation" in uses for uses in reserved(collection, site).values())


def test_an_added_page_gets_its_site_s_reservations(collection, serve):
    site = serve(star(2) | {"/robots.txt": ROBOTS, TDMREP_PATH: TDMREP})
    collection.add(site.url("/a1"), model="none", workers=1)
    assert reserved(collection, site) == {"/a1": ["ai-train=no", "tdm-reservation"]}


def test_a_usage_line_ends_no_group():
    robots = Robots.parse(b"User-agent: *\nContent-Signal: ai-train=no\nUser-agent: other\nDisallow: /x")
    assert not robots.allows("https://a.org/x") and robots.usage == [("signal", "ai-train=no")]


@pytest.mark.parametrize("body", [b"<html>", b"null", b'[1, {"location": 2}]', b"[" * 99_999], ids=len)
def test_a_reply_that_is_no_tdmrep_file_has_no_rules(body):
    assert tdmrep_rules(Fetched("https://a.org/", 200, (), body)) == []
