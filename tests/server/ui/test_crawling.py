"""Starting, watching and steering a crawl."""

import re
import threading
from contextlib import closing

import pytest

from tests import stand_ins
from tests.crawling import crawl, star, wait_until
from tests.server import thrift
from tests.server.serving import HELD
from tests.server.ui.browsing import expect
from tests.server.ui.test_filling import OWLS, owl_page
from tests.sites import page
from truffler import Collection
from truffler.store.database import Database

pytestmark = pytest.mark.timeout(HELD)

TOPIC = "I am looking for owls, not toys"


@pytest.fixture(autouse=True)
def jobs_in_threads(monkeypatch):
    monkeypatch.setattr(thrift, "IN_PROCESSES", set())


@pytest.fixture
def held():
    """A page that is sent only once the test has ended."""
    released = threading.Event()
    yield lambda _: released.wait(HELD) and page("Late")
    released.set()


def test_a_crawl_is_started_from_suggested_sites_steered_stopped_and_changed(server, serve, open_tab, held):
    unticked = serve({"*": page("Shop")}, "127.0.0.2")
    links = {f"/{name.split()[0].lower()}": name for name in OWLS}
    others = {"/lost": "Lost owls", unticked.url("/owls"): "More owls"}
    pages = {path: owl_page(name) for path, name in links.items()}
    site = serve(pages | {"/": page("Night", "Welcome.", links | others)})
    # It keeps the crawl running. A site of its own, since a held page would hold up those that the judge ranks lower.
    slow = serve({"/": held, "/example": held}, "127.0.0.4")
    results = [
        {"url": site.url("/barn"), "title": "Owls", "content": "All about owls"},
        {"url": unticked.url("/"), "title": "Plush owls", "content": "Owls and other presents for sale"},
    ]
    engine = serve(stand_ins.searxng(lambda _: results), "127.0.0.3")
    with closing(Database(server.folder / "Owls", create=True)) as database:
        database.settings.policy = {"timeout": HELD}
        # Otherwise a thumb down may drop the next page to be pressed, by the judge's scores and the crawl's pace.
        database.settings.threshold = 0
    tab = open_tab("editor", has_touch=True, is_mobile=True)
    tab.open("/collections/Owls")
    tab.link("Start a crawl").click()
    expect(tab.page.locator("main input:visible, main textarea:visible, main select:visible")).to_have_count(2)
    tab.field("Topic").fill(TOPIC)
    tab.shows("Looking for owls, not toys")
    for fold in "Sharpen the topic", "Search engine and contact", "Limits: 300 pages, anywhere on the web":
        tab.page.get_by_text(fold).click()
    tab.fill({"Search engine": engine.url(), "Seconds between requests": ""})
    tab.page.get_by_text("Limits:").click()
    tab.button("Start the crawl").click()
    expect(tab.field("Seconds between requests")).to_be_focused()
    tab.fill({"Pages to fetch, at most": "40", "Seconds between requests": "0", "What you do not mean": "cars\njets"})
    tab.button("Suggest sites").click()
    tab.page.get_by_role("checkbox", name="127.0.0.2").uncheck()
    tab.shows("Limits: 40 pages, only the starting sites")
    tab.refusals = {400, 409}
    tab.fill({"Addresses of your own": "ftp://127.0.0.1/owls", "Pages that are just right": slow.url("/example")})
    tab.button("Start the crawl").click()
    expect(tab.page.get_by_role("alert")).to_contain_text("ftp://127.0.0.1/owls")
    tab.field("Addresses of your own").fill(slow.url())
    tab.button("Start the crawl").click()

    # The example is held back, so the crawl is stopped before it has stored anything.
    tab.button("Stop").click()
    tab.button("Stop it").click()
    tab.link("Start a crawl").click()
    seeds = f"{site.url('/')}\n{site.url('/barn')}"
    typed = {"Topic": TOPIC, "Search engine": engine.url(), "Addresses of your own": f"{seeds}\n{slow.url()}"}
    typed |= {"Follow links to": "domain", "Pages to fetch, at most": "40", "What you do not mean": "cars\njets"}
    for label, value in (typed | {"Pages that are just right": slow.url("/example")}).items():
        expect(tab.field(label)).to_have_value(value)
    tab.field("Pages that are just right").fill("")
    tab.button("Start the crawl").click()

    tab.page.get_by_text("How it understands the topic").click()
    tab.shows("jets", "details[open]")
    for name in OWLS:
        expect(tab.button(f"Keep {name}")).to_be_visible()
    tab.shows("Not found (404)")
    expect(tab.page.get_by_role("img", name="Pages kept against pages fetched")).to_be_visible()
    tab.button("Drop Snowy owl").tap()
    tab.shows("Snowy owl", "li.dropped")
    tab.page.route("**/mark", with_others_kept, times=1)
    tab.button("Keep Tawny owl").tap()
    tab.shows("2 other pages are now kept.", "#notices")
    expect(tab.button("Keep Tawny owl")).to_have_attribute("aria-pressed", "true")
    tab.button("Undo").tap()
    expect(tab.button("Keep Tawny owl")).to_have_attribute("aria-pressed", "false")
    tab.button("Pause").click()
    tab.link("Change the limits").click()
    tab.shows("which its limits include")
    tab.link("Cancel").click()
    tab.button("Stop").click()
    tab.button("Stop it").click()
    tab.shows("Stopped")
    tab.shows("Sending the topic's words")
    assert unticked.paths == []

    tab.button("Change the rules").click()
    tab.field("Never keep addresses with").fill("/eagle")
    tab.button("Apply").click()
    tab.shows("Articles and other content")
    with Collection(server.folder / "Owls") as owls:
        documents = [owls.document(site.url(path)) for path in links]
    assert [(one.mark, one.kept) for one in documents] == [(None, True), (None, True), (False, False), (None, False)]

    tab.link("Crawl further").click()
    for label, value in (typed | {"Never keep addresses with": "/eagle"}).items():
        expect(tab.field(label)).to_have_value(value)
    tab.fill({"Addresses of your own": f"{seeds}\n{site.url('/mistyped')}"})
    tab.button("Start the crawl").click()
    tab.shows(re.compile(r"The starting point \S+/mistyped cannot be read"))
    expect(tab.button("Check for changes")).to_be_visible()
    tab.link("Change and try again").click()
    expect(tab.field("Addresses of your own")).to_have_value(f"{seeds}\n{site.url('/mistyped')}")
    tab.fill({"Topic": "the tundra", "Addresses of your own": seeds, "What you do not mean": "jets\nice hockey"})
    tab.page.route("**/crawl", lambda route: route.fulfill(status=409, json={"error": "Not now."}))
    tab.button("Start the crawl").click()
    with tab.page.expect_request("**/crawl") as sent:
        tab.button("Change it and crawl").click()
    expect(tab.page.get_by_role("alert")).to_contain_text("Not now.")
    assert {name: value for name, value in sent.value.post_data_json.items() if value} == {
        "topic": "the tundra",
        "change_topic": True,
        "remove_seeds": [site.url("/mistyped")],
        "unwanted": ["ice hockey"],
        "allow": ["cars"],
    }


def with_others_kept(route):
    """How many pages a mark moves is up to the judge. The REST tests hold the count."""
    route.fulfill(json=route.fetch().json() | {"others_kept": 2})


def test_a_stopped_check_for_changes_says_what_it_did_not_compare(server, serve, open_tab):
    site, released = serve(star(1)), threading.Event()
    with Collection(server.folder / "Checked") as collection:
        crawl(collection, site, sitemaps=False, timeout=HELD, concurrency=1)
    answers = iter([True])

    def first_only(request):
        if not next(answers, False):
            released.wait(HELD)
        return star(1)[request.path]

    site.routes |= dict.fromkeys(star(1), first_only)
    site.log.clear()
    tab = open_tab("editor")
    tab.open("/collections/Checked/crawl")
    tab.button("Check for changes").click()
    tab.button("Check").click()
    try:
        wait_until(lambda: set(star(1)) <= set(site.paths))
        tab.button("Pause").click()
        tab.shows("1 page is as before. The check stopped before 1 page was compared.")
        expect(tab.link("Change the limits")).to_have_count(0)
        tab.button("Stop").click()
        tab.button("Stop it").click()
        tab.shows("The next check for changes starts afresh")
        tab.page.reload()
        tab.shows("1 page is as before. The check stopped before 1 page was compared.")
        expect(tab.page.get_by_text("Nothing has changed")).to_have_count(0)
    finally:
        released.set()


def test_what_is_typed_into_the_start_form_outlasts_a_reload_but_not_leaving(server, open_tab):
    Database(server.folder / "Drafts", create=True).close()
    tab, typed = open_tab("editor"), {"Pages to fetch, at most": "40", "Named fields": "span = .wingspan"}
    tab.open("/collections/Drafts")
    tab.link("Start a crawl").click()
    for fold in "Limits:", "What to read from each page":
        tab.page.get_by_text(fold).click()
    tab.fill(typed)
    tab.page.reload()
    for label, value in typed.items():
        expect(tab.field(label)).to_have_value(value)
    tab.shows("Limits: 40 pages")
    tab.page.locator("#masthead a[href='/collections/Drafts']").first.click()
    tab.link("Start a crawl").click()
    tab.shows("Limits: 300 pages")
