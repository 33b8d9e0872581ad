"""A small site about birds, and a stand-in for an OpenAI-compatible endpoint."""

import json

from tests.crawling import prose
from tests.sites import Reply, page

BIRDS = {"kiwi": 5, "emu": 20, "eagle": 220, "owl": 95}
FLIGHTLESS = ("kiwi", "emu")


def bird(name, span):
    text = f"The {name} is one of the birds that {'cannot fly' if name in FLIGHTLESS else 'soar'}. It eats {name} food."
    aside = (
        f'<footer><p class="wingspan">{span} cm</p><a class="audio" href="{name}.ogg" rel="nofollow">Song</a></footer>'
    )
    html = page(name.title(), f"{text} {prose(name)}", head='<meta name="author" content="A. Writer">')
    return html.replace("</body>", f"{aside}</body>")


def routes():
    front = page("Birds", f"All about birds. {prose('front', 120)}", {f"/{n}": n for n in (*BIRDS, "shop/seed")})
    return {"/": front, "/shop/seed": page("Seed", prose("seed"))} | {f"/{n}": bird(n, s) for n, s in BIRDS.items()}


def names(documents):
    return sorted(document.url.rpartition("/")[2] for document in documents)


def completion(content):
    content = content if isinstance(content, str) else json.dumps(content)
    return Reply(
        json.dumps({"choices": [{"message": {"content": content}}]}), headers={"Content-Type": "application/json"}
    )


def shown(request):
    """The page in a request to the endpoint."""
    return json.loads(json.loads(request.body)["messages"][1]["content"])


def model(request):
    """Wants flightless birds, and knows what each eats."""
    page = shown(request)
    if "food" in json.loads(request.body)["messages"][0]["content"]:
        name = page["title"].lower()
        return completion({"food": {"quotation": f"It eats {name} food.", "value": f"{name} food"}})
    return completion({"reason": f"It is on the {page['title']}.", "relevant": "cannot fly" in page["text"]})
