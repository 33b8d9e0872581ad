"""Scores searches against TREC relevance judgements, as trec_eval does."""

import logging
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import fmean

from truffler.reading import tables
from truffler.reading.columns import BadRow, Columns, Row
from truffler.search.runs import token
from truffler.types.errors import TrufflerError, UnreadableError
from truffler.types.evaluation import SearchMeasures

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
    """The judgements of a file that has no header; of any other, none."""
    with tables.opened(path) as content:
        if isinstance(content, list):
            rows = [(row.line, [*filter(None, row.cells)]) for sheet in content for row in sheet.rows]
        else:
            lines = list(content)
            if tables.is_json(lines[: tables.HEADER_WITHIN], path):
                return []
            rows = [(n, _fields(line)) for n, line in enumerate(lines, 1) if not line.startswith("#")]
    if any(Columns(_COLUMNS).count(fields) > 1 for _, fields in rows[: tables.HEADER_WITHIN]):
        return []
    graded = [(n, fields, _number(fields[-1]) if len(fields) in (3, 4) else None) for n, fields in rows if fields]
    found = [(fields[0], fields[-2], grade) for _, fields, grade in graded if grade is not None]
    if found and (bad := [line for line, _, grade in graded if grade is None]):
        log.warning("%s: lines that are no judgement are left out (%d, from line %d).", path, len(bad), bad[0])
    return found


def _fields(line: str) -> list[str]:
    """By the first separator that gives as many fields as a judgement has."""
    for separator in ("\t", ";", ",", "|", None):
        if len(fields := [text for field in line.split(separator) if (text := field.strip().strip('"'))]) in (3, 4):
            return fields
    return [field for field in re.split(r'[\t;,|"]|\s*$', line) if field]


def _table(path: Path) -> Iterator[tuple[str, str, float]]:
    for row in tables.rows(path, _COLUMNS, ["query", "document"], headerless=["query", "document"]):
        if isinstance(row, BadRow):
            log.warning("%s, %s. That judgement is left out.", path, row)
        elif (grade := _grade(row)) is None:
            log.warning("%s, line %d: the grade is no number. That judgement is left out.", path, row.line)
        else:
            yield row.identifier("query"), row.identifier("document"), grade


def _grade(row: Row) -> float | None:
    """A table with no column of grades lists the relevant documents."""
    if "grade" in Columns(_COLUMNS).present(row.source):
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
