"""A site that can put each kind of block page in front of its pages."""

import uuid
import zlib
from email.utils import formatdate, parsedate_to_datetime

from tests.crawling import prose
from tests.sites import Reply, page

NOINDEX = '<meta name="robots" content="noindex,nofollow">'
LOGIN_FORM = '<form method="post"><label>Nimi <input name="u"></label><input type="password" name="p"></form>'
LATER = {"Last-Modified": formatdate(2_000_000_000, usegmt=True)}


def html(title, body, head=""):
    return f"<!doctype html><html><head><title>{title}</title>{head}</head><body>{body}</body></html>"


def _unmarked(request):
    """In Finnish, with no markup to tell it by, and never twice the same."""
    text = f"Sivu {request.path} ei ole juuri nyt käytettävissä. Yritä pian uudelleen. Tunnus {uuid.uuid4()}"
    return Reply(page("Huoltokatko", text), headers=LATER)


def _by_redirect(to, status, block):
    return lambda request: block(request) if request.path == to else Reply("", status, {"Location": to})


def _with_origin(request):
    if request.path.startswith("/huolto"):
        return Reply(page("Huoltokatko", "Palvelu on poissa käytöstä. Palaamme pian."))
    return Reply("", 301, {"Location": f"/huolto?from={request.path}"})


def _always(*reply):
    return lambda _: Reply(*reply)


_CONSENT = '<form action="/consent/save"><p>Käytämme cookie-tiedostoja mainontaan.</p><button>Hyväksy</button></form>'
_login = _always(html("Kirjaudu", f"<h1>Kirjaudu</h1>{LOGIN_FORM}"))

BLOCKS = {
    "captcha": (
        "bot check",
        _always(html("Hetki", '<p>Oletko ihminen?</p><form><div class="h-captcha"></div></form>')),
    ),
    "challenge header": ("bot check", _always("", 403, {"cf-mitigated": "challenge"})),
    "challenge markup": ("bot check", _always(html("Hetki", "<script>window._cf_chl_opt={}</script>"), 503)),
    "empty 202": ("placeholder page", _always("", 202)),
    "login": ("login", _login),
    "login by redirect": ("login", _by_redirect("/login", 302, _login)),
    "consent": ("consent wall", _always(html("Evästeet", _CONSENT))),
    "maintenance": ("maintenance page", _always(page("Maintenance", "Back soon.", head=NOINDEX), 200, LATER)),
    "parked by redirect": ("parked domain", _by_redirect("/lander", 301, _always(page("Buy this domain", "Bid.")))),
    "unmarked": ("placeholder page", _unmarked),
    "unmarked by redirect": ("placeholder page", _by_redirect("/huolto", 301, _unmarked)),
    "unmarked, at an address for each page": ("placeholder page", _with_origin),
    "long, by redirect": ("placeholder page", _by_redirect("/tiedote", 301, _always(page("Tiedote", prose(1.5, 300))))),
    "waiting room": ("placeholder page", _by_redirect("/jono", 302, _unmarked)),
    "script only": ("placeholder page", _always(html("", "<script>location.hash</script>"))),
    "parked at the front": ("parked domain", _by_redirect("/", 301, _always(page("Buy this domain", "Bid.")))),
    "404": ("whole site missing", _always("", 404)),
    "410": ("whole site missing", _always("", 410)),
    "soft 404": ("whole site missing", _always(page("Page not found"))),
}
"""By name, the reason that a refresh should give, and the route."""


class BlockingSite:
    """Serves `pages` with validators. While `block` is set, that answers for all but the paths in `open`."""

    def __init__(self, serve, pages, *, etags=False):
        self.pages, self.block, self.open = pages, None, ()
        self._etags, self._dates = etags, {}
        self._site = serve({"*": self._answer, "/robots.txt": Reply("", 404)})
        self.url, self.root, self.log = self._site.url, self._site.root, self._site.log

    def _answer(self, request):
        if self.block and request.path not in self.open:
            return self.block(request)
        body = self.pages.get(request.path, Reply("", 404))
        if isinstance(body, Reply):
            return body
        if self._etags:
            tag = f'"{zlib.crc32(body.encode())}"'
            return Reply("", 304) if request.headers["If-None-Match"] == tag else Reply(body, headers={"ETag": tag})
        last, date = self._dates.get(request.path, (None, 1_000_000_000))
        self._dates[request.path] = body, (date := date + (body != last))
        since = request.headers["If-Modified-Since"]
        if since and date <= parsedate_to_datetime(since).timestamp():
            return Reply("", 304)
        return Reply(body, headers={"Last-Modified": formatdate(date, usegmt=True)})
