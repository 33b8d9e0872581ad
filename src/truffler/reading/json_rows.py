"""The objects in a JSON file, however it holds them: a line each, in an array, or in an array inside an object."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any

from truffler.reading.documents.archive import MAX_UNPACKED_BYTES
from truffler.types.errors import UnreadableError

_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda name: None)
_BETWEEN = re.compile(r"[\s,]*")
_STRING_OR_EXTRA = re.compile(r'("(?:[^"\\]|\\.)*+")|//[^\n]*|,(?=\s*[\]}])')
_LOOKAHEAD = 20
_MAX_FAULTS = 1000

Item = tuple[int, Any]
"""A line number, and the value that starts there or the ValueError that says why none does."""


def items(lines: Iterable[str], recognised: Callable[[list[str]], int], *, by_line: bool = False) -> Iterator[Item]:
    """`recognised` counts known column names, to tell a lone object that is a row from one that wraps the rows.

    `by_line` says that the file is named as JSON Lines, where an object on one line is more likely a row.
    """
    numbered = enumerate(lines, 1)
    head = list(islice(numbered, _LOOKAHEAD))
    # In indented JSON, objects on lines of their own are indented too, or end in commas.
    objects = sum(line.startswith("{") and isinstance(_parse(line), dict) for _, line in head)
    opening = next((line.strip() for _, line in head if line.strip()), "")
    if objects > 1 and not opening.startswith("[") and not opening.endswith(("[", "{")):
        for number, line in chain(head, numbered):
            if line.strip() and not line.lstrip().startswith(("#", "//")):
                yield number, _parse(line)
        return
    yield from _whole(_joined(line for _, line in chain(head, numbered)), recognised, by_line and objects == 1)


def _parse(text: str) -> Any:
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError):
        try:
            return _DECODER.decode(_repaired(text).strip().rstrip(","))
        except (ValueError, RecursionError) as error:
            return _fault(error)


def _repaired(text: str) -> str:
    """Without the comments and trailing commas that people leave when they edit JSON."""
    return _STRING_OR_EXTRA.sub(lambda match: match[1] or "", text)


def _fault(error: Exception) -> ValueError:
    return ValueError(f"it is not valid JSON ({getattr(error, 'msg', 'it is nested too deeply or has a huge number')})")


def _joined(lines: Iterable[str]) -> str:
    kept, size = [], 0
    for line in lines:
        kept.append(line)
        if (size := size + len(line)) > MAX_UNPACKED_BYTES:
            raise UnreadableError("too large", f"JSON of over {MAX_UNPACKED_BYTES >> 20} MB must be JSON Lines")
    return "".join(kept)


def _whole(text: str, recognised: Callable[[list[str]], int], is_likely_row: bool) -> Iterable[Item]:
    found = list(_scan(text))
    if any(isinstance(value, ValueError) for _, value in found):
        found = list(_scan(_repaired(text)))
    if len(found) == 1 and isinstance(value := found[0][1], dict) and not text.lstrip().startswith("["):
        wrapped = _wrapped(value)
        own = recognised([name for name, inner in value.items() if isinstance(inner, str | int | float)])
        theirs = recognised(list(wrapped[0])) if wrapped else 0
        if wrapped and (theirs and not own if is_likely_row else theirs >= own):
            return enumerate(wrapped, 1)
    return found


def _scan(text: str) -> Iterator[Item]:
    """The values of an array or of a plain sequence. After a fault it goes on at the next object of that depth."""
    position = len(text) - len(text.lstrip())
    position += text.startswith("[", position)
    line, counted, faults = 1, 0, 0
    while True:
        position = _BETWEEN.match(text, position).end()  # type: ignore[union-attr]
        if text[position : position + 1] in ("", "]"):
            if not text[position + 1 :].strip():
                return
            position += 1
            continue
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, position = _DECODER.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            # Each fault costs a pass over the text, in which the decoder counts its lines.
            if (faults := faults + 1) > _MAX_FAULTS:
                raise UnreadableError("damaged", f"over {_MAX_FAULTS} of its rows are not valid JSON") from None
            value = _fault(error)
            indent = text[text.rfind("\n", 0, position) + 1 : position]
            following = text.find(f"\n{indent}{{", position)
            position = following if following >= 0 else len(text)
        if isinstance(value, list):
            yield from ((line, element) for element in value)
        else:
            yield line, value


def _wrapped(value: dict[str, Any], depth: int = 3) -> list[Any]:
    """The longest list of objects inside an object, or its values if they are objects filed under their ids."""
    found = [inner for inner in value.values() if isinstance(inner, list) and inner and isinstance(inner[0], dict)]
    nested = [inner for inner in value.values() if isinstance(inner, dict)]
    if len(nested) == len(value) > 1 and nested[0].keys() & nested[1].keys():
        return [{"id": key} | inner for key, inner in value.items()]
    if depth:
        found += [_wrapped(inner, depth - 1) for inner in nested]
    return max(found, key=len, default=[])
