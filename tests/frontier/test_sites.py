"""What counts as one site, for the scope and for the delay."""

from ipaddress import ip_address

import pytest

from tests.crawling import PLAIN, article
from truffler.frontier.url_filter import UrlFilter
from truffler.types.policy import Policy
from truffler.upkeep.deletion import site_named
from truffler.web import guard, resolver
from truffler.web.politeness import Politeness


@pytest.mark.parametrize(
    ("seed", "inside", "outside"),
    [
        ("www.gov.uk", "www.gov.uk gov.uk assets.www.gov.uk", "camden.gov.uk www.camden.gov.uk"),
        ("gov.uk", "gov.uk www.gov.uk", "camden.gov.uk"),
        ("a.github.io", "a.github.io docs.a.github.io", "b.github.io github.io"),
        ("docs.example.org", "docs.example.org v2.docs.example.org", "example.org blog.example.org"),
        ("www.example.co.uk", "example.co.uk a.b.example.co.uk", "other.co.uk myexample.co.uk example.co.uk:81"),
        ("amazonaws.com", "docs.amazonaws.com", "someone.s3.amazonaws.com"),
        ("example.org:81", "docs.example.org:81", "docs.example.org"),
        ("192.0.2.1", "192.0.2.1", "198.0.2.1 [2001:db8::1]"),
    ],
)
def test_a_domains_scope_ends_where_another_owner_begins(seed, inside, outside):
    url_filter = UrlFilter(Policy(scope="domain"))
    url_filter.add_root(f"https://{seed}/")
    hosts = f"{inside} {outside}".split()
    assert [host for host in hosts if not url_filter.refusal(f"https://{host}/a", "link", 1)] == inside.split()


@pytest.mark.parametrize(
    ("asked", "other", "waits"),
    [
        ("a.example.co.uk", "b.example.co.uk", True),
        ("example.org", "www.example.org", True),
        ("www.gov.uk", "camden.gov.uk", False),
        ("a.github.io", "b.github.io", False),
        ("example.org", "example.org:81", False),
        ("192.0.2.1", "198.0.2.1", False),
        ("[2001:db8::1]", "[2001:db8::2]", False),
    ],
)
def test_only_the_hosts_of_one_site_share_the_delay(asked, other, waits):
    politeness = Politeness(60)
    politeness.sending(politeness.host_of(f"https://{asked}/"))
    assert (politeness.seconds_until_free(politeness.host_of(f"https://{other}/")) > 0) == waits


def test_subdomains_are_paced_together_and_each_has_its_own_robots_txt(collection, serve, monkeypatch):
    for module in (guard, resolver):
        monkeypatch.setattr(module, "addresses_of", lambda _: [ip_address("127.0.0.1")])
    site = serve({})
    a, b, c = (site.url().replace("127.0.0.1", f"{name}.birds.test") for name in "abc")
    site.routes |= {
        "/": lambda request: article(request.headers["Host"], b, c),
        "/robots.txt": lambda request: "User-agent: *\nDisallow: /" if request.headers["Host"][0] == "c" else "",
    }
    collection.crawl("birds", seeds=a, **PLAIN | {"delay": 0.3, "sitemaps": False})
    asked = sorted(request.headers["Host"][0] + request.path for request in site.log)
    files = ["/", "/.well-known/tdmrep.json", "/robots.txt"]
    assert asked == [*(name + file for name in "ab" for file in files), "c/robots.txt"]
    assert site.log[-1].time - site.log[0].time >= 6 * 0.3


def test_a_site_to_remove_never_widens_to_a_public_suffix():
    assert [site_named(name) for name in ("www.gov.uk", "www.example.org")] == ["www.gov.uk", "example.org"]
