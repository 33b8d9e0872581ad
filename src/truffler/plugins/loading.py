"""Finds a plug-in by its entry point, or names the object that was given in its place."""

import inspect
import re
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from typing import Generic, Literal, TypeVar

from truffler.types.errors import TrufflerError, UsageError

T = TypeVar("T")

Kind = Literal["URL filter", "judge", "embedder", "export writer"]

NONE = "none"
"""In place of a name, it takes back the plug-in that a collection has recorded."""

_GROUPS: dict[Kind, str] = {
    "URL filter": "truffler.url_filters",
    "judge": "truffler.judges",
    "embedder": "truffler.embedders",
    "export writer": "truffler.writers",
}


@dataclass(frozen=True)
class Plugin(Generic[T]):
    kind: Kind
    name: str
    target: T
    is_installed: bool = False
    """It has an entry point, so other processes can load it by its name."""

    def __str__(self) -> str:
        return f"the {self.kind} {self.name}"

    def failure(self, error: Exception) -> str:
        return f"{self} raised {type(error).__name__}: {' '.join(str(error).split())[:300]}".rstrip(": ")


def without_message(failure: str) -> str:
    """What a collection may store of `Plugin.failure`. An exception's own words may hold a key or a local path."""
    return re.sub(r"( raised \w+): .*", r"\1", failure)


def load(kind: Kind, given: T | str) -> Plugin[T]:
    """Only the user's own argument may come here, never a name that a collection has stored."""
    if isinstance(given, str):
        return Plugin[T](kind, given, _installed(kind, given), is_installed=True)  # type: ignore[arg-type]
    return Plugin(kind, getattr(given, "__name__", type(given).__name__), given)


def installed_names(kind: Kind) -> list[str]:
    return sorted(entry_points(group=_GROUPS[kind]).names)


@cache
def _installed(kind: Kind, name: str) -> object:
    """What the entry point names. A class is called, once for each process."""
    for point in entry_points(group=_GROUPS[kind], name=name):
        try:
            target = point.load()
            return target() if inspect.isclass(target) else target
        except Exception as error:
            raise TrufflerError(
                f"The {kind} {name} cannot be loaded from {point.value} ({type(error).__name__}: {error}). "
                "Mend or reinstall its package."
            ) from error
    others = ", ".join(installed_names(kind))
    raise UsageError(
        f"No {kind} called {name!r} is installed. Install a package that has it among its {_GROUPS[kind]} entry points"
        + (f", or name one of {others}." if others else ".")
    )
