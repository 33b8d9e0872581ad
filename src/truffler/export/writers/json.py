"""JSON Lines, and one JSON array."""

import json
import re
from collections.abc import Iterable
from typing import IO, Any

# Valid in JSON, but they end a line for Python's splitlines, steer a terminal, or have no UTF-8 form.
_AWKWARD = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def line(value: Any) -> bytes:
    return _AWKWARD.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(value, ensure_ascii=False)).encode()


def write_lines(records: Iterable[dict[str, Any]], stream: IO[bytes]) -> None:
    for record in records:
        stream.write(line(record) + b"\n")


def write_array(records: Iterable[dict[str, Any]], stream: IO[bytes]) -> None:
    write_items(records, stream)
    stream.write(b"\n")


def write_items(items: Iterable[Any], stream: IO[bytes]) -> None:
    stream.write(b"[")
    for number, item in enumerate(items):
        stream.write((b",\n" if number else b"\n") + line(item))
    stream.write(b"\n]")
