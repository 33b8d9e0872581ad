"""Opens a connection to home, makes sure that it is home, and pairs or logs in."""

from __future__ import annotations

import asyncio
import secrets
import ssl

from . import pairing
from .errors import AgentError, OfflineError
from .pairing import PairingCode
from .quotas import DataMeter
from .state import State
from .wire import PROTOCOL, Channel, Message

_HANDSHAKE_BYTES = 1800
_CONNECT_SECONDS = 30


class Connector:
    def __init__(self, state: State, meter: DataMeter, name: str, code: PairingCode | None, home: str | None) -> None:
        """`home` is an address, "auto" to ask the network, or None for whichever was last used."""
        self._state = state
        self._meter = meter
        self._name = name
        # The same command can be run again: a code of the home that it is already paired with is only a fallback.
        self._code = code
        self.is_paired = bool(state.get("token")) and state.get("fingerprint").startswith(code.mark if code else "")
        self._home = home or (state.get("home") if self.is_paired else None) or "auto"
        if not (code or self.is_paired):
            raise AgentError("This device is not paired. Give --pair with the code that `crawl --devices` shows.")

    async def connect(self, jobs: list[str]) -> tuple[Channel, Message]:
        """A channel that is ready for work, and home's welcome."""
        mark = self._state.get("fingerprint") if self.is_paired or not self._code else self._code.mark
        channel, fingerprint = await self._connect(mark)
        try:
            channel.send(self._greeting(jobs))
            reply = await channel.receive()
            if reply.kind == "refused" and reply.fields.get("may_pair") and self.is_paired and self._code:
                self.is_paired = False
                raise OfflineError("its token is no longer known, so it pairs anew")
            if reply.kind != "welcome":
                raise AgentError(f"Home refuses this device: {reply.text('why', 500)}")
            self._remember(fingerprint)
        except BaseException:
            channel.close()
            raise
        channel.greeted()
        return channel, reply

    def _greeting(self, jobs: list[str]) -> Message:
        fields = {"protocol": PROTOCOL, "jobs": jobs}
        if self.is_paired or not self._code:
            model = self._state.get("model_version", "")
            return Message("hello", {**fields, "token": self._state.get("token"), "model": model})
        # The device makes its token and saves it first, so that a lost welcome does not pair it twice.
        mark, token = self._state.get("offered", ["", ""])
        if mark != self._code.mark:
            token = secrets.token_urlsafe(24)
            self._state.set("offered", [self._code.mark, token])
        return Message("pair", {**fields, "token": token, "model": "", "secret": self._code.secret, "name": self._name})

    def _remember(self, fingerprint: str) -> None:
        with self._state.transaction():
            if not self.is_paired:
                _, token = self._state.get("offered")
                self._state.forget_home()
                self._state.set("token", token)
                self._state.set("fingerprint", fingerprint)
            self._state.set("home", self._home)
        # Once it has been let in, a refusal means that it was revoked, and the code must not undo that.
        self.is_paired, self._code = True, None

    async def _connect(self, mark: str) -> tuple[Channel, str]:
        is_given = self._home != "auto"
        addresses = [pairing.parse_address(self._home)] if is_given else await asyncio.to_thread(pairing.discover, mark)
        cause = "no coordinator answers on this network; is the crawl running, or does this device need --home?"
        for host, port in addresses:
            opening = asyncio.open_connection(host, port, ssl=_context(), server_hostname="")
            try:
                reader, writer = await asyncio.wait_for(opening, _CONNECT_SECONDS)
            except (OSError, UnicodeError, asyncio.TimeoutError) as error:
                cause = f"{pairing.show_address(host, port)} does not answer ({str(error) or 'timed out'})"
                continue
            self._meter.spend(_HANDSHAKE_BYTES)
            fingerprint = pairing.fingerprint(writer.get_extra_info("ssl_object").getpeercert(True) or b"")
            if fingerprint.startswith(mark):
                channel = Channel(reader, writer)
                channel.on_sent = channel.on_received = self._meter.spend
                return channel, fingerprint
            writer.close()
            cause = f"the certificate of {pairing.show_address(host, port)} is not the one that the code names"
            if is_given and not self.is_paired:
                raise AgentError(f"Nothing was sent: {cause}. Check the code and the address.")
        raise OfflineError(cause)


def _context() -> ssl.SSLContext:
    """No authority vouches for home: its certificate is pinned, and compared before anything is sent."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    return context
