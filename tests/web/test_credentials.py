import json
import pickle

import pytest

from tests.sites import Reply
from tests.web.fetching import fetch_all
from truffler.types.errors import UsageError
from truffler.types.task import Task
from truffler.web.credentials import Credentials
from truffler.web.fetcher import FetchSettings

NETSCAPE = """# Netscape HTTP Cookie File

#HttpOnly_.a.test\tTRUE\t/\tFALSE\t0\twide\t1
a.test\tFALSE\t/docs\tTRUE\t99999999999\tnarrow\tx y
a.test\tFALSE\t/\tFALSE\t1000\told\t3
a.test\tFALSE\t/\tFALSE\t0\t\tnameless
"""
EXPORTED = [
    {"domain": ".a.test", "hostOnly": False, "name": "wide", "value": "1", "expires": -1},
    {"domain": "a.test", "path": "/docs", "secure": True, "name": "narrow", "value": "x y"},
    {"domain": "a.test", "name": "old", "value": "3", "expirationDate": 1000.5},
]


def load(tmp_path, data, **options):
    (tmp_path / "jar").write_bytes(data)
    return Credentials.load(cookie_file=tmp_path / "jar", **options)


@pytest.mark.parametrize(
    "data",
    [
        NETSCAPE.encode(),
        NETSCAPE.replace("\n", "\r\n").encode("utf-16"),
        NETSCAPE.rpartition("a.test")[0].replace("\t", "    ").lower().encode("utf-8-sig"),
        NETSCAPE.replace("\t0\t", "\t\t").encode(),
        json.dumps(EXPORTED).encode(),
        json.dumps({"cookies": [*EXPORTED, 7]}).encode(),
    ],
)
def test_cookies_go_only_where_they_say(tmp_path, data):
    cookies_for = load(tmp_path, data).cookies_for
    assert cookies_for("https://a.test/docs/x?y") == (("wide", "1"), ("narrow", "x y"))
    for url in ("http://a.test/docs/x", "https://a.test/docs2", "https://www.a.test/docs"):
        assert cookies_for(url) == (("wide", "1"),)
    assert cookies_for("https://nota.test/") == cookies_for("https://a.test.b.test/") == ()


@pytest.mark.parametrize("data", [b"", b"login=secret", b"[{", b"SQLite format 3\x00\xff", b"[[]]"])
def test_a_file_without_cookies_is_refused_without_quoting_it(tmp_path, data):
    with pytest.raises(UsageError, match=r"holds no cookies|not valid JSON") as error:
        load(tmp_path, data)
    assert "secret" not in str(error.value)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UsageError, match="nowhere"):
        Credentials.load([], tmp_path / "nowhere", [])


@pytest.mark.parametrize("header", ["Bearer secret", "X: secret\r\nY: 1", "Host: secret"])
def test_a_bad_header_is_refused_without_quoting_it(header):
    with pytest.raises(UsageError) as error:
        Credentials.load([header], None, ["https://a.test/"])
    assert "secret" not in str(error.value)


def test_headers_follow_a_seed_to_https_but_never_back():
    assert Credentials.load(["X: 1"], None, ["http://a.test/"]).headers_for("https://a.test/") == (("X", "1"),)
    assert Credentials.load(["X: 1"], None, ["https://a.test/"]).headers_for("http://a.test/") == ()


def test_secrets_reach_their_own_site_and_nothing_else(serve, tmp_path):
    site = serve({"/": Reply("hello", headers={"Set-Cookie": "login=secret2"})})
    other = serve({"/": "hello"}, host="127.0.0.2")
    jar = b"127.0.0.1\tFALSE\t/\tFALSE\t0\tlogin\tsecret"
    credentials = load(tmp_path, jar, headers=["X-Key: secret", "Cookie: typed=1"], seeds=[site.url()])
    settings = pickle.loads(pickle.dumps(FetchSettings(credentials=credentials)))
    tasks = [site.url(), Task(site.url(), cookies=(("login", "newer"),)), other.url()]
    page, *_ = fetch_all(tasks, credentials=settings.credentials)
    assert [request.headers["Cookie"] for request in site.log] == ["typed=1; login=secret", "typed=1; login=newer"]
    assert site.log[0].headers["X-Key"] == "secret"
    assert "secret" not in f"{other.log[0].headers} {page.headers} {settings}"
