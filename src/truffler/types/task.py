"""One request, as a value that can travel to any worker."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Task:
    """A request. Its method, URL and body identify it."""

    url: str
    method: Literal["GET", "POST"] = "GET"
    body: str = ""
    """Form fields, URL-encoded."""
    cookies: tuple[tuple[str, str], ...] = ()
    """The session cookies that this host has set."""
    headers: tuple[tuple[str, str], ...] = ()
    """Sent with this request alone, and never archived."""
    etag: str | None = None
    last_modified: str | None = None
    render: bool = False
