"""The guard against server-side request forgery (SSRF): which IP addresses a crawl may connect to."""

import os
import socket
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import Literal, Self

from truffler.web.urls import host_of

IPAddress = IPv4Address | IPv6Address
Network = IPv4Network | IPv6Network
IPKind = Literal["public", "loopback", "private", "link-local", "reserved"]

PUBLIC_ONLY = "TRUFFLER_PUBLIC_ONLY"
"""An environment variable. Where it is set, no seed and no setting opens a guard, in child processes either."""

# Looking up the names of a long seed list would hold up the start of a crawl.
MAX_USER_NAMES = 64
_LOOKUP_SECONDS = 5.0


def _networks(text: str) -> tuple[Network, ...]:
    return tuple(ip_network(part) for part in text.split())


_LOOPBACK = _networks("127.0.0.0/8 ::1/128")
# 198.18.0.0/15 is where some VPN clients place every name.
_PRIVATE = _networks("10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10 198.18.0.0/15 fc00::/7 fec0::/10")
# The first four are cloud metadata services outside the link-local range. Older Pythons take the rest for public.
_RESERVED = _networks("100.100.100.200/32 168.63.129.16/32 fd00:ec2::/32 fd20:ce::254/128 192.0.0.0/24 64:ff9b:1::/48")
_NAT64 = IPv6Network("64:ff9b::/96")


class AddressRefusedError(Exception):
    """The guard forbids a connection. The message names the remedy."""

    reason = "private address"


@dataclass(frozen=True, slots=True)
class Guard:
    """Allows public addresses and `networks`, and with `allow_private` every loopback and private one."""

    allow_private: bool = False
    networks: tuple[Network, ...] = ()

    def __post_init__(self) -> None:
        if os.environ.get(PUBLIC_ONLY):
            object.__setattr__(self, "allow_private", False)
            object.__setattr__(self, "networks", ())

    @classmethod
    def for_user_urls(cls, urls: Iterable[str], allow_private: bool = False) -> Self:
        """A guard that lets the user reach the networks of URLs that they gave themselves.

        Names are looked up now, so a public name that later turns private gains nothing.
        """
        if allow_private:
            return cls(allow_private=True)
        networks = (network for _, address in looked_up(urls) for network in _own_networks(address))
        return cls(networks=tuple(dict.fromkeys(networks)))

    def allows(self, address: IPAddress) -> bool:
        kind = ip_kind(address)
        if kind in ("loopback", "private"):
            return self.allow_private or any(_unmapped(address) in network for network in self.networks)
        return kind == "public"

    def check(self, host: str, address: IPAddress) -> None:
        """Raises `AddressRefusedError` unless `address`, which `host` stands for, is allowed."""
        if self.allows(address):
            return
        kind = ip_kind(address)
        subject = f"{host} is" if literal(host) else f"{host} is at {address},"
        remedy = "Pass --allow-private to crawl it." if kind in ("loopback", "private") else "It is never fetched."
        raise AddressRefusedError(f"{subject} a {kind} address. {remedy}")


@lru_cache(maxsize=4096)
def literal(host: str) -> IPAddress | None:
    """The IP address that `host` stands for without a look-up, if any. RFC 6761 makes localhost such a name."""
    if host.rstrip(".").rpartition(".")[2] == "localhost":
        return IPv4Address("127.0.0.1")
    try:
        return ip_address(host.strip("[]"))
    except ValueError:
        return None


@lru_cache(maxsize=4096)
def ip_kind(address: IPAddress) -> IPKind:
    address = _unmapped(address)
    if isinstance(address, IPv6Address):
        carried = IPv4Address(int(address) & 0xFFFFFFFF) if address in _NAT64 else address.sixtofour
        if carried is not None:
            return "public" if ip_kind(carried) == "public" else "reserved"
    if address.is_link_local:
        return "link-local"
    if any(address in network for network in _RESERVED):
        return "reserved"
    if address.is_loopback:
        return "loopback"
    if any(address in network for network in _PRIVATE):
        return "private"
    return "public" if address.is_global and not (address.is_multicast or address.is_reserved) else "reserved"


def _unmapped(address: IPAddress) -> IPAddress:
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address


def _own_networks(address: IPAddress) -> tuple[Network, ...]:
    address = _unmapped(address)
    if ip_kind(address) == "private":
        return (ip_network((int(address), 24) if address.version == 4 else (int(address), 64), strict=False),)
    return _LOOPBACK if ip_kind(address) == "loopback" else ()


def addresses_of(name: str) -> list[IPAddress]:
    """Asks the system's resolver, and so blocks."""
    found = socket.getaddrinfo(name, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(ip_address(entry[4][0]) for entry in found))


def looked_up(urls: Iterable[str]) -> list[tuple[str, IPAddress]]:
    """The hosts that are IP addresses, and the names that have no public one, each with its IP address."""
    hosts = dict.fromkeys(host_of(url) for url in urls)
    found = [(host, address) for host in hosts if (address := literal(host))]
    if not (names := [host for host in hosts if not literal(host)][:MAX_USER_NAMES]):
        return found
    pool = ThreadPoolExecutor(len(names))
    lookups = {name: pool.submit(addresses_of, name) for name in names}
    wait(lookups.values(), _LOOKUP_SECONDS)
    pool.shutdown(wait=False)
    answers = {name: lookup.result() for name, lookup in lookups.items() if lookup.done() and not lookup.exception()}
    inner = (name for name, answer in answers.items() if "public" not in map(ip_kind, answer))
    return found + [(name, address) for name in inner for address in answers[name]]
