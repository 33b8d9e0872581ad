"""Two editors on one document, and filters that find what they show."""

import json

import pytest

from tests.server.serving import ok
from tests.server.ui.browsing import expect
from truffler import Collection

HOME = "/collections/Staff"
VALUES = [">100", "A+", 'say "hi"', "*"]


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
    other = server.client("editor", HOME)

    def meanwhile(**change):
        ok(other.patch(f"/documents/{id}/annotation", json=change))

    for tab in (first, second):
        tab.move(f"{HOME}/documents/{id}")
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
        tab.move(f"{HOME}/documents/{ids[n]}")
        tab.link(value).first.click()
        expect(titles).to_have_text([f"Person {n}"])
        expect(tab.link(f"Remove the filter Title: {value}")).to_be_visible()
        tab.move(f"{HOME}?q=keeper OR (hall9")
        tab.link(f"{value} 1").click()
        expect(titles).to_have_text([f"Person {n}"])
    exported = server.client("reader", HOME).get("/export", params={"query": 'keeper "title":=">100"'})
    assert [json.loads(line)["id"] for line in exported.text.splitlines()] == ids[:1]
