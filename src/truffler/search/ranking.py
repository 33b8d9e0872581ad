"""A ranking, and what ranks share: the tail in order of BM25, exact titles, the topic, and the folding of copies."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import mul
from typing import NamedTuple

from pyroaring import BitMap

from truffler.language.words import words
from truffler.model.signal import Signal
from truffler.search import text
from truffler.search.question import Question
from truffler.search.text import Ids, Passage
from truffler.search.view import View
from truffler.store.database import AMONG

WORDS = "BM25 of the best passage"
DEPTH = 300

_MOST_TITLES = 100
# From 2 to 4 does equally well on the tuning topics of bench/devices/files.py.
_JUDGE = 3.0


class Scored(NamedTuple):
    """A document with its signals by column. Of the hundreds that are scored, only a page's worth are explained."""

    id: int
    reasons: Sequence[str] = ()
    values: Sequence[float] = ()
    weights: Sequence[float] = ()

    @property
    def parts(self) -> tuple[Signal, ...]:
        return tuple(map(Signal, self.reasons, self.values, self.weights))

    @property
    def score(self) -> float:
        return sum(map(mul, self.values, self.weights), 0.0)

    def plus(self, *signals: Signal) -> "Scored":
        parts = (*self.parts, *signals)
        return Scored(self.id, [s.reason for s in parts], [s.value for s in parts], [s.weight for s in parts])


@dataclass(slots=True)
class Ranking:
    head: list[Scored]
    """The matches that were scored in full. It is the same for every page, so pages neither overlap nor skip."""
    matches: Ids
    passages: dict[int, Passage] = field(default_factory=dict)


def in_order(scored: Iterable[Scored]) -> list[Scored]:
    return sorted(scored, key=lambda entry: (-entry.score, entry.id))


def by_bm25(view: View, question: Question) -> Ranking:
    passages = question.best(DEPTH)
    head = [Scored(id, (WORDS,), (passage.score,), (1.0,)) for id, passage in passages.items()]
    return Ranking(head, question.matches, passages)


def put_titles_first(view: View, question: Question, ranking: Ranking) -> None:
    key = " ".join(words(question.text))
    if not key or not view.text.spread("exact", key):
        return
    titled = view.text.best(text.term("exact", key), ranking.matches, _MOST_TITLES)
    head = {entry.id: entry for entry in ranking.head}
    scores = [0.0, *(entry.score for entry in ranking.head)]
    bonus = Signal("the title is the query", 1.0, 1 + max(scores) - min(scores))
    head |= {id: head.get(id, Scored(id)).plus(bonus) for id in titled}
    ranking.head = in_order(head.values())


def heed_the_judge(view: View, question: Question, ranking: Ranking) -> None:
    """For a query that is the collection's topic. The judge has learned more of that than its few words tell."""
    database = view.store.database
    if words(question.text) != words(database.setting("topic", {}).get("words", "")):
        return
    ids = json.dumps([entry.id for entry in ranking.head])
    scores = dict(map(tuple, database.execute(f"select id, score from documents where id {AMONG}", ids)))
    ranking.head = in_order(
        entry.plus(Signal("score for the topic", scores.get(entry.id) or 0.0, _JUDGE)) for entry in ranking.head
    )


def entries(question: Question, ranking: Ranking) -> Iterator[Scored]:
    """Every match, best first. Those past the head are ranked only when they are asked for."""
    yield from ranking.head
    rest = BitMap(ranking.matches) - BitMap(entry.id for entry in ranking.head)
    ceiling = max(0.0, ranking.head[-1].score) if ranking.head else 1.0
    depth, weight = DEPTH, None
    while rest and question.words and depth < 16 * len(ranking.matches) + DEPTH:
        depth *= 4
        for id, passage in question.best(depth).items():
            if id in rest:
                rest.remove(id)
                weight = min(1.0, ceiling / passage.score) if weight is None else weight
                ranking.passages[id] = passage
                yield Scored(id, (WORDS,), (passage.score,), (weight,))
    # Only filters speak for these, and the newest come first.
    yield from (Scored(id) for id in rest.to_array()[::-1])


class Copies:
    """The matches that are copies of one another."""

    def __init__(self, view: View, matches: Ids) -> None:
        self._originals = view.snapshot.originals
        self._groups: dict[int, list[int]] = defaultdict(list)
        for id in view.snapshot.copies & matches:
            self._groups[self._original(id)].append(id)
        for original, group in self._groups.items():
            group[:0] = [original] if original in matches and original not in group else []
        self.distinct = BitMap(matches) - BitMap(id for group in self._groups.values() for id in group[1:])

    def of(self, id: int) -> tuple[int, ...]:
        return tuple(other for other in self._groups.get(self._original(id), ()) if other != id)

    def fold(self, ranked: Iterable[Scored]) -> Iterator[Scored]:
        """The best of each group."""
        seen = set()
        for entry in ranked:
            if (original := self._original(entry.id)) not in seen:
                seen.add(original)
                yield entry

    def _original(self, id: int) -> int:
        chain = [id]
        while (id := self._originals.get(id, id)) not in chain:
            chain.append(id)
        return min(chain[chain.index(id) :])
