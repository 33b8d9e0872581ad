"""The compact relevance model: a logistic regression over a table of words, distilled from home's classifier.

It is data, never code.
"""

from __future__ import annotations

import json
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice

FORMAT = 1
PULL_STEP, SHARE_STEPS = 0.5, 8
"""A word's pull is sent in halves, and the square root of its share in eighths."""
SHORTEST_PIECE = 4

_TEXT_CHARACTERS, _LEAD_CHARACTERS = 8000, 400
_MOST_WORDS, _LONGEST_WORD = 640, 30
_HALF_WEIGHT_AT = 70
_RIVALS = 140
# Thai, Lao, Burmese, Khmer, kana, Han and Hangul: here the table itself says where a word ends.
_UNSPACED = "\u0e01-\u0ece\u1000-\u103f\u1780-\u17d3\u3041-\u30ff\u3400-\u9fff\uac00-\ud7a3"
_MARKS = "".join(chr(n) for n in range(0x370, 0x1E00) if unicodedata.category(chr(n))[0] == "M")
_WORD = re.compile(rf"([{_UNSPACED}]+)|(?:[^\W\d_{_UNSPACED}]|[{_MARKS}]){{2,}}")
_ACCENTS = re.compile("[\u0300-\u036f]")
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_HAS_UNSPACED = re.compile(f"[{_UNSPACED}]")


def plain(text: str) -> str:
    """`text` as the table spells it: in lower case, and without accents."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    return text.lower()


@dataclass(frozen=True)
class Relevance:
    weights: dict[str, float]
    """The log odds are the sum of the features that `clues` gives, each times its weight here."""
    cut: float
    """The least score that is wanted."""
    table: dict[str, tuple[float, float]] = field(default_factory=dict)
    """For each word, its similarity to the topic (pull), and the topic's share of its similarity to all topics.

    The end of a word is written "-saurus".
    """
    common: frozenset[str] = frozenset()
    """Stop words."""
    roots: tuple[str, ...] = ()
    """The stems of the topic's own words."""
    phrases: tuple[tuple[str, float], ...] = ()
    """The roots of phrases that count for the topic, or against it."""
    learned: dict[str, float] = field(default_factory=dict)
    """What each word adds, going by the verdicts at home."""

    def score(self, title: str, text: str) -> float:
        """About the chance that home would keep the document. Only its opening is looked at."""
        return _sigmoid(self.odds(title, text))

    def odds(self, title: str, text: str) -> float:
        return sum(self.weights.get(name, 0.0) * value for name, value in self.clues(title, text).items())

    def wants(self, title: str, text: str, bias: float = 0.0) -> bool:
        """Whether home should see the document. It errs toward yes, since home makes the final judgement."""
        return self.is_enough(self.odds(title, text) + bias)

    def is_enough(self, odds: float) -> bool:
        return _sigmoid(odds) >= self.cut

    def clues(self, title: str, text: str) -> dict[str, float]:
        whole = _opening(title, text)
        use = self._term_weights(whole)
        pull = share = 0.0
        for word, amount in use.items():
            if entry := self.entry(word):
                pull += amount * entry[0]
                share += amount * entry[1]
        length = math.hypot(1, *use.values())
        phrases = [weight * min(_count(root, whole) for root in phrase.split()) for phrase, weight in self.phrases]
        pro, con = sum(n for n in phrases if n > 0), -sum(n for n in phrases if n < 0)
        enough = 0.3 + len(whole) / 500
        return {
            "base": 1.0,
            "pull": math.log1p(pull / length),
            "leaning": math.log((share * _RIVALS + 1) / (sum(use.values()) + 1) + 0.1),
            "words": self._coverage(whole, 0.5 + len(whole) / 2000),
            "lead words": self._coverage(whole[:_LEAD_CHARACTERS], 0),
            "phrases": pro / (pro + enough),
            "ruled out": con / (con + enough),
            "learned": sum(amount * self.learned.get(word, 0.0) for word, amount in use.items()) / length,
        }

    def use(self, title: str, text: str) -> dict[str, float]:
        """The words of a document's opening, without stop words, weighted by their count and position."""
        return self._term_weights(_opening(title, text))

    def entry(self, word: str) -> tuple[float, float] | None:
        """The table's entry for `word`, or else a guess from how it begins or ends."""
        table = self.table
        if word in table:
            return table[word]
        for size in range(min(len(word), _LONGEST_WORD) - 1, SHORTEST_PIECE - 1, -1):
            if entry := table.get(word[:size]) or table.get(f"-{word[-size:]}"):
                return entry
        return None

    def to_bytes(self) -> bytes:
        """The link packs it, so a renewal pays little for the parts that have stayed the same."""
        # Words of equal worth stand together and in order, which packs best.
        table = _grouped(
            {w: f"{round(p / PULL_STEP)} {round(s**0.5 * SHARE_STEPS)}" for w, (p, s) in self.table.items()}
        )
        learned = _grouped({word: f"{weight:.1f}" for word, weight in self.learned.items()})
        parts = [
            FORMAT,
            self.weights,
            self.cut,
            table,
            " ".join(sorted(self.common)),
            self.roots,
            self.phrases,
            learned,
        ]
        return json.dumps(parts, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")

    @classmethod
    def from_bytes(cls, data: bytes) -> Relevance:
        """Raises ValueError if `data` is damaged, or from another version."""
        try:
            version, weights, cut, table, common, roots, phrases, learned = json.loads(data)
            if version != FORMAT:
                raise ValueError(version)
            entries = {key: [max(int(n), 0) for n in key.split()] for key in table}
            worth = {key: (pull * PULL_STEP, (share / SHARE_STEPS) ** 2) for key, (pull, share) in entries.items()}
            return cls(
                {str(name): float(weight) for name, weight in weights.items()},
                float(cut),
                {word: worth[key] for key, words in table.items() for word in words.split()},
                frozenset(common.split()),
                tuple(root for root in roots if root.strip()),
                tuple((phrase, float(weight)) for phrase, weight in phrases if phrase.split()),
                {word: float(key) for key, words in learned.items() for word in words.split()},
            )
        except (ValueError, TypeError, AttributeError, OverflowError, RecursionError):
            raise ValueError("The relevance model is damaged, or this agent is from another version.") from None

    def _term_weights(self, whole: str) -> dict[str, float]:
        use: defaultdict[str, float] = defaultdict(float)
        for place, word in enumerate(islice(self._words(whole), _MOST_WORDS)):
            if word not in self.common:
                use[word] += 1 / (1 + place / _HALF_WEIGHT_AT)
        return {word: amount**0.8 for word, amount in use.items()}

    def _words(self, whole: str) -> Iterator[str]:
        for found in _WORD.finditer(whole):
            if not (run := found[1]):
                yield found[0]
                continue
            at = 0
            while at < len(run):
                word = next((run[at : at + n] for n in range(8, 1, -1) if run[at : at + n] in self._unspaced), run[at])
                yield word
                at += len(word)

    @cached_property
    def _unspaced(self) -> frozenset[str]:
        return frozenset(filter(_HAS_UNSPACED.match, chain(self.table, self.common, self.roots)))

    def _coverage(self, text: str, enough: float) -> float:
        counts = [_count(root, text) for root in self.roots]
        return sum(count / (count + enough) for count in counts if count) / max(len(counts), 1)


def _sigmoid(odds: float) -> float:
    return 1 / (1 + math.exp(-max(min(odds, 30), -30)))


def _opening(title: str, text: str) -> str:
    return plain(f"{_CAMEL_CASE.sub(' ', title[:300])}\n{text[:_TEXT_CHARACTERS]}")


def _count(root: str, text: str) -> int:
    """A long root counts inside a compound too; a short one would be there by chance."""
    count = text.count(root)
    if not count or len(root) >= 5 or _HAS_UNSPACED.match(root):
        return count
    return len(re.findall(rf"(?<![^\W_]){re.escape(root)}\w{{0,{3 * (len(root) >= 3)}}}(?![^\W_])", text))


def _grouped(keys: dict[str, str]) -> dict[str, str]:
    groups: dict[str, list[str]] = {}
    for word in sorted(keys):
        groups.setdefault(keys[word], []).append(word)
    return {key: " ".join(words) for key, words in groups.items()}
