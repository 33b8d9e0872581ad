"""Rate-limits login attempts, by user name and by IP address."""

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


def client_network(host: str) -> str:
    """The IP address, or for IPv6 its /64, since one client can choose from all of that."""
    if isinstance(ip_address := literal(host), IPv6Address):
        return str(ip_address.ipv4_mapped or IPv6Network((int(ip_address), 64), strict=False))
    return host


class LoginThrottle:
    """Counts attempts in a sliding window, and refuses with status 429 those over a limit."""

    def __init__(self) -> None:
        self._attempts: deque[tuple[float, str, str]] = deque()
        self._lock = threading.Lock()

    def count(self, name: str, ip_address: str) -> None:
        """Call it before the check, so that guesses made at the same time count too."""
        with self._lock:
            now = time.monotonic()
            while self._attempts and self._attempts[0][0] <= now - SECONDS:
                self._attempts.popleft()
            for limit, times in (
                (PER_NAME_AND_ADDRESS, [at for at, *who in self._attempts if who == [name, ip_address]]),
                (PER_ADDRESS, [at for at, _, other in self._attempts if other == ip_address]),
                (PER_NAME, [at for at, other, _ in self._attempts if other == name]),
            ):
                if len(times) >= limit:
                    wait = math.ceil(times[0] + SECONDS - now)
                    message = f"Too many attempts. Try again in {math.ceil(wait / 60)} min."
                    raise RefusalError(429, message, {"Retry-After": str(wait)})
            self._attempts.append((now, name, ip_address))

    def reset(self, name: str, ip_address: str) -> None:
        with self._lock:
            self._attempts = deque(entry for entry in self._attempts if entry[1:] != (name, ip_address))
