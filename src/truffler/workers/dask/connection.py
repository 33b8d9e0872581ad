"""Connects to a Dask cluster by its scheduler's address."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from truffler.types.errors import TrufflerError, UsageError, missing_extra

if TYPE_CHECKING:
    from distributed import Client

CONNECT_SECONDS = 5.0

_ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[0-9a-fA-F:.]+\]):(?P<port>\d{1,5})/?")


class UnreachableError(TrufflerError):
    """No scheduler answers."""


async def connect(address: str) -> Client:
    """A client for the running event loop. The caller closes it."""
    with _explained(address):
        client = _client(address)
        try:
            await client
        except BaseException:
            # Dask leaves it half open if the settings for TLS do not fit, and then hangs on it at exit.
            await client.close()
            raise
    return client


def _client(address: str) -> Client:
    match = _ADDRESS.fullmatch(address.strip())
    if not match or not 0 < int(match["port"]) < 2**16:
        raise UsageError(
            f"{address!r} is not a scheduler's address. Give --cluster tcp://HOST:PORT or tls://HOST:PORT."
        )
    try:
        from distributed import Client
    except ImportError:
        raise missing_extra("--cluster", "cluster") from None

    # Workers may sit in a network of their own, so everything goes by way of the scheduler.
    return Client(
        match[0].rstrip("/"), timeout=CONNECT_SECONDS, set_as_default=False, direct_to_workers=False, asynchronous=True
    )


@contextmanager
def _explained(address: str) -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError, TypeError, ImportError) as error:
        cause = " ".join(str(error.__cause__ or error).split()).rpartition(">: ")[2].rstrip(".") or "no answer"
        remedy = (
            "Check the address, that it is running, and the certificates in Dask's settings (distributed.comm.tls)."
            if address.strip().startswith("tls:")
            else "Check the address and that the scheduler is running. If it uses TLS, write tls://."
        )
        raise UnreachableError(f"The Dask scheduler at {address} cannot be reached ({cause}). {remedy}") from None
