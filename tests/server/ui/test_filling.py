"""Uploading."""

from contextlib import closing

from tests.server.ui.browsing import expect
from tests.sites import page
from truffler import Collection
from truffler.devices.table import DeviceTable
from truffler.store.database import Database
from truffler.types import clock

OWLS = {
    "Barn owl": "nests in barns and hunts voles over rough grass, with a white face like a heart",
    "Tawny owl": "hoots from old oak woods in autumn and defends one territory for life",
    "Snowy owl": "lives on the Arctic tundra, where lemmings decide how many eggs it lays",
    "Eagle owl": "is large enough to take foxes, and breeds on cliffs and in quarries",
}


def owl_page(name):
    return page(name, f"The {name.lower()} {OWLS[name]}. Owls are birds of prey, and all owls have silent feathers.")


def test_a_device_shows_with_its_saving_and_its_file_with_its_path(server, open_tab, tmp_path):
    (tmp_path / "barn.txt").write_text(OWLS["Barn owl"])
    with Collection(server.folder / "Phone") as collection:
        [id] = collection.add(tmp_path / "barn.txt").new
    with closing(Database(server.folder / "Phone")) as database:
        DeviceTable(database).pair("phone", "a token")
        database.execute("update devices set items = 2, bytes_seen = 8000, bytes_sent = 2000")
        database.update("documents", id, other_url="device://phone/card/Field%20notes/%231.txt")
        terms = {"kind": "crawl", "topic": "owls", "policy": "{}", "seeds": "[]", "first_address": 0}
        database.insert("runs", **terms, started_at=clock.now(), ended_at=clock.now(), stopped="stopped")
    tab = open_tab("editor")
    tab.open("/collections/Phone/crawl")
    cells = tab.page.get_by_role("row", name="phone").get_by_role("cell")
    expect(cells).to_have_text(["phone", "Away", "2", "8.0 kB", "2.0 kB", "75%"])
    tab.move(f"/collections/Phone/documents/{id}")
    tab.shows("Device\nphone\nPath\ncard/Field notes/#1.txt", "aside")


def test_a_folder_is_uploaded_annotated_at_once_and_downloaded(server, open_tab, tmp_path):
    folder = tmp_path / "field notes"
    (folder / "spring").mkdir(parents=True)
    text = b"Barn owl survey\n\nObserver: Ada\n\nA pair of barn owls hunted over the meadow at dusk.\n"
    (folder / "spring" / "barn.txt").write_bytes(text)
    (folder / "tawny.html").write_text(owl_page("Tawny owl"))
    (folder / "broken.pdf").write_bytes(b"%PDF-1.4 and no more")
    (folder / "scan.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(40))
    (folder / ".DS_Store").write_bytes(b"\0")
    server.collections.create("Notes")
    tab = open_tab("editor")
    tab.open("/collections/Notes/upload")
    tab.choose("Choose a folder", folder)
    tab.shows("2 documents added, 2 left out")
    tab.shows("field notes/broken.pdf", "[aria-label='Left out']")
    tab.shows("upload it with “Read scanned pages and pictures” ticked", "[aria-label='Left out']")

    barn = tab.page.locator("details", has_text="field notes/spring/barn.txt")
    expect(tab.page.locator("details[open]").get_by_label("New tags")).to_be_visible()
    barn.evaluate("details => details.open = true")
    expect(barn.get_by_label("Observer", exact=True)).to_have_value("Ada")
    barn.get_by_label("Save Observer").click()
    expect(barn.get_by_role("link", name="Ada")).to_be_visible()
    barn.get_by_role("link", name="Open the document").click()
    name, body = tab.download(tab.button("Original"))
    assert body == text and name.endswith("barn.txt")

    tab.link("Upload").click()
    tab.shows("Drop files or folders here")
    dropped = tab.page.evaluate_handle(
        "() => { const drag = new DataTransfer(); drag.items.add(new File(['Owls at noon'], 'noon.txt')); return drag }"
    )
    tab.field("Its address").focus()
    tab.page.dispatch_event("h1", "drop", {"dataTransfer": dropped})
    tab.shows("1 document added")
    expect(tab.field("Its address")).to_be_focused()

    held = []
    tab.refusals = {413}
    tab.page.route("**/uploads", lambda route: held.append(route))
    tab.choose("Choose files", folder / "tawny.html")
    tab.link("Search").click()
    tab.shows("3 documents")
    held[0].fulfill(status=413, json={"error": "That is too much."})
    tab.announces("That is too much.")
    tab.link("Upload").click()

    bookmarks = tmp_path / "bookmarks.html"
    bookmarks.write_text('<!DOCTYPE NETSCAPE-Bookmark-file-1><DL><DT><A HREF="https://owls.invalid/">Owls</A></DL>')
    tab.choose("Choose a bookmarks file", bookmarks)
    tab.link("Crawl from them").click()
    expect(tab.page.get_by_role("checkbox", name="imported bookmarks")).to_be_checked()


def test_an_ontology_is_uploaded_and_edited(server, open_tab, tmp_path):
    (tmp_path / "barn.html").write_text(owl_page("Barn owl"))
    (tmp_path / "birds.txt").write_text("Birds\n  Owls “proper” | owl\n  Gulls\n    see also: Fish\n", encoding="utf-8")
    with Collection(server.folder / "Tree") as collection:
        collection.add(tmp_path / "barn.html", workers=1)
    tab = open_tab("editor")
    tab.open("/collections/Tree/concepts")
    tab.choose("Choose an ontology file", tmp_path / "birds.txt")
    tab.shows('"Gulls" refers to "Fish", which is not in the outline.')
    tab.link("Gulls").click()
    tab.button("Edit").click()
    tab.fill({"Name": "Seabirds", "Also called": "gulls\nterns"})
    tab.field("Under").select_option("The top")
    with Collection(server.folder / "Tree") as collection:
        collection.ontology.change_concept("Gulls", definition="Written meanwhile by a colleague.")
    tab.button("Save").click()
    tab.shows("gulls, terns")
    tab.shows("Written meanwhile by a colleague.")
    tab.button("Narrower").click()
    tab.field("Name").fill("Auks")
    tab.button("Add").click()
    expect(tab.page.get_by_role("heading", name="Auks")).to_be_visible()

    tab.page.locator("main summary", has_text="Export").click()
    _, outline = tab.download(tab.button("Indented list"))
    names = [line.partition(" -- ")[0] for line in outline.decode().splitlines()]
    assert names == ["Birds", "  Owls “proper” | owl", "Seabirds | gulls | terns", "  Auks"]
    tab.link("Owls “proper” 1").click()
    tab.link("Show its 1 document").click()
    tab.link("Barn owl").click()
    tab.button("Change the concepts").click()
    tab.field("Concepts").fill("Auks")
    tab.button("Save").click()
    expect(tab.page.get_by_role("link", name="Auks")).to_be_visible()
    tab.button("Delete this document").click()
    tab.button("Delete").click()
    tab.shows("No documents yet")
