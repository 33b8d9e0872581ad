"""What a crawl has learned: for people to read, and for another crawl to start from."""

import json
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Understanding:
    words: tuple[str, ...]
    """The topic's own words, then those by which it was widened."""
    contrast: tuple[str, ...] = ()
    """What the topic is told apart from, nearest first."""
    telling_words: tuple[tuple[str, float], ...] = ()
    """Words in links that led to pages on the topic, with their weights, best first."""
    telling_addresses: tuple[tuple[str, float], ...] = ()
    """Parts of addresses that led to pages on the topic, with their weights, best first."""


@dataclass(frozen=True, slots=True)
class Lessons:
    def to_json(self) -> str:
        return json.dumps({})

    @classmethod
    def from_json(cls, text: str) -> "Lessons":
        return cls(**json.loads(text))
