"""Parses the date, time or age that `--since` gives."""

import re
from datetime import UTC, date, datetime, time, timedelta

from truffler.types import clock
from truffler.types.errors import UsageError

Since = str | date | timedelta

_AGE = re.compile(r"(\d+(?:\.\d+)?) ?([a-z]+)(?: ago)?")
_DATE = re.compile(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?)([t ].+)?)?)?")
_DAY = 86_400
_SECONDS = {
    **dict.fromkeys(("s", "sec", "second"), 1),
    **dict.fromkeys(("m", "min", "minute"), 60),
    **dict.fromkeys(("h", "hr", "hour"), 3600),
    **dict.fromkeys(("d", "day"), _DAY),
    **dict.fromkeys(("w", "week"), 7 * _DAY),
    **dict.fromkeys(("mo", "month"), 30 * _DAY),
    **dict.fromkeys(("y", "year"), 365 * _DAY),
}


def moment(since: Since) -> str:
    """A date, a time or an age, in the stored form. Without a time zone it is local time."""
    try:
        since = _parsed(" ".join(since.lower().split())) if isinstance(since, str) else since
        if isinstance(since, timedelta):
            return clock.stamp(datetime.now(UTC) - since)
        return clock.stamp(since if isinstance(since, datetime) else datetime.combine(since, time()))
    except (ValueError, OverflowError, OSError):
        raise UsageError(
            f"'{since}' is no date, time or age. Write it like 2026-03-01, 2026-03-01T14:30 or 7d."
        ) from None


def _parsed(text: str) -> date | timedelta:
    if text in ("today", "yesterday"):
        return date.today() - timedelta(days=text == "yesterday")
    if (age := _AGE.fullmatch(text)) and age[2] != "ms":
        unit = _SECONDS.get(age[2]) or _SECONDS.get(age[2].removesuffix("s"))
        if unit:
            return timedelta(seconds=float(age[1]) * unit)
    if parts := _DATE.fullmatch(text):
        year, month, day, rest = parts.groups()
        text = f"{date(int(year), int(month or 1), int(day or 1))}{rest or ''}"
    return datetime.fromisoformat(text.upper().replace(" UTC", "Z"))
