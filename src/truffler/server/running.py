"""Runs the application under uvicorn."""

import asyncio
import logging
import socket
from contextlib import closing
from typing import cast

import uvicorn
from fastapi import FastAPI

from truffler.server.accounts import Accounts
from truffler.server.app import create_app
from truffler.server.collection_folders import CollectionFolders
from truffler.server.jobs import Jobs
from truffler.server.settings import Settings
from truffler.server.turns import Turns
from truffler.types.errors import TrufflerError


class HttpListener:
    """Binds its port when it is made, and serves requests once `run` is called."""

    def __init__(
        self, collections: CollectionFolders, settings: Settings, host: str = "127.0.0.1", port: int = 0
    ) -> None:
        self._socket = _bound(host, port)
        self._jobs = Jobs(collections, allow_private=settings.allow_private)
        address, port = self._socket.getsockname()[:2]
        shown = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
        self.address = f"http://[{shown}]:{port}" if ":" in shown else f"http://{shown}:{port}"
        self.url = (settings.url or self.address).rstrip("/")
        self.app = create_app(collections, settings, self._jobs)
        self._turns: Turns = cast(FastAPI, self.app.inner).state.server.turns
        accounts = Accounts(collections.state)
        # A fragment reaches no log.
        self.setup_url = f"{self.url}/setup#{accounts.invite()}" if accounts.needs_setup() else None
        config = uvicorn.Config(
            self.app,
            log_config=None,
            access_log=False,
            server_header=False,
            ws="none",
            lifespan="off",
            proxy_headers=settings.url is not None,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=3,
        )
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        logging.getLogger("uvicorn.error").addFilter(_is_a_fault)
        with self._socket, closing(self._jobs), closing(self._turns):
            self._jobs.open()
            self._turns.open(self.url)
            self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True


def _is_a_fault(record: logging.LogRecord) -> bool:
    """A request that is cut short because the server is stopping needs no traceback."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


def _bound(host: str, port: int) -> socket.socket:
    try:
        listening = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, UnicodeError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise TrufflerError(f"Cannot listen on {host}, port {port} ({cause}). Give another --port or --host.") from None
    # Connections inherit it. Without it, a reply's body waits 40 ms behind its head.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening
