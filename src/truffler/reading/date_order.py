"""Reads dates such as 02/11/2023 in the order that the rest of their column shows."""

import re
from collections import defaultdict

from truffler.reading.html.dates import iso_date

_NUMERIC = re.compile(r"(\d\d?) ?([-/.]) ?(\d\d?) ?\2 ?(\d{4}|\d\d)(?!\d)")


class DateOrders:
    """Which columns are day-first and which month-first. `see` every cell of a column before reading any."""

    def __init__(self) -> None:
        self._is_day_first: dict[object, set[bool]] = defaultdict(set)

    def see(self, column: object, cell: str) -> None:
        if (found := _NUMERIC.match(cell)) and len(found[4]) == 4:
            first, second = int(found[1]), int(found[3])
            if min(first, second) <= 12 < max(first, second) <= 31:
                self._is_day_first[column].add(first > 12)

    def read(self, column: object, cell: str) -> str | None:
        """YYYY-MM-DD for a cell that cannot be read alone, "" if its column does not settle it, else None."""
        if not (found := _NUMERIC.match(cell)):
            return None
        if len(found[4]) == 2:
            return ""
        first, second, orders = int(found[1]), int(found[3]), self._is_day_first[column]
        if first == second or max(first, second) > 12:
            day, month = max(first, second), min(first, second)
        elif orders == {False}:
            month, day = first, second
        elif orders == {True} or (found[2] == "." and not orders):
            day, month = first, second
        else:
            return ""
        date = iso_date(f"{found[4]}-{month}-{day}")
        return None if date == iso_date(cell) else date
