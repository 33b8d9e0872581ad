"""How services' operations have changed. Old versions are read again from the archive, so nothing more is stored."""

import json
from collections.abc import Iterator, Sequence

from truffler.services.catalogue import catch_up
from truffler.services.resolving import ImportResolver
from truffler.store.store import Store
from truffler.types.errors import TrufflerError
from truffler.types.service import Operation, OperationChange, Parameter, ServiceDescription, from_json

_CHANGED = """
    select id, url, via, address, gone_at from documents d
    where found_at < ?1 and kept and (gone_at is null or gone_at >= ?1) and id in (select document from services)
    and (changed_at >= ?1 or gone_at >= ?1 or id in (
        select document from service_imports where address in (
            select address from service_files where fetched_at >= ?1
            union select identity from documents where changed_at >= ?1)))
    order by id
"""
_MOST_DETAILS = 12


def since(store: Store, moment: str) -> list[OperationChange]:
    """For the kept services that were there before `moment`. One that is gone has lost all its operations."""
    catch_up(store)
    resolver, changes = ImportResolver(store), list[OperationChange]()
    for document in store.database.execute(_CHANGED, moment).fetchall():
        shapes = store.database.column("select shape from services where document = ? order by id", document["id"])
        now = [] if document["gone_at"] else [from_json(ServiceDescription, json.loads(shape)) for shape in shapes]
        try:
            then = resolver.before(document, moment)
        except TrufflerError:
            then = []
        changes += _compared(document["url"], then, now)
    return changes


def _compared(
    url: str, then: Sequence[ServiceDescription], now: Sequence[ServiceDescription]
) -> Iterator[OperationChange]:
    # The only service of a document stays itself, even if it is renamed.
    is_several = max(len(then), len(now)) > 1
    old, new = (_by_label(services, is_several) for services in (then, now))
    for key, (name, operation) in new.items():
        if key not in old:
            yield OperationChange(url, name, operation.label, "added")
        elif details := tuple(_differences(old[key][1], operation)):
            yield OperationChange(url, name, operation.label, "changed", details[:_MOST_DETAILS])
    for key, (name, operation) in old.items():
        if key not in new:
            yield OperationChange(url, name, operation.label, "removed")


def _by_label(services: Sequence[ServiceDescription], is_several: bool) -> dict[tuple[str, str], tuple[str, Operation]]:
    found: dict[tuple[str, str], tuple[str, Operation]] = {}
    for service in services:
        for operation in service.operations:
            key = service.name * is_several, operation.label
            overloaded = key[0], f"{operation.label}({', '.join(p.name for p in operation.inputs)})"
            found[overloaded if key in found else key] = service.name, operation
    return found


def _differences(old: Operation, new: Operation) -> Iterator[str]:
    for side, before, after in (("input", old.inputs, new.inputs), ("output", old.outputs, new.outputs)):
        yield from _parameter_differences(f"{side} ", before, after)
    if old.description != new.description:
        yield "description changed"


def _parameter_differences(prefix: str, before: Sequence[Parameter], after: Sequence[Parameter]) -> Iterator[str]:
    old = {parameter.name: parameter for parameter in before}
    for parameter in {parameter.name: parameter for parameter in after}.values():
        name = prefix + parameter.name
        if (was := old.pop(parameter.name, None)) is None:
            yield f"{name} added"
            continue
        if was.type != parameter.type:
            yield f"{name} is now {parameter.type or 'untyped'}, was {was.type or 'untyped'}"
        if was.required != parameter.required:
            yield f"{name} is now {'required' if parameter.required else 'optional'}"
        yield from _parameter_differences(f"{name}.", was.fields, parameter.fields)
    yield from (f"{prefix}{name} removed" for name in old)
