"""DNS and proxy choice: a host is reached at an IP address that the guard allows, or through the user's proxy."""

import asyncio
import socket
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor

from aiohttp.abc import AbstractResolver, ResolveResult
from yarl import URL

from truffler.web.guard import AddressRefusedError, Guard, IPAddress, addresses_of, ip_kind, literal
from truffler.web.urls import host_of, origin

DNS_SECONDS = 300
_DNS_THREADS = 32
_MAX_CHECKED = 10_000
_INTERNAL_SUFFIXES = (".internal", ".local", ".lan", ".corp", ".home.arpa", ".localdomain")


class ProxyError(Exception):
    """The user's proxy cannot be used. The message never holds its URL, which may include a password."""


class GuardedResolver(AbstractResolver):
    """aiohttp's resolver. It returns only IP addresses that the guard has checked, which prevents DNS rebinding."""

    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        self._proxies = urllib.request.getproxies_environment()
        # Look-ups for dead domains take seconds, and would fill asyncio's few shared threads.
        self._threads = ThreadPoolExecutor(_DNS_THREADS, "truffler-dns")
        self._checked: dict[str, float] = {}

    async def proxy_for(self, url: str) -> URL | None:
        """The proxy to use for `url`, if any. Every request starts here, since IP literals skip the resolver."""
        host = host_of(url)
        address = literal(host)
        if address:
            self._guard.check(host, address)
        scheme, _, authority = origin(url).partition("://")
        setting = self._proxies.get(scheme) or self._proxies.get("all")
        if not setting or (address and ip_kind(address) == "loopback") or self._is_exempt(authority):
            return None
        proxy = _parse_proxy(setting)
        if not address:
            await self._check_name(host)
        return proxy

    def _is_exempt(self, authority: str) -> bool:
        return bool(urllib.request.proxy_bypass_environment(authority, self._proxies))  # type: ignore[attr-defined]

    async def _check_name(self, host: str) -> None:
        """The proxy picks among the host's IP addresses, so all of them must be allowed."""
        if self._checked.get(host, 0.0) > time.monotonic():
            return
        try:
            addresses = await self._look_up(host)
        except OSError:
            # In many offices only the proxy can look up outside names.
            addresses = []
            name = host.rstrip(".")
            if not self._guard.allow_private and ("." not in name or name.endswith(_INTERNAL_SUFFIXES)):
                raise AddressRefusedError(f"{host} is an internal name. Pass --allow-private to crawl it.") from None
        for address in addresses:
            self._guard.check(host, address)
        if len(self._checked) >= _MAX_CHECKED:
            self._checked.clear()
        self._checked[host] = time.monotonic() + DNS_SECONDS

    async def allowed_addresses(self, host: str) -> list[IPAddress]:
        addresses = await self._look_up(host)
        allowed = [address for address in addresses if self._guard.allows(address)]
        if not allowed:
            self._guard.check(host, addresses[0])
        return allowed

    async def _look_up(self, host: str) -> list[IPAddress]:
        if address := literal(host):
            return [address, *filter(None, [literal("::1")])] if "localhost" in host else [address]
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, addresses_of, host)
        except UnicodeError:
            raise socket.gaierror(socket.EAI_NONAME, "The name has an empty or overlong part") from None

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[ResolveResult]:
        return [
            ResolveResult(
                hostname=host,
                host=str(address),
                port=port,
                family=socket.AF_INET if address.version == 4 else socket.AF_INET6,
                proto=0,
                flags=socket.AI_NUMERICHOST | socket.AI_NUMERICSERV,
            )
            for address in await self.allowed_addresses(host)
        ]

    async def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)


def _parse_proxy(setting: str) -> URL:
    try:
        proxy = URL(setting if "://" in setting else f"http://{setting}")
    except ValueError:
        proxy = URL()
    if proxy.scheme not in ("http", "https") or not proxy.host:
        raise ProxyError("The proxy is not an HTTP proxy. Set HTTP_PROXY and HTTPS_PROXY to http://HOST:PORT.")
    return proxy
