"""Zips the agent into one file that Python runs."""

import io
import zipfile
from collections.abc import Iterator
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path

_MAIN = b"""import sys

if sys.version_info < (3, 9):
    sys.exit("The truffler agent needs Python 3.9 or newer.")
from truffler_agent.command import main

sys.exit(main())
"""


def write_agent(output: Path) -> Path:
    packed = io.BytesIO()
    packed.write(b"#!/usr/bin/env python3\n")
    files = _files(resources.files("truffler.agent"), "truffler_agent")
    with zipfile.ZipFile(packed, "w") as archive:
        for name, source in [("__main__.py", _MAIN), *files]:
            # A ZipInfo has a fixed date, so the same truffler always writes the same bytes.
            archive.writestr(zipfile.ZipInfo(name), source, zipfile.ZIP_DEFLATED, 9)
    output.write_bytes(packed.getvalue())
    output.chmod(output.stat().st_mode | 0o100)
    return output


def _files(folder: Traversable, name: str) -> Iterator[tuple[str, bytes]]:
    for child in sorted(folder.iterdir(), key=lambda child: child.name):
        if child.is_dir():
            yield from _files(child, f"{name}/{child.name}")
        elif child.name.endswith(".py"):
            yield f"{name}/{child.name}", child.read_bytes()
