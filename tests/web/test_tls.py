import asyncio
import shutil
import ssl
import subprocess

import pytest

from tests.web.fetching import LOOPBACK
from truffler.types.task import Task
from truffler.web.fetcher import Fetcher, FetchSettings
from truffler.web.proxy import GuardingProxy
from truffler.web.resolver import GuardedResolver

pytestmark = pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
MAKE_CERTIFICATE = (
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=secure.test"
    " -addext subjectAltName=DNS:secure.test -keyout key -out cert"
)


@pytest.fixture
def fetch_securely(tmp_path, names, monkeypatch):
    names["secure.test"] = names["other.test"] = ["127.0.0.1"]
    subprocess.run(MAKE_CERTIFICATE.split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")

    async def answer(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\npage")
        writer.close()

    async def run(host, proxied):
        """The outcome, and whether it came through the proxy."""
        proxy = GuardingProxy(GuardedResolver(LOOPBACK))
        proxy.hosts, proxy.bytes_left = {host}, 10**6
        if proxied:
            monkeypatch.setenv("https_proxy", await proxy.start())
        server = await asyncio.start_server(answer, "127.0.0.1", 0, ssl=context)
        async with Fetcher(FetchSettings(LOOPBACK)) as fetcher:
            outcome = await fetcher.fetch(Task(f"https://{host}:{server.sockets[0].getsockname()[1]}/"))
        server.close()
        await proxy.close()
        return outcome, proxy.bytes_left < 10**6

    return lambda host, proxied=False: asyncio.run(run(host, proxied))


@pytest.mark.parametrize("proxied", [False, True])
def test_a_trusted_certificate_is_accepted_for_its_own_name_alone(fetch_securely, tmp_path, monkeypatch, proxied):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
    page, through_proxy = fetch_securely("secure.test", proxied)
    assert (page.body, through_proxy) == (b"page", proxied)
    monkeypatch.delenv("https_proxy", raising=False)
    assert fetch_securely("other.test", proxied)[0].reason == "TLS error"


def test_an_untrusted_certificate_is_reported_with_the_remedy(fetch_securely):
    outcome, _ = fetch_securely("secure.test")
    assert (outcome.reason, outcome.transient) == ("TLS error", False)
    assert "signed certificate" in outcome.detail and "SSL_CERT_FILE" in outcome.detail
