"""The server behind nginx with TLS, set up as the manual says."""

import re
import ssl
from pathlib import Path

import httpx2
import pytest

from tests.integration.programs import free_port, listening, program
from tests.server.serving import PASSWORD, Served, finished, ok, refusal, without_model
from tests.server.ui.browsing import Tab, launched
from truffler.web import chromium

pytestmark = pytest.mark.slow

MANUAL = Path(__file__).parents[2] / "docs/guides/server.md"
BUFFERS = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


@pytest.fixture(scope="module")
def proxied(certificate, tmp_path_factory):
    nginx, folder, port = program("nginx"), tmp_path_factory.mktemp("nginx"), free_port()
    with Served(without_model(folder / "notes"), url=f"https://localhost:{port}") as server:
        site = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)[1]
        for example, own in {
            "listen 443": f"listen 127.0.0.1:{port}",
            "truffler.example.org": "localhost",
            "/etc/ssl/truffler.pem": certificate[0],
            "/etc/ssl/truffler.key": certificate[1],
            "http://127.0.0.1:8000": server.listener.address,
        }.items():
            assert example in site
            site = site.replace(example, str(own))
        paths = "".join(f"{name}_temp_path {folder / name};" for name in BUFFERS)
        main = f"daemon off; master_process off; pid {folder / 'pid'}; events {{}}"
        (folder / "nginx.conf").write_text(f"{main} http {{ access_log off; {paths} {site} }}")
        with listening(port, nginx, "-e", "stderr", "-p", folder, "-c", "nginx.conf", cwd=folder):
            server.public_url = f"https://localhost:{port}"
            yield server


@pytest.fixture
def client(proxied, certificate):
    trust, headers = ssl.create_default_context(cafile=certificate[0]), {"Origin": proxied.public_url}
    base = f"{proxied.public_url}/api/v1"
    with httpx2.Client(base_url=base, headers=headers, verify=trust, trust_env=False, timeout=200) as client:
        yield client


def test_a_session_uploads_searches_and_exports(proxied, client):
    reply = client.post("/session", json={"name": proxied.user("editor").name, "password": PASSWORD})
    assert "Secure" in reply.headers["Set-Cookie"] and "max-age" in reply.headers["Strict-Transport-Security"]
    client.headers["X-CSRF-Token"] = ok(reply)["csrf_token"]
    notes = "/collections/notes"

    # Larger than nginx allows by default.
    body = b"Owls\n\n" + b"Owls hunt voles over the meadow at dusk.\n" * 30_000
    [id] = finished(client.post(f"{notes}/uploads?wait=180", files={"files": ("उल्लू.txt", body)}))["new"]
    assert client.get(f"{notes}/documents/{id}/original").content == body
    assert "too long for a cell" in client.get(f"{notes}/export?format=csv").headers["Truffler-Notices"]
    # The longest query, in a script of which each character takes nine in an address.
    assert ok(client.get(f"{notes}/search", params={"query": "owls " + "उल्लू" * 799}))["total"] == 1
    elsewhere = {"Origin": "https://elsewhere.invalid"}
    assert "Another site" in refusal(client.delete(f"{notes}/documents/{id}", headers=elsewhere), 403)
    assert client.get(f"{notes}/status/").headers.get("Location", "https:").startswith("https:")


def test_a_client_cannot_name_its_own_address(client):
    form = {"name": "nobody", "password": "a wrong guess"}
    replies = [client.post("/session", json=form, headers={"X-Forwarded-For": f"203.0.113.{n}"}) for n in range(6)]
    assert [reply.status_code for reply in replies] == [401] * 5 + [429]


def test_a_browser_logs_in_uploads_and_downloads(proxied):
    if reason := chromium.unavailable():
        pytest.skip(reason)
    proxied.user("admin")
    with launched() as browser:
        # This browser resolves no names.
        tab = Tab(browser, proxied.public_url.replace("localhost", "127.0.0.1"), ignore_https_errors=True)
        tab.open("/collections/notes/upload")
        tab.fill({"Name": proxied.user("editor").name, "Password": PASSWORD})
        tab.button("Log in").click()
        tab.choose("Choose files", {"name": "terns.txt", "mimeType": "text/plain", "buffer": b"Terns dive."})
        tab.link("Open the document").click()
        assert tab.download(tab.button("Original")) == ("terns.txt", b"Terns dive.")
        assert tab.faults == []
