"""A description as text, so that the focus can judge it and a search can find it."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from urllib.parse import unquote

from truffler.language.words import split_identifier
from truffler.types.service import Operation, Parameter, ServiceDescription

_MAX_CHARACTERS = 2_000_000


@lru_cache(maxsize=20_000)
def in_words(identifier: str) -> str:
    return " ".join(split_identifier(identifier[:200]))


def concept_name(iri: str) -> str:
    """The last step of an IRI, in words."""
    return in_words(unquote(iri.rstrip("/#").replace("#", "/").rpartition("/")[2]))


def title_of(service: ServiceDescription) -> str:
    return f"{service.name} {service.version}".strip()


def text_of(services: Iterable[ServiceDescription]) -> str:
    """What the services do comes first, since the opening of a text counts most.

    Every type and URL is in it, because only a change in its text makes a new version of a document.
    """
    lines = (line for service in services for line in _lines(service))
    return "\n".join(dict.fromkeys(filter(None, lines)))[:_MAX_CHARACTERS]


def _lines(service: ServiceDescription) -> Iterator[str]:
    yield service.name if " " in service.name else in_words(service.name)
    yield service.description
    yield ", ".join(map(concept_name, service.references))
    for operation in service.operations:
        yield _sentence(operation)
    for operation in service.operations:
        inputs, outputs = _listed(operation.inputs), _listed(operation.outputs)
        yield operation.label + (f" takes {inputs}" if inputs else "") + (f" gives {outputs}" if outputs else "")
    for operation in service.operations:
        for parameter in (*operation.inputs, *operation.outputs):
            yield from (field.description for field, _ in parameter.walk())
    yield " ".join(["Web service API:", service.format, service.provider, *service.endpoints, *service.authentication])
    yield service.described_at


def _sentence(operation: Operation) -> str:
    name = in_words(operation.name.removeprefix(f"{operation.method} "))
    return ": ".join(filter(None, [name, operation.description, *map(concept_name, operation.references)]))


def _listed(parameters: tuple[Parameter, ...]) -> str:
    def one(parameter: Parameter) -> str:
        names = dict.fromkeys([in_words(parameter.name), *map(concept_name, parameter.references)])
        notes = [parameter.type, "required" if parameter.required else "", _listed(parameter.fields)]
        return " ".join(names) + (f" ({', '.join(filter(None, notes))})" if any(notes) else "")

    return ", ".join(map(one, parameters))
