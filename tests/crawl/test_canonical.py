"""A page is stored under its canonical URL, whichever alias or copy comes first."""

import pytest

from tests.crawling import article, crawl, prose, stored
from tests.sites import Reply, page
from tests.upkeep.test_check import garble_table
from truffler.ingest.aliases import move_to_canonical
from truffler.ingest.parse import PageParser
from truffler.store import warc
from truffler.store.urls import BulkUrlLookup
from truffler.types.errors import TrufflerError

IN_ORDER = {"strategy": "breadth", "concurrency": 1, "sitemaps": False}
SWAN = prose("swan", 200)


def names(url):
    return f'<link rel="canonical" href="{url}">'


def wiki_redirect(title, text):
    script = f'<script>RLCONF={{"wgInternalRedirectTargetUrl":"/wiki/{title}"}}</script>'
    return page(title, text, head=script + names(f"/wiki/{title}"))


def wiki():
    return {
        "/": article("front", "/wiki/Cob", "/next"),
        "/next": article("next", "/wiki/Swan", "/wiki/Pen"),
        "/wiki/Swan": page("Swan", SWAN),
        **dict.fromkeys(["/wiki/Cob", "/wiki/Pen", "/wiki/Swans"], wiki_redirect("Swan", SWAN)),
    }


def test_a_wiki_redirect_is_stored_as_its_target_which_then_costs_no_request(collection, serve):
    site = serve(wiki())
    crawl(collection, site, **IN_ORDER)
    assert stored(collection, site) == ["/", "/next", "/wiki/Swan"]
    assert site.paths == ["/", "/wiki/Cob", "/next", "/wiki/Pen"]
    trace = collection.why(site.url("/wiki/Pen"))
    assert (trace.url, trace.state) == (site.url("/wiki/Swan"), "kept")

    site.log.clear()
    result = collection.refresh()
    assert (sorted(site.paths), result.unchanged) == (["/", "/next", "/wiki/Swan"], 3)

    collection.remove(site.url("/wiki/Cob"))
    with pytest.raises(TrufflerError, match="cannot be read: removed"):
        crawl(collection, site, "/wiki/Swans")
    assert stored(collection, site) == ["/", "/next"]


def test_a_marked_redirect_that_respells_a_stored_title_is_not_requested(collection, serve):
    links = "".join(f'<a class="mw-redirect" href="/wiki/{title}">x</a>' for title in ("Swans", "Swanning"))
    front = article("front", "/wiki/Swan").replace("</ul>", f"</ul>{links}")
    site = serve(wiki() | {"/": front, "/wiki/Swanning": wiki_redirect("Idling", prose("idling"))})
    crawl(collection, site, **IN_ORDER)
    assert site.paths == ["/", "/wiki/Swan", "/wiki/Swanning"]
    assert stored(collection, site) == ["/", "/wiki/Idling", "/wiki/Swan"]
    alias, swan = site.url("/wiki/Swans"), collection.document(site.url("/wiki/Swan"))
    assert collection.why(alias).state == "skipped" and collection.document(alias).id == swan.id
    with pytest.raises(TrufflerError, match="no document"):
        collection.remove(alias)
    assert collection.topic.mark(alias, keep=False).marked == [swan.id]


@pytest.mark.parametrize(
    "copy",
    [page("Swan", SWAN, head=names("/swan")), page("Swan", SWAN[:700], head=names("/swan")), page("Swan", SWAN)],
    ids=["alias", "excerpt", "copy without a canonical link"],
)
def test_a_document_moves_from_a_copy_with_its_mark_and_notes(collection, serve, copy):
    routes = {"/": article("front", "/copy", "/next"), "/next": article("next", "/swan"), "/copy": copy}
    site = serve(routes | {"/swan": page("Swan", SWAN, head=names("/swan"))})
    crawl(collection, site, max_pages=2, **IN_ORDER)
    id = collection.document(site.url("/copy")).id
    collection.topic.mark(id, keep=False)
    crawl(collection, site, max_pages=9, **IN_ORDER)
    assert stored(collection, site) == ["/", "/next", "/swan"]
    moved = collection.document(site.url("/copy"))
    assert (moved.id, moved.url, moved.mark, moved.score, SWAN in moved.text) == (id, site.url("/swan"), False, 0, True)
    assert collection.why(site.url("/swan")).page_signals[0].reason == "your mark"
    site.log.clear()
    collection.refresh()
    assert sorted(site.paths) == ["/", "/next", "/swan"]


def test_a_claim_is_checked_at_once_until_its_kind_is_proven(collection, serve):
    routes = {f"/a{n}": article(n, head=names(f"/a{n}")) for n in range(8)}
    routes["/"] = article("front", *(f"/a{n}?ref=home" for n in range(7)), "/a7?utm_source=home")
    site = serve(routes)
    crawl(collection, site, **IN_ORDER)
    assert stored(collection, site) == sorted(routes)
    assert len(site.paths) == 1 + 8 + 3


def test_a_canonical_link_that_the_content_contradicts_is_ignored(collection, serve):
    parts = {f"/swan?page={n}": page("Swan", prose(n, 99), head=names("/swan")) for n in (2, 3)}
    broken = {f"/b{n}": article(f"b{n}", head=names(f"/gone{n}")) for n in range(7)}
    routes = {"/shop": article("shop", *parts, *broken, head=names("/")), "/": article("front")} | parts | broken
    site = serve(routes | {"/swan": page("Swan", SWAN)})
    crawl(collection, site, "/shop", **IN_ORDER)
    assert stored(collection, site) == sorted([*routes, "/swan"])
    assert sum(path.startswith("/gone") for path in site.paths) == 5  # Three more than the two that were there.


def test_a_site_can_give_its_copy_to_another_but_take_neither_its_url_nor_its_document(collection, serve):
    real = serve({"/owl": article("owl"), "/swan": page("Swan", SWAN), "/tern": article("tern")})
    forged = wiki_redirect("Swan", f"{SWAN} {prose('spam')}").replace('href="/wiki/Swan', f'href="{real.url("/swan")}')
    other = serve(
        {
            "/": article("front", real.url("/owl"), "/forged", "/tern", "/next"),
            "/next": article("next", "/owl"),
            "/owl": article("owl", head=names("/owl")),
            "/forged": forged,
            "/tern": article("tern", head=names(real.url("/tern"))),
        },
        host="127.0.0.2",
    )
    crawl(collection, other, scope="web", **IN_ORDER)
    urls = {*map(other.url, ("/", "/next", "/forged")), *map(real.url, ("/owl", "/swan", "/tern"))}
    assert {document.url for document in collection.documents()} == urls
    assert prose("spam") not in collection.document(real.url("/swan")).text


def test_a_shortlink_costs_no_request_and_a_file_names_its_url_in_a_header(collection, serve):
    text = Reply(
        SWAN, headers={"Content-Type": "text/plain", "Link": '</s.css>; rel=preload, </a.txt>; rel="canonical"'}
    )
    post = article("post", "/?p=7", "/get?id=1", head='<link rel="shortlink" href="/?p=7">')
    site = serve({"/post": post, "/get": text, "/a.txt": text})
    crawl(collection, site, "/post", **IN_ORDER)
    assert site.paths == ["/post", "/get?id=1", "/a.txt"]
    assert stored(collection, site) == ["/a.txt", "/post"]
    assert collection.document(site.url("/?p=7")).url == site.url("/post")


def test_a_stored_page_that_has_become_a_wiki_redirect_moves_in_a_refresh(collection, serve):
    site = serve(wiki() | {"/wiki/Cob": page("Swan", SWAN), "/next": article("next")})
    crawl(collection, site)
    id = collection.document(site.url("/wiki/Cob")).id
    site.routes["/wiki/Cob"] = wiki_redirect("Swan", SWAN)
    result = collection.refresh()
    assert (collection.document(id).url, result.gone, result.new) == (site.url("/wiki/Swan"), [], [])


def test_a_stored_alias_is_moved_without_a_request(collection, serve, monkeypatch):
    site = serve(wiki() | {"/next": article("next")})
    with monkeypatch.context() as patch:
        patch.setattr("truffler.crawl.canonical.CanonicalUrls._is_sure", lambda *_: False)
        patch.setattr("truffler.crawl.canonical.CanonicalUrls.check_claim", lambda *_: None)
        crawl(collection, site)
    id = collection.document(site.url("/wiki/Cob")).id
    collection.topic.mark(id, keep=True)
    store = collection._open()
    reading = PageParser("none").read(warc.unpack(store.archive.record(id)).payload)
    with store.database.transaction():
        assert move_to_canonical(store, id, reading, BulkUrlLookup(store.database))
    trace = collection.why(site.url("/wiki/Cob"))
    assert (trace.url, trace.document, trace.page_signals[0].reason) == (site.url("/wiki/Swan"), id, "your mark")
    assert collection.refresh().unchanged == 3


def test_an_added_wiki_redirect_is_its_target(collection, serve):
    site = serve(wiki())
    collection.add(site.url("/wiki/Cob"), model="none", workers=1)
    assert stored(collection, site) == ["/wiki/Swan"]


def test_a_document_that_is_rebuilt_from_the_archive_keeps_its_canonical_url(collection, serve):
    site = serve(wiki() | {"/next": article("next")})
    crawl(collection, site)
    collection.close()
    garble_table(collection, "documents")
    collection.check()
    assert stored(collection, site) == ["/", "/next", "/wiki/Swan"]
