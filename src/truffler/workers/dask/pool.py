"""Parsing on a Dask cluster. Each worker has a pool of its own, so a reader that hangs or crashes spares the worker."""

import asyncio
import hashlib
import re
import shutil
from collections import Counter
from collections.abc import Callable
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, Generic, ParamSpec, Self, TypeVar

from truffler.ingest.parse import PageParser
from truffler.language.encoder import load_encoder
from truffler.language.files import ModelUnavailableError, locate
from truffler.language.models import NO_MODEL
from truffler.plugins.loading import load
from truffler.types.errors import TrufflerError, UnreadableError, UsageError
from truffler.workers.dask.rpc_client import RpcClient, WorkerLostError
from truffler.workers.dask.worker_group import WorkerGroup
from truffler.workers.pool import ProcessPool, check_workers

P = ParamSpec("P")
T = TypeVar("T")

MAX_LOSSES = 4
"""An item that so many workers were lost with may be the cause, and must not go on to take the rest."""
_PRIVATE_LINK = re.compile(r"tls://|(tcp://)?(localhost|127(\.\d+){3}|\[::1\]):")


class ParsingService:
    """Runs a parser's methods in a process pool. The coordinator makes it, and a copy is opened on each worker."""

    holds_logins = False

    def __init__(self, parser: PageParser, workers: int | None) -> None:
        check_workers(workers)
        self.parser = parser
        self._workers = workers
        self._digest = _digest(parser.model)
        self._stack = AsyncExitStack()

    async def open(self, worker: Any) -> int:
        await asyncio.to_thread(self.check)
        pool = ProcessPool.of(self.parser, self._workers or worker.state.nthreads)
        self.pool = await self._stack.enter_async_context(pool)
        return self.pool.size

    async def close(self) -> None:
        await self._stack.aclose()

    async def run(self, method: str, arguments: tuple[Any, ...]) -> Any:
        return await self.pool.run(getattr(self.parser, method), *arguments)

    def check(self) -> None:
        """Raises `TrufflerError` if this machine would not give the coordinator's results. It may take minutes."""
        model = self.parser.model
        remedy = "Copy it to the same path there." if Path(model).is_absolute() else "Copy the hub's cache to it."
        try:
            if _digest(model) != self._digest:
                raise TrufflerError(f"Its files of the model {model} differ from those here. {remedy}")
        except ModelUnavailableError as error:
            raise TrufflerError(f"It lacks the model {model}: {error.cause}. {remedy}") from None
        if self.parser.judge:
            load("judge", self.parser.judge)
        if self.parser.options.ocr and not shutil.which("tesseract"):
            raise TrufflerError("It lacks the Tesseract program, which --ocr needs. Install it there.")
        if encoder := load_encoder(model):
            # This may take longer than a reader is allowed for one item.
            encoder.prepare()


ServiceT = TypeVar("ServiceT", bound=ParsingService)


class DaskPool(Generic[ServiceT]):
    """A `WorkerPool` that gives each call to the least busy Dask worker, and to another if that one is lost."""

    def __init__(self, address: str, service: ServiceT) -> None:
        if service.holds_logins and not _PRIVATE_LINK.match(address.strip()):
            raise UsageError(
                "--header and --cookies would cross the network unencrypted. Start the cluster with TLS, and give "
                "--cluster tls://HOST:PORT."
            )
        self.group = WorkerGroup(address, service)
        self.service = service
        self._busy: Counter[RpcClient] = Counter()

    @property
    def size(self) -> int:
        return max(1, sum(member.size for member in self.group.members))

    async def __aenter__(self) -> Self:
        await self.group.__aenter__()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.group.__aexit__()

    async def start(self, prepare: Callable[[], None]) -> None:
        """Each service starts its own processes."""

    async def run(self, method: Callable[P, T], *arguments: P.args, **_: P.kwargs) -> T:
        for _loss in range(MAX_LOSSES):
            while not (members := [member for member in self.group.members if not member.is_lost]):
                await self.group.change()
            member = min(members, key=lambda member: self._busy[member] / member.size)
            self._busy[member] += 1
            try:
                answer: T = await member.call(self.service.run, method.__name__, arguments)
                return answer
            except WorkerLostError:
                # If it is the scheduler that has gone, the other connections are about to break too.
                await asyncio.sleep(1)
            finally:
                self._busy[member] -= 1
        raise UnreadableError("worker lost", f"{MAX_LOSSES} workers in a row were lost while they had it")


def _digest(model: str) -> str:
    if model == NO_MODEL:
        return ""
    files = locate(model)
    digests = [files.pooling]
    for path in (files.graph, files.tokenizer):
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return " ".join(digests)
