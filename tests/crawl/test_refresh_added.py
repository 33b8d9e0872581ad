import pytest

from tests.crawling import article, crawl, prose, star
from tests.sites import Reply
from truffler import TrufflerError

QUICK = {"delay": 0, "workers": 1}


def add(collection, site, *paths, **options):
    """Each from a run of its own, since one run waits a second between requests."""
    for path in paths:
        collection.add(site.url(path), model="none", workers=1, **options)


def test_added_pages_are_refreshed_without_a_topic_or_a_crawl(collection, serve):
    site = serve({f"/{name}": article(name, "/link") for name in ("same", "edited", "gone", "broken")})
    add(collection, site, *site.routes)
    before = site.routes["/gone"]
    site.routes |= {
        "/same": article("same", "/link", head="<meta name=nonce content=2>"),
        "/edited": article("rewritten"),
        "/gone": Reply("", 410),
        "/broken": Reply("", 500),
    }
    assert collection.refresh(due=True, **QUICK).requests == 0
    result = collection.refresh(**QUICK)
    assert (result.changed, result.gone, result.failed) == tuple([site.url(p)] for p in ("/edited", "/gone", "/broken"))
    assert (result.new, result.unchanged, result.requests) == ([], 1, 6)  # The broken page is tried three times.
    assert "/link" not in site.paths
    assert len(collection.search.matching("rewritten")) == 1
    site.routes["/broken"] = article("broken", "/link")
    assert collection.refresh(due=True, **QUICK).requests == 1
    site.routes["/gone"] = before
    assert collection.refresh(**QUICK).changed == [site.url("/gone")]


def test_beside_a_crawl_they_keep_their_options_and_share_the_budget(collection, serve):
    def parts(name):
        return f"<title>Parts</title><p id=wanted>{prose(name)}<p>{prose('aside')}"

    crawled, site = serve(star(2)), serve({"/": parts("old"), "/new": parts("new")})
    crawl(collection, crawled)
    add(collection, site, "/", select="#wanted")
    site.routes["/"] = Reply("", 301, {"Location": "/new"})
    assert collection.refresh(max_pages=1, **QUICK).failed == []
    assert site.paths == ["/", "/"]
    result = collection.refresh(**QUICK)
    assert (result.changed, result.unchanged) == ([site.url()], 3)
    assert collection.document(site.url()).text == prose("new")


def test_an_added_page_is_asked_for_with_its_validators(collection, serve):
    def reply(request):
        is_known = request.headers.get("If-None-Match") == tag
        sent.append(not is_known)
        return Reply("", 304) if is_known else Reply(article(tag), headers={"ETag": tag})

    tag, sent, site = '"one"', [], serve({"/": reply})
    add(collection, site, "/")
    assert collection.refresh(**QUICK).unchanged == 1
    tag = '"two"'
    assert collection.refresh(**QUICK).changed == [site.url()]
    assert sent == [True, False, True]


def test_a_block_page_that_crawled_pages_meet_does_not_replace_an_added_one(collection, serve):
    site = serve(star(4) | {"/added": article("added")})
    crawl(collection, site)
    add(collection, site, "/added")
    site.routes |= dict.fromkeys(site.routes, article("stand-in"))
    result = collection.refresh(**QUICK)
    assert (result.changed, len(result.failed)) == ([], 6)


def test_files_alone_are_nothing_to_refresh(collection, tmp_path):
    (note := tmp_path / "note.txt").write_text("Kiwi cannot fly.")
    collection.add(note, model="none", workers=1)
    with pytest.raises(TrufflerError, match="add them again"):
        collection.refresh()
