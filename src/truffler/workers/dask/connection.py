"""Connects to a Dask cluster by its scheduler's address, and checks that its workers have this truffler."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from typing import TYPE_CHECKING, Any

from truffler.types.errors import TrufflerError, UsageError, missing_extra

if TYPE_CHECKING:
    from distributed import Client

CONNECT_SECONDS = 5.0

_ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[0-9a-fA-F:.]+\]):(?P<port>\d{1,5})/?")


class UnreachableError(TrufflerError):
    """No scheduler answers."""


@contextmanager
def connect(address: str) -> Iterator[Client]:
    """A blocking client, which is closed afterwards."""
    with _explained(address):
        client = _client(address, asynchronous=False)
    try:
        yield client
    finally:
        client.close()


async def connected(address: str) -> Client:
    """A client for the running event loop. The caller closes it."""
    with _explained(address):
        client = _client(address, asynchronous=True)
        try:
            await client
        except BaseException:
            await client.close()
            raise
    return client


def fit_workers(client: Client) -> dict[str, str]:
    """The name of each worker, by its address. One that lacks this very truffler is an error."""
    names = names_in(client.scheduler_info(n_workers=-1))
    versions = client.run(metadata.version, "truffler", workers=list(names), on_error="return")
    # One that could not be asked has just left.
    versions = {worker: version for worker, version in versions.items() if not isinstance(version, OSError)}
    for worker, version in versions.items():
        if fault := version_fault(version):
            raise TrufflerError(f"The worker {names[worker]} is refused. {fault}")
    return {worker: names[worker] for worker in versions}


def names_in(identity: dict[str, Any]) -> dict[str, str]:
    """The running workers in a scheduler's account of itself: their names by their addresses."""
    workers = identity["workers"].items()
    return {address: str(about["name"]) for address, about in workers if about["status"] in ("running", "paused")}


def version_fault(theirs: str | Exception) -> str | None:
    """What is wrong with a worker's answer to `metadata.version("truffler")`."""
    ours = metadata.version("truffler")
    if theirs == ours:
        return None
    has = f"truffler {theirs}" if isinstance(theirs, str) else "no truffler"
    return f"It has {has}, and this is truffler {ours}. Install the same version on it."


def _client(address: str, *, asynchronous: bool) -> Client:
    match = _ADDRESS.fullmatch(address.strip())
    if not match or not 0 < int(match["port"]) < 2**16:
        raise UsageError(
            f"{address!r} is not a scheduler's address. Give --cluster tcp://HOST:PORT or tls://HOST:PORT."
        )
    try:
        from distributed import Client
    except ImportError:
        raise missing_extra("--cluster", "cluster") from None

    class Tidy(Client):
        def start(self, **options: Any) -> None:
            try:
                super().start(**options)
            except Exception:
                # Dask leaves it half open if the settings for TLS do not fit, and then hangs on it at exit.
                self.close()
                raise

    # Workers may sit in a network of their own, so everything goes by way of the scheduler.
    return Tidy(
        match[0].rstrip("/"),
        timeout=CONNECT_SECONDS,
        set_as_default=False,
        direct_to_workers=False,
        asynchronous=asynchronous,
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
