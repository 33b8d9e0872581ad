"""Reads a stated date. One that could mean two days, such as 03/04/2020, is no date."""

import re
from datetime import date

_MONTHS = {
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


def iso_date(text: str) -> str:
    """YYYY-MM-DD, or YYYY-MM or YYYY if no more is stated, or "" if `text` states no date."""
    text = text.strip()[:100]
    if found := _YEAR_FIRST.match(text):
        return _checked(*(int(part) for part in found.groups() if part))
    if found := _YEAR_LAST.match(text):
        first, second, year = int(found[1]), int(found[3]), int(found[4])
        if found[2] == "." or first > 12 or first == second:
            return _checked(year, second, first)
        return _checked(year, first, second) if second > 12 else ""
    months = {_MONTHS[word] for word in re.findall(r"[^\W\d]+", text.lower()) if word in _MONTHS}
    years, days = _YEAR.findall(text), _DAY.findall(text)
    if len(months) != 1 or len(years) != 1:
        return ""
    return _checked(int(years[0]), months.pop(), *map(int, days[:1]))


def _checked(*parts: int) -> str:
    try:
        day = date(*(*parts, 1, 1)[:3])
    except ValueError:
        return ""
    # These are what an unset field turns into.
    if (day in (date(1970, 1, 1), date(1969, 12, 31)) and len(parts) == 3) or not 1000 <= day.year <= 2200:
        return ""
    return day.isoformat()[: 1 + 3 * len(parts)]
