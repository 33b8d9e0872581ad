"""Searching, reading, annotating and exploring."""

import csv
import io
import json
import re

import pytest

from tests.server.serving import ok
from tests.server.ui.browsing import expect
from tests.sites import page
from truffler import Collection

HOME, STAFF = "/collections/Library", "/collections/Staff"
VALUES = [">100", "A+", 'say "hi"', "*"]
MARKUP = "<img src=x onerror=console.error(1)><b>bold"
VIEWS = ["", "/crawl", "/explore", "/concepts", "/clusters", "/services", "/evaluation"]
ARTICLE = """<!doctype html><title>Kiwi</title><main><h1>Kiwi</h1>
<p>Wingspan: 5 cm</p><p>The 🥝 kiwi is a flightless bird that probes the forest floor for worms at night.</p>
<h2>Species</h2><ul><li>Rowi<li>Tokoeka</ul><p>See <a href="https://kiwi.invalid/a_(b)">the trust</a> for 2 * 3 more.
<img src="https://kiwi.invalid/kiwi.png" alt=""></main>"""


@pytest.fixture(scope="module")
def library(server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    records = [
        {"id": f"{bird}-{year}", "title": f"{bird} count {year}", "text": f"{bird} {habit} were counted in {year}."}
        for bird, habit in (("Heron", "nests in river trees"), ("Puffin", "burrows on sea cliffs"))
        for year in range(2001, 2013)
    ]
    service = {"openapi": "3.1.0", "info": {"title": f"Sightings {MARKUP}"}, "paths": {"/sightings": {"get": {}}}}
    (folder / "counts.jsonl").write_text("\n".join(map(json.dumps, records)))
    (folder / "service.json").write_text(json.dumps(service))
    (folder / "kiwi.html").write_text(ARTICLE.replace("worms", "grubs"), encoding="utf-8")
    (folder / "odd.html").write_text(page(f"Odd {MARKUP}", f"An oddity says {MARKUP} and no more."))
    (folder / f"{MARKUP}.txt").write_text("A misnamed file.")
    (folder / "links.md").write_text("# Traps\n\n[one](javascript:console.error(1)) [two](//kiwi.invalid) <b>three</b>")
    with Collection(server.folder / "Library") as collection:
        collection.add(folder, workers=1)
        (folder / "kiwi.html").write_text(ARTICLE, encoding="utf-8")
        collection.add(folder / "kiwi.html", workers=1)
        yield collection


def test_search_completes_narrows_pages_exports_and_keeps_its_place_in_history(library, open_tab):
    tab = open_tab("reader")
    tab.move(HOME)
    box, titles = tab.page.get_by_role("combobox"), tab.page.locator(".hits h2")
    tab.page.keyboard.press("/")
    tab.page.keyboard.type("flightless kiwi\n")
    expect(tab.page.locator(".hits li").first.locator("mark").last).to_have_text("flightless")

    box.fill("fli")
    expect(tab.page.get_by_role("option")).to_have_text(["flightless kiwi"])
    box.press("ArrowDown")
    box.press("Enter")
    expect(box).to_have_value("flightless kiwi")

    tab.move(f"{HOME}?q=heron OR kiwi")
    tab.shows("13 results")
    tab.link("Next").click()
    expect(titles).to_have_count(3)
    tab.link("Web page 1").click()
    expect(titles).to_have_text(["Kiwi"])
    tab.page.reload()
    tab.page.locator("main summary", has_text="Export").click()
    name, table = tab.download(tab.page.get_by_role("button", name="CSV"))
    assert name == "Library.csv"
    assert [row["title"] for row in csv.DictReader(io.StringIO(table.decode("utf-8-sig")))] == ["Kiwi"]
    tab.page.go_back()
    tab.shows("Page 2 of 2")

    for words in ("kiwi NOT", '"kiwi'):
        tab.move(f'{HOME}?q={words}&filter=type:"html"')
        expect(titles).to_have_text(["Kiwi"])

    tab.move(f"{HOME}?q=pufin")
    tab.link("puffin").click()
    tab.link("Similar to Puffin count 2003").click()
    tab.shows("similar to “Puffin count 2003”")
    expect(titles).to_have_text([hit.title for hit in library.search.like("Puffin-2003")])
    tab.link("Search").click()
    expect(tab.link("flightless kiwi")).to_be_visible()


def test_a_document_is_read_annotated_and_compared_with_its_past(library, open_tab):
    tab = open_tab("editor")
    tab.move(f"{HOME}/documents/{library.document('kiwi.html').id}")
    expect(tab.page.locator("article h2")).to_have_text(["Species"])
    expect(tab.page.locator("article li")).to_have_text(["Rowi", "Tokoeka"])
    expect(tab.link("the trust")).to_have_attribute("href", re.compile(r"https://kiwi.invalid/a_(\(|%28)b(\)|%29)"))
    tab.shows("for 2 * 3 more")

    tab.field("New note").fill("Half a thought")
    tab.link("Words").click()
    expect(tab.page.locator(".bars li", has_text="species")).to_have_text("species1")
    expect(tab.field("New note")).to_have_value("Half a thought")
    tab.field("Wingspan").fill("4 cm")
    tab.button("Save Wingspan").click()
    expect(tab.link("4 cm")).to_be_visible()
    tab.fill({"Attribute": "wingspan", "Its value": "6 cm"})
    tab.button("Add the attribute").click()
    tab.shows("4 cm; 6 cm")
    tab.field("New tags").fill("ratites, to read")
    tab.page.keyboard.press("Enter")
    tab.button("Remove the tag ratites").click()
    expect(tab.link("ratites")).to_have_count(0)
    tab.button("Add the note").click()
    expect(tab.button("Remove this note")).to_be_visible()
    expect(tab.field("New note")).to_have_value("")
    kiwi = library.document("kiwi.html")
    assert kiwi.attributes == {"Wingspan": ["4 cm", "6 cm"]}
    assert (kiwi.tags, kiwi.notes) == (["to read"], ["Half a thought"])

    tab.link("History").click()
    tab.button("What changed").click()
    tab.shows("grubs", "del")
    tab.link("Version 1").click()
    tab.shows("grubs", "article")
    tab.link("4 cm").click()
    expect(tab.page.locator(".hits h2")).to_have_text(["Kiwi"])


def test_markup_in_a_title_a_tag_or_a_file_name_shows_as_text(library, server, open_tab):
    odd = library.document("odd.html").id
    tab = open_tab("editor")
    tab.move(f"{HOME}/documents/{odd}")
    tab.field("New tags").fill(MARKUP)
    tab.page.keyboard.press("Enter")
    expect(tab.link(MARKUP)).to_be_visible()
    expect(tab.page).to_have_title(f"Odd {MARKUP} · Library · truffler")
    for path in (f"/documents/{odd}", "?q=oddity", "?q=misnamed", "/explore", "/services"):
        tab.move(HOME + path)
        tab.shows(MARKUP)
        expect(tab.page.locator("main :is(img, b)")).to_have_count(0)

    tab.move(f"{HOME}/documents/{library.document('links.md').id}")
    tab.shows("three", "article")
    expect(tab.page.locator("article :is(a, b)")).to_have_count(0)

    server.collections.create("Names")
    tab.move("/collections/Names/upload")
    name = "<img src=x onerror=console.error(1)> &amp;.txt"
    tab.choose("Choose files", {"name": name, "mimeType": "text/plain", "buffer": b"Some words."})
    # The server spells angle brackets as underscores, which every system allows in a name.
    tab.shows("img src=x onerror=console.error(1)_ &amp;.txt")
    expect(tab.page.locator("main img")).to_have_count(0)


def test_exploring_leads_to_documents(library, open_tab):
    tab = open_tab("editor")
    tab.move(f"{HOME}/explore")
    tab.shows(f"Words in them\n{library.status().words}")
    tab.link("Clusters").click()
    with tab.page.expect_response("**/clusters"):
        tab.button("Find the clusters").click()
    tab.page.reload()
    expect(tab.page.locator("circle[data-id]")).to_have_count(library.status().kept)
    tab.page.locator(f"circle[data-id='{library.document('kiwi.html').id}']").dispatch_event("click")
    expect(tab.page.locator("h1")).to_have_text("Kiwi")
    tab.move(f"{HOME}/services?q=sightings")
    tab.shows("GET /sightings")


def test_a_reader_on_a_phone_is_shown_no_control_that_would_be_refused(library, open_tab):
    tab = open_tab("reader", viewport={"width": 340, "height": 700})
    allowed = {"Search", "Original", "Report on its making"}
    document = f"/documents/{library.document('kiwi.html').id}"
    for path in ["/", *(HOME + view for view in [*VIEWS, f"{document}?view=about"])]:
        tab.move(path)
        assert set(tab.page.locator("main button:visible").all_inner_texts()) <= allowed, path
        assert not tab.page.locator("a:is([href$='/upload'], [href$='/start'], [href='/admin'])").count(), path
        assert tab.page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
    tab.shows("Similar documents")
    tab.move(f"{HOME}/upload")
    tab.shows("This page is for editors")


def test_a_wrong_address_says_what_is_missing(library, open_tab):
    tab = open_tab("reader")
    tab.refusals = {404}
    for path, text in [
        ("/collections/Nowhere", 'There is no collection "Nowhere"'),
        (f"{HOME}/documents/999", "There is no document 999"),
        (f"{HOME}/nothing", "There is no page at this address"),
    ]:
        tab.move(path)
        tab.shows(text)


def test_a_result_opens_at_its_section_and_its_copies_can_be_opened(server, open_tab, tmp_path):
    filler = "<p>The committee met again on the usual day and approved the minutes." * 60
    for name in ("first", "second"):
        (tmp_path / f"{name}.html").write_text(f"<h1>Minutes</h1>{filler}<h2 id=x>Stairs</h2><p>A sextant was found.")
    with Collection(server.folder / "Minutes") as collection:
        collection.add(tmp_path / "first.html", tmp_path / "second.html", model="none", workers=1)
        collection.annotate.edit("second.html", tag="spare")
    tab = open_tab("reader")
    tab.move(HOME.replace("Library", "Minutes") + "?q=sextant")
    expect(tab.page.locator(".facets a")).to_have_text(["spare1"])
    tab.page.locator(".hits h2 a").click()
    expect(tab.page.get_by_role("heading", name="Stairs")).to_be_in_viewport()
    tab.page.go_back()
    tab.page.get_by_text("1 copy folded in").click()
    tab.link("second.html").click()
    tab.shows("spare")


@pytest.fixture(scope="module")
def staff(server, tmp_path_factory):
    path = tmp_path_factory.mktemp("staff") / "staff.jsonl"
    records = ({"id": f"p{n}", "title": f"Person {n}", "text": f"Room: {n}0\nA keeper of hall{n}."} for n in range(6))
    path.write_text("\n".join(map(json.dumps, records)))
    with Collection(server.folder / "Staff") as collection:
        collection.add(path, model="none", workers=1)
        yield collection


def test_a_stale_form_erases_nothing(staff, server, open_tab):
    id = staff.annotate.edit("p5", reject=[("Desk", "East")]).id
    first, second = open_tab("editor"), open_tab("admin")
    other = server.client("editor", STAFF)

    def meanwhile(**change):
        ok(other.patch(f"/documents/{id}/annotation", json=change))

    for tab in (first, second):
        tab.move(f"{STAFF}/documents/{id}")
        tab.fill({"Attribute": "Colour", "Its value": "red" if tab is first else "blue"})
    first.button("Add the attribute").click()
    expect(first.link("red")).to_be_visible()
    second.button("Add the attribute").click()
    second.shows("red; blue")

    meanwhile(add={"Room": "attic"})
    first.button("Save Room").click()
    first.shows("attic; 50")
    meanwhile(add={"Desk": "West"})
    first.page.get_by_text("Turned down").click()
    first.button("Ask again").click()
    expect(first.link("West")).to_be_visible()
    meanwhile(add={"Colour": "green"})
    first.button("Remove Colour").click()
    expect(first.link("red")).to_have_count(0)
    assert staff.document(id).attributes == {"Room": ["attic", "50"], "Desk": ["West"], "Colour": ["green"]}


def test_a_value_or_a_facet_that_is_clicked_finds_just_its_documents(staff, server, open_tab):
    ids = [staff.annotate.edit(f"p{n}", set={"Title": value}, tag=value).id for n, value in enumerate(VALUES)]
    staff.annotate.edit("p4", set={"Title": ["150", "A", "say hi"]}, tag="say hi")
    tab = open_tab("reader")
    titles = tab.page.locator(".hits h2")
    for n, value in enumerate(VALUES):
        tab.move(f"{STAFF}/documents/{ids[n]}")
        tab.link(value).first.click()
        expect(titles).to_have_text([f"Person {n}"])
        expect(tab.link(f"Remove the filter Title: {value}")).to_be_visible()
        tab.move(f"{STAFF}?q=keeper OR (hall9")
        tab.link(f"{value} 1").click()
        expect(titles).to_have_text([f"Person {n}"])
    exported = server.client("reader", STAFF).get("/export", params={"query": 'keeper "title":=">100"'})
    assert [json.loads(line)["id"] for line in exported.text.splitlines()] == ids[:1]
