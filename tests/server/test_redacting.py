from contextlib import ExitStack

import pytest
from fastapi.routing import iter_route_contexts
from rdflib import SKOS

from tests.private import PRIVATE, TALKS, private_collection
from tests.server.serving import PASSWORD, Served, ok, refusal
from truffler import Collection
from truffler.server.accounts import Accounts
from truffler.server.mcp import Tools
from truffler.server.refusals import RefusalError

ROOT = "/api/v1/collections/{name}"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with private_collection(tmp_path_factory.mktemp("acme-lawsuit")) as collection:
        ids = [document.id for document in collection.documents(all=True)]
        collection.clusters.make(2)
    with Served(collection.folder) as server:
        server.ids = ids
        yield server


def test_no_route_shows_a_reader_anything_private(server):
    client, answered = server.client("reader", "/collections/birds"), ""
    routes = iter_route_contexts(server.listener.app.inner.routes)
    paths = [route.path.removeprefix(ROOT) for route in routes if "GET" in route.methods and ROOT in route.path]
    assert len(paths) > 20
    for path in paths:
        for id in server.ids if "{id}" in path else [0]:
            reply = client.get(path.format(id=id), params={"facets": True} if path == "/search" else {})
            assert reply.status_code < 500, path
            # An original is what the publisher sent, and the front page's own last link is to the removed one.
            allowed = ["LINKTOKEN", "jane-doe"] if path.endswith("/original") else []
            text = reply.text.replace("/jane-doe)", "").replace('/jane-doe"], "metadata', "")
            text = text.replace('/jane-doe"],"metadata', "")
            assert [word for word in PRIVATE if word in text and word not in allowed] == [], (path, id)
            answered += text
    listed = server.client("reader").get("/collections").text
    assert "birds" in listed and [word for word in PRIVATE if word in listed] == []
    assert all(talk in answered for talk in TALKS) and '"url":"old/kiwi.txt"' in answered


def test_no_tool_shows_an_assistant_anything_private(server):
    with ExitStack() as stack:
        tools = Tools(server.folder, 1, False, stack)
        text = str([tools.search("", limit=50), tools.status(), *map(tools.read, server.ids)])
    assert [word for word in PRIVATE if word in text and word != "jane-doe"] == []
    assert "url='old/kiwi.txt'" in text


def test_the_whole_path_is_not_given_even_by_name(server):
    editor = server.client("editor", "/collections/birds")
    assert "path" in refusal(editor.get("/export", params={"fields": "url; Path"}), 400)
    # The form that starts a crawl sends the policy back.
    assert "ENGINEKEY" in ok(editor.get("/status"))["policy"]["search_engine"]


def test_concepts_with_local_iris_are_named_as_replies_show_them(tmp_path):
    """The first release resolved an ontology's relative IRIs against its file's whole path."""
    base = (tmp_path / "birds.ttl").as_uri()
    concepts = "".join(f'<#{name}> a skos:Concept; skos:prefLabel "{name}" .\n' for name in ("Owl", "Wren", "Tern"))
    (tmp_path / "birds.ttl").write_text(f"@base <{base}> .\n@prefix skos: <{SKOS}> .\n{concepts}")
    (tmp_path / "a.txt").write_text("It hoots at night.")
    with Collection(tmp_path / "birds") as collection:
        collection.add(tmp_path / "a.txt", model="none", workers=1)
        collection.ontology.add(tmp_path / "birds.ttl")
    with Served(tmp_path / "birds") as server:
        editor = server.client("editor", "/collections/birds")
        iri = {branch["label"]: branch["concept"] for branch in ok(editor.get("/concepts"))}
        assert iri["Owl"] == "birds.ttl#Owl"
        ok(editor.patch("/concepts", params={"concept": iri["Owl"]}, json={"broader": [iri["Wren"]]}))
        ok(editor.post("/concepts", json={"label": "Barn owl", "broader": [iri["Owl"]]}))
        ok(editor.delete("/concepts", params={"concept": iri["Tern"]}))
        below = ok(editor.get("/concepts", params={"concept": iri["Wren"]}))
        assert [branch["label"] for branch in below] == ["Wren", "Owl", "Barn owl"]
        assert ok(editor.put("/documents/1/concepts", json={"labels": [iri["Owl"]]}))["concepts"][0]["label"] == "Owl"
        assert ok(editor.get("/search", params={"query": f'concept:"{iri["Wren"]}"'}))["total"] == 1
        assert tmp_path.name not in editor.get("/ontology").text


def test_a_password_that_is_replaced_while_it_is_checked_opens_nothing(tmp_path):
    accounts = Accounts(tmp_path)
    user, stamp = accounts.add("ada", PASSWORD, "reader"), accounts.password_stamp("ada")
    assert accounts.by_session(accounts.open_session(user, stamp)) == user
    accounts.change("ada", password="what the admin chose")
    with pytest.raises(RefusalError, match="just now"):
        accounts.open_session(user, stamp)
    with pytest.raises(RefusalError, match="just now"):
        accounts.change("ada", password="what a thief chose", stamp=stamp)
    accounts.remove("ada")
    with pytest.raises(RefusalError, match="just now"):
        accounts.add_token(user, "late")
