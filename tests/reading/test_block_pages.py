import pytest

from tests.blocking_site import LOGIN_FORM, NOINDEX, html
from tests.crawling import prose
from tests.sites import page
from truffler.reading.reader import read
from truffler.types.reading import Original, ReadOptions

CAPTCHA = '<div class="g-recaptcha" data-sitekey="k"></div>'
BANNER = '<div id="consent"><p>We use cookies to count visits.</p><button>Accept</button></div>'
NOTE = "<main><h1>Wrens</h1><p>A wren nested in the shed this spring, and raised five young.</p></main>"
MENU = '<nav><a href="/">Etusivu</a> <a href="/apua">Apua</a></nav>'


@pytest.mark.parametrize(
    ("kind", "source"),
    [
        ("bot check", html("確認", f"<p>続行するには確認してください。</p><form>{CAPTCHA}</form>")),
        ("bot check", html("Oh", '<script id="anubis_challenge" type="application/json">{}</script>')),
        ("bot check", page("Making sure you're not a bot!", "Loading...")),
        ("login", html("Kirjaudu", f"{MENU}<main><h1>Kirjaudu</h1>{LOGIN_FORM}</main>")),
        ("consent wall", html("Zeitung", BANNER)),
        ("maintenance page", page("Acme | Down for maintenance", "Sorry.")),
        ("maintenance page", page("Wartungsarbeiten", "Bald wieder da.", head=NOINDEX)),
        ("parked domain", page("wrens.com is for sale", "Make an offer.")),
        ("", page("Are you a robot?", prose("an essay on captchas", 300))),
        ("", page("How captchas work", "Cloudflare says: Just a moment. Then it asks you to verify you are human.")),
        ("", page("Maintenance", "Oil the chain every month.")),
        ("", html("Wrens", f"{NOTE}<aside>{LOGIN_FORM}</aside>")),
        ("", html("Wrens", f"<main><h1>Wrens</h1><p>{prose('wrens', 40)}</p>{LOGIN_FORM}</main>")),
        ("", html("Wrens", f"{NOTE}<form><textarea></textarea>{CAPTCHA}</form>")),
        ("", html("Wrens", f'{NOTE}<form><input name="email">{CAPTCHA}</form>')),
        ("", html("Wrens", NOTE + BANNER)),
        ("", html("Catalogue", f'<form action="/find"><input name="q"></form>{LOGIN_FORM}')),
        ("", html("Wrens", f'{NOTE}<script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script>')),
    ],
)
def test_block_pages_are_told_from_pages_that_resemble_them(kind, source):
    original = Original(source.encode(), "https://example.org/a", content_type="text/html; charset=utf-8")
    assert read(original, ReadOptions(), careful=False).block == kind
