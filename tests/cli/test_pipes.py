import os
import subprocess
import sys
from pathlib import Path

import pytest


def run(collection, words, stdout):
    command = [sys.executable, "-m", "truffler", *words.split(), "-c", collection.folder]
    buffered = os.environ | {"PYTHONUNBUFFERED": ""}
    ended = subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, text=True, env=buffered, check=False)
    return ended.returncode, ended.stderr


@pytest.mark.skipif(os.name == "nt", reason="Windows reports a closed pipe as another error")
@pytest.mark.parametrize("words", ["status", "export", "show 1"])
def test_a_closed_pipe_ends_a_command_quietly(small, words):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe:
        assert run(small, words, pipe) == (141, "")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_output_that_cannot_be_written_is_a_failure_of_one_line(small):
    with Path("/dev/full").open("w") as full:
        status, printed = run(small, "status", full)
    assert status == 1 and printed.startswith("truffler: No space left") and printed.count("\n") == 1
