"""Reads an indented outline, as people type one or save it from a spreadsheet or a word processor.

Birds | Aves -- feathered animals
  Seabirds
    also under: Marine life
    see also: Fisheries
"""

import csv
import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from truffler.ontology.names import iri_from_path, ordered, tidy
from truffler.types.concept import Concept, Wording
from truffler.types.errors import UnreadableError

MAX_DEPTH = 100
MAX_LABEL = 300

_LINE = re.compile(
    r"""(?P<indent>[\s│├└─\u200b\ufeff]*)
        (?:(?P<hashes>\#{1,6})\s+)?
        (?:(?P<bullets>[-*+–—]+\s|[•◦▪▫‣·●○■\uf0b7\uf0a7]|o\t)\s*)?
        (?:(?P<number>\d+(?:\.\d+)+(?:\.|(?!\s+[a-z]))|\d+[.)]|(?:[a-zA-Z]|[ivxIVX]+)(?:\)|\.(?=\s+[A-Z])))\s+)?
        (?P<text>.*)""",
    re.VERBOSE,
)
_NOTE = re.compile(r"(?:(also under|see also|synonyms?|definition)\s*:|(?-i:(BT|RT|UF|SN))[:\s])\s*(.+)", re.IGNORECASE)
_NOTES = {"bt": "also under", "rt": "see also", "uf": "synonyms", "synonym": "synonyms", "sn": "definition"}
_DEFINITION = re.compile(r"\s(?:--|—|–)\s|:\s(?=[a-z])")
_DASH = re.compile(r"\s(?:--|—|–)\s")
_FIELDS = frozenset({
    "id", "title", "name", "text", "body", "content", "abstract", "description", "url", "author", "date", "year",
    "label", "term", "concept", "preflabel", "parent", "broader",
})  # fmt: skip
_NUMBER = re.compile(r"-?\d[\d.,]*")
_COLOURS = re.compile(r"\x1b\[[\d;]*m")
_ESCAPED = re.compile(r"\\([\x20-\uffff])")
# While a line is taken apart, an escaped character hides in a private plane.
_PLANE = 0xF0000
_HIDDEN = re.compile("[\U000f0000-\U000fffff]")

log = logging.getLogger(__name__)


@dataclass
class _Entry:
    path: tuple[str, ...]
    notes: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    dashed: dict[int, str] = field(default_factory=dict)
    """By line, what follows its name and a dash, if that could be a subdivision as well as a definition."""


def read_outline(text: str, language: str = "") -> list[Concept]:
    lines = list(_lines(text))
    entries = _entries(lines)
    # "England -- History" beside "England -- Maps" is a subject heading with its subdivisions, not two definitions.
    headings = {n for entry in entries.values() if len(set(entry.dashed.values())) > 1 for n in entry.dashed}
    if headings:
        entries = _entries([(n, level, _DASH.sub(" > ", line) if n in headings else line) for n, level, line in lines])
    return list(_concepts(entries, language))


def _entries(lines: list[tuple[int, tuple[int, ...], str]]) -> dict[str, _Entry]:
    entries: dict[str, _Entry] = {}
    above: list[tuple[tuple[int, ...], _Entry]] = []
    for number, level, line in lines:
        while above and above[-1][0] >= level:
            above.pop()
        if above and (note := _NOTE.fullmatch(line)):
            kind = (note[1] or note[2]).lower()
            kind = _NOTES.get(kind, kind)
            above[-1][1].notes[kind] += [note[3]] if kind == "definition" else re.split("[|;]", note[3])
            continue
        names, *definition = _DEFINITION.split(line, maxsplit=1)
        label, *synonyms = re.split(r"\||\s=\s", names.removesuffix(":"))
        if len(above) + label.count(" > ") >= MAX_DEPTH:
            raise UnreadableError("too large", f"line {number} is more than {MAX_DEPTH} levels deep")
        if len(label) > MAX_LABEL:
            raise UnreadableError("unsupported", f"line {number} is too long to be the name of a concept")
        if not (steps := _steps(label)):
            continue
        path = above[-1][1].path if above else ()
        for step in steps:
            entry = entries.setdefault(iri_from_path([*path, step]), _Entry((*path, step)))
            path = entry.path
        if definition and not synonyms and not definition[0][0].islower() and len(line) <= MAX_LABEL:
            entry.dashed[number] = definition[0]
        entry.notes["synonyms"] += synonyms
        entry.notes["definition"] += definition
        above.append((level, entry))
    return entries


def is_table_of_records(text: str) -> bool:
    """Whether the columns are fields, by their names or by one that holds numbers. An outline's columns are levels."""
    for _, every_row in _as_tables(text.splitlines()[:30]):
        rows = [row for row in every_row if "".join(row).strip()]
        if any(len(_FIELDS & {cell.casefold().rstrip() for cell in row}) > 1 for row in rows[:3]):
            return True
        if len(rows) > 2 and {len(row) for row in rows} == {len(rows[0])} != {1}:
            columns = zip(*rows, strict=True)
            if any(name.isalpha() and all(map(_NUMBER.fullmatch, cells)) for name, *cells in columns):
                return True
    return False


def _lines(text: str) -> Iterator[tuple[int, tuple[int, ...], str]]:
    """Each line's number, its level, and its text without markers. A deeper line has a greater level."""
    for number, line in enumerate(_from_columns(_COLOURS.sub("", text).splitlines()), 1):
        line = _ESCAPED.sub(lambda match: chr(_PLANE + ord(match[1])), line)
        parts = _LINE.match(line)
        if not parts or parts["text"].startswith("//") or not any(map(str.isalnum, _shown(parts["text"]))):
            continue
        level = (
            len(parts["hashes"] or "#" * 7),
            len(re.sub("[\u200b\ufeff]", "", parts["indent"]).expandtabs(4)),
            (parts["number"] or "").rstrip(".").count("."),
            len((parts["bullets"] or "").strip()),
        )
        yield number, level, tidy(parts["text"].replace("**", ""))


def _from_columns(lines: list[str]) -> list[str]:
    """A spreadsheet's export, with a column for each level, as indented lines. Other lines stay as they are."""
    if all(line[:1] == line[-1:] == '"' and '"' not in line[1:-1] for line in lines if line):
        return [line[1:-1] for line in lines]
    for separator, rows in _as_tables(lines):
        if _is_table([row for row in rows if "".join(row).strip()], separator):
            cells = (enumerate(row) for row in rows)
            return [" " * column + cell.strip() for row in cells for column, cell in row if cell.strip()]
    return lines


def _as_tables(lines: list[str]) -> Iterator[tuple[str, list[list[str]]]]:
    """Each separator by which the lines parse as CSV, with the rows that it gives."""
    for separator in "\t;,":
        with suppress(csv.Error):
            yield separator, list(csv.reader(lines, delimiter=separator))


def _is_table(rows: list[list[str]], separator: str) -> bool:
    """Rows of one width, with blank or repeated cells, which labels that merely hold a comma do not have."""
    if len({len(row) for row in rows}) != 1 or len(rows[0]) < 2:
        return separator != "\t" and any(not row[0] for row in rows)
    if any(not cell for row in rows for cell in row):
        return True
    return len({row[0] for row in rows}) < len(rows) and not any(cell[0] == " " for row in rows for cell in row)


def _steps(path: str) -> list[str]:
    return [label for step in path.split(" > ") if (label := _shown(step))]


def _shown(text: str) -> str:
    return tidy(_HIDDEN.sub(lambda match: chr(ord(match[0]) - _PLANE), text))


def _concepts(entries: dict[str, _Entry], language: str) -> Iterator[Concept]:
    by_ending: dict[str, str] = {}
    for iri, entry in entries.items():
        for length in (1, 2):
            by_ending.setdefault(iri_from_path(entry.path[-length:]), iri)

    def named(entry: _Entry, kind: str) -> Iterator[str]:
        for steps in filter(None, map(_steps, entry.notes[kind])):
            if (iri := iri_from_path(steps)) in entries or iri in by_ending:
                yield iri if iri in entries else by_ending[iri]
            else:
                log.warning('"%s" refers to "%s", which is not in the outline.', entry.path[-1], " > ".join(steps))

    for iri, entry in entries.items():
        synonyms = (Wording(_shown(name), language, "alternative") for name in entry.notes["synonyms"])
        parent = [iri_from_path(entry.path[:-1])] if entry.path[1:] else []
        yield Concept(
            iri,
            ordered([Wording(entry.path[-1], language), *synonyms]),
            ordered(Wording(_shown(definition), language) for definition in entry.notes["definition"]),
            broader=(*parent, *named(entry, "also under")),
            related=tuple(named(entry, "see also")),
        )
