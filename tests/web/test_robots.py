import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.sites import Reply
from tests.web.fetching import fetch, raw
from truffler.web.robots import Robots, header_directives

CLOSED = "User-agent: *\nDisallow: /\n"
OURS = "User-agent: Truffler/1.0\nAllow: /\n"


@pytest.fixture
def served(serve):
    return lambda route, **settings: Robots.from_outcome(fetch(serve({"*": route}).url("/robots.txt"), **settings))


@pytest.mark.parametrize(
    ("body", "allowed"),
    [
        (CLOSED.encode("utf-8-sig"), False),
        (CLOSED.encode("utf-16"), False),
        (CLOSED.replace("\n", "\r"), False),
        (Reply(gzip.compress(CLOSED.encode()), headers={"Content-Encoding": "gzip"}), False),
        (CLOSED + OURS, True),
        (OURS + CLOSED, True),
        (CLOSED + "User-agent: truffler\nDisallow:", True),
        (CLOSED + "User-agent: truffle\nAllow: /", False),
        ("User-agent: truffler\nNoindex: /x\n\nUser-agent: other\nDisallow: /", False),
        ("User-agent: *\nDisallow: /\nAllow: /p*e$", True),
        (b"# caf\xe9 \x85\nuser agent : *\ndisallow /page # why", False),
        ("<html>Not found</html>", True),
        ("", True),
    ],
)
def test_the_file_is_read_as_sites_write_it(served, body, allowed):
    assert served(body).allows("http://a.test/page") is allowed


@pytest.mark.parametrize("status", [401, 403, 404, 410])
def test_a_missing_file_allows_everything(served, status):
    assert served(Reply(CLOSED, status)).allows("http://a.test/page")


@pytest.mark.parametrize("route", [Reply("", 429), Reply("", 500), Reply("", 503), raw(b""), raw(b"nonsense\r\n\r\n")])
def test_an_unreachable_file_allows_nothing_yet(served, route):
    assert served(route) is None


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_huge_file_is_read_from_its_start(served, pack):
    comment = "#" * 1023 + "\n"
    body = "User-agent: *\n" + comment * 500 + "Disallow: /early\n" + comment * 3000 + "Disallow: /late\n"
    robots = served(pack(body.encode()), max_bytes=1000)
    assert (robots.allows("http://a.test/early"), robots.allows("http://a.test/late")) == (False, True)


def test_delay_and_sitemaps(served):
    robots = served(
        "Sitemap: https://a.test/1.xml\nUser-agent: slow\nCrawl-delay: 99\n\nUser-agent: *\nCrawl-delay: 0.5\n"
        "Crawl-delay: never\nSitemap: /2.xml\nSitemap: https://a.test/1.xml"
    )
    assert robots.delay == 0.5
    assert [url.rpartition("/")[2] for url in robots.sitemaps] == ["1.xml", "2.xml"]
    assert Robots.allow_all().delay is None


def test_a_rule_in_a_legacy_encoding_matches_its_own_bytes():
    assert not Robots.parse(b"User-agent: *\nDisallow: /caf\xe9").allows("http://a.test/caf%E9")


@given(st.lists(st.sampled_from([b"User-agent:*\n", b"Disallow:", b"Crawl-delay:", b"\n", b"/*$"]) | st.binary()))
def test_any_bytes_parse(parts):
    assert Robots.parse(b"".join(parts)).allows("http://a.test/robots.txt")


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["NoIndex, nofollow"], {"noindex", "nofollow"}),
        (["none"], {"noindex", "nofollow"}),
        (["otherbot: noindex, nofollow", "noarchive"], {"noarchive"}),
        (["otherbot: noindex, truffler: nofollow, nosnippet"], {"nofollow", "nosnippet"}),
        (["max-image-preview: none, noarchive"], {"noarchive"}),
        (["unavailable_after: Friday, 25 Nov 2099 15:00:00 GMT, nofollow"], {"nofollow"}),
        (["index, follow"], set()),
    ],
)
def test_header_directives(values, expected):
    assert header_directives(values) == expected
