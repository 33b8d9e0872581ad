"""Walks every route that the app has, so a new one is covered without a word here."""

import re
from urllib.parse import quote

import pytest
from fastapi.routing import iter_route_contexts

from tests.server.serving import PASSWORD, Served, ok, refusal
from truffler import Collection
from truffler.types.policy import Policy

SECRET = "xylophagous"
PUBLIC = {"GET /session", "POST /session", "POST /setup", "POST /register"}
OWN_ACCOUNT = {"DELETE /session", "PUT /password", "POST /tokens", "DELETE /tokens/{id}"}
OWN_ACCOUNT |= {"POST /collections/{name}/feed/token", "DELETE /collections/{name}/feed/token"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("access")
    (folder / "beetles.txt").write_text(f"Beetles\n\nSome are {SECRET}.")
    with Collection(folder / "beetles") as collection:
        collection.add(folder / "beetles.txt", model="none", workers=1)
    with Served(folder) as server:
        server.client("admin")  # It takes token 1, which the walk would revoke.
        yield server


def walk(server, role):
    """Each route's name, whether it is REST, and its reply."""
    client = server.client(role)
    routes = [(m, r.path) for r in iter_route_contexts(server.listener.app.inner.routes) for m in r.methods - {"HEAD"}]
    assert len(routes) > 70
    for method, path in routes:
        address = re.sub(r"{(\w+).*?}", lambda name: "beetles" if name[1] == "name" else "1", path)
        reply = client.request(method, server.url + address, json=None if method == "GET" else {})
        yield f"{method} {path.removeprefix('/api/v1')}", path.startswith("/api/"), reply


def test_a_stranger_is_refused_everywhere_but_at_the_door(server):
    for name, is_rest, reply in walk(server, None):
        assert (reply.status_code == 401) == (is_rest and name not in PUBLIC), name
        assert SECRET not in reply.text and "beetles" not in reply.text.lower(), name
        assert "default-src 'none'" in reply.headers["Content-Security-Policy"], name
        assert reply.headers["X-Content-Type-Options"] == "nosniff", name
    assert server.client().get("/collections/nowhere/status").status_code == 401


def test_a_reader_may_read_and_changes_nothing_but_their_own_account(server):
    for name, _, reply in walk(server, "reader"):
        is_allowed = name in PUBLIC | OWN_ACCOUNT or (
            name.startswith("GET") and not name.endswith(("/users", "/crawl/form"))
        )
        assert (reply.status_code == 403) != is_allowed, name
        assert reply.status_code not in (401, 500), name
        assert reply.is_success or str(server.folder) not in reply.text, name
    assert ok(server.client("reader").get("/collections/beetles/jobs")) == []


def test_an_editor_manages_no_users(server):
    editor = server.client("editor")
    for method, path in ("GET", ""), ("POST", ""), ("PATCH", "/editor"), ("DELETE", "/admin"):
        assert "role admin" in refusal(editor.request(method, f"/users{path}", json={"role": "admin"}), 403)


def test_the_description_gives_every_reply_a_type(server):
    paths = ok(server.client("reader").get("/openapi.json"))["paths"]
    operations = [operation for methods in paths.values() for operation in methods.values()]
    assert len({operation["operationId"] for operation in operations}) == len(operations) > 60
    for operation in operations:
        [(status, reply)] = [pair for pair in operation["responses"].items() if pair[0][0] == "2"]
        content = reply.get("content", {})
        is_file = content.keys() & {"application/octet-stream", "application/atom+xml"}
        assert status == "204" or is_file or content["application/json"]["schema"]
        assert "422" not in operation["responses"]


@pytest.mark.parametrize("name", ["..", "%2e%2e", "..%2Foutside", ".server", "link", "half", "%00", "beetles%2F."])
def test_a_name_never_leads_out_of_the_folder(server, name, tmp_path):
    Collection(tmp_path / "outside").ontology.add_concept("Outside")
    if not (server.folder / "half").exists():
        (server.folder / "link").symlink_to(tmp_path / "outside")
        (server.folder / "half").mkdir()
        (server.folder / "half" / "collection.db").symlink_to(tmp_path / "outside" / "collection.db")
    admin = server.client("admin")
    assert admin.get(f"/collections/{name}/concepts").status_code == 404
    assert admin.post("/collections", json={"name": name}).status_code in (400, 409)
    assert [listing["name"] for listing in ok(admin.get("/collections"))] == ["beetles"]


def test_other_host_names_and_other_sites_are_refused(server):
    admin = server.client("admin")
    assert "--url" in refusal(admin.get("/collections", headers={"Host": "rebound.example"}), 421)
    ok(admin.get("/collections", headers={"Host": "localhost:8000"}))
    for headers in {"Origin": "http://other.example"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}:
        assert "Another site" in refusal(admin.post("/session", json={}, headers=headers), 403)


def test_a_large_body_is_refused_whether_or_not_it_says_so(server):
    for body in b" " * 1_100_000, iter([b" " * 100_000] * 11):
        assert "1 MB" in refusal(server.client().post("/session", content=body), 413)


def test_one_collection_is_served_alone_and_its_accounts_lie_beside_it(start_server, tmp_path):
    for name in "birds", "other":
        Collection(tmp_path / name).ontology.add_concept("Owls")
    editor = start_server(tmp_path / "birds").client("editor")
    assert [listing["name"] for listing in ok(editor.get("/collections"))] == ["birds"]
    assert "one collection" in refusal(editor.post("/collections", json={"name": "more"}), 409)
    assert [path.parent.name for path in tmp_path.rglob("accounts.db")] == ["birds.server"]


def test_names_may_be_in_any_script(start_server, tmp_path):
    admin = start_server(tmp_path).client("admin")
    names = ["पक्षी", "นกน้ำ", "பறவைகள்", "پرنده\u200cها", "Children’s books", "Caf\u00e9s"]
    for name in [*names[:-1], "Cafe\u0301s"]:
        ok(admin.post("/collections", json={"name": name}))
    assert {listing["name"] for listing in ok(admin.get("/collections"))} == set(names)
    assert quote(names[0]) in admin.get(f"/collections/{names[0]}/export?format=csv").headers["Content-Disposition"]
    ok(admin.post("/users", json={"name": "प्रिया", "password": PASSWORD, "role": "reader"}))
    assert Policy().changed({"fields": "ผู้แต่ง=.author"}).fields == {"ผู้แต่ง": ".author"}
    for name in "a\u200db", "a\u202eb", "\u0e49":
        refusal(admin.post("/collections", json={"name": name}), 400)


def test_a_damaged_collection_spoils_no_list_and_tells_no_path(start_server, tmp_path):
    (tmp_path / "broken").mkdir()
    (tmp_path / "broken" / "collection.db").write_text("not a database " * 100)
    editor = start_server(tmp_path).client("editor")
    ok(editor.post("/collections", json={"name": " Sea  birds "}))
    broken, sound = ok(editor.get("/collections"))
    assert broken["error"].startswith("broken") and sound["name"] == "Sea birds" and sound["status"]["kept"] == 0
    assert "taken" in refusal(editor.post("/collections", json={"name": "sea BIRDS"}), 409)
