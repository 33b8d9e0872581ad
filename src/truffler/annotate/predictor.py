"""Predicts from the annotated documents how likely a document is to have each attribute, and with which value.

Nothing is stored. It is all counted again from what users accepted, gave and rejected, so taking back an annotation
undoes its effect.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from math import log1p, prod
from typing import NamedTuple

from truffler.annotate.cues import Cue, CueFinder, CueText, name_cues, taught_cues
from truffler.language.tfidf import CosineIndex
from truffler.store.annotations import value_key
from truffler.store.querylog import attribute_key
from truffler.types.annotation import Proposal

# How often a cue of each kind is taken to be right before any annotated document has it.
_PRIORS = {"stated": 0.6, "name": 0.35, "value": 0.45, "shape": 0.3, "context": 0.3}
_PRIOR_WEIGHT = 3
"""How many documents such a prior is worth."""
_REJECTION = 3
"""A rejection says more than silence, since users leave out much that would be true."""
_NEIGHBOURS = 20
_CLOSE = 0.2
"""The cosine at which a neighbour has a vote of 1."""
_UNRELATED_VOTE = 0.1
"""What a document counts for that shares no word with this one."""
_LEAST_CONFIDENCE = 0.15
_LEAST_USUAL = 0.25


class AttributeExample(NamedTuple):
    """An attribute that a user gave to a document, or rejected for it."""

    document: int
    language: str
    name: str
    value: str
    given: bool


class AttributePrediction(NamedTuple):
    name: str
    chance: float
    proposals: list[Proposal]


class _Trial(NamedTuple):
    """How a cue fared in one annotated document."""

    document: int
    had_attribute: bool
    had_value: bool
    weight: float


@dataclass
class _Attribute:
    name: str
    given: dict[int, set[str]] = field(default_factory=lambda: defaultdict(set))
    rejected: set[int] = field(default_factory=set)
    spelling: dict[str, str] = field(default_factory=dict)
    trials: dict[Cue, list[_Trial]] = field(default_factory=lambda: defaultdict(list))
    cued: set[int] = field(default_factory=set)
    """The documents that have it and that show one of its cues."""

    def trials_of(self, cue: Cue, *, without: int) -> list[_Trial]:
        return [trial for trial in self.trials.get(cue, ()) if trial.document != without]


class AttributePredictor:
    """Combines the success rate of each cue with a vote of the nearest annotated documents."""

    def __init__(
        self, examples: Iterable[AttributeExample], samples: Mapping[int, CueText], searched: Iterable[str]
    ) -> None:
        """`samples` are some or all of the documents that have verdicts. `searched` are attributes' keys."""
        self._samples = samples
        self._attributes: dict[str, _Attribute] = {}
        self._documents: set[int] = set()
        self._taught_by: dict[Cue, dict[str, set[int | None]]] = defaultdict(lambda: defaultdict(set))
        languages = {"en"} | {sample.language for sample in samples.values()}
        for example in examples:
            self._learn(example)
        for key in searched:
            self._attributes.setdefault(key, _Attribute(key.capitalize()))
        for key in self._attributes:
            for cue in (cue for language in languages for cue in name_cues(key, language)):
                self._taught_by[cue][key].add(None)
        self._finder = CueFinder(self._taught_by)
        # A term that every annotated document has counts for almost nothing.
        self._index = CosineIndex([sample.terms for sample in samples.values()], floor=log1p(1 / (len(samples) + 1)))
        for id, sample in samples.items():
            self._try_cues(id, sample)

    def predictions(self, id: int, sample: CueText) -> dict[str, AttributePrediction]:
        """A guess for each attribute that is known, or that the document states, by its key."""
        cues: dict[str, dict[Cue, list[str]]] = defaultdict(dict)
        for key, cue, values in self._cues(id, sample):
            cues[key][cue] = values
        fresh = {attribute_key(pair.name): _Attribute(pair.name) for pair in reversed(sample.stated)}
        near = self._neighbours(id, sample)
        predictions = {}
        for key, attribute in (dict(reversed(fresh.items())) | self._attributes).items():
            chance = self._chance(attribute, id, cues[key], near)
            proposals = self._proposals(attribute, id, cues[key], sample) or _usual_value(attribute, chance, near)
            predictions[key] = AttributePrediction(attribute.name, chance, proposals)
        return predictions

    def _neighbours(self, id: int, sample: CueText) -> dict[int, float]:
        """The weight of the vote of each of the nearest annotated documents."""
        cosines = zip(self._samples, self._index.cosines(sample.terms, count_unseen=True).tolist(), strict=True)
        nearest = sorted(cosines, key=lambda pair: -pair[1])[:_NEIGHBOURS]
        return {other: min((cosine / _CLOSE) ** 2, 3) for other, cosine in nearest if cosine and other != id}

    def _learn(self, example: AttributeExample) -> None:
        key = attribute_key(example.name)
        attribute = self._attributes.setdefault(key, _Attribute(example.name))
        self._documents.add(example.document)
        if not example.given:
            attribute.rejected.add(example.document)
            return
        attribute.given[example.document].add(value_key(example.value))
        attribute.spelling.setdefault(value_key(example.value), example.value)
        for cue in taught_cues(key, example.value, self._samples.get(example.document), example.language or "en"):
            self._taught_by[cue][key].add(example.document)

    def _cues(self, id: int, sample: CueText) -> Iterator[tuple[str, Cue, list[str]]]:
        """A cue that only this document taught is left out: it would always seem right here."""
        for cue, values in self._finder.find(sample).items():
            keys = [key for key, taught_by in self._taught_by.get(cue, {}).items() if taught_by != {id}]
            if cue.kind == "stated" and cue.phrase[0] not in keys:
                keys.append(cue.phrase[0])
            yield from ((key, cue, values) for key in keys)

    def _try_cues(self, id: int, sample: CueText) -> None:
        for key, cue, values in self._cues(id, sample):
            if attribute := self._attributes.get(key):
                given = attribute.given.get(id, set())
                right = not given.isdisjoint(map(value_key, values))
                weight = _REJECTION if id in attribute.rejected and not right else 1
                attribute.trials[cue].append(_Trial(id, bool(given), right, weight))
                attribute.cued.update([id] if given else [])

    def _chance(self, attribute: _Attribute, id: int, cues: Mapping[Cue, list[str]], near: dict[int, float]) -> float:
        given = attribute.given
        refusals = attribute.rejected.difference(given)
        usual = (len(given) + 0.1) / (len(self._documents) + (_REJECTION - 1) * len(refusals) + 1)
        votes = sum(weight for other, weight in near.items() if other in given)
        turnout = sum(weight * (_REJECTION if other in refusals else 1) for other, weight in near.items())
        here = (votes + _PRIOR_WEIGHT * usual) / (turnout + _PRIOR_WEIGHT)
        if not cues:
            # The lack of any cue speaks against an attribute as far as those who had it showed one.
            sampled = sum(other in self._samples for other in given)
            uncued = (sampled - len(attribute.cued) + 0.5) / (sampled + 1)
            # Nor does what is usual in annotated documents say much about one that is like none of them.
            familiar = min(_UNRELATED_VOTE + sum(near.values()), 1)
            return _from_odds(_odds(here) * uncued * familiar)
        best = max(self._rate(attribute, cue, id, usual) for cue in cues)
        # The neighbours were chosen by the same words that hold the cue, so their evidence counts half.
        return _from_odds(_odds(best) * (_odds(here) / _odds(usual)) ** 0.5)

    def _rate(self, attribute: _Attribute, cue: Cue, id: int, usual: float) -> float:
        """How often documents with this cue had the attribute."""
        trials = attribute.trials_of(cue, without=id)
        hits = sum(trial.had_attribute for trial in trials)
        misses = sum(trial.weight for trial in trials if not trial.had_attribute)
        start = 1 - (1 - self._prior(cue)) * (1 - usual)
        return (hits + _PRIOR_WEIGHT * start) / (hits + misses + _PRIOR_WEIGHT)

    def _prior(self, cue: Cue) -> float:
        """A value that many attributes take, such as "good", says little about any one of them."""
        rivals = len(self._taught_by[cue]) if cue.kind in ("value", "shape") else 1
        return _PRIORS[cue.kind] / rivals

    def _proposals(
        self, attribute: _Attribute, id: int, cues: Mapping[Cue, list[str]], sample: CueText
    ) -> list[Proposal]:
        support: dict[str, list[tuple[float, str, str]]] = defaultdict(list)
        for cue, values in cues.items():
            trials = attribute.trials_of(cue, without=id)
            hits, weight = sum(trial.had_value for trial in trials), sum(trial.weight for trial in trials)
            rate = (hits + _PRIOR_WEIGHT * self._prior(cue)) / (weight + _PRIOR_WEIGHT)
            # Of the values that running text has, the first is likeliest to be about its subject.
            for place, value in enumerate(values if cue.kind != "name" else ()):
                fading = 1 if cue.kind == "stated" else 1 + place / 2
                support[value_key(value)].append((rate / fading, cue.kind, value))
        proposals = []
        for key, evidence in support.items():
            best = {kind: rate for rate, kind, _ in sorted(evidence)}
            confidence = round(1 - prod(1 - rate for rate in best.values()), 3)
            value = attribute.spelling.get(key, evidence[0][2])
            if confidence >= _LEAST_CONFIDENCE:
                proposals.append(Proposal(attribute.name, value, _source(key, best, sample), confidence))
        return sorted(proposals, key=lambda proposal: -proposal.confidence)


def _usual_value(attribute: _Attribute, chance: float, near: Mapping[int, float]) -> list[Proposal]:
    """For an attribute whose values are not written in the text: the one that similar documents were given."""
    if chance < _LEAST_USUAL:
        return []
    weights = {other: _UNRELATED_VOTE + near.get(other, 0) for other in attribute.given}
    votes: dict[str, list[float]] = defaultdict(list)
    for other, values in attribute.given.items():
        for value in sorted(values):
            votes[value].append(weights[other])
    shares = {value: sum(cast) / (sum(weights.values()) + 1) for value, cast in votes.items() if len(cast) > 1}
    best = max(shares, key=shares.__getitem__, default=None)
    if best is None or chance * shares[best] < _LEAST_USUAL:
        return []
    return [Proposal(attribute.name, attribute.spelling[best], "usual value", round(chance * shares[best], 3))]


def _source(value: str, kinds: Iterable[str], sample: CueText) -> str:
    if "stated" in kinds:
        return next(pair.source for pair in sample.stated if value_key(pair.value) == value)
    return "known value" if "value" in kinds else "similar value"


def _odds(chance: float) -> float:
    return chance / (1 - chance)


def _from_odds(odds: float) -> float:
    return odds / (1 + odds)
