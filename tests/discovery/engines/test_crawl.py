import sys
import time

import pytest

from tests.crawling import wait_until
from tests.sites import Reply, page
from tests.stand_ins import QUICK, as_json, bird, fields, hit, holds, queries, searxng
from truffler.discovery.engines import brave, mediawiki
from truffler.reading.url_lists import read_urls
from truffler.types.errors import TrufflerError, UsageError

LISTING = ("--delay", 0, "--model", "none")
FLAGS = (*LISTING, "--workers", 1)


@pytest.fixture
def web(serve):
    """Pages with no links. The engine gives the owls only to a query that has learned a word from the others."""
    routes = {f"/b{n}": bird(f"b{n}", "Nocturnal.") for n in range(3)} | {"/owl": bird("owl"), "/tax": page("Tax")}
    site = serve(routes, "127.0.0.2")
    first = [hit(site.url("/tax"), "Tax", "Forms"), *(hit(site.url(f"/b{n}")) for n in range(3))]
    engine = serve(searxng(lambda words: [hit(site.url("/owl"))] if "nocturnal" in words else first))
    return site, engine


def test_a_crawl_starts_from_the_engine_learns_a_query_and_can_say_why(cli, web):
    site, engine = web
    printed = cli("crawl", "birds", "--search-engine", engine.url(), "--json", *FLAGS)
    assert sorted(site.paths) == ["/b0", "/b1", "/b2", "/owl"] and printed.json[0]["requests"] == 4
    assert printed.err.count(f"to {engine.root.removeprefix('http://')}.") == 1
    search, result = cli("why", site.url("/owl"), "--json").json[0]["path"]
    assert search["url"].startswith(engine.url("/search?q=")) and result["via"] == "search result"
    assert search["anchor"].startswith("SearXNG: birds") and "nocturnal" in search["anchor"]
    asked = len(engine.log)
    assert cli("refresh", "--json").json[0]["unchanged"] == 4 and len(engine.log) == asked


def test_searches_keep_their_limit_across_an_interruption_and_are_not_repeated(collection, web):
    _, engine = web
    settings = QUICK | {"search_engine": engine.url(), "queries": ["my own"]}
    collection.crawl("birds", max_searches=2, **settings)
    assert queries(engine) == [("my own", 1), ("birds", 1)]
    collection._open().database.execute("update runs set stopped = null")
    collection.crawl(workers=1)
    assert len(engine.log) == 2
    collection.crawl(workers=1)
    assert len(set(queries(engine))) == len(engine.log) == 4


def test_with_no_seed_and_no_network_it_says_to_give_one(cli, serve, looked_up):
    line = cli("crawl", "birds", *FLAGS, status=1).err.splitlines()[-1]
    assert "en.wikipedia.org cannot be used" in line and "--seed" in line
    looked_up.clear()
    cli("crawl", "birds", "--seed", serve({"/": bird("one")}).url(), *FLAGS)
    assert not looked_up


def test_turning_the_engine_off_with_no_seed_is_wrong_usage(collection, looked_up):
    with pytest.raises(UsageError, match="nowhere to start"):
        collection.crawl("birds", search_engine=None, **QUICK)
    assert not looked_up


@pytest.fixture
def wiki(serve, monkeypatch):
    outside = serve({"*": bird("study")}, "127.0.0.2")
    cited = (
        f'<a rel="nofollow" href="{outside.url("/study")}">A study of birds</a><a rel="nofollow" href="/edit">Edit</a>'
    )
    search = as_json({"query": {"search": [{"title": "Small birds", "snippet": "birds"}]}})
    wiki = serve({"/w/api.php": search, "/wiki/Small_birds": bird("wiki").replace("</main>", f"{cited}</main>")})
    monkeypatch.setattr(mediawiki, "WIKIPEDIA", wiki.url("/w/api.php"))
    monkeypatch.setattr(mediawiki, "PAUSE", 0)
    return wiki, outside


def test_with_no_seed_wikipedia_s_references_lead_outward(collection, wiki):
    wiki, outside = wiki
    collection.crawl("birds", allow_private=True, **QUICK)
    assert [step.via for step in collection.why(outside.url("/study")).path] == ["search", "search result", "reference"]
    assert outside.paths == ["/study"] and "/edit" not in wiki.paths
    asked = len(wiki.log)
    collection.crawl(queries=["owls"], search_engine=None, workers=1)
    collection.crawl(workers=1)
    assert len(wiki.log) == asked


def test_an_engine_that_is_only_named_opens_no_private_network(collection, wiki):
    with pytest.raises(TrufflerError, match="loopback address"):
        collection.crawl("birds", **QUICK)
    assert not wiki[0].log


def test_nothing_of_brave_s_is_stored_but_addresses(collection, serve, monkeypatch):
    site = serve({"/b": bird("b")})
    results = [{"url": site.url("/b"), "title": "Birds TITLE-OF-BRAVE", "description": "Birds SNIPPET-OF-BRAVE"}]
    monkeypatch.setattr(brave, "ENDPOINT", serve({"/": as_json({"web": {"results": results}})}).url())
    monkeypatch.setenv("BRAVE_API_KEY", "KEY-OF-BRAVE")
    assert collection.crawl("birds", search_engine="brave", allow_private=True, **QUICK).kept == 1
    assert holds(collection.folder, site.url("/b")) and not holds(collection.folder, "-OF-BRAVE")


def test_an_engine_that_fails_or_finds_nothing_ends_only_a_crawl_with_no_other_start(collection, serve, caplog):
    with pytest.raises(TrufflerError, match='found nothing near "birds"'):
        collection.crawl("birds", search_engine=serve(searxng(lambda _: [])).url(), **QUICK)
    assert collection.status().state == "no start"
    engine, seed = serve({"*": Reply("", 403)}), serve({"/": bird("a")}).url()
    assert collection.crawl("birds", seeds=seed, search_engine=engine.url(), headers="X-Login: me", **QUICK).kept == 1
    assert "X-Login" not in engine.log[0].headers
    assert "goes on without it" in caplog.text and len(engine.log) == 1


def test_with_no_seeds_the_first_results_set_the_scope(collection, serve):
    outside = serve({"*": bird("far")}, "127.0.0.3")
    links = {"/next": "birds", outside.url(): "birds"}
    site = serve({"/": bird("a", links=links), "/next": bird("b"), "/shop": bird("c")}, "127.0.0.2")
    first = [hit(site.url()), hit(site.url("/shop"))]
    engine = serve(searxng(lambda words: first if words == "birds" else [hit(outside.url("/learned"))]))
    collection.crawl("birds", search_engine=engine.url(), scope="domain", exclude=["shop"], **QUICK)
    assert site.paths == ["/", "/next"] and not outside.log
    assert collection.why(outside.url("/learned")).reason == "out of scope"


def test_with_seeds_the_engine_is_asked_for_their_sites(collection, serve):
    site = serve({"*": bird("a")})
    engine = serve(searxng(lambda _: []))
    seeds = [site.url(), "http://www.birds.test/"]
    collection.crawl("birds", seeds=seeds, search_engine=engine.url(), scope="domain", **QUICK)
    assert fields(engine.log[0])["q"] == "birds site:birds.test"


@pytest.fixture
def two_sites(serve):
    rich, poor = (serve({"*": bird(host)}, host) for host in ("127.0.0.2", "127.0.0.3"))
    hits = [hit(poor.url("/x"), "Pets\x1b[2J", "Cats, dogs, fish and birds"), *(hit(rich.url(f"/{n}")) for n in "ab")]
    return rich, poor, serve(searxng(lambda _: [*hits, hit("http://192.168.7.7/"), hit("http://tax.test/", "Tax", "")]))


def test_sites_prints_a_file_of_seeds_with_the_evidence_and_no_private_network(cli, collection, two_sites, tmp_path):
    rich, poor, engine = two_sites
    printed = cli("sites", "birds", "--search-engine", engine.url(), "-o", "-", *LISTING).out
    assert "2 pages near the topic" in printed and 'the query "birds"' in printed and "\x1b" not in printed
    (tmp_path / "sites.txt").write_text(printed)
    assert read_urls(tmp_path / "sites.txt") == [rich.url(), rich.url("/a"), rich.url("/b"), poor.url(), poor.url("/x")]
    assert not rich.log and not collection.folder.exists()


def test_sites_finds_what_wikipedia_cites(cli, wiki):
    wiki, outside = wiki
    found = cli("sites", "birds", "--search-engine", wiki.url("/w/api.php"), "--json", *LISTING).json
    assert {site["url"]: site["evidence"][0]["found_by"] for site in found}[outside.url()] == "cited in Small birds"


def test_the_sites_picked_at_the_prompt_are_searched_deep(cli, collection, two_sites, monkeypatch):
    rich, poor, engine = two_sites
    answers = iter(["7", "2"])
    monkeypatch.setattr("builtins.input", lambda _: next(answers))
    for stream in (sys.stdin, sys.stdout):
        monkeypatch.setattr(stream, "isatty", lambda: True)
    assert "not on the list" in cli("sites", "birds", "--search-engine", engine.url(), *FLAGS).err
    assert "/x" in poor.paths and not rich.log
    assert collection.status().policy["deep"] and collection.status().policy["scope"] == "domain"


def test_results_that_widen_the_scope_do_not_repeat_a_request_under_way(collection, serve):
    def slow(request):
        time.sleep(0.8)
        return bird("slow")

    def results(query):
        if len(queries(engine)) == 1:
            return [hit(site.url())]
        wait_until(lambda: "/slow" in site.paths, seconds=5)
        return [hit(site.url("/known"))]

    site = serve({"/": bird("front", links={"/slow": "birds", "/known": "birds"}), "/slow": slow, "/known": bird("k")})
    engine = serve(searxng(results))
    collection.crawl(
        "birds", search_engine=engine.root, queries=["small birds"], scope="domain", max_pages=300, **QUICK
    )
    assert sorted(site.paths) == ["/", "/known", "/slow"]
