"""Other people's programs, found and run for a test."""

import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest

from tests.crawling import wait_until


def program(name, folder=None):
    """Its path. Without it, the test is skipped."""
    return shutil.which(name, path=folder) or pytest.skip(f"needs the program {name}")


def run(*words, cwd):
    done = subprocess.run(list(map(str, words)), cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        return listening.getsockname()[1]


@contextmanager
def listening(port, *words, cwd):
    """Runs a server, from when it takes connections on `port` to the end of the block."""

    def is_up():
        assert process.poll() is None, f"{words[0]} has ended"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(list(map(str, words)), cwd=cwd) as process:
        try:
            wait_until(is_up, pause=0.1)
            yield
        finally:
            process.terminate()
