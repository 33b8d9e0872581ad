"""A server that leaves out intermediate certificates."""

import asyncio
import datetime
import ssl
from ipaddress import ip_network
from typing import NamedTuple

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, pkcs7

from tests.sites import Reply
from truffler.types.task import Task
from truffler.web.fetcher import Fetcher, FetchSettings
from truffler.web.guard import Guard

ONE_ADDRESS = Guard(networks=(ip_network("127.0.0.1/32"),))


class Holder(NamedTuple):
    certificate: x509.Certificate
    key: ec.EllipticCurvePrivateKey

    @property
    def der(self):
        return Reply(self.certificate.public_bytes(Encoding.DER), headers={"Content-Type": "application/pkix-cert"})


def issue(name, issuer=None, issuer_url=None, *, is_authority=True):
    key, subject = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(f"CN={name}")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(1)
    signer = issuer.certificate.subject if issuer else subject
    builder = x509.CertificateBuilder(
        signer, subject, key.public_key(), x509.random_serial_number(), now - day, now + day
    )
    builder = builder.add_extension(x509.BasicConstraints(is_authority, None), True)
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("secure.test")]), False)
    if issuer_url:
        where = x509.AuthorityInformationAccessOID.CA_ISSUERS, x509.UniformResourceIdentifier(issuer_url)
        builder = builder.add_extension(x509.AuthorityInformationAccess([x509.AccessDescription(*where)]), False)
    return Holder(builder.sign(issuer.key if issuer else key, hashes.SHA256()), key)


@pytest.fixture
def root(tmp_path, monkeypatch):
    holder = issue("root")
    (tmp_path / "root").write_bytes(holder.certificate.public_bytes(Encoding.PEM))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "root"))
    return holder


@pytest.fixture
def fetch_twice(tmp_path, names):
    """The outcomes of two requests at once to a server that sends only its own certificate, and what it received."""
    names["secure.test"] = names["other.test"] = ["127.0.0.1"]

    async def run(issuer, issuer_url, host):
        leaf, received = issue("leaf", issuer, issuer_url, is_authority=False), []
        key = leaf.key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        (tmp_path / "leaf").write_bytes(leaf.certificate.public_bytes(Encoding.PEM) + key)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(tmp_path / "leaf")

        async def answer(reader, writer):
            if request := await reader.read(9999):
                received.append(request)
                writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\npage")
            writer.close()

        server = await asyncio.start_server(answer, "127.0.0.1", 0, ssl=context)
        task = Task(f"https://{host}:{server.sockets[0].getsockname()[1]}/")
        async with Fetcher(FetchSettings(ONE_ADDRESS)) as fetcher:
            outcomes = await asyncio.gather(fetcher.fetch(task), fetcher.fetch(task))
        server.close()
        return [getattr(outcome, "body", None) or outcome.reason for outcome in outcomes], len(received)

    return lambda issuer, issuer_url, host="secure.test": asyncio.run(run(issuer, issuer_url, host))


REFUSED = ["TLS error"] * 2, 0


def test_missing_intermediates_are_downloaded_once_and_the_name_is_still_checked(root, serve, fetch_twice):
    site = serve({})
    upper = issue("upper", root)
    lower = issue("lower", upper, site.url("/upper.p7c"))
    bundle = pkcs7.serialize_certificates([root.certificate, upper.certificate], Encoding.DER)
    site.routes |= {"/lower": lower.der, "/upper.p7c": Reply(bundle)}
    assert fetch_twice(lower, site.url("/lower")) == ([b"page"] * 2, 2)
    assert site.paths == ["/lower", "/upper.p7c"]
    assert fetch_twice(lower, site.url("/lower"), "other.test") == REFUSED


def test_a_downloaded_certificate_is_never_a_root(root, serve, fetch_twice):
    own, twin, no_authority = issue("own"), issue("root"), issue("shop", root, is_authority=False)
    issuers = [own, issue("OWN", own), issue("middle", twin), no_authority]
    site = serve({f"/{n}": issuer.der for n, issuer in enumerate(issuers)})
    for n, issuer in enumerate(issuers):
        assert fetch_twice(issuer, site.url(f"/{n}")) == REFUSED
    assert len(site.paths) == len(issuers)


def test_the_download_passes_the_guard_also_after_a_redirect(root, serve, fetch_twice):
    middle = issue("middle", root)
    barred = serve({"/middle": middle.der}, "127.0.0.2")
    open_ = serve({"/middle": Reply("", 302, {"Location": barred.url("/middle")}), "/junk": "<html>"})
    for url in (barred.url("/middle"), open_.url("/middle"), open_.url("/junk"), None):
        assert fetch_twice(middle, url) == REFUSED
    assert not barred.log
