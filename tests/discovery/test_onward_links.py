"""Links that a crawl takes although the focus or the scope alone would not."""

import logging

from tests.crawling import article, crawl, prose, stored
from tests.sites import Reply, page

FORM = '<form action="/search"><input type="search" name="q"><button>Search</button></form>'
ON_TOPIC = {f"/b{n}": "birds and more birds" for n in range(30)}


def birds(name, links=(), head=""):
    return page(f"Birds {name}", f"Birds sing, and birds nest. {prose(name)}", links, head)


def test_the_rest_of_an_article_and_its_paper_come_before_other_links(collection, serve):
    head = '<meta name="citation_pdf_url" content="/get/7"><meta name="citation_title" content="x">'
    site = serve(
        {
            "/owls/": page("Owls", prose(1), {f"/x{n}": prose(n, 2) for n in range(30)} | {"/owls/2/": "2"}, head),
            "/owls/2/": page("Owls", prose(2), {"/owls/3/": "3"}),
            "*": lambda request: article(request.path),
        }
    )
    crawl(collection, site, "/owls/", max_pages=4, concurrency=1, sitemaps=False)
    assert stored(collection, site) == ["/get/7", "/owls/", "/owls/2/", "/owls/3/"]


def test_references_are_followed_from_a_wiki_seed_and_from_no_other_site(collection, serve):
    outside = serve({"*": lambda request: birds(request.path)}, "127.0.0.2")

    def citing(path, head=""):
        return birds(path, head=head).replace("</ul>", f'</ul><a rel="nofollow" href="{outside.url(path)}">A study</a>')

    site = serve({"/": citing("/study", '<meta name="generator" content="MediaWiki 1.39">'), "/blog": citing("/spam")})
    collection.crawl("birds", seeds=[site.url(), site.url("/blog")], delay=0, threshold=0, model="none", workers=1)
    assert outside.paths == ["/study"]


def test_a_seed_s_form_is_asked_before_its_good_links_or_the_user_is_told_why_not(collection, serve, caplog):
    routes = {"/": birds("front", ON_TOPIC).replace("<h1>", f"{FORM}<h1>"), "*": lambda r: birds(r.path, ON_TOPIC)}
    site = serve(routes)
    crawl(collection, site, deep=True, max_pages=3, concurrency=1)
    assert site.paths[1] == "/search?q=birds"
    barring = serve(routes | {"/robots.txt": "User-agent: *\nDisallow: /search"})
    with caplog.at_level(logging.WARNING):
        crawl(collection, barring, deep=True, max_pages=4)
    assert f"search at {barring.url()}: forbidden by robots.txt" in caplog.text


def test_a_deep_crawl_without_a_form_says_so(collection, serve, caplog):
    crawl(collection, serve({"/": birds("front")}), deep=True)
    assert "found no search form" in caplog.text


def test_a_record_named_by_a_handle_is_in_scope_if_it_leads_back(collection, serve):
    def oai(request):
        records = "".join(
            f"<record><metadata><title>Birds {n}</title><identifier>{resolver.url(f'/10.1234/{n}')}</identifier>"
            f"<identifier>{resolver.url(f'/2027/{n}')}</identifier></metadata></record>"
            for n in range(3)
        )
        listed = records if "ListRecords" in request.path else '<error code="noSetHierarchy">No sets</error>'
        return Reply(f'<?xml version="1.0"?><OAI-PMH>{listed}</OAI-PMH>', 200, {"Content-Type": "text/xml"})

    site = serve({"/": birds("front", {"/oai?verb=Identify": "OAI"}), "/oai": oai, "/item/0": birds(0)})
    moves = {"/2027/0": site.url("/item/0"), "/2027/1": "/publisher"}
    routes = {path: Reply("", 302, {"Location": to}) for path, to in moves.items()}
    resolver = serve(routes | {"/2027/2": birds("resolver")}, "127.0.0.2")
    crawl(collection, site, deep=True, scope="domain")
    assert sorted(resolver.paths) == ["/2027/0", "/2027/1", "/2027/2"]
    assert {"/", "/item/0"} <= set(found := stored(collection, site)) and not any("://" in url for url in found)


def test_a_wiki_s_search_gives_the_article_of_that_title_and_says_why_it_gives_no_list(collection, serve, caplog):
    wiki = '<meta name="generator" content="MediaWiki 1.39">'
    description = (
        '<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">'
        '<Url type="text/html" template="/w?title=Special:Search&amp;search={searchTerms}"/></OpenSearchDescription>'
    )
    link = '<link rel="search" type="application/opensearchdescription+xml" href="/os">'
    routes = {
        "/": birds("front", {"/wiki/Bird": "x"}, wiki + link),
        "/os": Reply(description, headers={"Content-Type": "text/xml"}),
        "/w?title=Special:Search&search=birds": Reply("", 302, {"Location": "/wiki/Bird"}),
        "/w": birds("results", {"/wiki/Owl": "Owl"}, '<meta name="robots" content="noindex,nofollow">'),
        "/wiki/Bird": birds("bird", head=wiki),
    }
    site = serve(routes)
    crawl(collection, site, deep=True, queries=["birds", "owls"])
    assert stored(collection, site) == ["/", "/wiki/Bird"]
    assert "not be followed. To search a MediaWiki, give its api.php" in caplog.text
