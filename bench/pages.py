"""Opens every page of the web interface, wide and narrow, light and dark, for axe-core and for screenshots.

    npm install --prefix /tmp/axe axe-core
    python bench/pages.py --axe /tmp/axe/node_modules/axe-core/axe.min.js --screenshots shots/

It fails on a serious or critical finding, a console error, a request to another origin, or a page that is too wide.
The pages show a crawl of the demo site, or a copy of the collection that `-c` names.
"""

import argparse
import json
import re
import shutil
import sys
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.server.serving import Served
from tests.server.ui.browsing import Tab, launched
from truffler import Collection
from truffler.demo import site
from truffler.devices.table import DeviceTable
from truffler.store.database import Database

WINDOWS = {"wide": {"width": 1280, "height": 800}, "narrow": {"width": 375, "height": 740}}
AUDIT = "async rules => (await axe.run({resultTypes: ['violations'], ...rules})).violations"
# The themes differ in nothing but colour.
RULES = {"light": {}, "dark": {"runOnly": ["color-contrast", "link-in-text-block"]}}
NAME = "Internet protocols"
VIEWS = ["", "/crawl", "/start", "/upload", "/explore", "/concepts", "/clusters", "/services", "/evaluation"]
VIEWS += ["/watch", "/dropped"]
OUTLINE = """
Networks
  Mail | e-mail, SMTP, IMAP, POP3, MIME -- sending, fetching and parsing messages
  The web | HTTP, URL, cookies, CGI -- clients and servers of web pages
  File transfer | FTP
  Sockets | TCP, SSL, connections
Data formats | encoding, JSON, XML, base64
"""
SERVICE = {
    "openapi": "3.1.0",
    "info": {"title": "Mail relay", "version": "2", "description": "Sends e-mail, and reports on its delivery."},
    "paths": {
        "/messages": {"post": {"summary": "Send a message", "parameters": [{"name": "recipient", "in": "query"}]}},
        "/bounces": {"get": {"summary": "List the messages that came back"}},
    },
}


def demo(folder, scratch):
    (scratch / "concepts.txt").write_text(OUTLINE)
    (scratch / "relay.json").write_text(json.dumps(SERVICE))
    with site.serving() as seed, Collection(folder) as collection:
        collection.ontology.add(scratch / "concepts.txt")
        collection.crawl("internet protocols: sockets, HTTP, FTP and e-mail", seeds=[seed], max_pages=120, delay=0)
        collection.add(scratch / "relay.json")
        for number, document in enumerate(collection.topic.review(8)):
            collection.topic.mark(document.id, keep=number % 2 == 0)
        first, second = collection.search("send mail to a server", limit=2)
        collection.annotate.edit(first.id, set={"Layer": "application"}, tag=["mail", "to read"], note="Start here.")
        collection.annotate.edit(second.id, set={"Layer": "application", "Standard": "RFC 5321"}, tag="mail")
        collection.clusters.make(5)
    with closing(Database(folder)) as database:
        DeviceTable(database).pair("field phone", "a token")


def pressing(button):
    return lambda tab: tab.button(button).click()


def uploading(tab):
    files = {"relay.txt": b"Relays\n\nAuthor: Ada\n\nA relay passes mail on.", "broken.pdf": b"%PDF-1.4"}
    tab.choose("Choose files", [{"name": name, "mimeType": "", "buffer": body} for name, body in files.items()])
    tab.field("New tags").wait_for()


STEPS = {
    "new-collection": pressing("New collection"),
    "confirmation": pressing("Check for changes"),
    "concept-form": pressing("Edit"),
    "uploaded": uploading,
}
"""What is done on a page, by its name, before it is inspected."""


def pages(folder, query):
    """The name, the role and the address of each."""
    with Collection(folder) as collection:
        document = collection.search(query)[0].id
        concepts = collection.ontology.tree() if collection.ontology.get() else []
    full, bare = f"/collections/{folder.name}", "/collections/Empty"
    yield from [("login", None, "/login"), ("register", None, "/register")]
    yield from [("collections", "admin", "/"), ("account", "admin", "/account"), ("admin", "admin", "/admin")]
    yield "results", "admin", f"{full}?q={query}"
    yield "passages", "admin", f"{full}?q={query}&passages=1"
    yield "no-results", "admin", f"{full}?q=zzzzqqqq&filter=type:pdf"
    for view in ("text", "words", "history"):
        yield f"document-{view}", "admin", f"{full}/documents/{document}?view={view}"
    for path in VIEWS:
        yield path[1:] or "search", "admin", full + path
        yield f"empty-{path[1:] or 'search'}", "admin", bare + path
    yield "new-collection", "admin", "/"
    yield "confirmation", "admin", f"{full}/crawl"
    for branch in concepts[:1]:
        yield "concept-form", "admin", f"{full}/concepts?concept={quote(branch.concept)}"
    yield "uploaded", "admin", f"{full}/upload"
    yield "reader-document", "reader", f"{full}/documents/{document}"
    yield "reader-refused", "reader", f"{full}/upload"


def inspect(tab, name, path, axe, screenshots):
    """The findings on one page in both themes, each with its gravity."""
    tab.open(path)
    if step := STEPS.get(name.rpartition("-")[0]):
        step(tab)
    if tab.page.evaluate("document.documentElement.scrollWidth > innerWidth"):
        yield "serious", f"{name}: wider than its window"
    if axe:
        tab.page.evaluate(axe)
    for theme in ("light", "dark"):
        tab.page.emulate_media(color_scheme=theme)
        if screenshots:
            height = min(2000, tab.page.evaluate("document.documentElement.scrollHeight"))
            clip = {"x": 0, "y": 0, "width": tab.page.viewport_size["width"], "height": height}
            tab.page.screenshot(path=screenshots / f"{name}-{theme}.png", full_page=True, clip=clip)
        for found in tab.page.evaluate(AUDIT, RULES[theme]) if axe else ():
            yield found["impact"], f"{name}, {theme}: {found['help']} ({found['nodes'][0]['html'][:120]})"
    while tab.faults:
        yield "serious", f"{name}: {tab.faults.pop()}"


def tour(served, browser, wanted, only):
    """Each page's tab, name and address. The first start comes first, since it ends with the first account."""
    for role in ("nobody yet", None, "admin", "reader"):
        here = [page for page in wanted if page[1] == role and re.search(only, page[0])]
        for window, size in WINDOWS.items():
            tab = Tab(browser, served.url, viewport=size)
            if role in ("admin", "reader"):
                tab.log_in(role)
            yield from ((tab, f"{name}-{window}", path) for name, _, path in here)
            tab.context.close()
        for each in ("admin", "editor", "reader"):
            served.user(each)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--axe", type=Path, help="the file axe.min.js")
    parser.add_argument("--screenshots", type=Path, help="a folder for the pictures")
    parser.add_argument("-c", "--collection", type=Path)
    parser.add_argument("--query", default="send mail to a server")
    parser.add_argument("--only", default="", help="a pattern for the names of the pages to open")
    options = parser.parse_args()
    axe = options.axe and options.axe.read_text(encoding="utf-8")
    tally, opened = Counter(), 0
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "collections", options.collection.name if options.collection else NAME)
        if options.collection:
            shutil.copytree(options.collection, folder)
        else:
            demo(folder, Path(scratch))
        with Served(folder.parent, open_registration=True) as served, launched() as browser:
            served.collections.create("Empty")
            wanted = [("setup", "nobody yet", served.setup_url), *pages(folder, options.query)]
            for tab, name, path in tour(served, browser, wanted, options.only):
                opened += 1
                for gravity, finding in inspect(tab, name, path, axe, options.screenshots):
                    tally[gravity] += 1
                    print(f"{gravity}: {finding}", flush=True)
    print(f"{opened // len(WINDOWS)} pages{'' if axe else ', without axe-core'}. Findings: {dict(tally) or 'none'}")
    sys.exit(bool(tally["serious"] or tally["critical"]))


if __name__ == "__main__":
    main()
