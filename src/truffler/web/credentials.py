"""The user's logins, and where each may be sent. No message here quotes a value."""

import json
import logging
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from truffler.types.errors import UsageError
from truffler.types.outcome import Cookies, Headers
from truffler.web.charset import decode_text
from truffler.web.guard import literal
from truffler.web.urls import host_of, origin, resolve

MAX_COOKIE_FILE_BYTES = 20_000_000

_HEADER = re.compile(r"\s*([\w!#$%&'*+.^`|~-]+)\s*:[ \t]*([^\x00-\x08\x0a-\x1f\x7f]*?)\s*", re.ASCII)
_MANAGED_HEADERS = ("host", "content-length", "transfer-encoding", "connection")
_COLUMNS = ("domain", "subdomains", "path", "secure", "expires", "name", "value")
_UNSENDABLE = re.compile(r"[\x00-\x1f\x7f;]")


@dataclass(frozen=True, slots=True)
class Cookie:
    name: str
    value: str = field(repr=False)
    domain: str
    subdomains: bool = False
    path: str = "/"
    secure: bool = False
    expires: float = 0.0
    """Seconds since 1970, or 0 for a session cookie."""

    def is_expired(self) -> bool:
        return 0 < self.expires < time.time()

    def is_for_host(self, host: str) -> bool:
        return host == self.domain or (self.subdomains and host.endswith(f".{self.domain}"))

    def goes_to(self, url: str) -> bool:
        path = url[len(origin(url)) :].partition("?")[0]
        return (
            self.is_for_host(host_of(url))
            and (path == self.path or path.startswith(self.path.removesuffix("/") + "/"))
            and (url.startswith("https:") or not self.secure)
            and not self.is_expired()
        )


@dataclass(frozen=True, slots=True)
class Credentials:
    headers: Headers = field(default=(), repr=False)
    origins: frozenset[str] = frozenset()
    """Where `headers` go."""
    cookies: tuple[Cookie, ...] = ()

    @classmethod
    def load(cls, headers: Sequence[str] = (), cookie_file: Path | None = None, seeds: Sequence[str] = ()) -> Self:
        origins = {origin(seed) for seed in seeds}
        # A site that was given as http usually redirects to https. The other way would expose the secret.
        origins |= {root.replace("http:", "https:", 1) for root in origins}
        if headers and not origins:
            raise UsageError("--header is sent only to the sites of the seeds, and there are none. Add --seed URL.")
        cookies = _read_cookies(cookie_file) if cookie_file else ()
        return cls(tuple(map(_parse_header, headers)), frozenset(origins), cookies)

    def headers_for(self, url: str) -> Headers:
        return self.headers if self.headers and origin(url) in self.origins else ()

    def cookies_for(self, url: str) -> Cookies:
        if not self.cookies:
            return ()
        host = host_of(url)
        return tuple((c.name, c.value) for c in self.cookies if host.endswith(c.domain) and c.goes_to(url))


def cookie_pairs(header: str) -> Cookies:
    """The names and values in a Cookie header."""
    return tuple(part.strip().partition("=")[::2] for part in header.split(";") if "=" in part)


def _parse_header(text: str) -> tuple[str, str]:
    match = _HEADER.fullmatch(text)
    if not match:
        raise UsageError('A --header is not in the form "Name: value". Give each on one line, in quotes.')
    if match[1].lower() in _MANAGED_HEADERS:
        raise UsageError(f"truffler sets the {match[1]} header itself. Leave out that --header.")
    return match[1], match[2]


def _read_cookies(path: Path) -> tuple[Cookie, ...]:
    try:
        with path.expanduser().open("rb") as file:
            data = file.read(MAX_COOKIE_FILE_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read the cookie file {path}: {error.strerror}. Check the path.") from None
    if len(data) > MAX_COOKIE_FILE_BYTES:
        raise UsageError(f"{path} is over 20 MB. Export only the cookies of the sites to crawl.")
    text = decode_text(data).strip()
    entries = _json_entries(text, path) if text.startswith(("[", "{")) else _netscape_entries(text)
    cookies = [cookie for entry in entries if (cookie := _cookie(entry))]
    if not cookies:
        raise UsageError(f"{path} holds no cookies. Export them from your browser as cookies.txt or JSON.")
    log = logging.getLogger(__name__)
    if len(cookies) < len(entries):
        log.warning("Left out %d entries of %s that are not cookies.", len(entries) - len(cookies), path)
    if all(cookie.is_expired() for cookie in cookies):
        log.warning("Every cookie in %s has expired. Log in and export them again.", path)
    return tuple(sorted(cookies, key=lambda cookie: len(cookie.path)))


def _netscape_entries(text: str) -> list[Any]:
    entries: list[Any] = []
    for line in text.splitlines():
        line = re.sub(r"(?i)^#HttpOnly_", "", line.strip())
        if not line or line.startswith("#"):
            continue
        # Pasting through a terminal or an editor turns tabs into spaces.
        cells = line.split("\t") if "\t" in line else line.split(maxsplit=6)
        entry = dict(zip(_COLUMNS, [*(cell.strip() for cell in cells), ""], strict=False))
        flag = entry.get("subdomains", "").lower()
        entries.append({**entry, "hostOnly": flag == "false"} if flag in ("true", "false") else None)
    return entries


def _json_entries(text: str, path: Path) -> list[Any]:
    try:
        data = json.loads(text)
    except json.JSONDecodeError as error:
        raise UsageError(f"{path} is not valid JSON (line {error.lineno}). Export the cookies again.") from None
    except (ValueError, RecursionError):
        return []
    entries = data.get("cookies", [data]) if isinstance(data, dict) else data
    return entries if isinstance(entries, list) else []


def _cookie(entry: Any) -> Cookie | None:
    try:
        name, value, domain = entry["name"].strip(), str(entry["value"]).strip(), entry["domain"]
        expires = float(entry.get("expirationDate") or entry.get("expires") or entry.get("expiry") or 0)
        url = resolve(f"http://{domain.lstrip('.')}/")
    except (KeyError, TypeError, ValueError, AttributeError):
        return None
    if not url or not name or _UNSENDABLE.search(name + value):
        return None
    host = host_of(url)
    host_only = str(entry.get("hostOnly", not domain.startswith("."))).lower() == "true"
    # A cookie for ".org" would otherwise go to every site there.
    subdomains = not host_only and "." in host and not literal(host)
    secure = str(entry.get("secure")).lower() == "true"
    return Cookie(name, value, host, subdomains, str(entry.get("path") or "/"), secure, max(expires, 0.0))
