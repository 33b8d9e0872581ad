"""Accounts, and getting around."""

import re

import pytest

from tests.server.serving import PASSWORD, connect
from tests.server.ui.browsing import expect


def test_the_first_start_makes_the_admin_and_logging_out_closes_the_door(start_server, open_tab):
    server = start_server()
    tab = open_tab(on=server)
    tab.open("/")
    tab.shows("Open the link that truffler serve printed")

    tab.open(server.setup_url)
    tab.fill({"Name": "ada", "Password": PASSWORD, "Type it again": PASSWORD + "!"})
    tab.button("Create the account").click()
    tab.shows("The two passwords differ")
    tab.field("Type it again").fill(PASSWORD)
    tab.page.keyboard.press("Enter")
    tab.shows("No collections yet")
    assert tab.page.url == f"{server.url}/"

    tab.button("New collection").click()
    tab.page.keyboard.type("Sea birds\n")
    tab.shows("No documents yet")
    expect(tab.page).to_have_title("Search · Sea birds · truffler")
    tab.link("Crawl").click()
    expect(tab.page.get_by_role("heading", name="Crawl", exact=True)).to_be_focused()

    tab.page.locator("#masthead summary").click()
    tab.button("Log out").click()
    tab.shows("No account? Ask an admin")
    tab.page.go_back()
    expect(tab.page).to_have_url(re.compile(r"/login\?next=.*crawl"))

    tab.refusals = {401}
    tab.fill({"Name": "ada", "Password": "not the password"})
    tab.button("Log in").click()
    tab.shows("The name or the password is wrong")
    tab.field("Password").fill(PASSWORD)
    tab.button("Log in").click()
    tab.shows("No crawl yet")


def test_a_newcomer_registers_makes_a_token_and_changes_the_password(start_server, open_tab):
    server = start_server(open_registration=True)
    server.user("admin")
    tab = open_tab(on=server)
    tab.open("/login?next=//elsewhere.invalid/")
    tab.link("Register").click()
    tab.fill({"Type it again": PASSWORD, "Name": "bea", "Password": PASSWORD})
    tab.button("Create the account").click()
    tab.shows("An editor or an admin can make the first one")
    assert tab.page.url == f"{server.url}/"

    tab.move("/account")
    tab.field("What is it for?").fill("Nightly export")
    tab.button("Make a token").click()
    with connect(server.url, tab.field("Your new token").input_value()) as program:
        assert program.get("/collections").status_code == 200
        tab.button("Revoke Nightly export").click()
        tab.button("Revoke").click()
        expect(tab.page.get_by_role("table")).to_have_count(0)
        assert program.get("/collections").status_code == 401

    new = "a longer new password"
    tab.fill({"Current password": PASSWORD, "New password": new, "Type it again": new})
    tab.button("Change password").click()
    tab.announces("Your password is changed")
    assert server.accounts.verify("bea", new)

    tab.field("Theme").select_option("Dark")
    tab.page.reload()
    expect(tab.page.locator("html")).to_have_css("color-scheme", "dark")


def test_an_admin_adds_promotes_and_removes_a_user(server, open_tab):
    def role():
        return {user.name: user.role for user in server.accounts.users()}.get("cleo")

    tab = open_tab("admin")
    tab.open("/admin")
    tab.fill({"Name": "cleo", "First password": PASSWORD})
    tab.button("Add user").click()
    tab.button("Reader: change the role of cleo").click()
    tab.page.keyboard.press("ArrowDown")
    expect(tab.page.locator("dialog select")).to_have_value("editor")
    assert role() == "reader"
    tab.button("Change the role").click()
    tab.announces("cleo now has the role of editor")
    assert role() == "editor"

    tab.button("Remove cleo").click()
    tab.button("Remove").click()
    expect(tab.button("Remove cleo")).to_have_count(0)
    assert role() is None


def test_what_was_typed_outlasts_a_session_that_ends(server, open_tab):
    tab = open_tab("editor")
    tab.refusals = {401, 403}
    tab.open("/")
    tab.button("New collection").click()
    tab.field("Name").fill("Moths")
    tab.context.clear_cookies()
    tab.button("Create").click()
    tab.shows("You are no longer logged in", "dialog")
    tab.log_in("editor")
    tab.button("Create").click()
    tab.shows("No documents yet")
    assert "Moths" in server.collections.folders()


@pytest.mark.parametrize("name", ["../__init__.py", "%2e%2e/__init__.py", "kit", "missing.js"])
def test_only_the_static_files_are_served(server, name):
    assert server.client().get(f"{server.url}/static/{name}").status_code == 404


def test_a_browser_can_keep_the_static_files_but_must_ask_whether_they_are_current(server):
    client, address = server.client(), f"{server.url}/static/main.js"
    first = client.get(address)
    assert first.headers["Content-Type"].startswith("text/javascript") and first.headers["Cache-Control"] == "no-cache"
    assert client.get(address, headers={"If-None-Match": first.headers["ETag"]}).status_code == 304
