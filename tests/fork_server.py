"""Forks the readers' worker processes from one that has done their imports. Each then runs the real worker."""

import asyncio
import gc
import importlib
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from truffler.language.threads import ONE_THREAD

PRELOADED = (
    "truffler.workers.process",
    "truffler.ingest.parse",
    "truffler.reading.reader",
    "truffler.language.transformer",
    "onnxruntime",
    "scipy.sparse",
    "tokenizers",
)


class ForkServer:
    def __enter__(self):
        self._lock = threading.Lock()
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", __file__, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                env=os.environ | ONE_THREAD,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        return self

    def __exit__(self, *_):
        self._control.close()
        self._process.kill()
        self._process.wait()

    async def start_process(self, environment):
        """Stands in for `truffler.workers.pool._start_process`."""
        ours, theirs = socket.socketpair()
        with theirs, self._lock:
            socket.send_fds(self._control, [pickle.dumps((environment, Path.cwd()))], [theirs.fileno(), 2])
            pid = int(self._control.recv(32))
        return _Forked(pid, *await asyncio.open_connection(sock=ours, limit=1 << 22))


class _Forked:
    """Passes for an `asyncio.subprocess.Process`."""

    def __init__(self, pid, stdout, stdin):
        self.pid, self.stdout, self.stdin = pid, stdout, stdin

    def kill(self):
        os.kill(self.pid, signal.SIGKILL)

    async def communicate(self):
        with suppress(OSError):
            await self.stdout.read()
        self.stdin.transport.abort()


def _serve(control):
    """Children are not reaped, so that no id which a test may still kill is given to another process."""
    for module in PRELOADED:
        importlib.import_module(module)
    gc.freeze()
    while (request := socket.recv_fds(control, 1 << 20, 2))[0]:
        (environment, folder), (channel, errors) = pickle.loads(request[0]), request[1]
        if not (pid := os.fork()):
            control.close()
            for source, target in (channel, 0), (channel, 1), (errors, 2):
                os.dup2(source, target)
        os.close(channel)
        os.close(errors)
        if not pid:
            return environment, folder
        control.send(b"%d" % pid)
    sys.exit()


if __name__ == "__main__":
    environment, folder = _serve(socket.socket(fileno=int(sys.argv[1])))
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.path[:0] = environment["PYTHONPATH"].split(os.pathsep)
    sys.modules["truffler.workers.process"].main()
