"""JSON and YAML as plain values, within bounds, and as far as they can be made out."""

import json
import re
from html import unescape
from typing import Any

from truffler.types.errors import UnreadableError

MAX_DEPTH = 100
MAX_ALIASED_VALUES = 1_000_000
MAX_TEXT = 4000

_NOT_TEXT = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_COMMENTS = re.compile(r"\A(?:\s*//.*\n)+")
_TAG = re.compile(
    r"</?(?:a|b|i|p|br|hr|em|strong|code|pre|div|span|img|[ou]l|li|h\d|t[dhr]|table)\b[^<>]{0,500}>", re.I
)
_MARKDOWN = re.compile(r"!?\[([^\[\]]{0,200})\]\([^()\s]{0,500}\)|\*\*|`+|^#+ ", re.M)


def load(text: str) -> tuple[Any, str]:
    """The value, and what stopped the reading, if anything did."""
    text = _COMMENTS.sub("", text)
    if text.lstrip().startswith("{"):
        try:
            # Numbers stay as they were written, or version 1.10 would become 1.1.
            return json.loads(text, strict=False, parse_float=str, parse_int=str), ""
        except (ValueError, RecursionError):
            text = text.replace("\t", " ")  # YAML takes in JSON, and its parser gives what precedes a fault.
    return _load_yaml(_NOT_TEXT.sub(" ", text))


def _load_yaml(text: str) -> tuple[Any, str]:
    import yaml

    builder = _Builder()
    try:
        for event in yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            if isinstance(event, yaml.ScalarEvent):
                is_null = not event.style and event.value in ("", "~", "null")
                builder.scalar(None if is_null else event.value, event.anchor)
            elif isinstance(event, yaml.CollectionStartEvent):
                builder.open({} if isinstance(event, yaml.MappingStartEvent) else [], event.anchor)
            elif isinstance(event, yaml.CollectionEndEvent):
                builder.close()
            elif isinstance(event, yaml.AliasEvent):
                builder.alias(event.anchor)
            elif isinstance(event, yaml.DocumentEndEvent):
                break
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", "it is not valid")
        return builder.finish(), f"only what stands before line {mark.line + 1 if mark else 1} was read ({problem})"
    return builder.finish(), ""


class _Builder:
    """Builds values from a parser's events. It knows no tags, so it makes nothing but text, lists and dicts."""

    def __init__(self) -> None:
        self._open: list[tuple[Any, str | None, int, list[Any]]] = []
        self._top: list[Any] = []
        self._anchors: dict[str | None, tuple[Any, int]] = {}
        self._size = self._aliased = 0

    def scalar(self, value: str | None, anchor: str | None) -> None:
        self._size += 1
        self._anchors[anchor] = value, 1
        self._put(value)

    def open(self, empty: Any, anchor: str | None) -> None:
        if len(self._open) >= MAX_DEPTH:
            raise UnreadableError("too large", f"it nests over {MAX_DEPTH} deep")
        self._open.append((empty, anchor, self._size, []))
        self._size += 1

    def close(self) -> None:
        empty, anchor, size, items = self._open.pop()
        value: Any = items
        if isinstance(empty, dict):
            value = {key: item for key, item in zip(items[::2], items[1::2], strict=False) if isinstance(key, str)}
            for merged in as_list(value.pop("<<", None)):
                value = as_dict(merged) | value
        self._anchors[anchor] = value, self._size - size
        self._put(value)

    def alias(self, anchor: str | None) -> None:
        value, size = self._anchors.get(anchor, (None, 1))
        self._size += size
        self._aliased += size
        if self._aliased > MAX_ALIASED_VALUES:
            raise UnreadableError("too large", f"its YAML aliases stand for over {MAX_ALIASED_VALUES:,} values")
        self._put(value)

    def finish(self) -> Any:
        while self._open:
            self.close()
        return self._top[0] if self._top else None

    def _put(self, value: Any) -> None:
        (self._open[-1][3] if self._open else self._top).append(value)


def as_dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def as_line(value: Any) -> str:
    """Text on one line and of bounded length. Anything else gives an empty string."""
    return " ".join(_NOT_TEXT.sub(" ", value[:MAX_TEXT]).split()) if isinstance(value, str) else ""


def as_plain_text(value: Any) -> str:
    """`as_line`, without the HTML and Markdown that descriptions hold."""
    text = value[: 2 * MAX_TEXT] if isinstance(value, str) else ""
    return as_line(unescape(_MARKDOWN.sub(r"\1", _TAG.sub(" ", text))))


def is_true(value: Any) -> bool:
    return value is True or (isinstance(value, str) and value.lower() in ("true", "yes"))
