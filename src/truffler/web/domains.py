"""Registrable domains, by the Public Suffix List that comes with the `publicsuffixlist` package."""

from functools import cache, lru_cache

from publicsuffixlist import PublicSuffixList

from truffler.web.guard import literal


@lru_cache(50_000)
def registrable_domain(host: str) -> str:
    """The part of `host[:port]` that has one owner, with the port: example.co.uk for docs.example.co.uk.

    An IP address, a name without a dot and a public suffix, such as gov.uk or github.io, each stand for themselves.
    """
    name, colon, port = host.partition(":")
    if "." not in name or literal(name):
        return host
    return f"{_suffixes().privatesuffix(name) or name}{colon}{port}"


def without_www(host: str) -> str:
    """Keeps the www of a host such as www.gov.uk, where the rest is a public suffix under which others register."""
    return host if registrable_domain(host) == host else host.removeprefix("www.")


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList()
