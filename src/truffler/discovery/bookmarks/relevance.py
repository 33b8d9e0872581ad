"""How well bookmarks fit a topic, before any of them is fetched.

The score adds up the best tag, the title and note, the folder, tags that go together with one on the topic, and the
number of savers. The weights are set by judgement, not fitted.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

from truffler.focus.topic.similarity import TopicSimilarity
from truffler.language.words import split_identifier
from truffler.types.signal import Signal, total
from truffler.types.starts import Bookmark, RankedBookmark

THRESHOLD = 0.15
"""One good sign of any kind reaches it."""

_TAG, _FOLDER, _TITLE, _COOCCURRENCE, _PEOPLE = 0.3, 0.2, 0.3, 0.2, 0.15
# The cosines at which a text begins to count, and counts in full. Single words are nearer to one another than titles.
_NAME_RANGE, _TITLE_RANGE = (0.33, 0.58), (0.2, 0.45)
_CROWD = 10


def rank_bookmarks(bookmarks: Sequence[Bookmark], similarity: TopicSimilarity) -> list[RankedBookmark]:
    """Those that reach the threshold, best first."""
    names = _fits((name for b in bookmarks for name in (*b.tags, *b.folders)), similarity, _NAME_RANGE, are_names=True)
    titles = _fits(map(_heading, bookmarks), similarity, _TITLE_RANGE)
    own = [
        [
            _best("the tag", bookmark.tags, names, _TAG),
            _best("the folder", bookmark.folders, names, _FOLDER),
            Signal("its title and note", titles[_heading(bookmark)], _TITLE),
        ]
        for bookmark in bookmarks
    ]
    cooccurrence = _cooccurrence(bookmarks, names)
    ranked = []
    for bookmark, signals in zip(bookmarks, own, strict=True):
        related = {tag: cooccurrence.get(tag.casefold(), 0.0) for tag in bookmark.tags}
        signals.append(_best("the topic's tags often go with the tag", bookmark.tags, related, _COOCCURRENCE))
        # Being popular makes a bookmark better, but never makes it about the topic.
        if total(signals) >= THRESHOLD:
            crowd = min(1.0, math.log(bookmark.people, _CROWD))
            signals.append(Signal(f"{bookmark.people} people saved it", crowd, _PEOPLE))
            ranked.append(RankedBookmark(bookmark, total(signals), [signal for signal in signals if signal.value]))
    return sorted(ranked, key=lambda one: -one.score)


def _heading(bookmark: Bookmark) -> str:
    return f"{bookmark.title} {bookmark.note[:200]}".strip()


def _fits(
    texts: Iterable[str], similarity: TopicSimilarity, span: tuple[float, float], *, are_names: bool = False
) -> dict[str, float]:
    """For each text, from -1 (unwanted) to 1."""
    unique = list(dict.fromkeys(texts))
    # Tags are often written as one word: "BirdWatching", "sea_birds".
    spaced = [
        f"{' '.join(split_identifier(text))}" if are_names and text.isascii() and "+" not in text else text
        for text in unique
    ]
    cosines = similarity.cosines(spaced).tolist() if similarity.encoder else [0.0] * len(unique)
    fits = {}
    for text, plain, cosine in zip(unique, spaced, cosines, strict=True):
        worded = similarity.keywords.best_match(plain)
        worded = worded or similarity.keywords.best_match(text) if plain != text else worded
        fits[text] = worded if worded < 0 else max(worded, min(1.0, (cosine - span[0]) / (span[1] - span[0])))
    return fits


def _best(kind: str, names: Sequence[str], fits: dict[str, float], weight: float) -> Signal:
    """An unwanted name outweighs the others."""
    name = max(names, key=lambda name: 2 if fits[name] < 0 else fits[name], default="")
    return Signal(f'{kind} "{name}"', fits.get(name, 0.0), weight)


def _cooccurrence(bookmarks: Sequence[Bookmark], fits: dict[str, float]) -> dict[str, float]:
    """For each tag, how much more often than usual it stands beside another tag that is on the topic."""
    uses, together, usual = Counter[str](), dict[str, float](), 0.0
    tagged = [bookmark.tags for bookmark in bookmarks if bookmark.tags]
    for tags in tagged:
        best, second, *_ = [*sorted((max(fits[tag], 0.0) for tag in tags), reverse=True), 0.0]
        usual += best / len(tagged)
        for tag in tags:
            uses[name := tag.casefold()] += 1
            together[name] = together.get(name, 0.0) + (second if fits[tag] == best else best)
    # The added use keeps one chance meeting from counting for much. Tags like "toread" stay near the usual rate.
    lifts = {
        tag: (together[tag] / (count + 1) - usual) / max(1 - usual, 0.2) for tag, count in uses.items() if count > 1
    }
    return {tag: min(1.0, 2 * lift) for tag, lift in lifts.items() if lift > 0}
