"""Which IP addresses the device may connect to. Neither a page nor home must steer it into its owner's network."""

from __future__ import annotations

import socket
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address, ip_network

_PRIVATE = "127.0.0.0/8 ::1/128 10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10 198.18.0.0/15 fc00::/7 fec0::/10"
# The first four are cloud metadata services outside the link-local range. Older Pythons take the rest for public.
_NEVER = "100.100.100.200/32 168.63.129.16/32 fd00:ec2::/32 fd20:ce::254/128 192.0.0.0/24 64:ff9b:1::/48"
_PRIVATE_NETWORKS, _NEVER_NETWORKS = ([ip_network(part) for part in text.split()] for text in (_PRIVATE, _NEVER))
_NAT64 = IPv6Network("64:ff9b::/96")
# A request's body could pass for the protocol of mail and other such services, in the owner's name.
_SERVICE_PORTS = frozenset(range(1024)) - {80, 443}


class RefusedError(Exception):
    """The host has no address that may be connected to."""


def allows(address: IPv4Address | IPv6Address, private: bool) -> bool:
    """With `private`, loopback and private addresses are allowed too. Link-local ones never are."""
    if isinstance(address, IPv6Address):
        if address.ipv4_mapped:
            return allows(address.ipv4_mapped, private)
        # Mobile networks reach all of IPv4 through NAT64.
        if carried := IPv4Address(int(address) & 0xFFFFFFFF) if address in _NAT64 else address.sixtofour:
            return allows(carried, False)
    if address.is_link_local or any(address in network for network in _NEVER_NETWORKS):
        return False
    if any(address in network for network in _PRIVATE_NETWORKS):
        return private
    return address.is_global and not (address.is_multicast or address.is_reserved)


def addresses_of(host: str) -> list[str]:
    return list(dict.fromkeys(str(entry[4][0]) for entry in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)))


def own_address_toward(address: IPv4Address | IPv6Address) -> str | None:
    """The address that the device would send from. Connecting a datagram socket sends nothing."""
    try:
        with socket.socket(socket.AF_INET6 if address.version == 6 else socket.AF_INET, socket.SOCK_DGRAM) as probe:
            probe.connect((str(address), 80))
            return str(probe.getsockname()[0]).partition("%")[0]
    except OSError:
        return None


def _is_in_own_network(address: IPv4Address | IPv6Address) -> bool:
    """With IPv6 the device and its household have public addresses, which only their router shields."""
    address = getattr(address, "ipv4_mapped", None) or address
    own = own_address_toward(address)
    return own is not None and address in ip_network((own, 64 if address.version == 6 else 32), strict=False)


def connect(host: str, port: int, private: bool, seconds: float) -> socket.socket:
    """The name is looked up once, and the very address that was checked is connected to."""
    if port in _SERVICE_PORTS:
        raise RefusedError(host)
    allowed = [address for address in addresses_of(host) if allows(ip_address(address), private)]
    allowed = [address for address in allowed if private or not _is_in_own_network(ip_address(address))][:3]
    if not allowed:
        raise RefusedError(host)
    for address in allowed[:-1]:
        try:
            return socket.create_connection((address, port), seconds / len(allowed))
        except OSError:
            continue
    return socket.create_connection((allowed[-1], port), seconds / len(allowed))
