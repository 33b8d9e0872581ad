"""How alike two documents are, by the cosine of their TF-IDF vectors."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from math import hypot, log


class TermSimilarity:
    def __init__(self, documents: Mapping[int, Counter[str]]) -> None:
        self._size = len(documents)
        self._spread = Counter(term for terms in documents.values() for term in terms)
        self._postings: dict[str, list[tuple[int, float]]] = defaultdict(list)
        for id, terms in documents.items():
            for term, weight in self._vector(terms).items():
                self._postings[term].append((id, weight))

    def nearest(self, terms: Counter[str], limit: int) -> list[tuple[int, float]]:
        cosines: dict[int, float] = defaultdict(float)
        for term, weight in self._vector(terms).items():
            for id, other in self._postings.get(term, ()):
                cosines[id] += weight * other
        return sorted(cosines.items(), key=lambda pair: -pair[1])[:limit]

    def _vector(self, terms: Counter[str]) -> dict[str, float]:
        weights = {
            term: (1 + log(count)) * log((self._size + 2) / (self._spread[term] + 1)) for term, count in terms.items()
        }
        length = hypot(*weights.values())
        return {term: weight / length for term, weight in weights.items()}
