"""Finds the rows of a sheet that describe its columns and are no records: a row of units, and rows of totals.

They are told by their numbers and their blank cells, so the language of their label does not matter. In doubt a row
stays.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby, islice, pairwise

from truffler.reading.columns import BadRow, Row
from truffler.reading.documents.builder import one_line

_SAMPLE = 20
_LONGEST_LABEL = 40
_UNLIKELY_BY_CHANCE = 5
"""A row that adds up so many amounts does so on purpose. In a short table, 3 may follow 1 and 2 by chance."""
_NUMBER = re.compile(r"[$€£¥]? ?([-+]?\d[\d.,' ]{0,30}) ?[$€£¥%]?")
_BRACKETED = re.compile(r"\(.*\)|\[.*\]")
_TOTAL = re.compile(
    r"(grand |sub-?)?totals?|totale|totaal|totalt|sum|summe|gesamt|insgesamt|suma|somme|razem|celkem|yhteensä|toplam"
    r"|итого|всего|合计|合計|总计|합계",
    re.IGNORECASE,
)
"""Such a label only confirms a sum that could otherwise be chance."""


def without_summary_rows(rows: Iterable[Row | BadRow], notice: Callable[[str], None]) -> Iterator[Row | BadRow]:
    """The other rows. Each one that is left out is named in a notice. JSON has no such rows."""
    for sheet, group in groupby(rows, key=lambda row: row.sheet):
        if sheet is None:
            yield from group
            continue
        # A row of dashes is as good as blank.
        filled = (row for row in group if isinstance(row, BadRow) or _cells(row))
        if not (head := list(islice(filled, _SAMPLE))):
            continue
        if isinstance(first := head[0], Row) and _is_units(first, [row for row in head[1:] if isinstance(row, Row)]):
            notice(_left_out(first, "units"))
            del head[0]
        totals = _Totals()
        for row, following in pairwise(chain(head, filled, [None])):
            if isinstance(row, Row) and totals.take(row, is_last=following is None):
                notice(_left_out(row, "totals"))
            elif row:
                yield row


def _left_out(row: Row, kind: str) -> str:
    return f"{row.place} was left out as a row of {kind} ({one_line(', '.join(_cells(row).values()))[:80]})"


def _cells(row: Row) -> dict[str, str]:
    """The filled cells. A dash stands for a blank."""
    return {name: cell for name, cell in row.source.items() if cell.strip("-–— ")}


def _amounts(cell: str) -> tuple[float, float] | None:
    """The cell's number if the decimal mark is a point, and if it is a comma. NaN where it cannot be read so."""
    if not (found := _NUMBER.fullmatch(one_line(cell[:50]))):
        return None
    digits = re.sub("[' ]", "", found[1])
    point, comma = digits.replace(",", ""), digits.replace(".", "").replace(",", ".")
    return float(point) if point.count(".") < 2 else math.nan, float(comma) if comma.count(".") < 2 else math.nan


def _is_units(row: Row, below: list[Row]) -> bool:
    """Short words above columns of numbers, and nothing but blanks or brackets above columns of text."""
    cells, others = _cells(row), [_cells(other) for other in below]
    over_numbers = []
    for name, cell in cells.items():
        column = [other[name] for other in others if name in other]
        if len(cell) > _LONGEST_LABEL or _amounts(cell) or cell in column:
            return False
        is_numeric = bool(column) and all(map(_amounts, column))
        if not is_numeric and (not _BRACKETED.fullmatch(cell) or any(map(_BRACKETED.fullmatch, column))):
            return False
        over_numbers.append(is_numeric)
    return any(over_numbers) or (len(cells) > 1 and len(others) > 1)


class _Totals:
    """Keeps running sums of each column, of the whole sheet and since the last row of totals."""

    def __init__(self) -> None:
        self._rows = 0
        self._filled: Counter[str] = Counter()
        self._numeric: Counter[str] = Counter()
        self._whole, self._section = _Sums(), _Sums()

    def take(self, row: Row, *, is_last: bool) -> bool:
        """Whether the row holds totals. If not, it is added to the sums."""
        cells = _cells(row)
        amounts = {name: amount for name, cell in cells.items() if (amount := _amounts(cell))}
        if self._is_total(row, cells, amounts, is_last):
            self._section = _Sums()
            return True
        self._rows += 1
        self._filled.update(cells.keys())
        self._numeric.update(amounts.keys())
        self._whole.add(amounts)
        self._section.add(amounts)
        return False

    def _is_total(self, row: Row, cells: dict[str, str], amounts: dict[str, tuple[float, float]], last: bool) -> bool:
        labels = {name: cell for name, cell in cells.items() if name not in amounts}
        if not self._rows or len(labels) > 1 or any(len(label) > _LONGEST_LABEL for label in labels.values()):
            return False
        terms = [max(self._whole.terms(*pair), self._section.terms(*pair)) for pair in amounts.items()]
        # A record fills the columns that all the others fill, and has no word where they all have a number.
        lacks_cells = any(count == self._rows and name not in cells for name, count in self._filled.items())
        is_misplaced = any(self._numeric[name] == self._rows for name in labels)
        says_total = any(_TOTAL.fullmatch(label.strip(": ")) for label in labels.values())
        if says_total and is_misplaced:
            return True
        if not any(terms) or row.identifier("id") not in ("", *labels.values()):
            return False
        if says_total:
            return lacks_cells or (last and all(terms))
        added = sum(count for count in terms if count > 1)
        if not lacks_cells:
            return last and all(terms) and added >= _UNLIKELY_BY_CHANCE
        if is_misplaced or not labels:
            return added > 0
        return added >= _UNLIKELY_BY_CHANCE or (last and all(terms) and added > 2)


class _Sums:
    def __init__(self) -> None:
        self._sums: dict[str, list[float]] = defaultdict(lambda: [0.0, 0.0])
        self._terms: Counter[str] = Counter()

    def add(self, amounts: dict[str, tuple[float, float]]) -> None:
        for name, amount in amounts.items():
            self._sums[name] = [total + term for total, term in zip(self._sums[name], amount, strict=True)]
            self._terms[name] += any(amount)

    def terms(self, name: str, amount: tuple[float, float]) -> int:
        """How many amounts other than 0 add up to this one, or 0 if it is not the column's sum."""
        is_sum = any(math.isclose(*pair, abs_tol=0.0051) for pair in zip(self._sums[name], amount, strict=True))
        return self._terms[name] if is_sum else 0
