"""The callback by which long work reports its progress."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]
"""Called with the step's name, the items done, and the items in all if that is known."""


def silent(step: str, done: int, total: int | None) -> None:
    """The `Progress` of a caller who does not watch."""
