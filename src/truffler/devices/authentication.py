"""Authenticates a device by its token, or pairs it by the current one-time code."""

import hmac
import secrets
import sqlite3
from collections import Counter

from truffler.agent.pairing import ALPHABET, PIN_LETTERS, SECRET_LETTERS, PairingCode
from truffler.agent.wire import PROTOCOL, Message
from truffler.devices.table import DeviceTable

MAX_TRIES_PER_IP = 5
MAX_TRIES = 50

REVOKED = "its token is revoked or unknown. Pair it again with --pair and the crawl's code."


class LoginRefusedError(Exception):
    """The message is for the device's owner."""


class Authenticator:
    def __init__(self, table: DeviceTable, fingerprint: str) -> None:
        self._table = table
        self._failures: Counter[str] = Counter()
        self._revoked = table.revoked()
        self._code = PairingCode(fingerprint[:PIN_LETTERS], _secret())

    @property
    def code(self) -> PairingCode:
        """Revoking a device voids the code, which that device may know."""
        revoked = self._table.revoked()
        if revoked - self._revoked:
            self._code = self._code._replace(secret=_secret())
        self._revoked = revoked
        return self._code

    def admit(self, greeting: Message, peer: str) -> sqlite3.Row:
        """The device's row."""
        if greeting.count("protocol") != PROTOCOL:
            raise LoginRefusedError("its agent is of another version. Write a new one with `truffler device agent`.")
        token = greeting.text("token")
        if greeting.kind == "pair" and len(token) >= 32 and not self._table.by_token(token):
            self._check(greeting.text("secret"), peer)
            self._table.pair(greeting.text("name", 300), token)
            # Whoever has seen the code, as in a shell's history, must not get in after its owner.
            self._code = self._code._replace(secret=_secret())
        if device := self._table.by_token(token):
            return device
        raise LoginRefusedError(REVOKED)

    def _check(self, secret: str, peer: str) -> None:
        if self._failures[peer] >= MAX_TRIES_PER_IP or self._failures.total() >= MAX_TRIES:
            raise LoginRefusedError("too many wrong codes were tried. Start the crawl again for a new code.")
        if not hmac.compare_digest(secret.encode(), self.code.secret.encode()):
            self._failures[peer] += 1
            raise LoginRefusedError("the code is wrong, or was used. The crawl shows a new one after each pairing.")


def _secret() -> str:
    return "".join(secrets.choice(ALPHABET) for _ in range(SECRET_LETTERS))
