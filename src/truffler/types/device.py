"""Devices that crawl for a collection."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Device:
    name: str
    state: Literal["connected", "away", "revoked"]
    paired_at: str
    seen_at: str
    items: int
    """The files and pages that it has looked at, by its own account."""
    bytes_seen: int
    """The size of those items."""
    bytes_sent: int
    """All that came from it over the link."""
    # Not `init=False`: pydantic would leave such a field out of the server's replies.
    saving: float = 0.0
    """The share of the bytes seen that did not travel, from 0 to 1."""

    def __post_init__(self) -> None:
        saving = max(1 - self.bytes_sent / self.bytes_seen, 0.0) if self.bytes_seen else 0.0
        object.__setattr__(self, "saving", saving)


@dataclass(frozen=True, slots=True)
class Invitation:
    """What a device needs to pair with a crawl that has begun to listen."""

    code: str
    """Whoever has it can pair, until this crawl ends."""
    address: str
    """The host and port that it listens on. The host 0.0.0.0 means every network of the machine."""
    is_discoverable: bool
    """Devices on the same network need not be given the address."""


Inviter = Callable[[Invitation], None]
