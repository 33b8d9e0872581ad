"""How requests are made, as a value that can travel to any worker."""

import re
from dataclasses import dataclass, field
from importlib import metadata
from urllib.parse import quote

from truffler.web.contact import default_contact
from truffler.web.credentials import Credentials
from truffler.web.guard import Guard
from truffler.web.robots import AGENT


@dataclass(frozen=True, slots=True)
class FetchSettings:
    guard: Guard = field(default_factory=Guard)
    contact: str | None = None
    """An address or a page where a site's owner can reach whoever runs the crawl. By default, the user's own."""
    timeout: float = 60.0
    """Seconds for a whole request, from the look-up to the last byte."""
    max_bytes: int = 50_000_000
    credentials: Credentials = field(default_factory=Credentials)

    def __post_init__(self) -> None:
        object.__setattr__(self, "contact", self.contact or default_contact())

    @property
    def user_agent(self) -> str:
        try:
            product = f"{AGENT}/{metadata.version('truffler')}"
        except metadata.PackageNotFoundError:
            product = f"{AGENT}/dev"
        contact = re.sub(r"[^ -~]|[()]", lambda match: quote(match[0]), " ".join((self.contact or "").split()))
        return f"{product} ({contact})" if contact else product
