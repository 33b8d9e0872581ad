"""Vectors of short texts. Names recur from service to service, so each is encoded once and kept."""

import json
from collections.abc import Iterable, Sequence
from typing import cast

import numpy as np
from xxhash import xxh3_64_intdigest

from truffler.language.encoder import NO_MODEL, Vectors, load_encoder, unit
from truffler.language.vector_types import TransformerVectors
from truffler.language.words import terms
from truffler.store.database import AMONG
from truffler.store.store import Store

_MAX_TOKENS = 96
_SPELLING_WIDTH = 1024
_BATCH = 500


class TextVectors:
    def __init__(self, store: Store) -> None:
        self._database = store.database
        self._model = store.model or NO_MODEL

    def of(self, texts: Sequence[str]) -> TransformerVectors:
        """A unit vector for each text, and zeros for an empty one. There must be at least one text."""
        distinct = list(dict.fromkeys(texts))
        known = self._stored(distinct)
        new = [text for text in distinct if text not in known]
        known |= zip(new, self._encoded(new), strict=True)
        rows = np.frombuffer(b"".join(known[text] for text in texts), np.float16)
        return cast(TransformerVectors, rows.reshape(len(texts), -1).astype(np.float32))

    def keep(self, texts: Iterable[str]) -> None:
        distinct = [] if self._database.read_only else list(dict.fromkeys(texts))
        for start in range(0, len(distinct), _BATCH):
            batch = distinct[start : start + _BATCH]
            known = self._stored(batch)
            if new := [text for text in batch if text not in known]:
                rows = list(zip(map(self._key, new), self._encoded(new), strict=True))
                with self._database.transaction():
                    self._database.connection.executemany("insert or ignore into service_vectors values (?, ?)", rows)

    def _stored(self, texts: list[str]) -> dict[str, bytes]:
        keyed = {self._key(text): text for text in texts}
        query = f"select key, vector from service_vectors where key {AMONG}"
        return {keyed[key]: vector for key, vector in self._database.execute(query, json.dumps(list(keyed)))}

    def _key(self, text: str) -> int:
        return xxh3_64_intdigest(f"{self._model}\n{text}".encode(errors="replace")) >> 1

    def _encoded(self, texts: list[str]) -> list[bytes]:
        if not texts:
            return []
        encoder = load_encoder(self._model)
        vectors = encoder.encode(texts, _MAX_TOKENS) if encoder else spelled(texts)
        return [(vector * bool(text)).astype(np.float16).tobytes() for text, vector in zip(texts, vectors, strict=True)]


def spelled(texts: Sequence[str]) -> Vectors:
    """For want of a model: hashed stems and their runs of four letters, by which "zipcode" is near "zip code"."""
    vectors = np.zeros((len(texts), _SPELLING_WIDTH), np.float32)
    for vector, text in zip(vectors, texts, strict=True):
        for term in set(terms(text)):
            pieces = [term, *(f"<{term}>"[at : at + 4] for at in range(len(term) - 1))]
            for piece in pieces:
                number = xxh3_64_intdigest(piece.encode(errors="replace"))
                vector[number % _SPELLING_WIDTH] += (1 if number >> 63 else -1) / len(pieces) ** 0.5
    return unit(vectors)
