"""The results of `add`, `read`, `mark`, `reread`, `check` and `backup`."""

from dataclasses import dataclass, field
from typing import Any, Literal

from truffler.types.keeping import PageKind


@dataclass(frozen=True, slots=True)
class Problem:
    """An item that was left out of a batch."""

    item: str
    reason: str
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.item}: {self.reason}" + (f" ({self.detail})" if self.detail else "")


@dataclass(frozen=True, slots=True)
class ReadResult:
    """One page or file. Its fields are those of a `Document`."""

    url: str
    """At the end of its redirects."""
    title: str
    markdown: str
    text: str
    type: str
    kind: PageKind
    language: str
    metadata: dict[str, Any]


@dataclass(slots=True)
class AddResult:
    """The ids of the documents, by what became of them."""

    new: list[int] = field(default_factory=list)
    changed: list[int] = field(default_factory=list)
    unchanged: list[int] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    gone: list[int] = field(default_factory=list)
    """The rows that a table no longer has. They leave search and export, until the table has them again."""
    dropped: list[int] = field(default_factory=list)
    """Those among `documents` that a user has dropped. Adding them again does not take that back."""

    @property
    def documents(self) -> list[int]:
        return [*self.new, *self.changed, *self.unchanged]


@dataclass(slots=True)
class MarkResult:
    marked: list[int] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


@dataclass(slots=True)
class RereadResult:
    improved: int = 0
    """How many documents now read differently. After an interruption, of those that were still to be read."""
    unchanged: int = 0
    moved: dict[str, str] = field(default_factory=dict)
    """The canonical URL of each document that was stored under an alias, by that alias."""
    no_longer_kept: list[str] = field(default_factory=list)
    newly_kept: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    """The documents that stay as they were, because their originals are lost or cannot be read."""


@dataclass(frozen=True, slots=True)
class Loss:
    """A version of a document whose original bytes are gone. Its text is still there."""

    document: int
    url: str
    version: int
    remedy: Literal["refresh", "add"] | None
    """The command that brings it back. None for an older version, or a page that has left the web."""
    file: str | None = None
    """The added file that it came from. For a row or a member, that is its table or zip archive."""


@dataclass(slots=True)
class CheckResult:
    documents: int = 0
    records: int = 0
    """Those in the archive that are whole."""
    mended: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Damage that this check found and could not undo."""
    losses: list[Loss] = field(default_factory=list)
    """All the originals that are missing, whichever check found that."""

    @property
    def is_sound(self) -> bool:
        """Nothing new is lost, and no original waits to be brought back."""
        return not self.problems and not any(loss.remedy for loss in self.losses)


@dataclass(frozen=True, slots=True)
class BackupResult:
    folder: str
    documents: int
    size: int
    """In bytes."""
