"""Scores searches against TREC relevance judgements, as trec_eval does."""

import logging
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import fmean

from truffler.model.errors import TrufflerError, UnreadableError
from truffler.model.evaluation import SearchMeasures
from truffler.reading import tables
from truffler.search.runs import token

log = logging.getLogger(__name__)

DEPTH = 1000

Grades = dict[str, float]

_COLUMNS = {
    "query": ("query id", "qid", "topic", "topic id"),
    "document": ("corpus id", "doc id", "document id", "docno", "doc", "source id", "id", "url"),
    "grade": ("score", "relevance", "rel", "relevant", "label", "judgement", "judgment"),
}
_REMEDY = "Give lines of `query 0 document grade`, or a table with the columns query, document and grade."


def read_judgements(path: Path) -> dict[str, Grades]:
    """For each query that has any, the grades of its relevant documents."""
    grades: dict[str, Grades] = defaultdict(dict)
    try:
        for query, document, grade in _trec(path) or _table(path):
            grades[token(query)][token(document)] = grade
    except UnreadableError as error:
        raise TrufflerError(f"Cannot read judgements from {path} ({error}). {_REMEDY}") from None
    relevant = {query: {name: grade for name, grade in found.items() if grade > 0} for query, found in grades.items()}
    if not any(relevant.values()):
        raise TrufflerError(f"{path} judges no document relevant. {_REMEDY}")
    return {query: found for query, found in relevant.items() if found}


def score_run(run: Iterable[str], judgements: dict[str, Grades], rank: str, cutoff: int) -> SearchMeasures:
    ranked: dict[str, list[str]] = defaultdict(list)
    for query, _, document, *_ in map(str.split, run):
        ranked[query].append(document)
    each = [_measures(ranked[query], grades, cutoff) for query, grades in judgements.items()]
    return SearchMeasures(rank, len(each), cutoff, *(round(fmean(column), 4) for column in zip(*each, strict=True)))


def _measures(ranked: Sequence[str], grades: Grades, cutoff: int) -> tuple[float, float, float, float]:
    def gain(order: Sequence[float]) -> float:
        return sum(grade / math.log2(place + 1) for place, grade in enumerate(order[:cutoff], 1))

    places = [place for place, name in enumerate(ranked, 1) if name in grades]
    early = sum(place <= cutoff for place in places)
    return (
        gain([grades.get(name, 0) for name in ranked]) / gain(sorted(grades.values(), reverse=True)),
        sum(found / place for found, place in enumerate(places, 1)) / len(grades),
        early / cutoff,
        early / len(grades),
    )


def _trec(path: Path) -> list[tuple[str, str, float]]:
    """The judgements of a file that is parted by white space and has no header; of any other, none."""
    with tables.opened(path) as content:
        if isinstance(content, list):
            return []
        lines = [(n, line.split()) for n, line in enumerate(content, 1) if line.strip() and line[0] != "#"]
    rows = [(n, fields, _number(fields[-1]) if len(fields) in (3, 4) else None) for n, fields in lines]
    if not rows or rows[0][2] is None or any(field.endswith((",", ";")) for field in rows[0][1]):
        return []
    for line, _, grade in rows:
        if grade is None:
            log.warning("%s, line %d is not `query 0 document grade`, and is left out.", path, line)
    return [(fields[0], fields[-2], grade) for _, fields, grade in rows if grade is not None]


def _table(path: Path) -> Iterator[tuple[str, str, float]]:
    for row in tables.rows(path, _COLUMNS, ["query", "document"], headerless=list(_COLUMNS)):
        if isinstance(row, tables.BadRow):
            log.warning("%s, %s. That judgement is left out.", path, row)
        elif (grade := _grade(row)) is None:
            log.warning("%s, line %d: the grade is no number. That judgement is left out.", path, row.line)
        else:
            yield row.identifier("query"), row.identifier("document"), grade


def _grade(row: tables.Row) -> float | None:
    """A table with no column of grades lists the relevant documents."""
    if "grade" in tables.Columns(_COLUMNS).present(row.source):
        return _number(row.text("grade"))
    if row.others:
        raise UnreadableError("missing column", f"none of {', '.join(row.source)[:200]} is grade")
    return 1


def _number(text: str) -> float | None:
    try:
        number = float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None
    return number if math.isfinite(number) else None
