"""What a caller may give where one or several texts or files are wanted."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

StrPath = str | PathLike[str]
Texts = str | Iterable[str]
Sources = StrPath | Iterable[StrPath]


def texts_of(values: Texts) -> list[str]:
    return [values] if isinstance(values, str) else list(values)


def sources_of(values: Sources) -> list[str | Path]:
    """A text stays one, since it may be an address."""
    several = [values] if isinstance(values, str | PathLike) else values
    return [value if isinstance(value, str) else Path(value) for value in several]


def path_of(name: StrPath | None) -> Path | None:
    return None if name is None else Path(name).expanduser()
