"""What the user's own starting points allow a fetcher: the private networks they open, and who is sent headers."""

from collections.abc import Iterable, Sequence
from ipaddress import ip_network
from pathlib import Path

from truffler.discovery.engines.client import given_url
from truffler.types.policy import Policy
from truffler.web.credentials import Credentials
from truffler.web.guard import Guard, literal
from truffler.web.settings import FetchSettings
from truffler.web.urls import host_of


def networks_opened_by(urls: Iterable[str], search_engine: str | None) -> list[str]:
    """The private networks of the host names that the user gives to this very run, as they resolve now.

    A stored name is never resolved for this: a server's editor may have stored it, and pointed it inward since.
    """
    named = [url for url in (*urls, given_url(search_engine)) if url and not literal(host_of(url))]
    return [str(network) for network in Guard.for_user_urls(named).networks]


def fetch_settings(
    policy: Policy, networks: Sequence[str], given: Sequence[str], headers: Sequence[str], cookies: Path | None
) -> FetchSettings:
    """`networks` come from `networks_opened_by`. `given` are the seeds and examples, which alone are sent a header.

    One of them, or a search engine, whose host is an IP address also opens its network, since that cannot change.
    """
    fixed = [url for url in (*given, given_url(policy.search_engine)) if url and literal(host_of(url))]
    guard = Guard(policy.allow_private, (*Guard.for_user_urls(fixed).networks, *map(ip_network, networks)))
    return FetchSettings(guard, policy.contact, policy.timeout, credentials=Credentials.load(headers, cookies, given))
