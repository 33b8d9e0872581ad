"""The relevant part of a page: its passages, each graded against the collection's topic."""

from collections import Counter
from collections.abc import Iterable
from typing import get_args

from truffler.language.sentences import passages
from truffler.language.words import spans, stems, terms
from truffler.store.store import Store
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
    """Splits a text into passages, and grades each as core, related or background to the topic."""

    def __init__(self, store: Store) -> None:
        from truffler.ingest.scoring import extractor_of

        self.topic = store.topic
        self._extractor = extractor_of(store, self.topic) if self.topic else None

    def passages(self, text: str, language: str, title: str = "") -> list[Passage]:
        language = language or "en"
        words = reversed(self._extractor.words if self._extractor else ())
        wanted = {found[0]: word for word in words if len(found := terms(word, language)) == 1}
        return [_marked(piece, grade, wanted, language) for piece, grade in self.graded(text, title)]

    def keep(self, text: str, grades: frozenset[str], title: str = "") -> str:
        """The passages that have one of `grades`, with a blank line wherever something is left out."""
        kept: list[str] = []
        for piece, grade in self.graded(text, title):
            if grade in grades:
                kept.append(piece)
            elif kept:
                kept[-1] = kept[-1].rstrip() + "\n\n"
        return "".join(kept).strip()

    def graded(self, text: str, title: str) -> Iterable[tuple[str, Grade | None]]:
        pieces = [text[start:end] for start, end in passages(text)]
        if self._extractor is None or not pieces:
            return ((piece, None) for piece in pieces)
        grades = self._extractor.grade(pieces)
        doubtful = [n for n, grade in enumerate(grades) if title and grade != "core"]
        titled = self._extractor.grade([f"{title}\n{pieces[n]}" for n in doubtful]) if doubtful else []
        # The title says what "it" is. It lifts by one grade at most, or no aside on a good page would be told apart.
        for n, grade in zip(doubtful, titled, strict=True):
            if grade == "core":
                grades[n] = GRADES[GRADES.index(grades[n]) - 1]
        return zip(pieces, grades, strict=True)


def _marked(text: str, grade: Grade | None, wanted: dict[str, str], language: str) -> Passage:
    found = spans(text) if wanted else []
    stemmed = zip(stems([word for word, _, _ in found], language), found, strict=True)
    hits = [(wanted[stem], (start, end)) for stem, (_, start, end) in stemmed if stem in wanted]
    counts = Counter(word for word, _ in hits)
    return Passage(text, grade, dict(counts.most_common()), tuple(place for _, place in hits))
