"""What the user's own starting points allow a fetcher: the private networks they open, and who is sent headers."""

from collections.abc import Sequence
from pathlib import Path

from truffler.discovery.engines.client import given_url
from truffler.types.policy import Policy
from truffler.web.credentials import Credentials
from truffler.web.guard import Guard
from truffler.web.settings import FetchSettings


def fetch_settings(policy: Policy, given: Sequence[str], headers: Sequence[str], cookies: Path | None) -> FetchSettings:
    """`given` are the URLs that the user named, which alone can be sent a header.

    They, and a search engine given by its URL, can open a private network.
    """
    guard = Guard.for_user_urls(filter(None, [given_url(policy.search_engine), *given]), policy.allow_private)
    return FetchSettings(guard, policy.contact, policy.timeout, credentials=Credentials.load(headers, cookies, given))
