"""The listener's certificate. Its key is a secret, so it lives with the user's data and not in the collection."""

import logging
import os
import re
import secrets
import ssl
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from platformdirs import user_data_path

from truffler.agent.pairing import fingerprint
from truffler.devices.table import DeviceTable
from truffler.store.database import Database
from truffler.types.errors import TrufflerError

log = logging.getLogger(__name__)


def tls_identity(database: Database) -> tuple[ssl.SSLContext, str]:
    """A server's TLS context and its certificate's fingerprint, the same at every run on this collection."""
    name = database.settings.device_key
    if not re.fullmatch("[0-9a-f]{16}", name):
        database.settings.device_key = name = secrets.token_hex(8)
    path = user_data_path("truffler", appauthor=False) / "device-keys" / f"{name}.pem"
    if not path.exists():
        if DeviceTable(database).revoke_all():
            log.warning("The key that the devices know is not in %s, so they must pair again.", path)
        _make(path)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.num_tickets = 0
    try:
        context.load_cert_chain(path)
        certificate = x509.load_pem_x509_certificate(path.read_bytes())
    except (ssl.SSLError, ValueError):
        raise TrufflerError(f"{path} is damaged. Restore it, or delete it and pair the devices again.") from None
    return context, fingerprint(certificate.public_bytes(serialization.Encoding.DER))


def _make(path: Path) -> None:
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=truffler")
    # Devices pin it, so it need never expire; this is the date that RFC 5280 sets aside for that.
    dates = datetime(2020, 1, 1, tzinfo=UTC), datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC)
    builder = x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number(), *dates)
    pem = serialization.Encoding.PEM
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=path.parent)
    with os.fdopen(descriptor, "wb") as file:
        file.write(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
        file.write(builder.sign(key, hashes.SHA256()).public_bytes(pem))
        file.flush()
        os.fsync(descriptor)
    Path(draft).replace(path)
