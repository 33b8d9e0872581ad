import pytest
from hypothesis import given
from hypothesis import strategies as st

from truffler.types.errors import UsageError
from truffler.web.url_patterns import shape, trap_in
from truffler.web.urls import canonical, host_of, key, origin, parse_user_url, resolve, site_of


@pytest.mark.parametrize(
    ("href", "expected"),
    [
        ("barn", "http://a.test/wiki/owls/barn"),
        (" ../x\n.pdf#top ", "http://a.test/wiki/x.pdf"),
        ("/Rates.svc?wsdl", "http://a.test/Rates.svc?wsdl"),
        ("/wiki/Crane_(bird)", "http://a.test/wiki/Crane_(bird)"),
        ("//me:secret@B.test:80/@me", "http://b.test/@me"),
        ("https://bücher.test/é", "https://xn--bcher-kva.test/%C3%A9"),
        ("http://0x7f.1/", "http://127.0.0.1/"),
        ("http://[broken/", None),
        ("javascript:void(0)", None),
        ("file:///notes.txt", None),
        ("/\ud800", None),
        pytest.param("/" + "x" * 8000, None, id="too long"),
    ],
)
def test_links_resolve_as_in_a_browser(href, expected):
    assert resolve(href, "http://a.test/wiki/owls/") == expected


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("example.org", "https://example.org/"),
        (" <HTTP://Example.org/a b> ", "http://example.org/a%20b"),
        ("example.org/wiki/Crane_(bird)", "https://example.org/wiki/Crane_(bird)"),
        ("example.org/a?next=http://b", "https://example.org/a?next=http://b"),
        ("example.org:8080/x", "http://example.org:8080/x"),
        ("example.org:443", "https://example.org/"),
        ("localhost:8000", "http://localhost:8000/"),
        ("127.0.0.1/docs", "http://127.0.0.1/docs"),
        ("[::1]:81", "http://[::1]:81/"),
    ],
)
def test_typed_addresses_get_the_likely_scheme(typed, expected):
    assert parse_user_url(typed) == expected


@pytest.mark.parametrize(
    "typed",
    ["", "coral reefs", "ftp://a.test", "me@a.test", "./seeds.txt", "/tmp/x", "http://", "http//a.test", "C:\\x"],
)
def test_what_is_no_address_is_a_usage_error(typed):
    with pytest.raises(UsageError, match="not a web address"):
        parse_user_url(typed)


def test_the_parts_of_an_address():
    url = "https://www.a.test:8443/x:y?z"
    assert (origin(url), host_of(url), site_of(url)) == ("https://www.a.test:8443", "www.a.test", "a.test")
    assert host_of("http://[::1]:81/") == host_of("http://[::1]/") == "[::1]"
    assert canonical("http://[::1]:81/[x]") == "http://[::1]:81/%5Bx%5D"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("/a?b=1&a=2", "/a?a=2&utm_source=x&b=1&fbclid=9"),
        ("/a/b?x=1", "/a;jsessionid=0A1B.node1/b;JSESSIONID=77?x=1"),
        ("/a", "/a?PHPSESSID=abc"),
        ("/a", "/a?csrf_token=0123456789abcdef&pk_campaign=spring"),
        ("/a.aspx", "/(S(lit3py55t21z5v55vlm25s55))/a.aspx"),
        ("/~me/%C3%A9_(x)", "/%7Eme/%c3%a9_%28x%29"),
        ("/?q=a+b", "/?q=a%20b&"),
    ],
)
def test_spellings_of_one_page_share_a_key(one, other):
    assert key(f"http://a.test{one}") == key(f"http://a.test{other}")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("/a?sid=1", "/a?sid=2"),
        *(
            (f"/a{mark}{name}={'1' * 32}", f"/a{mark}{name}={'2' * 32}")
            for mark in "?;"
            for name in ("sid", "s", "session_id", "sessid", "ref", "source", "utm_zone", "pk_content", "hsa_id")
        ),
        ("/a?session=2019", "/a?session=2020"),
        ("/a/b", "/a%2Fb"),
        ("/a", "/a/"),
        ("/a", "/A"),
        ("/?q=a%26b", "/?q=a&b"),
        ("/?x=1&x=2", "/?x=2&x=1"),
        ("/a;v=1", "/a;v=2"),
    ],
)
def test_different_pages_keep_different_keys(one, other):
    assert key(f"http://a.test{one}") != key(f"http://a.test{other}")


def test_method_and_body_are_part_of_the_key():
    url = "http://a.test/"
    assert len({key(url), key(url, "POST"), key(url, "POST", "q=1"), key(url, "POST", "q=2")}) == 4


@given(st.lists(st.sampled_from([*"/?&=;#@:[]. \\é", "%41", "%2f", "//", "utm_x", "a", "1", "http:"])).map("".join))
def test_whatever_resolves_is_stable_and_can_be_keyed(href):
    url = resolve(href, "https://a.test/b/")
    if url is not None:
        assert resolve(url) == url
        assert canonical(canonical(url)) == canonical(url)
        assert -(2**63) <= key(url) < 2**63
        assert shape(url).startswith(origin(url))
        assert trap_in(url) != ""
