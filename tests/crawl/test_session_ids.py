"""A parameter such as `sid` is dropped from addresses only once the site has shown it to be a session id."""

import gzip
import re
import secrets
import sqlite3
import uuid
from contextlib import closing

import pytest

from tests.devices.shares import BIRDS, about
from tests.sites import Reply, page
from truffler.store.migrations.urls import recompute_keys
from truffler.web import urls

QUICK = {"delay": 0, "workers": 1, "model": "none", "sitemaps": False, "threshold": 0}


def stored(collection):
    with closing(sqlite3.connect(collection.folder / "collection.db")) as database:
        return "\n".join(database.iterdump())


@pytest.mark.parametrize("name", ["session_id", "sid", "s"])
def test_pages_that_the_parameter_selects_are_all_stored(collection, serve, name):
    ids = [uuid.UUID(int=7**40 + n).hex for n in range(8)]
    routes = {"/": page("Talks", about(BIRDS, 99), {f"/talk?{name}={id}": "A talk" for id in ids})}
    for n, id in enumerate(ids):
        parts = {f"/{part}?{name}={id}": part for part in ("slides", "video", "notes", "paper")} if n < 2 else {}
        routes[f"/talk?{name}={id}"] = page(f"Talk {n}", about(BIRDS, n), parts)
        routes |= {path: page(f"{path} {n}", about(BIRDS, 10 + 4 * n + at)) for at, path in enumerate(parts)}
    site = serve(routes)
    collection.crawl("birds", seeds=site.url("/"), **QUICK)
    assert {document.url for document in collection.documents()} == set(map(site.url, routes))


class Forum:
    """Twelve pages that link to each other, whatever session id their addresses hold."""

    def __init__(self, evidence):
        self.evidence, self.given = evidence, ["5e55" + secrets.token_hex(14)]

    def __contains__(self, target):
        return isinstance(target, str) and bool(re.match(r"/\d*(?:$|\?)", target))

    def __getitem__(self, target):
        number = int(re.match(r"/(\d*)", target)[1] or 0)
        links = {f"/{(number + step) % 12 or ''}?sid={self.token()}": "Birds" for step in (1, 2, 3, 5, 11)}
        links |= {} if self.evidence == "links" else {"/about": "About"}
        headers = {"Set-Cookie": f"forum_sid={self.given[0]}"} if self.evidence == "cookie" else {}
        return Reply(page(f"Topic {number}", about(BIRDS, number), links), headers=headers)

    def token(self):
        self.given += ["5e55" + secrets.token_hex(14)] * (self.evidence == "copies")
        return self.given[-1]


@pytest.mark.parametrize(("evidence", "most"), [("cookie", 13), ("links", 12), ("copies", 24)])
def test_a_session_id_is_sent_but_each_page_is_stored_once_and_without_it(collection, serve, evidence, most):
    site = serve(forum := Forum(evidence))
    result = collection.crawl("birds", seeds=site.url("/"), max_pages=60, **QUICK)
    assert sorted(d.url for d in collection.documents()) == sorted(site.url(f"/{n or ''}") for n in range(12))
    assert result.requests <= most and all("sid=" in path for path in site.paths if path[1:2].isdigit())
    assert not re.search("5e55[0-9a-f]{28}", stored(collection))
    assert collection.why(site.url("/1")).state == "kept"

    forum.given = ["5e55" + secrets.token_hex(14)]
    assert collection.refresh(workers=1).requests <= most
    assert len(list(collection.documents())) == 12 and not re.search("5e55[0-9a-f]{28}", stored(collection))


def test_no_session_id_is_archived_as_an_address_or_noted_as_a_redirect_s_target(collection, serve):
    owl, loop = "/owl;jsessionid=S3CRET", "/loop;jsessionid=S3CRET"
    routes = {"/": Reply("", 302, {"Location": owl}), owl: page("Owls", about(BIRDS, 1), {"/loop": "Birds"})}
    site = serve(routes | dict.fromkeys(["/loop", loop], Reply("", 302, {"Location": loop})))
    collection.crawl("birds", seeds=site.url("/"), **QUICK)
    archive = b"".join(gzip.decompress(path.read_bytes()) for path in collection.folder.glob("archive/*.gz"))
    assert b"/owl" in archive and b"S3CRET" not in archive and "S3CRET" not in stored(collection)


def test_the_upgrade_gives_a_page_that_stood_for_many_its_own_key(collection, serve):
    talk = f"/talk?session_id={uuid.UUID(int=7**40)}"
    site = serve({talk: page("Owls", about(BIRDS, 1))})
    collection.crawl("birds", seeds=site.url(talk), **QUICK)
    with closing(sqlite3.connect(collection.folder / "collection.db")) as database, database:
        database.execute("update documents set other_url = url")
        database.commit()
        before = stored(collection)
        database.execute("update addresses set key = ?", [urls.key(site.url("/talk"))])
        database.execute("update documents set identity = ?", [site.url("/talk")])
        recompute_keys(database)
    assert stored(collection) == before
