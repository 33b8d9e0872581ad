"""A document's keyphrases and its short description.

Candidates are noun phrases. One scores for being frequent, early, specific, in the title and among the stated keywords,
and with a model for being near the document's theme. Of a long text, only the opening and a few later stretches give
candidates.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from math import log

import numpy as np

from truffler.language.detect import detect_language
from truffler.language.encoder import Encoder, unit
from truffler.language.english import VAGUE_ADJECTIVES, VAGUE_NOUNS
from truffler.language.phrases import noun_phrases
from truffler.language.sentences import sentences
from truffler.language.stopwords import language_code, stop_lists
from truffler.language.vector_types import TableVectors
from truffler.language.words import count_words, stems, terms, words

# Cost must not grow with the document, so a long one is read from its opening and from stretches across the rest.
_OPENING = 2400
_STRETCHES = 3
_STRETCH = 500
_COUNTED = 20_000
_LONGEST_TITLE = 300
_LONGEST_PHRASE = 80
_MOST_STATED = 20
_LONGEST_DESCRIPTION = 300

# Sites put their own name in every title, after one of these.
_SITE_NAME = re.compile(r"\s+[|–—·»-]\s+")
_SENTENCE_END = re.compile(r"[.!?。！？।؟][\"'”’»)」]?(?:\[\d+\])*$")
_BREAK = re.compile(r"[.,;。，、\n]")


@dataclass(slots=True)
class _Candidate:
    written: str
    place: int
    count: int = 0
    in_title: bool = False
    stated: bool = False
    score: float = 0.0


def keyphrases(
    title: str, text: str, language: str, encoder: Encoder | None, *, stated: Sequence[str] = (), limit: int = 10
) -> list[str]:
    """The phrases that say what a document is about, best first, as they are written in it.

    `stated` are the document's own keywords. Those that its text bears out are favoured, and the rest are ignored.
    """
    title, whole, text = title[:_LONGEST_TITLE], text[:_COUNTED], _excerpt(text)
    language = language_code(language) or _likeliest_language(f"{title}\n{text}")
    candidates = _candidates(title, text, language, stated)
    for candidate in candidates:
        candidate.score = _score(candidate, language)
    shortlist = sorted(candidates, key=lambda candidate: -candidate.score)[: 2 * limit + 5]
    for candidate in shortlist:
        # In "the analysis of lake sediments", the subject comes second.
        candidate.score -= 0.5 * text.count(f"{candidate.written} of ") / max(1, text.count(candidate.written))
    if len(whole) > len(text):
        _weigh_recurrence(shortlist, whole)
    if encoder and shortlist:
        _weigh_meaning(shortlist, encoder)
    return _varied(shortlist, limit)


def _likeliest_language(text: str) -> str:
    """Phrases need some stop list, so thin evidence is better than none. With none at all it is English."""
    found = set(words(text))
    overlap = {code: sum(len(word) > 1 for word in entries & found) for code, entries in stop_lists().items()}
    return detect_language(text) or max(overlap, key=lambda code: (overlap[code], code == "en"))


def _excerpt(text: str) -> str:
    if len(text) <= _OPENING + (_STRETCHES + 1) * _STRETCH:
        return text
    step = (len(text) - _OPENING) // (_STRETCHES + 1)
    parts = [
        text[:_OPENING],
        *(text[at : at + _STRETCH] for at in range(_OPENING + step, len(text), step)[:_STRETCHES]),
    ]
    return "\n".join(_whole_clauses(part, keep_start=n == 0) for n, part in enumerate(parts))


def _whole_clauses(part: str, keep_start: bool) -> str:
    breaks = [match.end() for match in _BREAK.finditer(part)]
    if len(breaks) < 2:
        breaks = [part.find(" ") + 1, max(part.rfind(" "), 0) or len(part)]
    return part[0 if keep_start else breaks[0] : breaks[-1]]


def _candidates(title: str, text: str, language: str, stated: Sequence[str]) -> list[_Candidate]:
    """One candidate for each phrase, whatever its case and its ending."""
    heading = noun_phrases(max(_SITE_NAME.split(title)[:-1] or [title], key=len), language)
    phrases = [phrase for phrase in heading + noun_phrases(text, language) if 1 < len(phrase) <= _LONGEST_PHRASE]
    found: dict[str, _Candidate] = {}
    for place, (phrase, key) in enumerate(zip(phrases, _keys(phrases, language), strict=True)):
        candidate = found.get(key) or found.setdefault(key, _Candidate(phrase, place, in_title=place < len(heading)))
        candidate.count += 1
        if language != "de" and phrase.islower() and not candidate.written.islower():
            candidate.written = phrase
    whole = f"{title}\n{text}"
    borne_out = [phrase for keyword in stated[:_MOST_STATED] if (phrase := _as_written(keyword.strip(), whole))]
    for phrase, key in zip(borne_out, _keys(borne_out, language), strict=True):
        found.setdefault(key, _Candidate(phrase, len(phrases) // 2, whole.count(phrase))).stated = True
    return list(found.values())


def _keys(phrases: list[str], language: str) -> list[str]:
    plain = [phrase.lower().replace("-", " ").replace("’", "'") for phrase in phrases]
    if language == "en":
        # A stemmer would join "computer" with "computing".
        return [phrase.removesuffix("'s").removesuffix("s") for phrase in plain]
    return [" ".join(stems(phrase.split(), language)) for phrase in plain]


def _as_written(keyword: str, text: str) -> str:
    """`keyword` as `text` spells it, or "" if the text does not have it as whole words."""
    if not 1 < len(keyword) <= _LONGEST_PHRASE or not words(keyword):
        return ""
    # "İ" is the one letter that grows in lower case, which would shift the offsets.
    lower, wanted = text.replace("İ", "i").lower(), keyword.replace("İ", "i").lower()
    at = lower.find(wanted)
    while at >= 0:
        around = text[max(0, at - 1) : at] + text[at + len(wanted) : at + len(wanted) + 1]
        if not any(letter.isupper() or letter.islower() for letter in around):
            return text[at : at + len(wanted)]
        at = lower.find(wanted, at + 1)
    return ""


def _score(candidate: _Candidate, language: str) -> float:
    """Roughly the log-odds that an indexer would choose the phrase. The weights are rounded from a fit to abstracts."""
    written = candidate.written
    parts = written.lower().split()
    score = log(candidate.count) - 0.3 * log(1 + candidate.place / 5)
    score += 0.6 * candidate.in_title + 1.5 * candidate.stated
    # Longer words are rarer and more exact.
    score += log(min(len(written) / len(parts), 14))
    if len(parts) == 1 and not written[:2].isupper():
        # A lone word is seldom exact enough, unless it keeps coming back. German writes its phrases as one word.
        score -= (2.0 if language == "en" else 0.5) * (0.5 if candidate.count > 3 else 1)
    if language != "en":
        return score - 0.5 * max(0, len(parts) - 3)
    vague = sum(part.removesuffix("s") in VAGUE_NOUNS for part in parts) / len(parts)
    # A possessive or a stray letter is the sign of a badly cut phrase.
    ragged = "'" in written or "’" in written or min(map(len, parts)) == 1
    return score - 2 * vague - 1.5 * ragged + 0.25 * (len(parts) > 2) - 0.5 * max(0, len(parts) - 5)


def _weigh_recurrence(shortlist: list[_Candidate], whole: str) -> None:
    """Favours phrases that the rest of a long text comes back to, which those of a caption or a table do not."""
    for candidate in shortlist:
        more = log(max(1, whole.count(candidate.written) / candidate.count))
        # A lone word is also counted inside other words and phrases.
        candidate.score += more * (1 if " " in candidate.written else 0.5)


def _varied(shortlist: list[_Candidate], limit: int) -> list[str]:
    """Maximal marginal relevance: the best phrases, each marked down for the words it shares with those before it."""
    waiting = [(candidate, set(candidate.written.lower().split())) for candidate in shortlist]
    chosen: list[str] = []
    while waiting and len(chosen) < limit:
        scores = [candidate.score for candidate, _ in waiting]
        best, used = waiting.pop(scores.index(max(scores)))
        chosen.append(best.written)
        for candidate, parts in waiting:
            if not used.isdisjoint(parts):
                candidate.score -= 0.5 * len(used & parts) / len(parts)
    return chosen


def _weigh_meaning(shortlist: list[_Candidate], encoder: Encoder) -> None:
    """Favours phrases near the theme that the best ones share, and far from words like "important" and "various"."""
    vectors = encoder.encode_by_table([candidate.written for candidate in shortlist], 16)
    weights = np.exp([candidate.score for candidate in shortlist])
    # Each phrase is compared with the others only, or the best would be its own theme.
    themes = unit(weights @ vectors - weights[:, None] * vectors)
    gains = 0.7 * (vectors * themes).sum(axis=1) - 2 * (vectors @ _vagueness(encoder))
    for candidate, gain in zip(shortlist, gains.tolist(), strict=True):
        candidate.score += gain


@cache
def _vagueness(encoder: Encoder) -> TableVectors:
    return encoder.encode_by_table([VAGUE_ADJECTIVES])[0]


def describe(title: str, text: str, language: str) -> str:
    """One or two of the text's own sentences that say what it is about, in at most 300 characters."""
    found = [" ".join(sentence.split()) for sentence in sentences(text[:_OPENING])[:30]]
    if not found:
        return ""
    subject = set(terms(title[:_LONGEST_TITLE], language))
    # Menus, captions and bylines are short or have no full stop.
    prose = [n for n, sentence in enumerate(found) if _SENTENCE_END.search(sentence) and count_words(sentence) >= 6]
    if not prose:
        return _shortened(max(found[:8], key=len))

    def merit(rank: int) -> float:
        return len(subject.intersection(terms(found[prose[rank]], language))) / max(1, len(subject)) - 0.2 * rank

    best = prose[max(range(min(5, len(prose))), key=merit)]
    if best + 1 in prose and len(found[best]) + len(found[best + 1]) < _LONGEST_DESCRIPTION:
        return found[best] + ("" if found[best][-1] in "。！？" else " ") + found[best + 1]
    return _shortened(found[best])


def _shortened(sentence: str) -> str:
    if len(sentence) <= _LONGEST_DESCRIPTION:
        return sentence
    cut = sentence[: _LONGEST_DESCRIPTION - 1]
    return (cut[: cut.rfind(" ")] if " " in cut[-40:] else cut).rstrip(",;: ") + "…"
