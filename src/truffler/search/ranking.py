"""A ranking, and what ranks share: the tail in order of BM25, exact titles, the topic, and the folding of copies."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from operator import mul
from typing import NamedTuple

from pyroaring import BitMap

from truffler.language.words import words
from truffler.search import text_index
from truffler.search.analysis import Span
from truffler.search.index_reader import IndexView
from truffler.search.query_plan import ResolvedQuery
from truffler.search.text_index import Ids, PassageMatch
from truffler.store.database import AMONG
from truffler.types.signal import Signal

WORDS = "BM25 of the best passage"

_MOST_LIFTED = 100
# From 2 to 4 does equally well on the tuning topics of bench/devices/files.py.
_TOPIC_WEIGHT = 3.0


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
    passages: dict[int, PassageMatch] = field(default_factory=dict)
    by_meaning: dict[int, Span] = field(default_factory=dict)
    """For documents that were found by the meaning of one passage, its place."""


def in_order(scored: Iterable[Scored]) -> list[Scored]:
    return sorted(scored, key=lambda entry: (-entry.score, entry.id))


def by_bm25(view: IndexView, resolved: ResolvedQuery) -> Ranking:
    passages = dict(resolved.best)
    head = [Scored(id, (WORDS,), (passage.score,), (1.0,)) for id, passage in passages.items()]
    return Ranking(head, resolved.matches, passages)


def put_exact_spellings_first(view: IndexView, resolved: ResolvedQuery, ranking: Ranking) -> None:
    """Where the collection has a word with several accents, those that were typed come first.

    That is strict if it holds for all of the query's words. In a longer query one word's accents count for little.
    """
    typed = [resolved.spelled_as_typed(word) for word in resolved.forms if len(resolved.spellings(word)) > 1]
    if not typed:
        return
    head = {entry.id: entry for entry in ranking.head}
    if len(typed) == len(resolved.forms):
        exact = BitMap.intersection(*typed) & ranking.matches
        ranking.passages = view.text.best(resolved.scorer, exact, _MOST_LIFTED, narrow=True) | ranking.passages
        head = {id: Scored(id) for id in ranking.passages if id in exact} | head
    scores = [0.0, *(entry.score for entry in ranking.head)]
    weight = 1.01 * (max(scores) - min(scores))
    for id, entry in head.items():
        if share := sum(id in documents for documents in typed) / len(resolved.forms):
            head[id] = entry.plus(Signal("spelled as typed", share**2, weight))
    ranking.head = in_order(head.values())


def put_titles_first(view: IndexView, resolved: ResolvedQuery, ranking: Ranking) -> None:
    key = " ".join(words(resolved.text))
    if not key or not view.text.doc_freq("exact", key):
        return
    # A file's name, such as about.html, need have no word that is searched for.
    among = resolved.allowed if resolved.is_loose else ranking.matches
    titled = view.text.best(text_index.term("exact", key), among, _MOST_LIFTED)
    ranking.matches = ranking.matches | BitMap(titled)
    head = {entry.id: entry for entry in ranking.head}
    scores = [0.0, *(entry.score for entry in ranking.head)]
    bonus = Signal("the title is the query", 1.0, 1 + max(scores) - min(scores))
    head |= {id: head.get(id, Scored(id)).plus(bonus) for id in titled}
    ranking.head = in_order(head.values())


def add_topic_scores(view: IndexView, resolved: ResolvedQuery, ranking: Ranking) -> None:
    """If the query is the collection's topic, adds each hit's relevance score from the crawl, which knows more."""
    database = view.store.database
    if words(resolved.text) != words(database.settings.topic.get("words", "")):
        return
    ids = json.dumps([entry.id for entry in ranking.head])
    scores = dict(map(tuple, database.execute(f"select id, score from documents where id {AMONG}", ids)))
    ranking.head = in_order(
        entry.plus(Signal("score for the topic", scores.get(entry.id) or 0.0, _TOPIC_WEIGHT)) for entry in ranking.head
    )


def entries(view: IndexView, resolved: ResolvedQuery, ranking: Ranking, wanted: Ids) -> Iterator[Scored]:
    """The `wanted` matches, in the order and with the scores that they have among all.

    Those past the head are ranked only when they are asked for.
    """
    yield from (entry for entry in ranking.head if entry.id in wanted)
    head = BitMap(entry.id for entry in ranking.head)
    rest = BitMap(ranking.matches & wanted) - head
    if rest and resolved.words and (best := resolved.best):
        floor = min(passage.score for passage in best.values())
        first = next((passage.score for id, passage in best.items() if id not in head), floor)
        weight = min(1.0, max(0.0, ranking.head[-1].score) / first) if ranking.head else min(1.0, 1 / first)
        known = text_index.settled({id: passage for id, passage in best.items() if id in rest}, floor)
        deeper = (rest & resolved.matches) - BitMap(id for id, _ in known)
        for id, passage in chain(known, view.text.ranked(resolved.scorer, deeper, len(resolved.matches))):
            rest.remove(id)
            ranking.passages[id] = passage
            yield Scored(id, (WORDS,), (passage.score,), (weight,))
    # These match no term that ranks, so the newest come first.
    yield from (Scored(id) for id in rest.to_array()[::-1])


class DuplicateGroups:
    """The matches that are copies of one another. A group is one hit, if any of its members passes the filters."""

    def __init__(self, view: IndexView, matches: Ids, filtered: Ids) -> None:
        self._originals = view.snapshot.originals
        self._passing = BitMap(matches & filtered)
        groups: dict[int, set[int]] = defaultdict(set)
        for id in view.snapshot.copies & matches:
            original = self._original(id)
            groups[original].update((id, original) if original in matches else (id,))
        self._group_of = {id: original for original, group in groups.items() if len(group) > 1 for id in group}
        self._grouped = BitMap(self._group_of) & self._passing
        self._members: dict[int, list[int]] = defaultdict(list)
        for id in self._grouped:
            self._members[self._group_of[id]].append(id)
        self.wanted = self._passing | BitMap(id for id, group in self._group_of.items() if group in self._members)
        """The matches that `fold` needs: a hit stands where its best copy does, even one that is filtered out."""
        self.total = self.count(self._passing)

    def count(self, documents: BitMap) -> int:
        """How many hits would be left by a further filter that selects these documents."""
        passing = documents.intersection_cardinality(self._passing)
        if passing < 2 or not self._grouped:
            return passing
        grouped = documents & self._grouped
        return passing - len(grouped) + len(set(map(self._group_of.__getitem__, grouped)))

    def of(self, id: int) -> tuple[int, ...]:
        return tuple(other for other in self._members.get(self._original(id), ()) if other != id)

    def fold(self, ranked: Iterable[Scored]) -> Iterator[Scored]:
        """The best of each group. If that one is filtered out, a copy that passes takes its place and its score."""
        seen = set()
        for entry in ranked:
            if (original := self._original(entry.id)) not in seen:
                seen.add(original)
                yield entry if entry.id in self._passing else entry._replace(id=self._members[original][0])

    def _original(self, id: int) -> int:
        path = [id]
        while (id := self._originals.get(id, id)) not in path:
            path.append(id)
        return min(path[path.index(id) :])
