"""Web services in one shape, whatever format described them."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, Literal, TypeVar

from truffler.types.document import Assignment
from truffler.types.signal import Signal


@dataclass(frozen=True, slots=True)
class Parameter:
    """An input or an output of an operation, or a field of one."""

    name: str
    type: str = ""
    """As the description names it. A list ends in `[]`."""
    description: str = ""
    required: bool = False
    references: tuple[str, ...] = ()
    """The IRIs of the concepts that annotate it (SAWSDL model references)."""
    fields: tuple["Parameter", ...] = ()

    def walk(self, depth: int = 0) -> Iterator[tuple["Parameter", int]]:
        """Itself and every field within it, each with its depth."""
        yield self, depth
        for field in self.fields:
            yield from field.walk(depth + 1)


@dataclass(frozen=True, slots=True)
class Operation:
    name: str
    description: str = ""
    method: str = ""
    path: str = ""
    inputs: tuple[Parameter, ...] = ()
    outputs: tuple[Parameter, ...] = ()
    references: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        """What identifies it to a caller: `GET /places/{id}`, or the name of a SOAP operation."""
        return f"{self.method} {self.path}" if self.method else self.name


@dataclass(frozen=True, slots=True)
class ServiceDescription:
    """What a description says of one service."""

    format: str
    """WSDL 1.1, WSDL 2.0, OpenAPI 2.0, OpenAPI 3.1, schema.org, apis.json, api-catalog, viewer or prose."""
    name: str = ""
    version: str = ""
    provider: str = ""
    description: str = ""
    endpoints: tuple[str, ...] = ()
    authentication: tuple[str, ...] = ()
    operations: tuple[Operation, ...] = ()
    references: tuple[str, ...] = ()
    documentation: str = ""
    """The address of its documentation for people."""
    described_at: str = ""
    """The address of a fuller description, to which this one only points."""
    warnings: tuple[str, ...] = ()
    """What could not be read."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Service(ServiceDescription):
    """A service in a collection's catalogue."""

    id: int
    """Of its document. A page or a catalogue may describe several services."""
    url: str
    source_id: str | None
    kept: bool
    family: int
    """The same number for the copies and versions of one service."""
    also_at: tuple[str, ...] = ()
    """Addresses at which the crawl met copies of the page that describes it."""
    concepts: tuple[Assignment, ...] = ()
    """The ontology's bottom-level concepts under which it is filed, best first."""


@dataclass(frozen=True, slots=True)
class ServiceHit:
    service: Service
    score: float
    """The total of its signals."""
    operation: Operation | None
    """The one that matched best. None for a service that lists no operations."""
    signals: tuple[Signal, ...]


@dataclass(frozen=True, slots=True)
class ServiceGroup:
    """Services that do the same."""

    label: str
    services: tuple[Service, ...]


@dataclass(frozen=True, slots=True)
class OperationChange:
    url: str
    service: str
    operation: str
    change: Literal["added", "removed", "changed"]
    details: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.service}: {self.change} {self.operation}" + (
            f" ({'; '.join(self.details)})" if self.details else ""
        )


Kind = TypeVar("Kind", bound=ServiceDescription)

_PARTS: dict[str, type] = {"operations": Operation, "inputs": Parameter, "outputs": Parameter, "fields": Parameter}


def to_json(description: ServiceDescription) -> dict[str, Any]:
    """JSON values, without the fields that are empty."""
    stated: dict[str, Any] = _stated(description)
    return stated


def from_json(kind: type[Kind], stated: dict[str, Any], **more: Any) -> Kind:
    return kind(**_restored(stated), **more)


def _stated(value: Any) -> Any:
    if is_dataclass(value):
        pairs = ((field.name, getattr(value, field.name)) for field in fields(value))
        return {name: _stated(item) for name, item in pairs if item or name == "name"}
    return [_stated(item) for item in value] if isinstance(value, tuple) else value


def _restored(stated: dict[str, Any]) -> dict[str, Any]:
    restored = dict(stated)
    for name, value in stated.items():
        if isinstance(value, list):
            part = _PARTS.get(name)
            restored[name] = tuple(part(**_restored(item)) for item in value) if part else tuple(value)
    return restored
