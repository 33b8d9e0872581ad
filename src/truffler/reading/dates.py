"""Parses dates: strictly as pages state them (`iso_date`), and loosely as people write them (`written_date`)."""

import re
from collections.abc import Set
from datetime import date

MONTHS = {
    name: number
    for number, names in enumerate(
        [
            "january jan januar janvier enero gennaio janeiro januari",
            "february feb februar février febrero febbraio fevereiro februari",
            "march mar märz mars marzo março maart",
            "april apr avril abril aprile",
            "may mai mayo maggio maio mei",
            "june jun juni juin junio giugno junho",
            "july jul juli juillet julio luglio julho",
            "august aug août agosto augustus",
            "september sep sept septembre septiembre settembre setembro",
            "october oct oktober octobre octubre ottobre outubro",
            "november nov novembre noviembre novembro",
            "december dec dezember décembre diciembre dicembre dezembro",
        ],
        1,
    )
    for name in names.split()
}
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.年] ?(\d\d?)(?:[-/.月] ?(\d\d?)(?!\d)|月?$)|(\d\d)(\d\d)(?:T|$)|$)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4})(?!\d)")
_YEAR = re.compile(r"(?<![\d:+-])\d{4}(?![\d:])")
_DAY = re.compile(r"(?<![\d:+])\d\d?(?![\d:])")
_ANY_YEAR = re.compile(r"(?<!\d)[12]\d{3}(?!\d)")
_NUMERIC = re.compile(r"(\d\d?) ?([-/.]) ?(\d\d?) ?\2 ?(\d{4}|\d\d)(?!\d)")


def iso_date(text: str) -> str:
    """YYYY-MM-DD, or YYYY-MM or YYYY if no more is stated, or "" if `text` states no date or, as 03/04/2020, two."""
    text = text.strip()[:100]
    if found := _YEAR_FIRST.match(text):
        return _checked(*(int(part) for part in found.groups() if part))
    if found := _YEAR_LAST.match(text):
        first, second, year = int(found[1]), int(found[3]), int(found[4])
        if found[2] == "." or first > 12 or first == second:
            return _checked(year, second, first)
        return _checked(year, first, second) if second > 12 else ""
    months = {MONTHS[word] for word in re.findall(r"[^\W\d]+", text.lower()) if word in MONTHS}
    years, days = _YEAR.findall(text), _DAY.findall(text)
    if len(months) != 1 or len(years) != 1:
        return ""
    return _checked(int(years[0]), months.pop(), *map(int, days[:1]))


def written_date(text: str, orders: Set[str] = frozenset()) -> str:
    """As much of a date as is sure: of "c. 1921", "spring 1921" and 02/11/1921, the year.

    `orders` are those that the other dates of its column show, by `order_shown`.
    """
    if not (found := _NUMERIC.match(text.strip())):
        return iso_date(text) or iso_date(next(iter(_ANY_YEAR.findall(text[:100])), ""))
    if not (order := _order(found, orders)):
        return "" if _may_start_with_year(found) or "ymd" in orders else _checked(_full_year(found[4]))
    parts = dict(zip(order, found.group(1, 3, 4), strict=True))
    year = _full_year(parts["y"])
    return _checked(year, int(parts["m"]), int(parts["d"])) or _checked(year)


def order_shown(text: str) -> str:
    """The only order in which a date in figures can be read: "dmy", "mdy" or "ymd"; else ""."""
    if not (found := _NUMERIC.match(text)):
        return ""
    first, second = int(found[1]), int(found[3])
    if first > 31:
        return "ymd" if len(found[4]) == 2 else ""
    if _may_start_with_year(found) or not min(first, second) <= 12 < max(first, second) <= 31:
        return ""
    return "dmy" if first > 12 else "mdy"


def is_ambiguous(text: str, orders: Set[str]) -> bool:
    """Whether a date in figures could mean two days, even among dates that show these orders."""
    return bool((found := _NUMERIC.match(text)) and not _order(found, orders))


def _order(found: re.Match[str], orders: Set[str]) -> str:
    if "ymd" in orders and len(found[4]) == 2 and int(found[4]) <= 31:
        return "ymd" if len(orders) == 1 else ""
    if own := order_shown(found[0]):
        return own
    if len(orders := orders - {"ymd"}) == 1:
        return min(orders)
    is_alike_both_ways = int(found[1]) == int(found[3]) and not _may_start_with_year(found)
    return "dmy" if is_alike_both_ways or (found[2] == "." and not orders) else ""


def _may_start_with_year(found: re.Match[str]) -> bool:
    """23-11-25 is as often ISO's order cut short as it is day-first. With slashes or points that is rare."""
    return found[2] == "-" and int(found[3]) <= 12 and int(found[4]) <= 31


def _full_year(digits: str) -> int:
    """Two digits stand for the latest such year up to next year."""
    latest = date.today().year + 1
    return int(digits) if len(digits) == 4 else latest - (latest - int(digits)) % 100


def _checked(*parts: int) -> str:
    try:
        day = date(*(*parts, 1, 1)[:3])
    except ValueError:
        return ""
    # These are what an unset field turns into.
    if (day in (date(1970, 1, 1), date(1969, 12, 31)) and len(parts) == 3) or not 1000 <= day.year <= 2200:
        return ""
    return day.isoformat()[: 1 + 3 * len(parts)]
