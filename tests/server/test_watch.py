from contextlib import closing
from ipaddress import ip_address

import feedparser
import standardwebhooks

from tests.crawling import prose, wait_until
from tests.server.serving import PASSWORD, Served, finished, ok, refusal
from tests.watching.blog import Blog
from truffler import Collection
from truffler.store.database import Database

UNDER = "/collections/birds"


def test_a_schedule_outlasts_a_restart_and_its_digest_reaches_the_feed_and_the_webhook(serve, tmp_path):
    with Collection(tmp_path / "birds") as collection:
        blog, receiver = Blog(serve).crawl(collection), serve({"/hook": "ok"})
    blog.posts["/new"] = [prose("new")]
    with Served(tmp_path, allow_private=True) as server:
        editor = server.client("editor", UNDER)
        secret = ok(editor.put("/watch/webhook", json={"url": receiver.url("/hook?key=hunter2")}))["secret"]
        ok(editor.put("/watch", json={"every": "1d", "max_pages": 50}))
        wait_until(lambda: receiver.log)
        [job] = ok(editor.get("/jobs"))
        finished(editor.get(f"/jobs/{job['id']}?wait=60"))
        token = ok(server.client("reader", UNDER).post("/feed/token"))["token"]

    with Served(tmp_path, allow_private=True) as server:
        reader, stranger = server.client("reader", UNDER), server.client(None, UNDER)
        watching, [digest] = ok(reader.get("/watch")), ok(reader.get("/digests?all=true"))
        assert (watching["every"], watching["webhook"]) == ("1d", "127.0.0.1")
        assert watching["next_turn"][:10] > digest["started_at"][:10] and len(ok(reader.get("/jobs"))) == 1
        [request] = receiver.log
        [sent] = standardwebhooks.Webhook(secret).verify(request.body, dict(request.headers))["data"]["new"]
        [entry] = feedparser.parse(stranger.get("/feed", params={"token": token}).content).entries
        history = f"{UNDER}/documents/{sent['id']}?view=history"
        assert sent["url"] == blog.site.url("/new") and sent["history"].endswith(history)
        assert entry.link == f"{server.url}{UNDER}/watch/{digest['id']}" and history in entry.content[0].value
        refusal(stranger.get("/digests", params={"token": token}), 401)
        ok(reader.delete("/feed/token"))
        refusal(stranger.get("/feed", params={"token": token}), 401)

        token = ok(reader.post("/feed/token"))["token"]
        server.accounts.remove("reader")
        server.accounts.add("reader", PASSWORD, "reader")
        refusal(stranger.get("/feed", params={"token": token}), 401)
    stored = b"".join(path.read_bytes() for path in (tmp_path / "birds").rglob("*.db*"))
    assert b"hunter2" not in stored and secret.encode() not in stored


def test_an_editor_reaches_no_private_address_and_chooses_no_recipient(start_server, serve, tmp_path):
    Collection(tmp_path / "birds").ontology.add_concept("Owls")
    server, receiver = start_server(tmp_path), serve({"*": "ok"})
    editor, recipients = server.client("editor", UNDER), {"urls": [receiver.url("/hunter2").replace("http", "json")]}
    assert "loopback" in refusal(editor.put("/watch/webhook", json={"url": receiver.url()}), 400)
    assert "role admin" in refusal(editor.put("/watch/notify", json=recipients), 403)
    assert "a minute" in refusal(editor.put("/watch", json={"every": "1s"}), 400)
    ok(server.client("admin", UNDER).put("/watch/notify", json=recipients))
    assert ok(editor.get("/watch"))["notify"] == ["json"]
    assert receiver.log == []


def test_a_webhook_whose_name_has_turned_private_is_not_called(start_server, serve, tmp_path, monkeypatch):
    with Collection(tmp_path / "birds") as collection:
        blog, receiver = Blog(serve).crawl(collection), serve({"*": "ok"})
    blog.posts["/new"] = [prose("new")]
    editor = start_server(tmp_path).client("editor", UNDER)
    monkeypatch.setattr("truffler.web.guard.addresses_of", lambda _: [ip_address("93.184.216.34")])
    monkeypatch.setattr("truffler.web.resolver.addresses_of", lambda _: [ip_address("127.0.0.1")])
    ok(editor.put("/watch/webhook", json={"url": receiver.url().replace("127.0.0.1", "hooks.example.org")}))
    finished(editor.get(f"/jobs/{ok(editor.post('/watch/turn'))['id']}?wait=60"))
    [digest] = ok(editor.get("/digests"))
    assert (digest["deliveries"][0]["problem"], receiver.log) == ("private address", [])


def test_a_collection_that_needs_a_plugin_gets_no_schedule(start_server, tmp_path):
    with closing(Database(tmp_path / "birds", create=True)) as database:
        database.settings.plugins = {"judge": "mine"}
    editor = start_server(tmp_path).client("editor", UNDER)
    error = refusal(editor.put("/watch", json={"every": "1d"}), 409)
    assert "the judge mine" in error and "--judge none" in error
    assert ok(editor.get("/watch"))["every"] is None and ok(editor.put("/watch", json={"every": None}))
