"""What a caller may give where one or several texts or files are wanted."""

from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path

from truffler.types.errors import UsageError

StrPath = str | PathLike[str]
Texts = str | Iterable[str]
Sources = StrPath | Iterable[StrPath]


def texts_of(values: Texts) -> list[str]:
    return [values] if isinstance(values, str) else list(values)


def sources_of(values: Sources) -> list[str | Path]:
    """A string is not made a `Path`, since it may be a URL."""
    several = [values] if isinstance(values, str | PathLike) else values
    return [value if isinstance(value, str) else Path(value) for value in several]


def require_unpacked(call: str, values: Iterable[object]) -> None:
    """Refuses a list where a call takes its items one by one."""
    if any(isinstance(value, list | tuple | set | Iterator) for value in values):
        raise UsageError(f"{call}() takes its items one by one. Write {call}(*items) for a list of them.")


def require_at_least(least: int, **numbers: int | None) -> None:
    for name, number in numbers.items():
        if number is not None and number < least:
            raise UsageError(f"{name} cannot be {number}. Give {least} or more.")


def path_of(name: StrPath | None) -> Path | None:
    return None if name is None else Path(name).expanduser()
