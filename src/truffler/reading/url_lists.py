"""URLs from a list that a user wrote, or from a column of a table."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from truffler.reading import json_rows
from truffler.reading.columns import as_text, column_key
from truffler.reading.documents import delimited
from truffler.reading.documents.builder import bare_urls, one_line
from truffler.reading.documents.delimited import Cells
from truffler.reading.documents.sheets import Sheet
from truffler.reading.tables import is_json, opened
from truffler.types.errors import TrufflerError, UnreadableError, UsageError
from truffler.web.urls import parse_user_url

log = logging.getLogger(__name__)

_NAMES = ("url", "urls", "seed", "seeds", "link", "links", "webaddress", "website", "uri", "href", "homepage")
_OTHER_HEADINGS = ("address", "site", "domain", "page")
_HOST_FIRST = re.compile(r"(?:(?:[\w-]+\.)+[^\W\d_]{2,}|localhost|\d+(?:\.\d+){3})(?::\d+)?(?:[/?#]\S*)?")
_SCHEME_FIRST = re.compile(r"https?://", re.I)
_BULLET = re.compile(r"^(?:[-*•]|\d+[.)])\s+")
_COMMENT = re.compile(r"^\s*(?:#|//\s).*|\s#\s.*")
_NEXT_URL = re.compile(r"[,;|](?=https?://)", re.I)
_MAX_NOTICES = 10

Entry = tuple[int, str]


def read_urls(path: Path, column: str | None = None) -> list[str]:
    """Each URL once, in the file's order. An entry that is no URL gets a notice."""
    try:
        entries = list(_entries(path, column))
    except UnreadableError as error:
        raise TrufflerError(f"Cannot read addresses from {path} ({error}).") from None
    found: dict[str, None] = {}
    bad = []
    for line, entry in entries:
        if parsed := _parse(entry):
            found.update(dict.fromkeys(parsed))
        else:
            bad.append((line, entry))
    if not found:
        raise TrufflerError(f"{path} has no web address. Write one on each line, such as https://example.org/.")
    for line, entry in bad[:_MAX_NOTICES]:
        log.warning("%s, line %d: skipped %r, which is not a web address.", path.name, line, one_line(entry)[:80])
    if len(bad) > _MAX_NOTICES:
        log.warning("%s: skipped %d more entries that are not web addresses.", path.name, len(bad) - _MAX_NOTICES)
    return list(found)


def _parse(entry: str) -> list[str]:
    entry = _NEXT_URL.sub(" ", _BULLET.sub("", one_line(entry)))
    entry = entry.rstrip(",;")
    if entry[:1] + entry[-1:] in ('""', "''", "<>", "“”"):
        entry = entry[1:-1].strip()
    # A URL that stands alone is taken whole: only in a sentence is a final stop or bracket in doubt.
    if " " not in entry and (_SCHEME_FIRST.match(entry) or _HOST_FIRST.fullmatch(entry)):
        candidates = [entry]
    else:
        candidates = [url for url, _, _ in bare_urls(entry)]
    try:
        return [parse_user_url(candidate) for candidate in candidates]
    except TrufflerError:
        return []


def _entries(path: Path, column: str | None) -> Iterator[Entry]:
    with opened(path) as content:
        if isinstance(content, list):
            yield from _from_tables(content, column, path)
            return
        lines = list(content)
    if is_json(lines[:30], path):
        yield from _from_tables([_json_table(lines)], column, path)
        return
    uncommented = [line if not line.lstrip().startswith("#") or line[1:2] in ",;\t" else "" for line in lines]
    grid = list(delimited.split(uncommented, lambda cells: _named(cells, column) is not None))
    if column or _is_table(grid, path):
        yield from _from_tables([Sheet("", grid, {}, False)], column, path)
        return
    for number, line in enumerate(lines, 1):
        if (entry := _COMMENT.sub("", line).strip()) and column_key(entry) not in (*_NAMES, *_OTHER_HEADINGS):
            yield number, entry


def _is_table(grid: list[Cells], path: Path) -> bool:
    """URLs may hold commas and semicolons, so it takes a header, or the name and even rows, to make a table."""
    if any(
        len(row.cells) > 1 and _named(row.cells, None) is not None and not _url_likeness(row.cells) for row in grid[:30]
    ):
        return True
    named = {".csv", ".tsv"} & set(map(str.lower, path.suffixes))
    return bool(named) and sum(len(row.cells) > 1 for row in grid) > len(grid) * 0.7


def _json_table(lines: list[str]) -> Sheet:
    found = []
    for line, value in json_rows.items(lines, lambda names: _named(names, None) is not None):
        if isinstance(value, ValueError):
            log.warning("Skipped line %d: %s.", line, value)
        else:
            found.append((line, value if isinstance(value, dict) else {"url": value}))
    names = list(dict.fromkeys(name for _, source in found for name in source))[:200]
    rows = [Cells(line, [as_text(source.get(name)) for name in names]) for line, source in found]
    return Sheet("", [Cells(0, names), *rows], {}, False)


def _from_tables(tables: list[Sheet], column: str | None, path: Path) -> Iterator[Entry]:
    places = [(table, place) for table in tables if (place := _locate(table, column))]
    if column and not places:
        raise UsageError(f"{path} has no column named {column!r}. Name one from its header, or none to have it found.")
    for table, (start, index) in places:
        for row in table.rows[start:]:
            if entry := _entry(table, row, index):
                yield row.line, entry


def _entry(table: Sheet, row: Cells, index: int) -> str:
    """Where a cell links to, or else what it says. A cell that spells out a URL is taken at its word."""
    shown = row.cells[index].strip() if index < len(row.cells) else ""
    target = table.targets.get((row.line, index), "")
    return target if _SCHEME_FIRST.match(target) and not re.fullmatch(r"https?://[^\s…]+(?<!\.\.)", shown) else shown


def _locate(table: Sheet, column: str | None) -> tuple[int, int] | None:
    """The first row and the index of the column with the URLs."""
    sample = table.rows[:500]
    weights: Counter[int] = Counter()
    starts: dict[int, int] = {}
    for at, row in enumerate(sample):
        for index in range(len(row.cells)):
            if weight := _url_likeness([_entry(table, row, index)]):
                weights[index] += weight
                starts.setdefault(index, at)
    # From below, because a title above the header may be "Seeds" or "Links".
    for at, row in reversed(list(enumerate(sample[:30]))):
        named = _named(row.cells, column)
        if named is not None and (column or starts.get(named, -1) > at):
            return at + 1, named
    if column or not weights:
        return None
    best = weights.most_common(1)[0][0]
    return starts[best], best


def _url_likeness(cells: Iterable[str]) -> int:
    """How much the cells resemble URLs. A bare host counts for little, as file names look the same."""
    return sum(10 if "://" in cell or "www." in cell else bool(_HOST_FIRST.fullmatch(cell.strip())) for cell in cells)


def _named(cells: list[str], column: str | None) -> int | None:
    keys = [column_key(cell) for cell in cells]
    return next((keys.index(name) for name in ([column_key(column)] if column else _NAMES) if name in keys), None)
