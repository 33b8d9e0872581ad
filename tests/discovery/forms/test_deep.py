import email
import itertools
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing

import pytest

from tests.discovery.forms.archives import (
    BIRDS,
    BOX,
    TITLES,
    archive,
    feed,
    fields,
    find,
    listing,
    matching,
    path_of,
    with_form,
    xml,
)
from tests.services.descriptions import as_json, openapi
from tests.sites import Reply, Site, page
from truffler import Collection


def crawl(collection, site, **settings):
    usual = {"seeds": site.url(), "deep": True, "delay": 0, "workers": 1, "max_pages": 40, "model": "none"}
    return collection.crawl("birds", **usual | settings)


def titles(collection):
    return {document.title for document in collection.documents(all=True)}


def asked(site):
    return [fields(request) for request in site.log if request.path.startswith("/find")]


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    site = Site(archive())
    with Collection(tmp_path_factory.mktemp("deep") / "collection") as collection:
        crawl(collection, site, model=None, queries=["zebra"], concurrency=1, max_pages=24)
        yield collection, site
    site.close()


def test_learned_queries_find_a_record_without_the_topics_word(crawled):
    collection, _ = crawled
    assert "Kestrel" not in matching("birds") + matching("bird")
    assert titles(collection) >= BIRDS


def test_only_the_search_form_is_submitted_and_the_budget_holds(crawled):
    _, site = crawled
    assert not [path for path in site.paths if path.startswith("/do/")]
    assert len(site.paths) == len(set(site.paths)) <= 24


def test_the_likely_link_goes_first_then_the_users_query_then_the_topic(crawled):
    assert crawled[1].paths[:4] == ["/", "/desk", "/find?q=zebra", "/find?q=birds"]


def test_lists_are_not_documents_and_nothing_found_leads_nowhere(crawled):
    collection, site = crawled
    assert "Results" not in titles(collection)
    assert "/popular" not in site.paths


def test_why_shows_the_form_and_the_query(crawled):
    collection, site = crawled
    steps = [(step.via, step.url, step.anchor) for step in collection.why(site.url("/item/barn-owl")).path]
    assert steps[1:] == [
        ("link", site.url("/desk"), "Search the catalogue"),
        ("form query", site.url("/find?q=birds"), "birds"),
        ("form", site.url("/item/barn-owl"), "Barn owl"),
    ]


def test_each_querys_yield_is_listed(crawled, cli):
    folder = crawled[0].folder
    yields = {row["query"]: row for row in cli("forms", "-c", folder, "--json").json}
    assert (yields["birds"]["requests"], yields["birds"]["results"], yields["zebra"]["results"]) == (2, 4, 0)
    assert sum(row["kept"] for row in yields.values()) == len(BIRDS)
    assert "zebra" in cli("forms", "-c", folder).out


def test_a_menu_is_browsed_and_poor_titles_wait(collection, serve):
    form = (
        '<form action="/find"><label>Browse by shelf <select name="shelf"><option value="">All<option>A<option>B'
        '</select></label><select name="sort"><option>title<option>newest</select><button>Show</button></form>'
    )
    shelves = {"A": TITLES[:3:-1], "B": TITLES[:4]}
    site = serve(archive(form, find=lambda r: listing(shelves[fields(r)["shelf"]], fields(r), size=9)))
    crawl(collection, site, model=None, concurrency=1, max_pages=10)
    assert asked(site) == [{"shelf": "A", "sort": "title"}, {"shelf": "B", "sort": "title"}]
    records = [path for path in site.paths if path.startswith("/item")]
    assert set(records[:3]) <= set(map(path_of, BIRDS))


def session_site(serve, on_query=lambda: None, *, one_use=False):
    """A form that needs its page's cookie and token. Each visit to the page ends the session before."""
    numbers, live = itertools.count(), set()

    def desk(request):
        token = f"t{next(numbers)}"
        live.clear()
        live.add(token)
        form = f'<form action="/find" method="post"><input type="hidden" name="csrf" value="{token}">{BOX}</form>'
        return Reply(with_form(form), headers={"Set-Cookie": f"visit={token}"})

    def answer(request):
        token = fields(request).get("csrf")
        if token not in live or request.headers["Cookie"] != f"visit={token}":
            return Reply("Forbidden", 403)
        if one_use:
            live.clear()
        on_query()
        return listing(matching(fields(request)["q"]), {}, size=9)

    return serve(archive(desk=desk, find=answer))


def test_a_token_for_one_use_is_fetched_again_and_again(collection, serve):
    answers = []
    site = session_site(serve, lambda: answers.append(1), one_use=True)
    crawl(collection, site, queries=["birds", "falcon", "tax", "engine", "loan"], max_pages=28)
    assert titles(collection) >= set(TITLES)
    assert len(asked(site)) - len(answers) == 2


def test_after_a_kill_the_form_is_fetched_again_and_answered_queries_are_not_repeated(collection, serve):
    count, reached, killed = itertools.count(1), threading.Event(), threading.Event()

    def stall_the_second():
        if next(count) == 2:
            reached.set()
            killed.wait(60)

    site = session_site(serve, stall_the_second)
    options = f"--seed {site.url()} --deep --delay 0 --model none --workers 1 --query birds --query falcon"
    command = [sys.executable, "-m", "truffler", "crawl", "birds", *options.split(), "-c", collection.folder]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        has_reached = reached.wait(60)
        process.send_signal(signal.SIGKILL)
    killed.set()
    assert has_reached
    crawl(collection, site, max_pages=20)
    queries = [(each["q"], each["csrf"]) for each in asked(site)]
    assert queries[:3] == [("birds", "t0"), ("falcon", "t0"), ("falcon", "t1")]
    assert ("birds", "t1") not in queries
    assert titles(collection) >= BIRDS


def test_results_kept_in_the_session_and_a_redirect_to_the_one_match(collection, serve):
    held = []

    def post(request):
        held[:] = matching(fields(request)["q"])
        return Reply("", 303, {"Location": "/only" if held == ["Kestrel"] else "/hits"})

    only = page("Kestrel", "A small falcon that hovers over fields and eats voles. " * 6)
    form = f'<form action="/find" method="post">{BOX}</form>'
    site = serve(archive(form, find=post, hits=lambda _: listing(held, {}, size=9), only=only))
    crawl(collection, site, queries=["birds", "tax", "falcon"], max_pages=20)
    assert titles(collection) >= BIRDS | {"Income tax"}
    assert "Results" not in titles(collection)
    assert [step.anchor for step in collection.why(site.url("/only")).path][-1] == "falcon"


def test_a_list_that_a_record_links_to_is_followed_but_not_stored(collection, serve):
    routes = archive()
    routes["/item/barn-owl"] = page("Barn owl", "Birds of barns.", {"/find?q=mortgage": "More birds"})
    site = serve(routes)
    crawl(collection, site, max_pages=60)
    assert collection.why(site.url("/item/mortgage-law")).path[-2].via == "link"
    assert "Results" not in titles(collection)


def test_a_form_that_robots_txt_forbids_is_given_up(collection, serve, caplog):
    site = serve(archive(**{"robots.txt": "User-agent: *\nDisallow: /find"}))
    assert crawl(collection, site).stopped == "no links left"
    assert not asked(site)
    assert [each.problem for each in collection.forms.queries()] == ["forbidden by robots.txt"]
    assert "Gave up the search" in caplog.text


def test_a_form_that_finds_nothing_is_left_without_a_limit(collection, serve):
    site = serve(archive(find=lambda request: listing([], {})))
    assert crawl(collection, site, max_pages=None).stopped == "no links left"
    assert 1 <= len(asked(site)) < 20


def test_opensearch_goes_before_the_form(collection, serve):
    def results(request):
        found, start = matching(fields(request)["words"]), int(fields(request)["i"])
        return feed(found[start - 1 : start + 1], len(found))

    head = '<link rel="search" type="application/opensearchdescription+xml" href="/osd">'
    description = (
        '<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/"><ShortName>Records</ShortName>'
        '<Url type="application/rss+xml" template="/rss?words={searchTerms}&amp;i={startIndex}"/>'
        "</OpenSearchDescription>"
    )
    desk = with_form(f'<form action="/find">{BOX}</form>', head)
    site = serve(archive(desk=desk, osd=xml(description), rss=results))
    crawl(collection, site, concurrency=1, max_pages=24)
    assert next(path for path in site.paths if "?" in path) == "/rss?words=birds&i=1"
    assert "/rss?words=birds&i=3" in site.paths
    assert titles(collection) >= set(matching("birds"))


@pytest.mark.parametrize("works", [True, False])
def test_oai_pmh_goes_before_the_form_unless_it_is_broken(collection, serve, works):
    def oai(request):
        if not works:
            return page("Moved", "This service has closed.")
        if fields(request)["verb"] == "ListSets":
            return xml('<OAI-PMH><error code="noSetHierarchy">There are no sets.</error></OAI-PMH>')
        is_later = fields(request) == {"verb": "ListRecords", "resumptionToken": "a b"}
        records = "".join(
            f"<record><metadata><dc><title>{title}</title><description>birds</description>"
            f"<identifier>{site.url(path_of(title))}</identifier></dc></metadata></record>"
            for title in (TITLES[3:5] if is_later else TITLES[:3])
        )
        token = "" if is_later else "a b"
        return xml(f"<OAI-PMH><ListRecords>{records}<resumptionToken>{token}</resumptionToken></ListRecords></OAI-PMH>")

    desk = with_form(f'<form action="/find">{BOX}</form><a href="/oai?verb=Identify">Harvest</a>')
    site = serve(archive(desk=desk, oai=oai, find=find))
    crawl(collection, site, concurrency=1, max_pages=24)
    assert titles(collection) >= set(matching("birds"))
    assert collection.why(site.url("/item/swift")).path[-1].via == ("oai-pmh" if works else "form")


def test_a_word_that_led_to_a_form_is_remembered_for_the_next_site(collection, serve):
    def site_with(links):
        return serve(archive(**{"": page("Front", "Welcome.", links)}))

    crawl(collection, site_with({"/desk": "Treasury"}), max_pages=2)
    second = site_with({"/staff": "Birds", "/desk": "Treasury"})
    second.routes["/"] = page(
        "Another front", "Good day.", {"/staff": "People", "/hours": "Hours", "/desk": "Treasury"}
    )
    crawl(collection, second, concurrency=1, max_pages=8)
    assert second.paths[:2] == ["/", "/desk"]


def test_the_dry_run_gives_reasons_and_submits_nothing(cli, serve, tmp_path):
    site = serve(archive())
    [survey] = cli("forms", site.url("/desk"), "--json").json
    assert [(form["would_use"], form["box"]) for form in survey["forms"]] == [(True, "q"), (False, None), (False, None)]
    assert "it has a password field" in cli("forms", site.url("/desk")).out
    assert site.url("/desk") in cli("forms", site.url()).out
    assert "HTTP 404" in cli("forms", site.url("/none"), status=1).err
    assert set(site.paths) == {"/", "/desk", "/none"}
    assert not (tmp_path / "collection").exists()


@pytest.mark.parametrize("method", ["get", "post"])
def test_tokens_and_session_ids_are_sent_but_not_stored(collection, serve, method):
    token = "<input type=hidden name=csrf value=T0KEN>"
    form = f'<form action="/find;jsessionid=S3CRET" method="{method}">{token}{BOX}</form>'
    owl = "/item/barn-owl;jsessionid=S3CRET"
    results = page(
        "Results",
        "",
        {owl: "Barn owl", "/item/kestrel?PHPSESSID=S3CRET": "Kestrel", "?q=birds&page=2&csrf=T0KEN": "Next"},
    )
    routes = archive(form)
    routes["/"] = page("An archive", "", {"/desk": "Search the catalogue", "/logout?PHPSESSID=S3CRET": "Birds"})
    site = serve(routes | {"/find;jsessionid=S3CRET": results, owl: routes["/item/barn-owl"]})
    crawl(collection, site, max_pages=10)
    assert {each["csrf"] for each in asked(site)} == {"T0KEN"} and owl in site.paths
    assert not [path for path in site.paths if "logout" in path]
    assert {site.url("/item/barn-owl"), site.url("/item/kestrel")} <= {d.url for d in collection.documents(all=True)}
    with closing(sqlite3.connect(collection.folder / "collection.db")) as database:
        rows = list(database.iterdump())
    assert [row for row in rows if "S3CRET" in row or "T0KEN" in row] == []


def test_a_token_that_a_redirect_or_a_link_repeats_is_not_stored(collection, serve):
    tokens = "csrf=T0KEN&token=T0KEN-LONG"
    hidden = "<input type=hidden name=csrf value=T0KEN><input type=hidden name=token value=T0KEN-LONG>"
    routes = archive(f'<form action="/ask">{hidden}{BOX}</form>')
    routes["/ask"] = lambda request: Reply("", 302, {"Location": request.path.replace("/ask", "/find")})
    routes["/find"] = page("Results", "", {f"/item/barn-owl?{tokens}": "Barn owl", "/item/kestrel": "Kestrel"})
    site = serve(routes)
    crawl(collection, site, max_pages=12)
    assert f"/item/barn-owl?{tokens}" in site.paths and collection.document(site.url("/item/barn-owl"))
    with closing(sqlite3.connect(collection.folder / "collection.db")) as database:
        assert [row for row in database.iterdump() if "T0KEN" in row] == []


def test_a_multipart_form_is_sent_as_one(collection, serve):
    hidden = '<input type=hidden name=csrf value=T0KEN><input type=hidden name=in value="é &amp; è">'
    form = f'<form action="/find" method=post enctype="multipart/form-data">{hidden}{BOX}</form>'
    site = serve(archive(form) | {"/find": page("Results", "", {"/item/kestrel": "Kestrel"})})
    crawl(collection, site, max_pages=6)
    request = next(request for request in site.log if request.path == "/find")
    head = f"Content-Type: {request.headers['Content-Type']}\r\n\r\n".encode()
    parts = email.message_from_bytes(head + request.body).get_payload()
    sent = {part.get_param("name", header="Content-Disposition"): part.get_payload(decode=True) for part in parts}
    assert sent == {"csrf": b"T0KEN", "in": "é & è".encode(), "q": b"birds"}


@pytest.mark.parametrize("action", ["/find", "/find;jsessionid=1"])
def test_a_form_waits_for_a_description_to_which_no_page_links(collection, serve, action):
    def description(_):
        time.sleep(0.3)
        return Reply(as_json(openapi("Birds", {"/find": ("Find", ["q"], [])}, server="/")))

    site = serve({"/": with_form(f'<form action="{action}">{BOX}</form>'), "/openapi.json": description, action: find})
    crawl(collection, site, services=True, max_pages=10)
    assert "/openapi.json" in site.paths and not [path for path in site.paths if path.startswith("/find")]


def test_a_form_that_would_call_a_service_is_not_sent(collection, serve, caplog):
    def description(_):
        time.sleep(0.3)
        return Reply(as_json(openapi("Birds", {"/find": ("Find", ["q"], [])}, server="/")))

    front = with_form(f'<form action="/find">{BOX}</form><a href="/openapi.json">OpenAPI</a>')
    site = serve({"/": front, "/openapi.json": description, "/find": find})
    crawl(collection, site, services=True, max_pages=10)
    assert asked(site) == [] and "would call an operation" in caplog.text
