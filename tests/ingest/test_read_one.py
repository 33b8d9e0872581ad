import subprocess
import sys

import pytest

import truffler
from tests.files import pdf, printed
from tests.sites import Reply, page

BODY = (
    "<p>Owls <b>hunt</b> at night, and sleep through the day in hollow trees.</p><p class=ad>Buy our owl calendar.</p>"
)
OWLS = f"<title>Owls</title><nav><a href=/>Home</a></nav><main>{BODY}</main>"


def test_a_page_is_printed_as_markdown_and_nothing_is_stored(serve, cli, tmp_path):
    refresh = page("Moved", head='<meta http-equiv=refresh content="0; url=/owls">')
    site = serve({"/old": Reply(status=301, headers={"Location": "/moved"}), "/moved": refresh, "/owls": OWLS})
    printed = cli("read", site.url("/old"), "--drop=.ad", "--contact=me@example.org")
    assert printed.out == "# Owls\n\nOwls **hunt** at night, and sleep through the day in hollow trees.\n"
    assert [request.path for request in site.log] == ["/robots.txt", "/old", "/moved", "/owls"]
    assert "me@example.org" in site.log[-1].headers["User-Agent"] and not list(tmp_path.iterdir())
    result = truffler.read(site.url("/old"), select=".ad")
    assert (result.url, result.markdown) == (site.url("/owls"), "Buy our owl calendar.")


def test_a_file_is_read_without_the_model_or_the_network(tmp_path):
    (tmp_path / "a.pdf").write_bytes(pdf(printed("Owls hunt at night.")))
    code = "import sys, truffler; print(truffler.read('a.pdf').markdown); print(*sys.modules)"
    *text, modules = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).splitlines()
    assert "Owls hunt at night." in text
    assert not {"onnxruntime", "aiohttp", "truffler.focus", "truffler.store.store"} & set(modules.split())


def test_what_cannot_be_read_is_said_in_a_line(serve, cli, tmp_path):
    login = "<title>Log in</title><form method=post><input name=user><input type=password name=p></form>"
    site = serve({"/robots.txt": "User-agent: *\nDisallow: /private", "/owls": OWLS, "/account": login})
    (tmp_path / "empty.txt").touch()
    for words, status, said in [
        ([site.url("/private")], 1, "forbidden by robots.txt"),
        ([site.url("/missing")], 1, "HTTP 404"),
        ([site.url("/account")], 1, "--cookies"),
        ([site.url("/owls"), "--select=.none"], 1, "matches no text"),
        ([site.url("/owls"), "--select=]["], 2, "]["),
        (["example.org/owls"], 2, "starts with https://"),
        (["."], 2, "is a folder"),
        (["empty.txt"], 1, "nothing in it"),
    ]:
        printed = cli("read", *words, status=status)
        assert said in printed.err and printed.err.count("\n") == 1 and not printed.out
    assert "/private" not in site.paths


def test_a_redirect_does_not_lead_into_another_network(serve, monkeypatch):
    from truffler.web.guard import Guard

    # As if the first site were public, and so opened nothing but itself.
    inner = serve({"/": OWLS}, "127.0.0.2")
    outer = serve({"/": Reply(status=302, headers={"Location": inner.url()})})
    monkeypatch.setattr(Guard, "allows", lambda _, address: str(address) == "127.0.0.1")
    with pytest.raises(truffler.TrufflerError, match="loopback address"):
        truffler.read(outer.url())
    assert not inner.log


def test_a_wikis_redirect_is_read_under_its_articles_address(serve):
    head = '<link rel=canonical href="/wiki/Owl"><script>c = {"wgInternalRedirectTargetUrl": "/wiki/Owl"}</script>'
    site = serve({"/wiki/Owls": head + OWLS})
    assert truffler.read(site.url("/wiki/Owls")).url == site.url("/wiki/Owl")
