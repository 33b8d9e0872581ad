"""What a user asks of a service, in the shape in which operations are known."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from truffler.language.words import terms
from truffler.reading.services.as_text import in_words
from truffler.services.profiles import Profile, Side, profiles_of, signature_of
from truffler.types.service import ServiceDescription

_MAX_OPERATIONS = 40
_MAX_CHARACTERS = 2000
_FORWARD = re.compile(
    r"(?:(?:convert|turn|translate|map|from)\s+)*(.+?)(?:\s+(?:to|into)\s+|\s*(?:-+>|→)\s*)(.+)", re.I
)
_BACKWARD = re.compile(r"(?:(?:get|find|look up|list)\s+)?(.+?)\s+(?:from|for|by|given|of)\s+(.+)", re.I)
_NO_PARAMETER = re.compile(r"\b(?:apis?|services?|way|how|want|need|like|something|tool)\b", re.I)
_LONGEST_SIDE = 5


class MatchWeights(NamedTuple):
    name: float
    description: float
    signature: float
    inputs: float
    outputs: float
    words: float
    vocabulary: float
    lenience: float
    """How far a merely related parameter counts as the one that is wanted."""
    neighbours: float
    """The share of a score that comes from how well the most similar operations match."""


# The first were set on SAWSDL-TC3, where doubling any one part's weight costs under 0.01 of MAP.
BY_EXAMPLE = MatchWeights(1, 1, 3, 2, 3, 1.5, 0.5, lenience=0.7, neighbours=0.65)
BY_WORDS = MatchWeights(2, 3, 2, 3, 3, 2, 0, lenience=0, neighbours=0)
BY_SIGNATURE = MatchWeights(1, 1, 1, 4, 4, 1, 0, lenience=0, neighbours=0)


class Need(NamedTuple):
    profiles: list[Profile]
    weights: MatchWeights


def like(services: Sequence[ServiceDescription]) -> Need:
    profiles = [profile for service in services for profile in profiles_of(service)]
    return Need(profiles[:: -(-len(profiles) // _MAX_OPERATIONS)], BY_EXAMPLE)


def asked(words: str, inputs: Sequence[str], outputs: Sequence[str]) -> Need:
    words = " ".join(words.split())[:_MAX_CHARACTERS]
    weights = BY_SIGNATURE if inputs or outputs else BY_WORDS
    if not (inputs or outputs):
        inputs, outputs = _sides(words)
    taken, given = _phrases(inputs), _phrases(outputs)
    plain = " ".join(map(in_words, words.split()))
    signature = signature_of(taken, given) or plain
    wanted = terms(" ".join([plain, words, *taken, *given]))
    return Need([Profile("", plain, words, signature, Side(taken, []), Side(given, []), wanted, [])], weights)


def _sides(words: str) -> tuple[list[str], list[str]]:
    """The inputs and outputs that words name, as in "postcode to coordinates" or "coordinates for a postcode"."""
    for pattern, order in () if _NO_PARAMETER.search(words) else ((_FORWARD, (1, 2)), (_BACKWARD, (2, 1))):
        if (found := pattern.fullmatch(words)) and all(len(side.split()) <= _LONGEST_SIDE for side in found.groups()):
            inputs, outputs = (re.sub(r"(?i)\b(?:an?|the) ", "", found[group]).split(" and ") for group in order)
            return inputs, outputs
    return [], []


def _phrases(names: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, (in_words(part) for name in names for part in name.split(",")))))[:40]
