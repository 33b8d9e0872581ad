"""Tells copies of one document from documents that merely look alike."""

from dataclasses import dataclass

import xxhash


@dataclass(frozen=True, slots=True)
class Fingerprint:
    exact: int
    near: bytes


def fingerprint(title: str, text: str) -> Fingerprint:
    digest = xxhash.xxh3_64_digest(" ".join(f"{title} {text}".lower().split()).encode(errors="replace"))
    return Fingerprint(int.from_bytes(digest, signed=True), b"")


class NearIndex:
    def __init__(self) -> None:
        self._exact: dict[int, int] = {}

    def add(self, id: int, fingerprint: Fingerprint) -> None:
        self._exact.setdefault(fingerprint.exact, id)

    def find(self, fingerprint: Fingerprint) -> int | None:
        return self._exact.get(fingerprint.exact)
