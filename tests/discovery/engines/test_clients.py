import asyncio
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.sites import Reply, page
from tests.stand_ins import as_json, fields, hit, searxng
from truffler.discovery.api_client import ApiError
from truffler.discovery.engines import brave, mediawiki
from truffler.discovery.engines.client import EngineClient, engine_for
from truffler.discovery.engines.engine import EngineQuery, EngineResult
from truffler.types.errors import TrufflerError, UsageError
from truffler.types.outcome import Fetched
from truffler.types.policy import Policy
from truffler.web.fetcher import Fetcher
from truffler.web.guard import Guard
from truffler.web.settings import FetchSettings


def ask(engine, *queries, **settings):
    policy = Policy().changed({"search_engine": engine, "delay": 0} | settings)

    async def work():
        async with Fetcher(FetchSettings(Guard(allow_private=True), policy.contact)) as fetcher:
            client = EngineClient(policy, "birds", fetcher)
            try:
                return [await client.search(query) for query in queries or [EngineQuery("birds")]]
            except ApiError as error:
                raise client.failure(error) from None

    return asyncio.run(work())


@pytest.fixture
def brave_at(serve, monkeypatch):
    def start(reply):
        site = serve({"/web/search": reply})
        monkeypatch.setattr(brave, "ENDPOINT", site.url("/web/search"))
        monkeypatch.setenv("BRAVE_API_KEY", "key-123")
        return site

    return start


def test_searxng_gets_plain_words_and_gives_only_web_addresses(serve):
    hits = [hit(None), hit("magnet:?xt=1"), hit("http://a.test/x#top", "A", "b"), hit("http://a.test/x"), "junk"]
    site = serve(searxng(lambda _: hits))
    (answer,) = ask(site.url("/search?language=de&q=old"), EngineQuery("!!g :fr <3 birds!"))
    assert answer.results == [EngineResult("http://a.test/x", "A", "b")]
    assert fields(site.log[0]) == {"q": "g fr 3 birds!", "format": "json", "pageno": "1", "language": "de"}


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Reply("", 403), "search.formats"),
        (Reply("", 429, {"Retry-After": 3000}), "left alone for 50 minutes. Its limiter"),
        (as_json({"results": [], "unresponsive_engines": [["bing", "CAPTCHA"]]}), "bing: CAPTCHA"),
        (page("A shop"), "no SearXNG, and has no OpenSearch description"),
    ],
)
def test_a_refusal_names_its_remedy(serve, reply, message):
    with pytest.raises(TrufflerError, match=f"{message}.*--seed"):
        ask(serve({"*": reply}).url())


def test_a_busy_engine_is_asked_again_after_its_pause_and_within_the_limit(serve):
    replies = iter([Reply("", 429, {"Retry-After": 0.3}), as_json({"results": [hit("http://a.test/")]})])
    site = serve({"/search": lambda _: next(replies)})
    assert ask(site.url())[0].results
    assert site.log[1].time - site.log[0].time >= 0.3
    site = serve({"/search": Reply("", 503)})
    with pytest.raises(TrufflerError, match="HTTP 503"):
        ask(site.url(), max_searches=2)
    assert len(site.log) == 2


def test_brave_pages_by_pages_and_keeps_its_limits(brave_at):
    found = {"web": {"results": [{"url": "http://a.test/", "title": "Q&amp;A", "description": "d"}]}}
    limits = {"X_RateLimit_Limit": "1, 0", "X_RateLimit_Remaining": "0, 0", "X_RateLimit_Reset": "0, 99999"}
    site = brave_at(as_json(found | {"query": {"more_results_available": True}}, **limits))
    second, last = ask("Brave", EngineQuery("word " * 80, 1, 20), EngineQuery("birds", 9, 180))
    assert second.results == [EngineResult("http://a.test/", "Q&A", "d")] and second.has_more and not last.has_more
    assert fields(site.log[0]) == {
        "q": "word " * 49 + "word",
        "count": "20",
        "offset": "1",
        "text_decorations": "false",
    }
    assert site.log[0].headers["X-Subscription-Token"] == "key-123"


def test_brave_is_left_alone_once_the_month_is_spent(brave_at):
    site = brave_at(as_json({}, X_RateLimit_Remaining="1, 0", X_RateLimit_Reset="1, 86400"))
    with pytest.raises(TrufflerError, match="quota"):
        ask("brave", EngineQuery("a"), EngineQuery("b"))
    assert len(site.log) == 1


def test_the_key_follows_no_redirect_to_another_host(brave_at, serve):
    other = serve({"*": as_json({})})
    brave_at(Reply("", 302, {"Location": other.url()}))
    with pytest.raises(TrufflerError, match="your key is not sent"):
        ask("brave")
    assert not other.log


def test_mediawiki_titles_become_addresses_at_the_pace_that_a_contact_allows(serve):
    hits = [{"title": "Rüppell's vulture?", "snippet": 'A <span class="searchmatch">bird</span>s &amp; more'}]
    reply = {"continue": {"sroffset": 1}, "query": {"search": hits, "general": {"articlepath": "/read/$1"}}}
    site = serve({"/api.php": as_json(reply)})
    first, _ = ask(site.url("/api.php"), EngineQuery("birds"), EngineQuery("birds", 1, 1), contact="me@example.org")
    assert first.results == [
        EngineResult(site.url("/read/R%C3%BCppell%27s_vulture%3F"), hits[0]["title"], "A birds & more")
    ]
    assert first.has_more and fields(site.log[1])["sroffset"] == "1" and fields(site.log[1])["srwhat"] == "text"
    assert site.log[0].headers["User-Agent"].endswith("(me@example.org)")
    assert all(later.time - sooner.time >= mediawiki.PAUSE_WITH_CONTACT for sooner, later in pairwise(site.log))
    assert engine_for(Policy()).pause == 6


def test_a_mediawiki_error_under_status_200_is_an_error(serve):
    site = serve({"/api.php": as_json({"error": {"code": "ratelimited", "info": "Slow down"}})})
    with pytest.raises(TrufflerError, match=r"Slow down.*--contact"):
        ask(site.url("/api.php"))


@pytest.mark.parametrize(
    ("name", "topic", "host"),
    [
        ("Wikipedia", "birds", "en.wikipedia.org"),
        ("wikipedia:de", "birds", "de.wikipedia.org"),
        ("https://fr.wikipedia.org/wiki/Oiseau", "birds", "fr.wikipedia.org"),
        ("wikipedia", "πουλιά", "el.wikipedia.org"),
        ("localhost:8888", "birds", "localhost:8888"),
        ("https://wikipedia.org.example.org/", "birds", "wikipedia.org.example.org"),
    ],
)
def test_a_name_chooses_the_engine(name, topic, host):
    assert engine_for(Policy(search_engine=name), topic).url.split("/")[2] == host


@pytest.mark.parametrize(
    ("name", "message"),
    [("google", "no search engine 'google'"), ("brave", "BRAVE_API_KEY"), ("http://me:pw@a.test", "holds a login")],
)
def test_an_engine_that_cannot_work_is_wrong_usage(name, message):
    with pytest.raises(UsageError, match=message):
        engine_for(Policy(search_engine=name))


def described(type):
    return (
        '<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/"><ShortName>Library</ShortName>'
        f'<Url type="{type}" template="/find?q={{searchTerms}}&amp;from={{startIndex}}"/></OpenSearchDescription>'
    )


@pytest.mark.parametrize("path", ["/", "/os.xml"])
def test_opensearch_is_found_and_paged_to_its_total(serve, path):
    link = '<link rel="search" type="application/opensearchdescription+xml" href="/os.xml">'
    item = "<item><title>Owls</title><link>http://a.test/owl</link><description>Birds</description></item>"
    feed = f"<rss><channel><os:totalResults>2</os:totalResults>{item}</channel></rss>"
    site = serve({"/": page("Home", head=link), "/os.xml": described("application/rss+xml"), "/find": feed})
    first, second = ask(site.url(path), EngineQuery("a b"), EngineQuery("a b", 1, 1))
    assert first.results == [EngineResult("http://a.test/owl", "Owls", "Birds")]
    assert first.has_more and not second.has_more
    assert site.paths[-2:] == ["/find?q=a%20b&from=1", "/find?q=a%20b&from=2"]


def test_results_that_are_pages_are_read_only_if_robots_txt_allows(serve):
    routes = {"/os.xml": described("text/html"), "/find": page("Found", "", {"/owl": "Owls", "/find?from=9": "Next"})}
    site = serve(routes)
    assert [result.url for result in ask(site.url("/os.xml"))[0].results] == [site.url("/owl")]
    site = serve(routes | {"/robots.txt": "User-agent: *\nDisallow: /find"})
    with pytest.raises(TrufflerError, match=r"robots\.txt"):
        ask(site.url("/os.xml"))
    assert site.paths == ["/os.xml"]


def test_a_page_of_results_is_not_followed_to_where_robots_txt_forbids(serve):
    other = serve({"/robots.txt": "User-agent: *\nDisallow: /", "*": page("Found", "", {"/owl": "Owls"})})
    site = serve({"/os.xml": described("text/html"), "/find": Reply("", 302, {"Location": other.url("/results")})})
    with pytest.raises(TrufflerError, match=r"robots\.txt"):
        ask(site.url("/os.xml"))
    assert other.paths == []


NAMES = [
    "results",
    "query",
    "search",
    "general",
    "articlepath",
    "error",
    "code",
    "url",
    "title",
    "unresponsive_engines",
]
JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=8) | st.just("http://a.test/$1"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(NAMES), inner, max_size=4),
)


@given(JSON, st.sampled_from(["wikipedia", "http://a.test/"]))
def test_json_of_any_shape_gives_results_or_a_plain_error(reply, name):
    fetched = Fetched("http://a.test/", 200, (), as_json(reply).body.encode())
    try:
        answer = engine_for(Policy(search_engine=name)).read(fetched, EngineQuery("birds"))
    except ApiError as error:
        assert "\n" not in str(error)
    else:
        assert all(result.url.startswith("http") for result in answer.results)


@pytest.mark.parametrize(("topic", "code"), [("die Vögel der Alpen", "de"), ("庭の鳥", "jp"), ("birds", None)])
def test_brave_is_told_the_topic_s_language(monkeypatch, topic, code):
    monkeypatch.setenv("BRAVE_API_KEY", "key-123")
    url = engine_for(Policy(search_engine="brave"), topic).task(EngineQuery(topic)).url
    assert url.endswith(f"&search_lang={code}&country=ALL" if code else "text_decorations=false")
