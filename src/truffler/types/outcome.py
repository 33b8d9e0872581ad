"""The ways in which one request ends. They are data to store, count and show; none is an exception.

A `reason` is a short fixed phrase by which outcomes are counted, and `detail` gives the particulars.
"""

from dataclasses import dataclass

from truffler.types.remote import Conversion

Headers = tuple[tuple[str, str], ...]
Cookies = tuple[tuple[str, str], ...]


@dataclass(frozen=True)  # With slots it would take several times as long to unpickle.
class Fetched:
    url: str
    status: int
    headers: Headers
    """They describe `body` truthfully and hold no secret, so they can be archived as they are."""
    body: bytes
    """As received: de-chunked, but still content-encoded."""
    cookies: Cookies = ()
    rendered: bool = False
    conversion: Conversion | None = None

    def header(self, name: str) -> str | None:
        return next(iter(self.all_headers(name)), None)

    def all_headers(self, name: str) -> list[str]:
        return [value for key, value in self.headers if key.lower() == name.lower()]


@dataclass(frozen=True, slots=True)
class Redirected:
    location: str
    status: int
    cookies: Cookies = ()


@dataclass(frozen=True, slots=True)
class Unchanged:
    """The server confirmed the validators of a conditional request."""


@dataclass(frozen=True, slots=True)
class Skipped:
    """truffler chose not to take this, and asking again would not change that."""

    reason: str
    detail: str = ""
    requested: bool = True
    """False if nothing was sent, so that the page budget is not charged."""


@dataclass(frozen=True, slots=True)
class Failed:
    reason: str
    detail: str = ""
    status: int | None = None
    transient: bool = False
    """Another try may succeed."""
    retry_after: float | None = None
    """Seconds for which the server asked to be left alone."""


Outcome = Fetched | Redirected | Unchanged | Skipped | Failed
