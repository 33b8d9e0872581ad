"""The documents that a filter selects, as a bitmap."""

import json
import operator
import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import quote, unquote

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from truffler.language.stopwords import language_code
from truffler.search import facets, filter_values
from truffler.search.index_reader import IndexView
from truffler.search.syntax import Filter
from truffler.store.database import AMONG

_LABELS = {name: name for name in facets.NAMES if name != "date"} | {"language": "lang", "filetype": "type"}
_DATES = {"date": "", "found": "", "after": ">=", "before": "<"}
_TYPES = {"md": "markdown", "txt": "text", "htm": "html"}
_OPERATORS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_COMPARISON = re.compile(r"(>=|<=|>|<)\s*(.+)")
_LOOSE_DATE = re.compile(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?(?:T.*)?")


class Bound(NamedTuple):
    operator: str
    value: str


def is_attribute(filter: Filter) -> bool:
    return filter.quoted_name or filter_values.name_key(filter.name) not in {*_LABELS, *_DATES, "title"}


def is_title(filter: Filter) -> bool:
    return not filter.quoted_name and filter_values.name_key(filter.name) == "title"


def is_filter(view: IndexView, filter: Filter) -> bool:
    """False for text that only looks like a filter, such as `error:timeout`."""
    if not is_attribute(filter) or filter.quoted_name or filter.quoted_value or _bounds(filter.value):
        return True
    query = "select 1 from attributes where name = ?"
    return bool(view.side_index.execute(query, filter_values.name_key(filter.name)).fetchone())


def select(view: IndexView, filter: Filter) -> BitMap:
    """Where a built-in filter knows no such value, it looks in the attribute of its name, as in "Type: hurricane"."""
    name = "" if filter.quoted_name else filter_values.name_key(filter.name)
    if name in _DATES:
        dated = _dated(view, "found" if name == "found" else "date", _DATES[name] + filter.value)
        return _attributed(view, filter) if dated is None else dated
    labelled = _labelled(view, _LABELS[name], filter) if name in _LABELS else None
    return labelled or _attributed(view, filter)


def _is_any(filter: Filter) -> bool:
    return filter.value == "*" and not (filter.quoted_value or filter.exact)


def _bounds(value: str) -> list[Bound]:
    if comparison := _COMPARISON.fullmatch(value):
        return [Bound(*comparison.groups())]
    low, dots, high = value.partition("..")
    bounds = [Bound(sign, text) for sign, text in ((">=", low), ("<=", high)) if dots and text.strip("*")]
    return bounds if all(filter_values.number(bound.value) is not None for bound in bounds) else []


def _labelled(view: IndexView, name: str, filter: Filter) -> BitMap:
    if _is_any(filter):
        return view.side_index.union("name = ?", name)
    known, wanted = facets.values(view, name), filter_values.exact_key(filter.value)
    if wanted not in known:
        match name:
            case "site":
                return _on_site(view, filter.value)
            case "device" if "/" in wanted:
                return _on_device(view, filter.value)
            case "concept":
                return _with_values(view, "iri", _narrower(view, filter.value))
            case "tag":
                return BitMap.union(BitMap(), *(known[key].documents for key in known if _unquoted(key) == wanted))
            case "lang":
                wanted = language_code(wanted)
            case "type":
                wanted = _TYPES.get(wanted.lstrip("."), wanted.lstrip("."))
    return known[wanted].documents if wanted in known else BitMap()


def _unquoted(key: str) -> str:
    """The quotation marks within a tag or a concept's label need not be typed."""
    return " ".join(key.replace('"', " ").split())


def _with_values(view: IndexView, name: str, values: Iterable[str]) -> BitMap:
    return view.side_index.union(f"name = ? and value {AMONG}", name, json.dumps([*values]))


def _on_site(view: IndexView, value: str) -> BitMap:
    """The site and all its subdomains. A path, or a port, narrows it to the addresses under that."""
    from truffler.web import urls

    typed = value.lstrip("*.")
    url = urls.resolve(typed if "://" in typed else f"http://{typed}")
    if url is None:
        return BitMap()
    site, rest = urls.site_of(url), _after_host(url).rstrip("/")
    found = view.side_index.union("name = 'site' and substr('.' || value, ?) = ?", -len(site) - 1, f".{site}")
    if rest:
        rows = view.store.database.execute("select id, url from documents where instr(url, ?)", site + rest)
        found &= BitMap(id for id, other in rows if id in found and _is_under(_after_host(other), rest))
    return found


def _after_host(url: str) -> str:
    from truffler.web import urls

    return url.partition("://")[2].partition(urls.host_of(url))[2]


def _is_under(address: str, start: str) -> bool:
    """Neither is /docs-old under /docs, nor :8080 under :80."""
    return address.startswith(start) and address[len(start) : len(start) + 1] in ("", "/", "?", "&", "#")


def _on_device(view: IndexView, value: str) -> BitMap:
    """The files of a device under a path."""
    start = "device://" + quote(unquote(value.removeprefix("//")), errors="replace").lower().rstrip("/")
    query = "select id, lower(url) from documents where substr(lower(url), 1, ?) = ?"
    rows = view.store.database.execute(query, len(start), start)
    return view.side_index.union("name = 'device'") & BitMap(id for id, url in rows if _is_under(url, start))


def _narrower(view: IndexView, concept: str) -> list[str]:
    """The IRIs of the concept with this label or IRI, and of all below it."""
    database = view.store.database
    known, wanted = database.column("select distinct label from concept_ancestors"), filter_values.exact_key(concept)
    labels = json.dumps([label for label in known if wanted in (key := filter_values.exact_key(label), _unquoted(key))])
    query = f"select concept from concept_ancestors where ancestor = ? or label {AMONG}"
    return [concept, *database.column(query, concept, labels)]


def _dated(view: IndexView, name: str, value: str) -> BitMap | None:
    """None if the value is no date."""
    condition = _date_condition(_bounds(value) or [Bound(">=", value), Bound("<=", value)])
    return view.side_index.union(f"name = ? and {condition}", name) if condition else None


def _date_condition(bounds: list[Bound]) -> str | None:
    """SQL that holds of a `value` within the bounds, or None if one is no date. A year or a month counts whole."""
    conditions = []
    for sign, text in bounds:
        if not (parts := _LOOSE_DATE.fullmatch(text)):
            return None
        date = "-".join(part.zfill(2) for part in parts.groups() if part)
        # A value of 2021 lasts from January to December, so it is not before June.
        end = "-01-01" if sign.startswith(">") else "-12-31"
        conditions.append(f"substr(value || substr('{end}', length(value) - 3), 1, {len(date)}) {sign} '{date}'")
    return " and ".join(conditions)


def _attributed(view: IndexView, filter: Filter) -> BitMap:
    """However else the typed value is read, it finds the values that are spelled so."""
    name, value = filter_values.name_key(filter.name), filter.value
    rows = view.attribute(name)
    chosen = (rows["digest"] == filter_values.digest(value)) | _is_any(filter)
    found = BitMap()
    if not (filter.exact or _is_any(filter)):
        bounds, same = [] if filter.quoted_value else _bounds(value), [Bound(">=", value), Bound("<=", value)]
        dated = _date_condition(bounds or (same if re.fullmatch(r"\d{4}-\d\d(-\d\d)?", value) else []))
        if dated and re.search(r"\d[-/]\d", value):
            found = _where(view, name, f"value glob '[0-9][0-9][0-9][0-9]*' and {dated}")
        elif bounds or (filter_values.is_number(value) and not filter.quoted_value):
            chosen |= _within(rows["number"], bounds or same)
        else:
            found = _where(view, name, "instr(' ' || value || ' ', ?)", f" {filter_values.value_key(value)} ")
    return found | BitMap(rows["document"][chosen].data)


def _where(view: IndexView, name: str, condition: str, *values: str) -> BitMap:
    rows = view.side_index.execute(f"select document from attributes where name = ? and {condition}", name, *values)
    return BitMap(id for (id,) in rows)


def _within(numbers: NDArray[np.float64], bounds: list[Bound]) -> NDArray[np.bool_]:
    within = np.ones(len(numbers), bool)
    for sign, text in bounds:
        limit = filter_values.number(text)
        within &= limit is not None and _OPERATORS[sign](numbers, limit)
    return within
