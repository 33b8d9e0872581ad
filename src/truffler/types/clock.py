"""Moments are stored and shown in one form: ISO 8601 in UTC, to the millisecond. It sorts as text."""

import time
from datetime import UTC, datetime
from functools import lru_cache


def now() -> str:
    second, millisecond = divmod(time.time_ns() // 1_000_000, 1000)
    return f"{_up_to_the_second(second)}.{millisecond:03}Z"


@lru_cache(maxsize=1)
def _up_to_the_second(second: int) -> str:
    return stamp(datetime.fromtimestamp(second, UTC)).partition(".")[0]


def stamp(moment: datetime) -> str:
    """`moment` in the stored form. Without a time zone it counts as local time."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def seconds_between(earlier: str, later: str) -> float:
    return (datetime.fromisoformat(later) - datetime.fromisoformat(earlier)).total_seconds()
