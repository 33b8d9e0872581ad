import time

import pytest

from tests.crawling import PLAIN, article, crawl, star, stored, tree
from tests.sites import Reply
from truffler import UsageError


def test_the_page_budget_is_exact_and_a_second_run_gets_a_new_one(collection, serve):
    site = serve(star(200))
    result = crawl(collection, site, max_pages=10)
    assert (result.stopped, result.requests, len(site.paths)) == ("max pages", 10, 10)
    collection.crawl(workers=1)
    assert len(site.paths) == len(set(site.paths)) == 20


def test_redirects_and_retries_are_charged(collection, serve):
    routes = {f"/a{n}": Reply("", 302, {"Location": f"/b{n}"}) for n in range(20)}
    site = serve(star(20) | routes | {"*": Reply("", 500), "/robots.txt": Reply("", 404)})
    crawl(collection, site, max_pages=9, sitemaps=False)
    assert len(site.paths) == 9


def test_a_crawl_ends_when_the_links_run_out(collection, serve):
    result = crawl(collection, serve(star(3)), max_pages=100)
    assert (result.stopped, result.requests, result.kept) == ("no links left", 4, 4)


def test_a_depth_limit_holds_and_can_be_raised(collection, serve):
    site = serve(tree(40))
    crawl(collection, site, "/t0", max_depth=1)
    assert sorted(site.paths) == ["/t0", "/t1", "/t2", "/t3"]
    assert collection.why(site.url("/t4")).reason == "too deep"
    crawl(collection, site, "/t0", max_depth=2)
    assert len(site.paths) == len(set(site.paths)) == 13


def test_a_shorter_way_found_late_brings_pages_within_the_depth_limit(collection, serve):
    links = {
        "/": ["/long1", "/short"],
        "/long1": ["/long2"],
        "/long2": ["/x"],
        "/short": ["/x"],
        "/x": ["/y"],
        "/y": [],
    }
    site = serve({path: article(path, *targets) for path, targets in links.items()})
    crawl(collection, site, max_depth=3, strategy="depth", concurrency=1)
    assert site.paths == ["/", "/long1", "/long2", "/x", "/short", "/y"]


def test_breadth_first_takes_a_level_at_a_time(collection, serve):
    site = serve(tree(13))
    crawl(collection, site, "/t0", strategy="breadth", concurrency=1)
    assert site.paths == [f"/t{n}" for n in range(13)]


def test_each_host_has_its_own_limit(collection, serve):
    sites = [serve(star(10)), serve(star(10))]
    result = collection.crawl("birds", seeds=[site.url() for site in sites], max_pages_per_host=4, **PLAIN)
    assert [len(site.paths) for site in sites] == [4, 4]
    assert result.status.skipped["host limit reached"] == 14


def test_the_folder_stays_within_the_storage_limit(collection, serve):
    result = crawl(collection, serve(star(300)), max_storage="700kB")
    collection.close()
    assert result.stopped == "max storage"
    assert 350_000 < sum(path.stat().st_size for path in collection.folder.rglob("*") if path.is_file()) <= 700_000


def test_the_log_of_a_running_crawl_keeps_in_step_with_the_storage_limit(collection, serve):
    log, sizes = collection.folder / "collection.db-wal", []

    def answer(request):
        sizes.append(log.stat().st_size)
        return article(request.path, f"/a{len(sizes)}")

    site = serve({"*": answer, "/robots.txt": Reply("", 404)})
    assert crawl(collection, site, max_storage="2MB", max_pages=60, sitemaps=False, skip_traps=False).requests == 60
    assert max(sizes) < 1_500_000


def test_the_time_limit_does_not_wait_for_a_stalled_reply(collection, serve):
    site = serve({"/": article("front", "/slow"), "/slow": lambda _: time.sleep(50)})
    result = crawl(collection, site, max_time="4s")
    assert result.stopped == "max time"
    assert collection.why(site.url("/slow") if result.kept else site.url()).state == "queued"


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, ["/blog/post", "/docs/a.pdf.html", "/docs/b", "/docs/index.html", "other"]),
        ({"scope": "domain"}, ["/blog/post", "/docs/a.pdf.html", "/docs/b", "/docs/index.html"]),
        ({"scope": "path", "exclude": ["*.pdf"]}, ["/docs/b", "/docs/index.html"]),
        ({"include": [r"/(blog|news)/"]}, ["/blog/post", "/docs/index.html"]),
    ],
)
def test_scope_and_patterns_choose_what_is_followed(collection, serve, settings, expected):
    other = serve({"/": article("other")})
    start = article("start", "/docs/a.pdf.html", "b", "/blog/post", other.url())
    site = serve(
        {"/docs/index.html": start} | {path: article(path) for path in ("/docs/a.pdf.html", "/docs/b", "/blog/post")}
    )
    crawl(collection, site, "/docs/index.html", **settings)
    assert sorted(site.paths) + ["other"] * len(other.paths) == expected


def test_a_policy_file_is_outranked_by_keywords_and_remembered(collection, serve, tmp_path):
    site, file = serve(star(9)), tmp_path / "policy.toml"
    file.write_text('[Limits]\r\nMax-Pages = 2\r\nexclude = "/a0"\r\n', encoding="utf-16", newline="")
    crawl(collection, site, policy_file=file, max_pages=3)
    collection.crawl(max_pages=None, workers=1)
    assert stored(collection, site) == ["/", *(f"/a{n}" for n in range(1, 9))]


def test_a_misspelt_setting_is_refused_before_anything_is_made(collection, serve):
    with pytest.raises(UsageError, match="Did you mean max_pages"):
        crawl(collection, serve({}), max_page=3)
    assert not collection.folder.exists()


@pytest.mark.parametrize("seed", ["/", "/moved"])
def test_a_later_seed_brings_back_what_was_out_of_scope(collection, serve, seed):
    other = serve(star(2), host="127.0.0.2")
    moved = Reply("", 301, {"Location": other.url()})
    site = serve({"/": article("first", other.url(), other.url("/a0")), "/moved": moved})
    crawl(collection, site, scope="domain")
    assert other.log == []
    crawl(collection, other if seed == "/" else site, seed)
    assert sorted(other.paths) == ["/", "/a0", "/a1"]


def test_a_seed_is_fetched_though_the_run_that_named_it_never_began(collection, serve):
    site = serve({"/": article("first"), "/second": article("second")})
    crawl(collection, site)
    with pytest.raises(UsageError, match="not a scheduler's address"):
        crawl(collection, site, "/second", cluster="nowhere")
    collection.crawl(workers=1)
    assert site.paths == ["/", "/second"]
