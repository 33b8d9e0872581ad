"""A document's keyphrases and its short description."""

import re
from collections import Counter
from collections.abc import Sequence

from truffler.language.encoder import Encoder
from truffler.language.sentences import sentences
from truffler.language.words import count_words, stop_words


def keyphrases(
    title: str, text: str, language: str, encoder: Encoder | None, *, stated: Sequence[str] = (), limit: int = 10
) -> list[str]:
    """The phrases that say what a document is about, best first, as they are written in it."""
    stop = stop_words(language or "en")
    counts: Counter[str] = Counter()
    run: list[str] = []
    for token in re.findall(r"\w[\w-]*|[^\w ]", f"{title}\n{text[:6000]}\n"):
        if token[0].isalpha() and token.lower() not in stop:
            run.append(token)
        elif run:
            counts[" ".join(run)] += len(run) if len(run) < 5 else 0
            run = []
    return [phrase for phrase, _ in counts.most_common(limit)]


def describe(title: str, text: str, language: str) -> str:
    """One or two of the text's own sentences that say what it is about."""
    found = sentences(text[:3000])
    return next((sentence for sentence in found if count_words(sentence) >= 8), found[0] if found else "")[:300]
