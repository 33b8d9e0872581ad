"""Redirects, duplicates, traps and documents."""

import shutil

import pytest

from tests.crawling import article, crawl, prose, star, stored
from tests.rough_site import RoughSite
from tests.sites import Reply, page


def moved(to, **headers):
    return Reply("", 301, {"Location": to} | headers)


def test_links_resolve_against_the_end_of_a_redirect_chain(collection, serve):
    site = serve(
        {
            "/": moved("/go/5"),
            "/go/5": '<meta http-equiv="refresh" content="0; url=/wiki/owls/">',
            "/wiki/owls/": article("owls", "barn", "/Rates.svc?wsdl", "http://[bad/"),
            "*": lambda request: article(request.path),
        }
    )
    crawl(collection, site)
    assert stored(collection, site) == ["/Rates.svc?wsdl", "/wiki/owls/", "/wiki/owls/barn"]
    path = collection.why(site.url("/wiki/owls/barn")).path
    assert [(step.via, step.url.removeprefix(site.root)) for step in path] == [
        ("seed", "/"),
        ("redirect", "/go/5"),
        ("redirect", "/wiki/owls/"),
        ("link", "/wiki/owls/barn"),
    ]


def test_loops_and_endless_chains_end_but_a_redirect_that_sets_a_cookie_does_not(collection, serve):
    site = serve(
        {
            "/": article("front", "/self", "/ping", "/chain/x", "/gate"),
            "/self": moved("/self"),
            "/ping": moved("/pong"),
            "/pong": moved("/ping"),
            "/gate": lambda request: article("inside") if request.headers["Cookie"] else moved("/consent"),
            "/consent": moved("/gate", **{"Set-Cookie": "ok=1"}),
            "*": lambda request: moved(request.path + "x") if "chain" in request.path else Reply("", 404),
        }
    )
    result = crawl(collection, site)
    assert result.status.failed == {"redirect loop": 2, "too many redirects": 1}
    assert stored(collection, site) == ["/", "/gate"]


def test_one_document_at_several_addresses_is_stored_once(collection, serve):
    text = prose("one", 300)
    site = serve(
        {
            "/": article("front", "/one", "/one?utm_source=x", "/copy", "/near", "/short", "/unlike"),
            "/one": page("One", text),
            "/copy": page("One", text),
            "/near": page("One", text + " Visitors today: 17."),
            "/short": page("One, in short", text[:600], head='<link rel="canonical" href="/one">'),
            "/unlike": page("Two", prose("two"), head='<link rel="canonical" href="/one">'),
        }
    )
    result = crawl(collection, site, strategy="breadth", concurrency=1)
    assert stored(collection, site) == ["/", "/one", "/unlike"]
    assert result.status.skipped == {"duplicate": 3}
    assert collection.why(site.url("/near")).reason == f"duplicate of {site.url('/one')}"
    assert collection.document(site.url("/copy")).url == site.url("/one")


def test_a_path_that_grows_for_ever_is_dropped_after_a_few_requests(collection, serve):
    site = serve({"*": page("Same", prose("same"), {"partner.example/terms/": "terms"})})
    assert crawl(collection, site, max_pages=100).requests <= 4
    assert stored(collection, site) == ["/"]


def test_traps_take_a_small_share_and_every_good_page_is_stored_once(collection, serve):
    rough = RoughSite(800, faulty=0)
    site = serve({"*": rough})
    result = crawl(collection, site, max_pages=2000)
    numbers = [rough.article_at(path) for path in stored(collection, site) if path.startswith("/articles/")]
    assert sorted(numbers) == list(range(800))
    assert sum(map(rough.is_trap, site.paths)) < 0.1 * len(site.paths)
    assert {"endless pattern", "pattern gives only copies", "soft 404", "duplicate"} <= result.status.skipped.keys()


def test_pagination_and_chains_of_real_pages_are_no_traps(collection, serve):
    def listing(request):
        number = int(request.path.partition("=")[2])
        links = {f"/item?id={number}": prose(number, 3)} | ({f"/list?page={number + 1}": "next"} if number < 20 else {})
        return page("Archive", "", links)

    def item(request):
        number = int(request.path.partition("=")[2])
        return article(number, *([f"/item?id={number + 1}"] if 20 <= number < 40 else []))

    site = serve({"/list": listing, "/item": item})
    crawl(collection, site, "/list?page=1")
    assert sum(path.startswith("/item") for path in stored(collection, site)) == 40


def test_a_reply_is_read_by_its_bytes_and_a_wrapped_file_is_fetched(collection, serve):
    rtf = rb"{\rtf1\ansi Kiwi lay very large eggs.\par}"
    disposition = {
        "Content-Type": "application/octet-stream",
        "Content-Disposition": 'attachment; filename="\xe9t\xe9.rtf"',
    }
    site = serve(
        {
            "/": article("front", "/report.pdf", "/picture", "/song.mp3"),
            "/report.pdf": '<html><title>Viewer</title><embed src="/download?id=9"></html>',
            "/download?id=9": Reply(rtf, headers=disposition),
            "/picture": Reply(b"\x89PNG\r\n\x1a\n" + bytes(900)),
        }
    )
    result = crawl(collection, site, render="never")
    assert collection.document(site.url("/report.pdf")).type == "html"
    assert collection.document(site.url("/download?id=9")).text == "Kiwi lay very large eggs."
    assert site.paths.count("/download?id=9") == 1
    assert sum(result.status.skipped.values()) == 2
    assert "/song.mp3" not in site.paths


SHELL = '<html><title>App</title><body><div id="root"></div><script src="/app.js"></script></body></html>'
SCRIPT = f'document.getElementById("root").innerHTML = "<p>{prose("made")}</p><a href=/a0>more</a>"'
APP = star(1) | {"/": SHELL, "/app.js": Reply(SCRIPT, headers={"Content-Type": "text/javascript"})}


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_only_empty_shells_are_rendered(collection, serve):
    site = serve(APP)
    result = crawl(collection, site)
    assert prose("made") in collection.document(site.url()).text
    assert (result.requests, result.status.needs_browser, site.paths.count("/a0")) == (3, 0, 1)


def test_without_a_browser_the_summary_counts_the_shells(cli, serve):
    printed = cli("crawl", "birds", "--seed", serve(APP).url(), "--render", "never", "--delay", 0, "--model", "none")
    assert "1 page needed JavaScript" in printed.out


GONE = page("Page not found", "Sorry, this page could not be found.")


def test_a_run_of_withdrawn_records_closes_neither_their_catalogue_nor_another(collection, serve):
    links = [f"/{name}?id={n}" for name in ("comment", "record") for n in range(30)]
    site = serve(
        {
            "/": article("front", *links),
            "/comment": GONE,
            "/record": lambda request: GONE if int(request.path[11:]) < 10 else article(request.path),
        }
    )
    crawl(collection, site, strategy="breadth", concurrency=1)
    assert len(stored(collection, site)) == 21
    assert sum(path.startswith("/comment") for path in site.paths) <= 10


def test_facets_that_pile_up_in_the_path_are_a_trap(collection, serve):
    def tagged(request):
        tags = {f"{request.path}+{tag}": tag for tag in ("owl", "nest", "wing", "egg") if tag not in request.path}
        return page(f"Tagged {request.path[5:]}", "No results.", tags | {f"{request.path}+more": "more"})

    assert crawl(collection, serve({"*": tagged}), "/tag/all", max_pages=99, concurrency=1).requests < 20


def test_a_gallery_with_one_caption_is_followed_for_its_links(collection, serve):
    def gallery(request):
        number = int(request.path.partition("=")[2])
        more = f'<a href="/gallery?p={number + 1}"><img></a>' if number < 15 else ""
        return page("Gallery", prose("caption")).replace("</ul>", f'</ul><a href="/photo/{number}"><img></a>{more}')

    site = serve({"/gallery": gallery, "*": lambda request: article(request.path)})
    crawl(collection, site, "/gallery?p=1", strategy="breadth", concurrency=1)
    assert sum(path.startswith("/photo") for path in stored(collection, site)) == 15


def test_what_only_looks_like_a_trap_can_be_had_after_all(collection, serve):
    def counts(request):
        day = int(request.path[-2:])
        links = {f"/counts/2020/03/{day + 1:02}": "next"} if day < 15 else {"/taxa/bubo/bubo/bubo": "owl"}
        return page(f"Count {day}", f"We saw {day * 7} owls.", links)

    site = serve({"*": counts, "/robots.txt": "", "/taxa/bubo/bubo/bubo": article("owl")})
    assert crawl(collection, site, "/counts/2020/03/01", sitemaps=False).status.skipped == {"endless pattern": 1}
    assert crawl(collection, site, "/counts/2020/03/01", skip_traps=False).status.documents == 16


def test_shared_terms_and_a_wrong_canonical_link_do_not_merge_pages(collection, serve):
    head = '<link rel="canonical" href="/catalogue">'
    pages = {f"/a{n}": page(prose(("title", n), 2), f"{prose(n)} {prose('terms', 240)}", head=head) for n in range(5)}
    assert crawl(collection, serve(star(5) | pages)).kept == 6


def test_an_article_that_sends_its_reader_on_is_kept_too(collection, serve):
    head = '<meta http-equiv="refresh" content="8; url=/next">'
    site = serve({"/": page("Slide", prose("slide", 300), head=head), "/next": article("next")})
    assert crawl(collection, site).kept == 2


@pytest.mark.skipif(not shutil.which("false"), reason="needs a program that fails")
def test_with_a_browser_that_does_not_start_the_shell_is_stored_as_it_is(collection, serve, monkeypatch):
    monkeypatch.setenv("TRUFFLER_CHROMIUM", shutil.which("false"))
    assert crawl(collection, serve(APP)).status.needs_browser == 1


def test_an_unlikely_page_gets_its_markdown_once_it_is_kept(collection, serve):
    site = serve({"/": "<h1>Bread</h1><p>Dough of flour and water rests overnight.<h2 id='oven'>It is baked</h2>"})
    crawl(collection, site, threshold=0.5)
    assert (collection.document(site.url()).kept, collection.document(site.url()).markdown) == (False, "")
    collection.topic.mark(site.url(), keep=True)
    document = collection.document(site.url())
    assert "# Bread" in document.markdown
    assert document.metadata["anchors"] == [[document.markdown.index("## It is baked"), "oven"]]


def test_a_page_that_a_missing_sitemap_redirects_to_is_not_lost(collection, serve):
    routes = {"/": article("front", "/a"), "/a": article("a", "/home"), "/home": article("home")}
    site = serve(routes | {"/sitemap.xml": Reply("", 302, {"Location": "/home"})})
    crawl(collection, site, concurrency=1)
    assert stored(collection, site) == ["/", "/a", "/home"]
