"""A small archive whose records no link leads to."""

import re
from html import escape
from urllib.parse import parse_qsl, urlencode

from tests.sites import Reply, page

RECORDS = {
    "Grey heron": "The grey heron is a wading bird. Like other birds of the marsh it has grey feathers and a big beak.",
    "Barn owl": "The barn owl is a bird of prey. These birds have soft feathers and a hooked beak, and nest in barns.",
    "Puffin": "The puffin is a seabird. The birds nest on cliffs, and have a bright beak and black feathers.",
    "Swift": "The swift is a bird that lives on the wing. Birds of this kind have sooty feathers and a tiny beak.",
    "Kestrel": "The kestrel is a small falcon with chestnut feathers, pointed wings and a hooked beak. It lays eggs.",
    "Income tax": "Income tax is levied on wages and profits. Governments set its rates in the yearly budget.",
    "Diesel engine": "A diesel engine ignites its fuel by compression. It drives lorries, ships and generators.",
    "Mortgage law": "A mortgage secures a loan on land. The lender may sell the property if payments stop.",
}
TITLES = list(RECORDS)
BIRDS = set(TITLES[:5])

BOX = '<label>Search the records <input name="q"></label><button>Search</button>'
OTHER_FORMS = (
    '<form action="/do/login" method="post"><input name="q"><input type="password" name="p"><button>Search</button>'
    '</form><form action="/do/join"><input name="to" placeholder="Your address"><button>Keep me posted</button></form>'
)


def fields(request):
    return dict(parse_qsl(request.path.partition("?")[2]) + parse_qsl(request.body.decode()))


def matching(words):
    asked = set((words or "").split())
    return [title for title, text in RECORDS.items() if asked and asked <= set(re.findall(r"\w+", text.lower()))]


def path_of(title):
    return f"/item/{title.lower().replace(' ', '-')}"


def listing(titles, asked, size=2):
    start = int(asked.get("from", 0))
    links = {path_of(title): title for title in titles[start : start + size]}
    if start + size < len(titles):
        links["/find?" + urlencode(asked | {"from": start + size})] = "Next »"
    return page("Results", "" if links else "No records were found.", links or {"/popular": "Most read"})


def find(request):
    return listing(matching(fields(request).get("q")), fields(request))


def with_form(form, head=""):
    return page("Catalogue", "Our records.", head=head).replace("</main>", f"{form}{OTHER_FORMS}</main>")


def archive(form=f'<form action="/find">{BOX}</form>', **routes):
    records = {path_of(title): page(title, text) for title, text in RECORDS.items()}
    front = page("An archive", "Welcome.", {"/staff": "Staff", "/desk": "Search the catalogue"})
    usual = {"/": front, "/desk": with_form(form), "/find": find, "/staff": page("Staff", "We are three.")}
    return records | usual | {f"/{name}": route for name, route in routes.items()}


def xml(body):
    return Reply(f'<?xml version="1.0"?>{body}', headers={"Content-Type": "application/xml"})


def feed(titles, total):
    items = "".join(f"<item><title>{escape(t)}</title><link>{path_of(t)}</link></item>" for t in titles)
    return xml(f'<rss xmlns:os="urn:os"><channel><os:totalResults>{total}</os:totalResults>{items}</channel></rss>')
