import gzip
import ssl
from contextlib import closing

import pytest

from tests.crawling import PLAIN, article, prose
from tests.integration.programs import program, run
from tests.sites import Reply, Site, page
from truffler import Collection

AWKWARD_TITLES = {
    "/formula": '=HYPERLINK("https://example.org/";"Click")',
    "/signs": '+1, "two"; three',
    "/scripts": "Łódź नमस्ते 鳥 🥝",
}


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    """The files of a certificate for this machine, and of its key."""
    folder = tmp_path_factory.mktemp("certificate")
    words = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=localhost -keyout key -out cert"
    )
    run(program("openssl"), *words.split(), "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1", cwd=folder)
    return folder / "cert", folder / "key"


@pytest.fixture(scope="session")
def crawled(certificate, tmp_path_factory):
    """A crawl of an HTTPS site, which is its `site`. Before a refresh, /news was rewritten and /old moved to /new."""
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*certificate)
    routes = {path: page(title, prose(path)) for path, title in AWKWARD_TITLES.items()} | {
        "/packed": Reply(gzip.compress(article("packed").encode()), headers={"Content-Encoding": "gzip"}),
        "/long": page("Long", prose("long", 7000)),
        "/news": article("first"),
        "/old": article("moving"),
        "/private": article("private"),
    }
    routes["/"] = page("Front", prose("front", 200), {path: path for path in routes})
    routes["/robots.txt"] = Reply("User-agent: *\nDisallow: /private", headers={"Content-Type": "text/plain"})
    with (
        closing(Site(routes, tls=tls)) as site,
        Collection(tmp_path_factory.mktemp("https") / "site") as collection,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("SSL_CERT_FILE", str(certificate[0]))
        patch.setenv("no_proxy", "*")
        collection.crawl("birds", seeds=[site.url()], **PLAIN)
        routes |= {"/news": article("second"), "/new": routes["/old"], "/old": Reply("", 301, {"Location": "/new"})}
        collection.refresh(workers=1)
    collection.site = site
    return collection
