"""Finds the rows of a sheet that describe its columns and are no records: a row of units, and rows of totals.

Numbers add up by chance, so they never decide alone. A row with a name of its own is a record, whatever else it holds.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby, islice

from truffler.reading.columns import BadRow, Row
from truffler.reading.documents.builder import one_line

Amount = tuple[float, float]
"""A cell's number if the decimal mark is a point, and if it is a comma. NaN where it cannot be read so."""

_SAMPLE = 20
_ROUNDING = 0.005
"""Rounded shares, such as three of 33.3%, miss their total by up to this part of it."""
_NUMBER = re.compile(r"[$€£¥]? ?([-+]?\d[\d.,' ]{0,30}) ?[$€£¥%]?")
_UNIT = re.compile(r"\(.{1,30}\)|\[.{1,30}\]|[^\s\d.]{1,3}[23]?(/\S{1,3})?")
_UNITS_LABEL = re.compile(r"\W*(units?|einheit(en)?|unités?|unidad(e|es)?|unità|eenheid|единицы|单位|単位)\W*", re.I)
_TOTAL_LABEL = re.compile(
    r"((grand|sub)[ -]?)?(totals?|totale|totaal|totalt|sum|(zwischen|gesamt)?summe|(ins)?gesamt|suma|somme|razem|celkem"
    r"|yhteensä|toplam|jumla|σύνολο|итого|всего|合计|合計|小计|小計|总计|합계)"
    r"( général| general| geral)?( ?\(.*\))? ?:?",
    re.IGNORECASE,
)


def without_summary_rows(rows: Iterable[Row | BadRow], notice: Callable[[str], None]) -> Iterator[Row | BadRow]:
    """The other rows. Each one that is left out is named in a notice. JSON has no such rows."""
    for sheet, group in groupby(rows, key=lambda row: row.sheet):
        if sheet is None:
            yield from group
            continue
        # A row of dashes is as good as blank.
        filled = (row for row in group if isinstance(row, BadRow) or _cells(row))
        head = list(islice(filled, _SAMPLE))
        if head and isinstance(head[0], Row) and _is_units(head[0], [row for row in head[1:] if isinstance(row, Row)]):
            notice(_left_out(head[0], "units"))
            del head[0]
        # A total on top can be checked only when all the other rows have been read.
        top = head.pop(0) if head and isinstance(head[0], Row) and _says_total(head[0]) else None
        totals = _Totals()
        for row in chain(head, filled, [top] if top else []):
            if isinstance(row, Row) and totals.take(row):
                notice(_left_out(row, "totals"))
            else:
                yield row


def _left_out(row: Row, kind: str) -> str:
    return f"{row.place} was left out as a row of {kind} ({one_line(', '.join(_cells(row).values()))[:80]})"


def _cells(row: Row) -> dict[str, str]:
    """The filled cells. A dash stands for a blank."""
    return {name: cell.strip() for name, cell in row.source.items() if cell.strip("-–— ")}


def _amount(cell: str) -> Amount | None:
    if not (found := _NUMBER.fullmatch(one_line(cell[:50]))):
        return None
    digits = re.sub("[' ]", "", found[1])
    point, comma = digits.replace(",", ""), digits.replace(".", "").replace(",", ".")
    return float(point) if point.count(".") < 2 else math.nan, float(comma) if comma.count(".") < 2 else math.nan


def _is_units(row: Row, below: list[Row]) -> bool:
    """Units such as "kg" or "(grams)" above columns of numbers, and nothing else but perhaps the label "units"."""
    cells, others = _cells(row), [_cells(other) for other in below]
    units = {name: cell for name, cell in cells.items() if not _UNITS_LABEL.fullmatch(cell)}
    is_labelled = len(units) < len(cells)
    for name, cell in units.items():
        column = [other[name] for other in others if name in other]
        if _amount(cell) or not (column and all(map(_amount, column)) and (is_labelled or _UNIT.fullmatch(cell))):
            return False
    return bool(units)


def _says_total(row: Row) -> bool:
    """Whether the row has only numbers beside a word for "total"."""
    labels = [cell for cell in _cells(row).values() if not _amount(cell)]
    return len(labels) == 1 and bool(_TOTAL_LABEL.fullmatch(labels[0][:100]))


class _Totals:
    """Keeps running sums of each column, of the whole sheet and since the last row of totals."""

    def __init__(self) -> None:
        self._rows = 0
        self._filled: Counter[str] = Counter()
        self._numeric: Counter[str] = Counter()
        self._whole, self._section = _Sums(), _Sums()

    def take(self, row: Row) -> bool:
        """Whether the row holds totals. If not, it is added to the sums."""
        cells = _cells(row)
        amounts = {name: amount for name, cell in cells.items() if (amount := _amount(cell))}
        if self._rows and self._is_total(row, cells, amounts):
            self._section = _Sums()
            return True
        self._rows += 1
        self._filled.update(cells.keys())
        self._numeric.update(amounts.keys())
        self._whole.add(amounts)
        self._section.add(amounts)
        return False

    def _is_total(self, row: Row, cells: dict[str, str], amounts: dict[str, Amount]) -> bool:
        labels = {name: cell for name, cell in cells.items() if name not in amounts}
        if len(labels) > 1 or row.identifier("id") not in ("", *labels.values()):
            return False
        # A word in a column of numbers is no record's name.
        is_nameless = all(self._numeric[name] == self._rows for name in labels)
        if _says_total(row):
            # One row above may share a year or a rank with a record that is named Total.
            sums = [self._terms(*pair, _ROUNDING) for pair in amounts.items()]
            return is_nameless or max(sums, default=0) > 1 or (bool(sums) and all(sums))
        lacks_cells = any(count == self._rows and name not in cells for name, count in self._filled.items())
        adds_up = bool(amounts) and all(self._terms(*pair, 1e-9) > 1 for pair in amounts.items())
        return is_nameless and lacks_cells and adds_up

    def _terms(self, name: str, amount: Amount, tolerance: float) -> int:
        return max(sums.terms(name, amount, tolerance) for sums in (self._whole, self._section))


class _Sums:
    def __init__(self) -> None:
        self._sums: dict[str, list[float]] = defaultdict(lambda: [0.0, 0.0])
        self._terms: Counter[str] = Counter()

    def add(self, amounts: dict[str, Amount]) -> None:
        for name, amount in amounts.items():
            self._sums[name] = [total + term for total, term in zip(self._sums[name], amount, strict=True)]
            self._terms[name] += any(amount)

    def terms(self, name: str, amount: Amount, tolerance: float) -> int:
        """How many amounts other than 0 add up to this one, or 0 if it is not the column's sum."""
        pairs = zip(self._sums[name], amount, strict=True)
        return self._terms[name] * any(math.isclose(*pair, rel_tol=tolerance, abs_tol=0.0051) for pair in pairs)
