import io
import sys
from datetime import timedelta

import pytest

from tests.server.serving import PASSWORD, ok, refusal
from tests.stand_ins import holds
from truffler.server import accounts, login_throttle
from truffler.server.accounts import Accounts
from truffler.types.errors import TrufflerError


def logged_in(server, name, password=PASSWORD):
    client = server.client()
    client.headers["X-CSRF-Token"] = ok(client.post("/session", json={"name": name, "password": password}))[
        "csrf_token"
    ]
    return client


def test_the_first_link_makes_one_admin_and_no_secret_is_stored(start_server):
    server = start_server()
    client, secret = server.client(), server.setup_url.partition("/setup#")[2]
    form = {"name": "Ada", "password": PASSWORD, "token": secret}
    assert ok(client.get("/session"))["needs_setup"]
    refusal(client.post("/setup", json=form | {"token": "guess"}), 403)
    refusal(client.post("/setup", json=form | {"password": "short"}), 400)
    reply = client.post("/setup", json=form)
    assert ok(reply)["user"]["role"] == "admin"
    assert {"HttpOnly", "SameSite=lax"} <= set(reply.headers["Set-Cookie"].split("; "))
    refusal(server.client().post("/setup", json=form | {"name": "Eve"}), 403)
    token = ok(client.post("/tokens", json={"name": "cron"}, headers={"X-CSRF-Token": reply.json()["csrf_token"]}))
    for hidden in secret, PASSWORD, token["token"], *client.cookies.values():
        assert not holds(server.folder, hidden)
    assert holds(server.folder, "$argon2id$")
    with pytest.raises(TrufflerError, match="Another server"):
        start_server()


def test_a_session_needs_its_own_csrf_token_and_ends(start_server, monkeypatch):
    server = start_server()
    server.user("editor")
    one, other = logged_in(server, "EDITOR"), logged_in(server, "editor")
    for token in "", other.headers["X-CSRF-Token"]:
        assert "CSRF" in refusal(one.post("/collections", json={"name": "a"}, headers={"X-CSRF-Token": token}), 403)
    ok(one.post("/collections", json={"name": "a"}))
    stolen = {"Cookie": "=".join(*one.cookies.items())}
    ok(server.client().get("/collections", headers=stolen))
    ok(one.delete("/session"))
    refusal(server.client().get("/collections", headers=stolen), 401)
    monkeypatch.setattr(accounts, "SESSION", timedelta(0))
    refusal(logged_in(server, "editor").get("/collections"), 401)


def test_one_browser_is_logged_in_to_two_servers_on_a_host(start_server, tmp_path):
    servers = {"reader": start_server(tmp_path / "one"), "editor": start_server(tmp_path / "other")}
    browser, sessions = servers["reader"].client(), [f"{server.url}/api/v1/session" for server in servers.values()]
    for (name, server), address in zip(servers.items(), sessions, strict=True):
        server.user(name)
        token = ok(browser.post(address, json={"name": name, "password": PASSWORD}))["csrf_token"]
    assert [ok(browser.get(address))["user"]["name"] for address in sessions] == ["reader", "editor"]
    ok(browser.delete(sessions[1], headers={"X-CSRF-Token": token}))
    assert [bool(ok(browser.get(address))["user"]) for address in sessions] == [True, False]
    assert list(browser.cookies) == [f"truffler_session_{browser.base_url.port}"]


def test_a_new_password_ends_the_other_sessions(start_server):
    server = start_server()
    server.user("reader")
    one, other = logged_in(server, "reader"), logged_in(server, "reader")
    refusal(one.put("/password", json={"old_password": "wrong", "password": "caf\u00e9 au lait"}), 403)
    ok(one.put("/password", json={"old_password": PASSWORD, "password": "caf\u00e9 au lait"}))
    assert [client.get("/collections").status_code for client in (one, other)] == [200, 401]
    logged_in(server, "reader", "cafe\u0301 au lait")


def test_guessing_is_limited_for_a_time_and_tells_no_names(start_server, monkeypatch):
    server = start_server()
    server.user("reader")
    client = server.client()

    def attempt(name, password="a wrong guess", number=0):
        forged = {"X-Forwarded-For": f"203.0.113.{number}"}
        return client.post("/session", json={"name": name, "password": password}, headers=forged)

    assert len({refusal(attempt(name, number=n), 401) for n in range(5) for name in ("reader", "nobody")}) == 1
    assert int(attempt("Reader", PASSWORD).headers["Retry-After"]) > 800
    assert [attempt(f"name{n}").status_code for n in range(21)] == [401] * 20 + [429]
    monkeypatch.setattr(login_throttle, "SECONDS", 0)
    ok(attempt("reader", PASSWORD))


def test_a_whole_ipv6_network_guesses_as_one_address(start_server):
    client = start_server(url="http://truffler.example").client()

    def attempt(address):
        form = {"name": "ada", "password": "a wrong guess"}
        return client.post("/session", json=form, headers={"X-Forwarded-For": address}).status_code

    assert [attempt(f"2001:db8::{n}") for n in range(6)] == [401] * 5 + [429]
    assert [attempt(f"::ffff:203.0.113.{n}") for n in range(6)] + [attempt("2001:db8:1::")] == [401] * 7


def test_registration_is_closed_unless_opened_and_makes_readers(start_server, tmp_path):
    form = {"name": "ada", "password": PASSWORD}
    assert "closed" in refusal(start_server().client().post("/register", json=form), 403)
    client = start_server(tmp_path / "open", open_registration=True, url="https://truffler.example").client()
    refusal(client.post("/register", json=form | {"role": "admin"}), 400)
    reply = client.post("/register", json=form, headers={"Host": "truffler.example"})
    assert ok(reply)["user"]["role"] == "reader" and "Secure" in reply.headers["Set-Cookie"]
    assert "taken" in refusal(client.post("/register", json=form | {"name": "ADA"}), 409)


def test_tokens_follow_their_user_and_the_last_admin_stays(start_server):
    server = start_server()
    admin, editor = server.client("admin"), server.client("editor")
    assert "last admin" in refusal(admin.delete("/users/admin"), 409)
    assert "last admin" in refusal(admin.patch("/users/admin", json={"role": "editor"}), 409)
    [token] = ok(admin.get("/tokens"))
    refusal(editor.delete(f"/tokens/{token['id']}"), 404)
    ok(admin.patch("/users/editor", json={"role": "admin"}))
    ok(admin.delete(f"/tokens/{token['id']}"))
    refusal(admin.get("/users"), 401)
    again = server.client("admin")
    ok(editor.delete("/users/admin"))
    ok(editor.post("/users", json={"name": "admin", "password": PASSWORD}))
    refusal(again.get("/collections"), 401)


def test_the_command_line_manages_the_same_accounts(cli, monkeypatch, tmp_path):
    def typing(text, *words, **more):
        monkeypatch.setattr(sys, "stdin", io.StringIO(text))
        return cli("user", *words, **more)

    assert "10 to" in typing("short\n", "add", "ada", status=2).err
    typing(f"{PASSWORD}\r\n", "add", "ada", "--role", "admin")
    typing("another password\n", "add", "bob")
    typing("a third password", "change", "bob", "--role", "editor", "--password")
    known = Accounts(tmp_path / "collections" / ".server")
    assert known.verify("ada", PASSWORD) and known.verify("bob", "a third password")
    assert known.by_token(cli("user", "token", "bob").out.strip()).role == "editor"
    assert "last admin" in cli("user", "remove", "ada", status=1).err
    cli("user", "remove", "bob")
    assert [user["name"] for user in cli("user", "list", "--json").json] == ["ada"]


def test_a_new_password_ends_a_lockout(start_server):
    server = start_server()
    client, new = server.client(), "a password from the admin"

    def attempt(password):
        return client.post("/session", json={"name": server.user("reader").name, "password": password}).status_code

    assert [attempt(password) for password in ["a wrong guess"] * 5 + [PASSWORD]] == [401] * 5 + [429]
    server.accounts.change("reader", password=new)
    assert [attempt(PASSWORD), attempt(new)] == [401, 200]
