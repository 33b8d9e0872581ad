"""Stand-ins for outside services, and a few pages for them to know."""

import json
from urllib.parse import parse_qsl

from tests.crawling import prose
from tests.sites import Reply, page

QUICK = {"delay": 0, "model": "none", "workers": 1}


def fields(request):
    return dict(parse_qsl(request.path.partition("?")[2]))


def as_json(value, status=200, **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return Reply(json.dumps(value), status, {"Content-Type": "application/json", **named})


def hit(url, title="Birds", content="All about birds."):
    return {"url": url, "title": title, "content": content}


def searxng(answer):
    """`answer` gives all the results of a query."""

    def search(request):
        asked = fields(request)
        start = 10 * (int(asked.get("pageno", 1)) - 1)
        return as_json({"results": answer(asked["q"])[start : start + 10], "unresponsive_engines": []})

    return {"/search": search}


def queries(engine):
    return [(fields(r)["q"], int(fields(r)["pageno"])) for r in engine.log if r.path.startswith("/search")]


def bird(name, about="", links=()):
    return page(f"{name} birds", f"These birds are small birds. {about} Birds nest. {prose(name, 30)}", links)


def holds(folder, secret):
    return any(secret.encode() in path.read_bytes() for path in folder.rglob("*") if path.is_file())
