"""The pairing code, and finding the coordinator that it names. Both ends use this."""

from __future__ import annotations

import hashlib
import re
import socket
import time
from typing import NamedTuple

PORT = 7843
"""For TCP and for UDP."""
ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
SECRET_LETTERS = 8
PIN_LETTERS = 20
"""Of the fingerprint: 100 bits."""
BROADCAST = ("255.255.255.255", PORT)

_LOOKALIKES = str.maketrans("OIL", "011")
_ADDRESS = re.compile(r"(?:\[(?P<six>[\w:.%]+)\]|(?P<name>[\w.-]*))(?::(?P<port>[0-9]{1,5}))?")


class PairingCode(NamedTuple):
    mark: str
    """The start of the certificate's fingerprint. It proves the coordinator to the device."""
    secret: str
    """It proves the device's owner to the coordinator."""

    def __str__(self) -> str:
        return "-".join(re.findall("....", self.mark + self.secret))

    @classmethod
    def parse(cls, typed: str) -> PairingCode:
        letters = re.sub(r"[\s-]", "", typed).upper().translate(_LOOKALIKES)
        if len(letters) != PIN_LETTERS + SECRET_LETTERS or set(letters) - set(ALPHABET):
            raise ValueError("a pairing code is seven groups of four letters and digits, as the crawl shows it")
        return cls(letters[:PIN_LETTERS], letters[PIN_LETTERS:])


def fingerprint(certificate: bytes) -> str:
    """The SHA-256 of a certificate's DER form, in the code's letters."""
    number = int.from_bytes(hashlib.sha256(certificate).digest(), "big") << 4
    return "".join(ALPHABET[number >> shift & 31] for shift in range(255, -1, -5))


def parse_address(typed: str) -> tuple[str, int]:
    found = _ADDRESS.fullmatch(typed.strip())
    if not found or int(found["port"] or 0) > 65535:
        raise ValueError(f"'{typed}' is no address: give HOST or HOST:PORT, with an IPv6 host in brackets")
    return found["six"] or found["name"], int(found["port"] or PORT)


def show_address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def call(mark: str) -> bytes:
    """What a device broadcasts. It is longer than the answer, so that a forged sender gains nothing by it."""
    return b"truffler? " + mark[:8].encode()


def answer(port: int) -> bytes:
    return b"truffler! %d" % port


def discover(mark: str, ask: tuple[str, int] = BROADCAST, seconds: float = 1.5) -> list[tuple[str, int]]:
    """Who says that they are the coordinator. Only the certificate proves it."""
    found: list[tuple[str, int]] = []
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as udp:
        udp.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        udp.sendto(call(mark), ask)
        until = time.monotonic() + seconds
        while len(found) < 8 and (left := until - time.monotonic()) > 0:
            udp.settimeout(min(left, 0.1) if found else left)
            try:
                data, (host, _) = udp.recvfrom(100)
            except OSError:
                break
            if (port := re.fullmatch(rb"truffler! ([0-9]{1,5})", data)) and int(port[1]) < 65536:
                found.append((host, int(port[1])))
    return found
