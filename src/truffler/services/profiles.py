"""What a service is matched by: its operations, each as a few short texts."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from truffler.language.words import terms
from truffler.reading.services.as_text import concept_name, in_words
from truffler.types.service import Operation, Parameter, ServiceDescription

TECHNICAL = re.compile(
    r"https?://\S+|\b(?:apis?|(?:web ?)?services?|rest(?:ful)?|soap|wsdl|openapi|swagger|endpoints?|json|xml|https?"
    r"|v\d+|get|returns?|requests?|responses?|results?|documentation|specification|licen[sc]e key)\b",
    re.I,
)
"""What tells that something is a web service, and nothing of what it does."""

_MAX_PHRASES = 40
_MAX_DESCRIPTION = 400
_WRAPPING = frozenset({"get", "result", "results", "response", "request", "return", "body", "output", "input"})


class Side(NamedTuple):
    """The inputs or the outputs of an operation, as phrases."""

    main: list[str]
    fields: list[str]
    """What lies within the main ones."""


class Profile(NamedTuple):
    label: str
    name: str
    description: str
    signature: str
    inputs: Side
    outputs: Side
    terms: list[str]
    vocabularies: list[str]
    """The ontologies from which its annotations come."""

    @property
    def texts(self) -> list[str]:
        """All that needs a vector."""
        sides = (phrase for side in (self.inputs, self.outputs) for phrases in side for phrase in phrases)
        return [self.name, self.description, self.signature, *sides]


def profiles_of(service: ServiceDescription) -> list[Profile]:
    """One for each operation. A service that lists none is matched as if it were one."""
    return [_profile(service, operation) for operation in service.operations or [Operation("")]]


def gist_of(service: ServiceDescription) -> str:
    """What the service as a whole is about, without the words that any service might use."""
    doings = (operation.description[:80] or in_words(operation.name) for operation in service.operations[:12])
    handled = (p for operation in service.operations[:3] for p in (*operation.inputs, *operation.outputs))
    name = service.name if " " in service.name else in_words(service.name)
    parts = [name, service.description[:250], *doings, ", ".join(_phrases(handled)[:10])]
    plain = (" ".join(TECHNICAL.sub(" ", part).split()).strip(" .") for part in parts)
    return ". ".join(dict.fromkeys(filter(None, plain)))[:800]


def signature_of(inputs: list[str], outputs: list[str]) -> str:
    return f"{', '.join(inputs[:12])} to {', '.join(outputs[:12])}" if inputs or outputs else ""


def _profile(service: ServiceDescription, operation: Operation) -> Profile:
    inputs, outputs = _side(operation.inputs), _side(operation.outputs)
    annotations = " ".join(map(concept_name, (*service.references, *operation.references)))
    name = f"{in_words(service.name)} {in_words(operation.name)}".strip()
    about = " ".join(filter(None, [operation.description, service.description]))[:_MAX_DESCRIPTION]
    parameters = [field for parameter in (*operation.inputs, *operation.outputs) for field, _ in parameter.walk()]
    words = [name, annotations, in_words(operation.path), about, *map(_phrase, parameters)]
    iris = (iri for parameter in (*operation.inputs, *operation.outputs) for iri in parameter.references)
    return Profile(
        operation.label,
        name,
        about,
        signature_of(inputs.main, outputs.main),
        inputs,
        outputs,
        terms(" ".join(dict.fromkeys(words)))[:400],
        sorted({iri.rpartition("#" if "#" in iri else "/")[0] for iri in iris}),
    )


def _side(parameters: Iterable[Parameter]) -> Side:
    meant = [field for parameter in parameters for field in _unwrapped(parameter)]
    main = _phrases(meant)
    inner = sorted((pair for parameter in meant for pair in parameter.walk() if pair[1]), key=lambda pair: pair[1])
    # An annotation says what a thing is, and its far relations say little more. Elsewhere the meaning may lie deep.
    deepest = 1 if all(parameter.references for parameter in meant) else 3
    return Side(main, [text for text in _phrases(f for f, depth in inner if depth <= deepest) if text not in main])


def _unwrapped(parameter: Parameter) -> list[Parameter]:
    """A parameter such as `GetPlaceResult` says nothing itself, so its fields stand for it."""
    words = in_words(parameter.name).split()
    if parameter.fields and not parameter.references and (not words or words[-1] in _WRAPPING):
        return [inner for field in parameter.fields for inner in _unwrapped(field)]
    return [parameter]


def _phrases(parameters: Iterable[Parameter]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(_phrase, parameters))))[:_MAX_PHRASES]


def _phrase(parameter: Parameter) -> str:
    """Its name and its concepts. A name like `POSTALCODE` gives way to a concept that spells it in words."""
    name = [word for word in in_words(parameter.name).split() if not word.isdigit()]
    name = [word for word in name if word not in _WRAPPING] or name
    concepts = [concept_name(iri) for iri in parameter.references[:4]]
    if any("".join(name) in concept.replace(" ", "") for concept in concepts):
        name = []
    return " ".join(dict.fromkeys([*name, *" ".join(concepts).split()]))
