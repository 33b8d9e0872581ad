"""The options of `truffler serve`."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from truffler.types.errors import UsageError


@dataclass(frozen=True, slots=True)
class Settings:
    url: str | None = None
    """The address at which people reach the server, if that is not its own."""
    open_registration: bool = False
    allow_private: bool = False
    max_upload: int = 1_000_000_000
    """Bytes in one request."""

    def __post_init__(self) -> None:
        try:
            parts = urlsplit(self.url or "http://localhost")
            is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.path in ("", "/")
        except ValueError:
            is_sound = False
        if not is_sound:
            raise UsageError(f"--url cannot be {self.url}. Give one with no path, such as https://truffler.example.org")

    @property
    def host(self) -> str | None:
        return urlsplit(self.url or "").hostname

    @property
    def is_https(self) -> bool:
        return urlsplit(self.url or "").scheme == "https"
