"""One saved link as a source gives it, and the tidying that all sources share."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Any

from truffler.discovery.api_client import text
from truffler.reading.columns import as_date, as_text
from truffler.types import clock
from truffler.types.starts import SavedLink

MAX_TAGS = 50
_TAG_CHARACTERS = 100
_UNIX, _WINDOWS = datetime(1970, 1, 1, tzinfo=UTC), datetime(1601, 1, 1, tzinfo=UTC)


@dataclass(frozen=True, slots=True)
class BookmarkEntry(SavedLink):
    """Its `url` is as written, and need not be a http(s) URL."""

    person: str = ""
    """Who saved it, where one source holds several people's."""


def tags_of(value: Any, *, spaced: bool = False) -> tuple[str, ...]:
    """From a list, or from text with separators. `spaced` is for services whose tags never hold a space."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, str):
        value = re.split(r"[,\s]" if spaced else r"[,;|\n]", value)
    items = value if isinstance(value, list | dict) else [value]
    names = (item.get("name") or item.get("label") if isinstance(item, dict) else item for item in items)
    written = (as_text(name) if type(name) in (int, float) else name for name in names)
    return distinct(text(name, _TAG_CHARACTERS).lstrip("#").strip() for name in written)


def distinct(names: Iterable[str]) -> tuple[str, ...]:
    first: dict[str, str] = {}
    for name in filter(None, names):
        first.setdefault(name.casefold(), name)
    return tuple(first.values())[:MAX_TAGS]


def moment(value: Any) -> str | None:
    """A date in any of the forms in which bookmarks have one. The size of a number tells its unit."""
    written = str(value or "").strip()
    with suppress(ValueError, OverflowError):
        if re.fullmatch(r"\d{9,18}(?:\.\d*)?", written):
            number = int(written.partition(".")[0])
            # Chrome counts microseconds from 1601.
            start, unit = (
                (_WINDOWS, 10**6) if number > 10**16 else (_UNIX, 1000 ** ((number > 10**11) + (number > 10**14)))
            )
            return clock.stamp(start + timedelta(seconds=number // unit))
        parsed = datetime.fromisoformat(written) if written[:4].isdigit() else parsedate_to_datetime(written)
        return clock.stamp(parsed.replace(tzinfo=parsed.tzinfo or UTC))
    day = as_date(written)
    return moment(day) if len(day) == len("YYYY-MM-DD") and day != written else None
