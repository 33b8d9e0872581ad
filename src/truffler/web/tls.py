"""Verifies servers' certificates, and completes a chain that lacks its intermediates, as browsers do (RFC 5280, AIA).

OpenSSL takes any self-issued certificate that it is given for a root. So a downloaded certificate is passed on only
if it is an authority's, is not self-issued, and leads by valid signatures to a root that was trusted already.
"""

from __future__ import annotations

import asyncio
import re
import ssl
import warnings
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

import certifi

from truffler.types.errors import UnreadableError
from truffler.types.outcome import Fetched, Outcome, Redirected
from truffler.web.content_encoding import decode

if TYPE_CHECKING:
    from cryptography.x509 import Certificate, Name

# ssl.OP_LEGACY_SERVER_CONNECT, which Python 3.11 lacks.
_LEGACY_SERVER_CONNECT = 0x4
_ISSUER_UNKNOWN = (20, 21)  # OpenSSL's codes: no local issuer, and a leaf that cannot be verified
_MOST_INTERMEDIATES = _MOST_REDIRECTS = 3
_MOST_BYTES = 64 * 1024


def lacks_issuer(error: Exception) -> bool:
    return isinstance(error, ssl.SSLCertVerificationError) and error.verify_code in _ISSUER_UNKNOWN


class TlsContexts:
    """One fetcher's TLS settings. `get` makes one plain request through the address guard."""

    def __init__(self, get: Callable[[str], Awaitable[Outcome]]) -> None:
        self._get = get
        self._attempts: dict[str, asyncio.Task[bool]] = {}
        self._downloads: dict[str, asyncio.Task[list[Certificate]]] = {}
        self._completed: set[str] = set()

    def context_for(self, origin: str) -> ssl.SSLContext:
        return self._with_intermediates if origin in self._completed else self._strict

    async def complete_chain(self, origin: str, leaf: Callable[[], Awaitable[bytes]]) -> bool:
        """Whether `context_for` now has the origin's intermediates. It is tried once. `leaf` gets its certificate."""
        if origin not in self._attempts:
            self._attempts[origin] = asyncio.create_task(self._complete(origin, leaf))
        return await asyncio.shield(self._attempts[origin])

    def close(self) -> None:
        for task in (*self._attempts.values(), *self._downloads.values()):
            task.cancel()

    @cached_property
    def _strict(self) -> ssl.SSLContext:
        return _new_context()

    @cached_property
    def _with_intermediates(self) -> ssl.SSLContext:
        context = _new_context()
        # With this flag, which Python 3.13 sets, a chain could end at an intermediate.
        context.verify_flags &= ~ssl.VERIFY_X509_PARTIAL_CHAIN
        return context

    async def _complete(self, origin: str, leaf: Callable[[], Awaitable[bytes]]) -> bool:
        from cryptography.hazmat.primitives.serialization import Encoding

        # Whatever goes wrong here, the user is to see the error of the site's own certificate.
        with suppress(Exception):
            chain = _parse(await leaf())
            while len(chain) <= _MOST_INTERMEDIATES and (issuer := await self._issuer_of(chain[-1])):
                chain.append(issuer)
                if self._has_trusted_issuer(issuer):
                    intermediates = b"".join(one.public_bytes(Encoding.DER) for one in chain[1:])
                    self._with_intermediates.load_verify_locations(cadata=intermediates)
                    self._completed.add(origin)
                    break
        return origin in self._completed

    async def _issuer_of(self, certificate: Certificate) -> Certificate | None:
        from cryptography import x509

        access = certificate.extensions.get_extension_for_class(x509.AuthorityInformationAccess).value
        stated = (one for one in access if one.access_method == x509.oid.AuthorityInformationAccessOID.CA_ISSUERS)
        for url in [url for one in stated if str(url := one.access_location.value).startswith("http")][:2]:
            if url not in self._downloads:
                self._downloads[url] = asyncio.create_task(self._download(url))
            for offered in await self._downloads[url]:
                if _is_intermediate(offered) and _has_signed(offered, certificate):
                    return offered
        return None

    async def _download(self, url: str) -> list[Certificate]:
        outcome = await self._get(url)
        for _ in range(_MOST_REDIRECTS):
            if isinstance(outcome, Redirected):
                outcome = await self._get(outcome.location)
        with suppress(UnreadableError):
            if isinstance(outcome, Fetched) and len(outcome.body) <= _MOST_BYTES:
                return _parse(decode(outcome, _MOST_BYTES))
        return []

    def _has_trusted_issuer(self, certificate: Certificate) -> bool:
        name = certificate.issuer.public_bytes()
        roots = (root for der in self._strict.get_ca_certs(binary_form=True) if name in der for root in _parse(der))
        return any(_has_signed(root, certificate) for root in roots)


def _new_context() -> ssl.SSLContext:
    context = ssl.create_default_context()
    # Python on macOS often comes with no authorities, and Windows fetches most of its own only on demand.
    if not ssl.get_default_verify_paths().cafile:
        context.load_verify_locations(certifi.where())
    # Browsers accept both certificates with minor faults of form and servers that predate RFC 5746.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.options |= _LEGACY_SERVER_CONNECT
    context.set_alpn_protocols(["http/1.1"])
    return context


def _parse(data: bytes) -> list[Certificate]:
    """The certificates in DER, PEM or a PKCS #7 bundle."""
    from cryptography import x509
    from cryptography.hazmat.primitives.serialization import pkcs7

    with warnings.catch_warnings(action="ignore"):  # Some trusted roots have faults of form.
        with suppress(ValueError):
            return [x509.load_der_x509_certificate(data)]
        for load in (x509.load_pem_x509_certificates, pkcs7.load_der_pkcs7_certificates):
            with suppress(ValueError):
                return load(data)
    return []


def _is_intermediate(certificate: Certificate) -> bool:
    from cryptography import x509

    is_authority = any(isinstance(one.value, x509.BasicConstraints) and one.value.ca for one in certificate.extensions)
    return is_authority and _folded(certificate.subject) != _folded(certificate.issuer)


def _folded(name: Name) -> list[str]:
    """Equal for any two names that OpenSSL holds equal, whatever their case, spacing and encoding."""
    return sorted(re.sub(r"[^A-Za-z0-9]", "", str(part.value)).lower() for part in name)


def _has_signed(issuer: Certificate, certificate: Certificate) -> bool:
    from cryptography.exceptions import InvalidSignature

    try:
        certificate.verify_directly_issued_by(issuer)
    except (ValueError, TypeError, InvalidSignature):
        return False
    return True
