"""The relevant part of a page: its passages, each graded against the collection's topic."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import get_args

from truffler.language.words import spans, stems, terms
from truffler.reading.passages.cutter import cut
from truffler.store.store import Store
from truffler.types.document import Document
from truffler.types.errors import UsageError
from truffler.types.view import Grade, Passage

GRADES: tuple[Grade, ...] = get_args(Grade)


def chosen_grades(names: Iterable[str]) -> frozenset[str]:
    chosen = frozenset(name.lower() for name in names)
    if not chosen or not chosen.issubset(GRADES):
        raise UsageError(
            f"The parts of a text are {', '.join(GRADES)}. Give one or more, such as --parts core,related."
        )
    return chosen


class Grader:
    """Grades passages as core, related or background to the topic."""

    def __init__(self, store: Store) -> None:
        from truffler.ingest.scoring import extractor_of

        self.topic = store.topic
        self._extractor = extractor_of(store, self.topic) if self.topic else None

    def marked(self, document: Document) -> list[Passage]:
        """The passages that `show` presents: they cover the text, and have the topic's words marked."""
        language = document.language or "en"
        words = reversed(self._extractor.words if self._extractor else ())
        wanted = {found[0]: word for word in words if len(found := terms(word, language)) == 1}
        return [_marked(passage, wanted, language) for passage in self._covering(document)]

    def keep(self, document: Document, grades: frozenset[str]) -> str:
        """The passages that have one of `grades`, with a blank line wherever something is left out."""
        kept: list[str] = []
        for passage in self._covering(document):
            if passage.grade in grades:
                kept.append(passage.text)
            elif kept:
                kept[-1] = kept[-1].rstrip() + "\n\n"
        return "".join(kept).strip()

    def graded(self, passages: Sequence[Passage], title: str) -> list[Passage]:
        if self._extractor is None or not passages:
            return list(passages)
        pieces = [passage.text for passage in passages]
        grades = self._extractor.grade(pieces)
        doubtful = [n for n, grade in enumerate(grades) if title and grade != "core"]
        titled = self._extractor.grade([f"{pieces[n]}\n{title}" for n in doubtful]) if doubtful else []
        # The title says what "it" is. It comes last, where it weighs less than an opening, and lifts by one grade at
        # most, or no aside on a good page would be told apart.
        for n, grade in zip(doubtful, titled, strict=True):
            if grade == "core":
                grades[n] = GRADES[GRADES.index(grades[n]) - 1]
        return [replace(passage, grade=grade) for passage, grade in zip(passages, grades, strict=True)]

    def _covering(self, document: Document) -> list[Passage]:
        """Graded passages, each widened by the bare headings before it and the white space after it."""
        passages, text = self.graded(cut(document), document.title), document.text
        edges = [one.start - len(text[before.end : one.start].lstrip()) for before, one in pairwise(passages)]
        return [
            replace(passage, text=text[start:end], start=start, end=end)
            for passage, (start, end) in zip(passages, pairwise([0, *edges, len(text)]), strict=False)
        ]


def _marked(passage: Passage, wanted: dict[str, str], language: str) -> Passage:
    found = spans(passage.text) if wanted else []
    stemmed = zip(stems([word for word, _, _ in found], language), found, strict=True)
    hits = [(wanted[stem], (start, end)) for stem, (_, start, end) in stemmed if stem in wanted]
    counts = Counter(word for word, _ in hits)
    return replace(passage, topic_words=dict(counts.most_common()), marks=tuple(place for _, place in hits))
