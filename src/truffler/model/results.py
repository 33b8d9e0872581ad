"""What a batch comes to."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Problem:
    """An item that was left out of a batch."""

    item: str
    reason: str
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.item}: {self.reason}" + (f" ({self.detail})" if self.detail else "")


@dataclass(slots=True)
class AddResult:
    """The ids of the documents, by what became of them."""

    new: list[int] = field(default_factory=list)
    changed: list[int] = field(default_factory=list)
    unchanged: list[int] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    @property
    def documents(self) -> list[int]:
        return [*self.new, *self.changed, *self.unchanged]


@dataclass(slots=True)
class MarkResult:
    marked: list[int] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
