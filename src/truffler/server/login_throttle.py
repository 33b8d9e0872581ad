"""Limits guessing at passwords."""

import math
import threading
import time
from collections import deque
from ipaddress import IPv6Address, IPv6Network

from truffler.server.refusals import RefusalError
from truffler.web.guard import literal

SECONDS = 15 * 60
# One address cannot lock a user out of the others, and many addresses gain little.
PER_NAME_AND_ADDRESS, PER_ADDRESS, PER_NAME = 5, 30, 100


def origin_of(host: str) -> str:
    """What counts as one address. With IPv6, anyone has a whole network of them to choose from."""
    if isinstance(address := literal(host), IPv6Address):
        return str(address.ipv4_mapped or IPv6Network((int(address), 64), strict=False))
    return host


class LoginThrottle:
    def __init__(self) -> None:
        self._made: deque[tuple[float, str, str]] = deque()
        self._lock = threading.Lock()

    def count(self, name: str, address: str) -> None:
        """Call it before the check, so that guesses made at the same time count too."""
        with self._lock:
            now = time.monotonic()
            while self._made and self._made[0][0] <= now - SECONDS:
                self._made.popleft()
            for limit, times in (
                (PER_NAME_AND_ADDRESS, [at for at, *who in self._made if who == [name, address]]),
                (PER_ADDRESS, [at for at, _, other in self._made if other == address]),
                (PER_NAME, [at for at, other, _ in self._made if other == name]),
            ):
                if len(times) >= limit:
                    wait = math.ceil(times[0] + SECONDS - now)
                    message = f"Too many attempts. Try again in {math.ceil(wait / 60)} min."
                    raise RefusalError(429, message, {"Retry-After": str(wait)})
            self._made.append((now, name, address))

    def forgive(self, name: str, address: str) -> None:
        with self._lock:
            self._made = deque(entry for entry in self._made if entry[1:] != (name, address))
