import gzip
import zlib

import pytest

from tests.crawling import article, crawl, prose, star, stored
from tests.sites import Reply, page
from truffler import TrufflerError
from truffler.crawl.revisits import lateness

DAY = 86400


@pytest.fixture
def validating(serve):
    """A site that sends ETags. `bodies` lists the paths whose bodies it has sent."""

    def answer(request):
        reply = site.pages.get(request.path, Reply("", 404))
        if isinstance(reply, Reply):
            return reply
        tag = f'"{zlib.crc32(reply.encode())}"'
        if request.headers["If-None-Match"] == tag:
            return Reply("", 304)
        site.bodies.append(request.path)
        return Reply(reply, headers={"ETag": tag})

    site = serve({"*": answer})
    site.pages, site.bodies = star(4) | {"/robots.txt": "User-agent: *\nDisallow: /private"}, []
    return site


def test_an_unchanged_site_sends_no_body(collection, validating):
    crawl(collection, validating)
    validating.bodies.clear()
    result = collection.refresh(workers=1)
    assert validating.bodies == []
    assert (result.unchanged, result.new, result.changed, result.gone) == (5, [], [], [])
    assert collection.refresh(due=True, workers=1).requests == 0


def test_progress_counts_towards_the_pages_that_are_to_be_asked_for(collection, validating):
    crawl(collection, validating, max_pages=100)
    reports = []
    assert collection.refresh(workers=1, watch=reports.append).requests == 5
    assert {report.budget for report in reports} == {5}


def test_new_changed_and_gone_are_judged_on_the_main_text(collection, validating, cli):
    site = validating
    crawl(collection, site)
    site.pages |= {
        "/a0": page("Article 0", f"{prose(0)} Moas are extinct.", {"/fresh": "fresh"}),
        "/a1": article(1).replace("</main>", "</main><footer>Served at noon</footer>"),
        "/a2": Reply("", 410),
        "/a3": Reply("", 301, {"Location": "/moved"}),
        "/moved": article(3),
        "/fresh": article("fresh"),
    }
    result = collection.refresh(workers=1)
    assert (result.new, result.changed, result.gone) == ([site.url("/fresh")], [site.url("/a0")], [site.url("/a2")])
    assert collection.document(site.url("/a3")).url == site.url("/moved")
    assert [hit.url for hit in collection.search("moas")] == [site.url("/a0")]
    assert f"+{prose(0)} Moas are extinct." in cli("diff", site.url("/a0")).out
    assert collection.why(site.url("/a2")).state == "gone"

    site.pages["/a2"] = article(2)
    assert "0 new, 1 changed, 0 gone" in cli("refresh", "--workers", 1).out
    assert collection.document(site.url("/a2")).gone_at is None


def test_a_failing_page_is_not_gone_and_the_old_queue_is_left_alone(collection, serve):
    site = serve(star(9))
    crawl(collection, site, max_pages=2, strategy="breadth")
    site.routes["/a0"] = Reply("", 403)
    result = collection.refresh(workers=1)
    assert (result.requests, result.failed, result.gone) == (2, [site.url("/a0")], [])
    assert stored(collection, site) == ["/", "/a0"]


def test_a_page_that_changes_often_is_due_sooner():
    assert lateness(30 * DAY, 20, DAY) > 1 > lateness(30 * DAY, 0, DAY)
    assert lateness(3000 * DAY, 0, 91 * DAY) > 1


def test_removed_documents_leave_the_archive_and_are_not_fetched_again(collection, serve, cli):
    other = serve(star(2))
    site = serve(
        star(2) | {"/": article("home", "/a0", "/a1", other.url("/x")), "/a0": page("Secret", "zanzibar plans")}
    )
    other.routes["/x"] = article("x")
    crawl(collection, site)
    assert cli("remove", site.url("/a0"), "--site", other.root).out == "Removed 2 documents.\n"
    archive = b"".join(gzip.decompress(path.read_bytes()) for path in collection.folder.glob("archive/*"))
    assert (archive.count(b"WARC-Type"), b"zanzibar" in archive) == (2, False)
    assert stored(collection, site) == ["/", "/a1"]
    assert not collection.search("zanzibar")
    assert prose(1) in cli("show", site.url("/a1"), "--original").out
    assert crawl(collection, site).requests == 0
    with pytest.raises(TrufflerError, match="no document"):
        collection.remove(site.url("/a0"))


def moved(to, status=301):
    return Reply("", status, {"Location": to})


@pytest.mark.parametrize("fate", [moved("/a1"), Reply("", 404)])
def test_a_document_lives_on_at_its_copy(collection, validating, fate):
    validating.pages["/a1"] = article(0)
    crawl(collection, validating, strategy="breadth", concurrency=1)
    id, _ = collection.document(validating.url("/a0")).id, validating.bodies.clear()
    collection.refresh(workers=1)
    assert validating.bodies == []
    validating.pages["/a0"] = fate
    assert collection.refresh(workers=1).gone == []
    assert collection.document(id).url == validating.url("/a1")


def test_what_was_passed_over_is_taken_once_it_says_something(collection, validating):
    site, hidden = validating, '<meta name="robots" content="noindex">'
    site.pages |= {"/a1": article(0), "/a2": article(2, head=hidden)}
    crawl(collection, site, strategy="breadth", concurrency=1)
    site.pages |= star(4)
    assert sorted(collection.refresh(workers=1).new) == [site.url("/a1"), site.url("/a2")]


def test_mistaken_and_reversed_redirects_are_recovered_from(collection, validating):
    site = validating
    crawl(collection, site)
    site.pages |= {"/parked": page("Buy this domain", prose("parked")), "/login": page("Log in", prose("login"))}
    site.pages |= {"/a0": moved("/parked"), "/a1": moved("/new"), "/new": article(1), "/a2": moved("/login", 302)}
    result = collection.refresh(workers=1)
    assert (result.gone, result.changed) == ([], [])
    assert result.causes == {site.url("/a0"): "parked domain", site.url("/a2"): "login"}
    site.pages |= star(4) | {"/new": moved("/a1")}
    result = collection.refresh(workers=1)
    assert (result.gone, result.failed, result.changed) == ([], [], [])
    assert stored(collection, site) == ["/", "/a0", "/a1", "/a2", "/a3"]


def test_a_text_that_one_page_gives_up_to_another_is_no_duplicate(collection, validating):
    site = validating
    crawl(collection, site)
    for n in range(2):
        site.pages |= {f"/a{n}": article(f"latest {n}", f"/old{n}", f"/mirror{n}")}
        site.pages |= {f"/old{n}": article(n), f"/mirror{n}": article(n)}
    new = collection.refresh(workers=1).new
    assert sorted(collection.document(url).title for url in new) == ["Article 0", "Article 1"]


def test_pages_are_grouped_while_they_have_become_copies(collection, validating):
    site = validating
    crawl(collection, site)

    def originals():
        collection.refresh(workers=1)
        return [collection.document(site.url(f"/a{n}")).duplicate_of for n in range(3)]

    site.pages |= {"/a1": article(0), "/a2": article(0)}
    first = collection.document(site.url("/a0")).id
    assert originals() == [None, first, first]
    site.pages |= {"/a0": article("other")}
    second, third = (collection.document(site.url(path)).id for path in ("/a1", "/a2"))
    assert originals() == ([None, None, second] if second < third else [None, third, None])
    site.pages |= star(4)
    assert originals() == [None, None, None]


def test_a_page_whose_retry_the_budget_cut_off_is_refreshed_next_time(collection, serve):
    site = serve({"/": article("front")})
    crawl(collection, site, sitemaps=False)
    site.routes["/"] = Reply("", 503)
    assert collection.refresh(max_pages=1, workers=1).requests == 1
    site.routes["/"] = article("another front")
    assert collection.refresh(workers=1).changed == [site.url()]


def test_each_refresh_gives_a_failing_page_three_tries(collection, serve):
    site = serve({"/": article("front")})
    crawl(collection, site, sitemaps=False)
    site.routes["/"] = Reply("", 503)
    assert [collection.refresh(workers=1).requests for _ in range(2)] == [3, 3]


def test_a_page_that_moves_to_an_address_left_in_the_queue_stays_the_same_document(collection, serve):
    site = serve({"/": article("front", "/new", "/other")})
    crawl(collection, site, sitemaps=False, max_pages=1)
    id = collection.document(site.url()).id
    site.routes |= {"/new": site.routes["/"], "/": Reply("", 301, {"Location": "/new"})}
    assert collection.refresh(max_pages=9, workers=1).gone == []
    assert (collection.document(site.url("/new")).id, site.paths) == (id, ["/", "/", "/new"])


@pytest.mark.parametrize("narrower", [{"exclude": ["/old"]}, {"include": ["/docs/"]}, {"scope": "path"}])
def test_what_a_later_crawl_ruled_out_is_not_asked_for(collection, serve, narrower):
    front = article("front", "/docs/a", "/old", "/old-copy")
    site = serve({"/docs/": front, "/docs/a": article("a"), "/old": article("old"), "/old-copy": article("a")})
    crawl(collection, site, "/docs/", sitemaps=False, strategy="breadth", concurrency=1)
    crawl(collection, site, "/docs/", **narrower)
    site.routes["/docs/a"] = moved("/old-copy", 308)
    site.log.clear()
    assert collection.refresh(workers=1).failed == []
    assert sorted(site.paths) == ["/docs/", "/docs/a"]
    assert collection.why(site.url("/old")).state == "kept"


def listed(serve):
    """A site with a sitemap and a feed."""
    site = serve({"/": article("front", head='<link rel=alternate type="application/rss+xml" href=/feed>')})
    site.routes |= {"/a": article("a"), "/feed": Reply("<rss><channel><title>News</title></channel></rss>")}
    site.routes["/sitemap.xml"] = sitemap(site, "/a")
    return site


def sitemap(site, path):
    return Reply(f"<urlset><url><loc>{site.url(path)}</loc></url></urlset>", headers={"Content-Type": "text/xml"})


def test_sitemaps_and_feeds_are_not_asked_for_once_they_are_turned_off(collection, serve):
    site = listed(serve)
    crawl(collection, site)
    assert {"/a", "/feed"} <= set(site.paths)
    crawl(collection, site, sitemaps=False)
    site.log.clear()
    collection.refresh(workers=1)
    assert {request.path for request in site.log} == {"/robots.txt", "/", "/a"}
