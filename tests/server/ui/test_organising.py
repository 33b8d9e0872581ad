"""One walk through a collection of uploads: what was done stays in sight, and nothing is a dead end."""

import json

from tests.server.ui.browsing import expect
from truffler import Collection

HOME = "/collections/Owls"
ARTICLE = """<!doctype html><title>Barn owl</title><meta name="citation_date" content="2019-03-04">
<main><h1>Barn owl</h1>
<p>The barn owl hunts voles over rough grass, and finds them by ear in the dark.<sup><a href="#fn1">1</a></sup>
It has a white face in the shape of a heart, and it nests in barns, in church towers and in hollow trees.</p>
<h2>Diet</h2><p>Pellets hold the skulls of shrews and of field voles, from which the diet can be told.</p>
<h2>Notes</h2><ol class="footnotes"><li id="fn1">As Payne showed in 1971.</ol></main>"""


def table(*names):
    return "\n".join(json.dumps({"id": name, "title": name, "text": f"{name} were seen. " * 2500}) for name in names)


def test_uploads_are_corrected_dropped_brought_back_filed_and_measured(server, open_tab):
    def send(button, files):
        tab.choose(button, [{"name": name, "mimeType": "", "buffer": text.encode()} for name, text in files.items()])

    server.collections.create("Owls")
    tab = open_tab("editor")
    tab.refusals = {400, 401}
    tab.open(f"{HOME}/upload")
    files = {"barn.html": ARTICLE, "notes.txt": "The club bought a telescope.", "seen.jsonl": table("Terns", "Gulls")}
    send("Choose files", files | {"broken.pdf": "%PDF-1.4"})
    tab.shows("4 documents added, 1 left out")
    send("Choose a bookmarks file", {"marks.csv": "url,title\nhttps://owls.invalid/,Owl trust\n"})
    tab.shows("1 new bookmark")
    tab.page.reload()
    tab.shows("broken.pdf", "[aria-label='Left out']")
    tab.page.get_by_text("The imported bookmarks").click()
    expect(tab.link("Owl trust")).to_have_attribute("href", "https://owls.invalid/")

    tab.move(f"{HOME}?q=pellets")
    tab.link("Passages").click()
    tab.shows("1 passage")
    tab.link("Barn owl").click()
    tab.button("Note 1").click()
    tab.shows("As Payne showed", ".footnote:focus-within")
    tab.button("Back from note 1").click()
    expect(tab.button("Note 1")).to_be_focused()
    tab.shows("Published\n2019-03-04\nFormat", "aside")
    tab.field("Date").fill("1971")
    tab.button("Save Date").click()
    tab.shows("Published\n1971\nFormat", "aside")
    tab.button("Drop Barn owl").click()
    tab.shows("It has a thumb down")

    tab.move(f"{HOME}/upload")
    send("Choose files", {"notes.txt": "The treasurer resigned."})
    tab.shows("Both are kept, the new one as notes (2).txt.")
    tab.field("Replace documents of the same name").check()
    send("Choose files", files | {"notes.txt": "The club bought two telescopes.", "seen.jsonl": table("Terns")})
    tab.shows("1 updated, 1 already here, 1 dropped earlier, 1 document gone")
    tab.move(f"{HOME}/evaluation")
    tab.shows("The collection has no topic")
    tab.move(HOME)
    tab.link("Dropped documents").click()
    tab.shows("Gulls\nGone")
    tab.button("Undo the thumb down: Barn owl").click()
    expect(tab.link("Barn owl")).to_have_count(0)

    for path, error in (f"?q={'x' * 4001}", "may have 4,000 characters"), ("/services?q=?", "should do, in words"):
        tab.move(HOME + path)
        tab.shows(error, "[role=search]")

    with Collection(server.folder / "Owls") as owls:
        for label, broader in ("Birds", []), ("Hunters", []), ("Owls", ["Birds", "Hunters"]):
            owls.ontology.add_concept(label, broader=broader)
    tab.move(f"{HOME}/concepts")
    tab.shows("4 documents are still to be filed")
    tab.button("File them now").click()
    expect(tab.page.get_by_text("still to be filed")).to_have_count(0)
    tab.field("Find a concept").fill("owls")
    tab.page.locator("li.twig a").click()
    tab.shows("Under\nBirds\nHunters")
    tab.button("Edit").click()
    tab.field("Also under").first.select_option("Nothing")
    tab.button("Save").click()
    expect(tab.page.locator(".facts a")).to_have_text(["Birds"])

    tab.move(f"{HOME}/evaluation")
    send("Compare with your labels", {"mine.csv": "url,label\nbarn.html,Owls\nlost.txt,Owls\n"})
    tab.shows("Judged by\nmine.csv")
    tab.page.reload()
    tab.shows("Measured\nThe concepts as they are filed\nClassifier\nsimilarity\nJudged by\nmine.csv")
    tab.shows("such as lost.txt")
    send("Compare with your labels", {"wrong.csv": "url,label\nlost.txt,Owls\n"})
    tab.shows("No row of wrong.csv names a document")
    expect(tab.page.get_by_text("Judged by")).to_have_count(0)

    tab.move(HOME)
    export, as_csv = tab.page.locator("main summary", has_text="Export"), tab.page.get_by_role("button", name="CSV")
    export.click()
    tab.download(as_csv)
    tab.shows("too long for a cell", "#notices")
    tab.context.clear_cookies()
    export.click()
    as_csv.click()
    tab.announces("You are no longer logged in")
