"""Names clusters by the phrases that many of their documents have, and few others."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from truffler.language.words import terms
from truffler.organise.samples import Sample, is_word

_PHRASES = 8
_IN_NAME = 3
_CANDIDATES = 60

Key = tuple[str, ...]


def distinctive_phrases(
    samples: Sequence[Sample], keywords: Sequence[Sequence[str]], groups: Sequence[int]
) -> list[list[str]]:
    """For each group from 0, its phrases, best first. The documents' keyphrases propose, and their texts decide."""
    count = max(groups) + 1
    proposed: list[Counter[Key]] = [Counter() for _ in range(count)]
    spellings: dict[Key, Counter[str]] = defaultdict(Counter)
    for sample, phrases, group in zip(samples, keywords, groups, strict=True):
        for phrase in phrases or list(sample.spellings.values())[-10:]:
            if (key := tuple(terms(phrase, sample.language))) and _is_readable(phrase):
                proposed[group][key] += 1
                spellings[key][phrase] += 1
    candidates = [dict(votes.most_common(_CANDIDATES)) for votes in proposed]
    spread = _spread({key for votes in candidates for key in votes}, samples, groups)
    sizes = Counter(groups)

    def merit(key: Key, group: int) -> float:
        inside = max(spread[key][group], 1) / sizes[group]
        outside = (spread[key].total() - spread[key][group] + 1) / (len(groups) - sizes[group] + 1)
        return math.sqrt(inside * candidates[group][key]) * math.log(inside / outside + 0.5)

    ranked = [sorted(votes, key=lambda key: -merit(key, group)) for group, votes in enumerate(candidates)]
    return [[spellings[key].most_common(1)[0][0] for key in _varied(keys)] for keys in ranked]


def unique_names(phrases: Mapping[int, Sequence[str]]) -> Iterator[tuple[int, str, tuple[str, ...]]]:
    """Each cluster's number, name and phrases. No two names begin with one phrase, which may stand for the name."""
    taken: set[str] = set()
    best = {own[0].casefold() for own in phrases.values() if own}
    for number, own in phrases.items():
        # A second choice must not be the first of a later cluster.
        free = (phrase for n, phrase in enumerate(own) if phrase.casefold() not in (taken | best if n else taken))
        if first := next(free, None):
            taken.add(first.casefold())
            ordered = (first, *(phrase for phrase in own if phrase != first))
            yield number, ", ".join(ordered[:_IN_NAME]), ordered
        else:
            yield number, ", ".join([f"{own[0]} ({number})" if own else f"cluster {number}", *own[1:_IN_NAME]]), (*own,)


def _is_readable(phrase: str) -> bool:
    """Names such as "Apollo 11" and "vitamin C" are. An identifier or a row of symbols is not."""
    return any(len(part) > 2 or not part.isascii() or part.isupper() for part in phrase.split() if is_word(part))


def _spread(keys: set[Key], samples: Sequence[Sample], groups: Sequence[int]) -> dict[Key, Counter[int]]:
    """In how many documents of each group each phrase occurs."""
    spread: dict[Key, Counter[int]] = defaultdict(Counter)
    lengths = {len(key) for key in keys}
    for sample, group in zip(samples, groups, strict=True):
        for length in lengths:
            for key in keys.intersection(zip(*(sample.terms[n:] for n in range(length)), strict=False)):
                spread[key][group] += 1
    return spread


def _varied(ranked: list[Key]) -> list[Key]:
    chosen: list[Key] = []
    for key in ranked:
        if not any(set(key) <= set(other) or set(other) <= set(key) for other in chosen):
            chosen.append(key)
    return chosen[:_PHRASES]
