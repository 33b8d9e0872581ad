"""A crawl's limits, scope and politeness settings, as one value that is stored with the collection."""

import difflib
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, Self, TypedDict

from truffler.types.errors import UsageError
from truffler.types.keeping import KINDS, KeepRules, PageKind
from truffler.types.names import without_marks
from truffler.types.plugins import is_question
from truffler.types.reading import ReadOptions

Strategy = Literal["focused", "breadth", "depth"]
Scope = Literal["web", "domain", "path"]
Render = Literal["auto", "always", "never"]
FieldRules = Mapping[str, str | None] | Sequence[str] | str
"""Selectors or questions by name, or as NAME=RULE. They add to the earlier ones, and an empty one removes its name."""

_MOST_FIELDS = 100
_FIELD_NAME = re.compile(r"[^\W\d_][\w -]{0,99}")


class PolicyChanges(TypedDict, total=False):
    """What a caller may set. Whatever is left out stays as the collection has it, and None lifts a limit."""

    strategy: Strategy
    max_pages: int | None
    max_depth: int | None
    max_pages_per_host: int | None
    max_storage: int | str | None
    max_time: float | str | None
    scope: Scope
    include: Sequence[str]
    exclude: Sequence[str]
    kinds: Sequence[str]
    keep_only: Sequence[str]
    always_keep: Sequence[str]
    never_keep: Sequence[str]
    delay: float
    timeout: float
    concurrency: int
    sitemaps: bool
    skip_traps: bool
    search_engine: str | None
    max_searches: int
    bookmarks: bool
    deep: bool
    queries: Sequence[str]
    services: bool
    render: Render
    select: str | None
    between: tuple[str, str] | None
    drop: str | None
    fields: FieldRules
    ocr: bool
    allow_private: bool
    contact: str | None


@dataclass(frozen=True, slots=True)
class Policy:
    strategy: Strategy = "focused"
    max_pages: int | None = None
    max_depth: int | None = None
    max_pages_per_host: int | None = None
    max_storage: int | None = None
    """Bytes."""
    max_time: float | None = None
    """Seconds."""
    scope: Scope = "web"
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    kinds: tuple[PageKind, ...] = ("content",)
    keep_only: tuple[str, ...] = ()
    always_keep: tuple[str, ...] = ()
    never_keep: tuple[str, ...] = ()
    delay: float = 1.0
    timeout: float = 60.0
    concurrency: int = 128
    sitemaps: bool = True
    skip_traps: bool = True
    search_engine: str | None = None
    max_searches: int = 30
    bookmarks: bool = False
    deep: bool = False
    queries: tuple[str, ...] = ()
    """The user's own, for search forms and engines."""
    services: bool = False
    render: Render = "auto"
    select: str | None = None
    between: tuple[str, str] | None = None
    drop: str | None = None
    fields: dict[str, str] = field(default_factory=dict)
    """The selector or the question of each named field."""
    ocr: bool = False
    allow_private: bool = False
    contact: str | None = None

    @property
    def read_options(self) -> ReadOptions:
        return ReadOptions(self.select, self.between, self.ocr, self.drop)

    @property
    def keep_rules(self) -> KeepRules:
        patterns = self.keep_only, self.always_keep, self.never_keep
        return KeepRules(self.kinds, *(tuple(map(compile_pattern, some)) for some in patterns))

    @property
    def selectors(self) -> dict[str, str]:
        return {name: rule for name, rule in self.fields.items() if not is_question(rule)}

    @property
    def questions(self) -> dict[str, str]:
        return {name: rule for name, rule in self.fields.items() if is_question(rule)}

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """This policy with `changes`, whose names and values may be as people type them ("max-time": "2h")."""
        parsed = {}
        for typed, value in changes.items():
            name = setting_name(typed, list(_PARSERS))
            try:
                parsed[name] = _PARSERS[name](value)
            except (ValueError, TypeError, OverflowError) as error:
                wanted = error if isinstance(error, _WantedError) else "a number"
                raise UsageError(f"{name.replace('_', '-')} cannot be {_shown(value)}. It must be {wanted}.") from None
        if "fields" in parsed:
            parsed["fields"] = _merged(self.fields, parsed["fields"])
        return replace(self, **parsed)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def setting_name(typed: str, known: Sequence[str]) -> str:
    name = re.sub(r"[-\s]+", "_", typed.strip().lower())
    if name in known:
        return name
    close = difflib.get_close_matches(name, known, 1)
    hint = f"Did you mean {close[0]}?" if close else f"The settings are {', '.join(known)}."
    raise UsageError(f"There is no setting {typed!r}. {hint}")


def compile_pattern(pattern: str) -> re.Pattern[str]:
    """A pattern of URLs. `*` is its only wildcard, unless it has the marks of a regular expression."""
    if re.search(r"[\\^$|\[]|\.[*+]", pattern):
        return re.compile(pattern)
    return re.compile(".*?".join(map(re.escape, filter(None, pattern.split("*")))))


def _shown(value: Any) -> str:
    parts = value if isinstance(value, list | tuple) else [value]
    return ", ".join("a function" if callable(part) else f'"{part}"' for part in parts) or "empty"


class _WantedError(ValueError):
    """Says what a value should have been."""


def _optional(parse: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda value: None if value is None or str(value).strip().lower() in ("none", "unlimited") else parse(value)


def _whole(least: int) -> Callable[[Any], int]:
    def parse(value: Any) -> int:
        text = re.sub(r"[,_ ](?=\d{3}\b)|\.0$", "", str(value).strip())
        if not text.isdecimal() or not least <= int(text) < 2**31:
            raise _WantedError(f"a whole number from {least} to two billion")
        return int(text)

    return parse


def _quantity(units: Mapping[str, float], wanted: str, *, zero: bool = False) -> Callable[[Any], float]:
    def parse(value: Any) -> float:
        text = str(value).lower().replace(" ", "") if isinstance(value, str | bool) else f"{value:f}"
        parts = re.findall(r"(\d+\.?\d*|\.\d+)([a-z]*)", text)
        if not parts or "".join(map("".join, parts)) != text or any(unit not in units for _, unit in parts):
            raise _WantedError(wanted)
        total = sum(float(number) * units[unit] for number, unit in parts)
        if not math.isfinite(total) or not (total or zero):
            raise _WantedError(wanted)
        return total

    return parse


def _choice(*choices: str) -> Callable[[Any], str]:
    def parse(value: Any) -> str:
        if (text := str(value).strip().lower()) not in choices:
            raise _WantedError(f"one of {', '.join(choices)}")
        return text

    return parse


def _switch(value: Any) -> bool:
    return _choice("true", "false", "yes", "no")(value) in ("true", "yes")


def _text(value: Any) -> str:
    # A policy file may hold a year without quotes.
    if not isinstance(value, str | int) or isinstance(value, bool):
        raise _WantedError("text")
    return str(value)


def _texts(value: Any) -> tuple[str, ...]:
    is_several = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
    return tuple(filter(None, map(_text, value if is_several else [] if value is None else [value])))


def _patterns(value: Any) -> tuple[str, ...]:
    patterns = _texts(value)
    try:
        for pattern in patterns:
            compile_pattern(pattern)
    except re.error as error:
        raise _WantedError(f"text with * as a wildcard, or a valid regular expression ({error})") from None
    return patterns


def _keep_patterns(value: Any) -> tuple[str, ...]:
    return tuple(pattern for pattern in _patterns(value) if pattern != "none")


def _kinds(value: Any) -> tuple[PageKind, ...]:
    named = {name.removesuffix("s") for name in re.findall(r"[^\s,;]+", " ".join(_texts(value)).lower())}
    if not named or not named <= {*KINDS, "all"}:
        raise _WantedError(f"all, or some of {', '.join(KINDS)}")
    return tuple(kind for kind in KINDS if kind in named or "all" in named)


def _markers(value: Any) -> tuple[str, str] | None:
    if not isinstance(value, list | tuple) or len(value) != 2 or not all(value):
        raise _WantedError("two markers")
    # The flag takes two words, so that is how the command line says "none".
    return None if tuple(value) == ("none", "none") else (_text(value[0]), _text(value[1]))


def _field_rules(value: Any) -> dict[str, str]:
    pairs = [*value.items()] if isinstance(value, Mapping) else [text.split("=", 1) for text in _texts(value)]
    if not all(len(pair) == 2 and _FIELD_NAME.fullmatch(without_marks(_text(pair[0]).strip())) for pair in pairs):
        raise _WantedError("NAME=SELECTOR, such as price=.price, with a name of letters, digits, spaces and hyphens")
    return {name.strip(): _text(rule or "").strip() for name, rule in pairs}


def _merged(old: dict[str, str], new: dict[str, str]) -> dict[str, str]:
    """Names that differ only in case are one name, as they are in filters and exports."""
    named = {name.casefold(): (name, rule) for name, rule in (*old.items(), *new.items())}
    rules = {name: rule for name, rule in named.values() if rule and rule != "none"}
    if len(rules) > _MOST_FIELDS:
        raise UsageError(f"A collection may have up to {_MOST_FIELDS} named fields. Remove some with --field NAME=.")
    return rules


_BYTES = {"": 1, "b": 1} | {
    prefix + suffix: base**power
    for power, prefix in enumerate("kmgt", 1)
    for suffix, base in (("", 1000), ("b", 1000), ("ib", 1024))
}
_SECONDS = {"ms": 0.001} | {
    name: seconds
    for names, seconds in (
        (("", "s", "sec", "second", "seconds"), 1),
        (("m", "min", "minute", "minutes"), 60),
        (("h", "hour", "hours"), 3600),
        (("d", "day", "days"), 86400),
        (("w", "week", "weeks"), 604800),
    )
    for name in names
}
_size = _quantity(_BYTES, "a size, such as 500MB or 2GB")
_duration = _quantity(_SECONDS, "a time, such as 90s, 30m or 2h")

_PARSERS: dict[str, Callable[[Any], Any]] = {
    "strategy": _choice("focused", "breadth", "depth"),
    "max_pages": _optional(_whole(1)),
    "max_depth": _optional(_whole(0)),
    "max_pages_per_host": _optional(_whole(1)),
    "max_storage": _optional(lambda value: int(_size(value))),
    "max_time": _optional(_duration),
    "scope": _choice("web", "domain", "path"),
    "include": _patterns,
    "exclude": _patterns,
    "kinds": _kinds,
    "keep_only": _keep_patterns,
    "always_keep": _keep_patterns,
    "never_keep": _keep_patterns,
    "delay": _quantity(_SECONDS, "a number of seconds from 0 up", zero=True),
    "timeout": _duration,
    "concurrency": _whole(1),
    "sitemaps": _switch,
    "skip_traps": _switch,
    "search_engine": _optional(_text),
    "max_searches": _whole(1),
    "bookmarks": _switch,
    "deep": _switch,
    "queries": _texts,
    "services": _switch,
    "render": _choice("auto", "always", "never"),
    "select": _optional(_text),
    "between": _optional(_markers),
    "drop": _optional(_text),
    "fields": _field_rules,
    "ocr": _switch,
    "allow_private": _switch,
    "contact": _optional(_text),
}
