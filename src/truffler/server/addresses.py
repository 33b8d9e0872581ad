"""Validates the URLs that clients send. The library would take any other text for the path of a file."""

from collections.abc import Iterable

from truffler.discovery.engines.client import given_url
from truffler.types.errors import UsageError
from truffler.web import urls
from truffler.web.guard import AddressRefusedError, Guard, looked_up


def web_addresses(texts: Iterable[str], *, allow_private: bool) -> list[str]:
    """Each as an http(s) URL.

    The guard would refuse private ones anyway. Refusing them now keeps a private IP address from being stored as a
    seed, which a later crawl from a terminal would trust.
    """
    found = [urls.parse_user_url(text) for text in texts]
    for host, address in looked_up(found):
        try:
            Guard(allow_private).check(host, address)
        except AddressRefusedError as error:
            raise UsageError(str(error).replace("Pass", "The server must be started with")) from None
    return found


def check_engine(engine: str | None, *, allow_private: bool) -> None:
    web_addresses(filter(None, [given_url(engine)]), allow_private=allow_private)
