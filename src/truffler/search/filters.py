"""Filters and facet counts, on bitmaps."""

import json
import operator
import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import quote, unquote

import numpy as np
from pyroaring import BitMap

from truffler.language.stopwords import language_code
from truffler.search import facts
from truffler.search.syntax import Filter, tidy
from truffler.search.text import Ids
from truffler.search.view import View
from truffler.store.database import AMONG
from truffler.store.querylog import attribute_key

FACETS = ("site", "type", "lang", "tag", "concept", "cluster", "device", "date")

_LABELS = {name: name for name in FACETS[:-1]} | {"language": "lang", "filetype": "type"}
_DATES = {"date": "", "found": "", "after": ">=", "before": "<"}
_TYPES = {"md": "markdown", "txt": "text", "htm": "html"}
_FACET_VALUES = 20
_OPERATORS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_COMPARISON = re.compile(r"(>=|<=|>|<)\s*(.+)")
_LOOSE_DATE = re.compile(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?(?:T.*)?")


class Bound(NamedTuple):
    operator: str
    value: str


def is_attribute(filter: Filter) -> bool:
    return attribute_key(filter.name) not in {*_LABELS, *_DATES, "title"}


def is_meant(view: View, filter: Filter) -> bool:
    """False for text that only looks like a filter, such as `error:timeout`."""
    if not is_attribute(filter) or filter.quoted or _bounds(filter.value):
        return True
    return bool(
        view.catalogue.execute("select 1 from attributes where name = ?", attribute_key(filter.name)).fetchone()
    )


def select(view: View, filter: Filter) -> BitMap:
    name, value = attribute_key(filter.name), filter.value.removeprefix("=")
    if name in _DATES:
        dated = _dated(view, "found" if name == "found" else "date", _DATES[name] + value)
        return _attributed(view, name, value) if dated is None else dated
    labelled = _labelled(view, _LABELS[name], value) if name in _LABELS else None
    # A document may state an attribute that has the name of a filter, such as "Type: hurricane".
    return labelled or _attributed(view, name, value)


def facets(view: View, hits: Ids) -> dict[str, dict[str, int]]:
    found = {}
    for name in FACETS:
        counts: Counter[str] = Counter()
        for value, bitmap in view.bitmaps(name).items():
            counts[value[:4] if name == "date" else value] += bitmap.intersection_cardinality(hits)
        if counts := +counts:
            found[name] = dict(counts.most_common(_FACET_VALUES))
    return found


def _bounds(value: str) -> list[Bound]:
    if comparison := _COMPARISON.fullmatch(value):
        return [Bound(*comparison.groups())]
    low, dots, high = value.partition("..")
    bounds = [Bound(sign, text) for sign, text in ((">=", low), ("<=", high)) if dots and text.strip("*")]
    return bounds if all(facts.number(bound.value) is not None for bound in bounds) else []


def _labelled(view: View, name: str, value: str) -> BitMap:
    catalogue, wanted = view.catalogue, _label_key(value)
    if wanted == "*":
        return catalogue.union("name = ?", name)
    if name == "device" and "/" in value:
        return _on_device(view, value)
    if name == "site":
        return _on_site(view, value)
    wanted = {"lang": language_code(wanted), "type": _TYPES.get(wanted.lstrip("."), wanted.lstrip("."))}.get(
        name, wanted
    )
    values = catalogue.execute("select value from bitmaps where name = ?", name)
    found = _with_values(view, name, (known for (known,) in values if _label_key(known) == wanted))
    return found | _with_values(view, "iri", _narrower(view, value)) if name == "concept" else found


def _label_key(label: str) -> str:
    """A query has no way to write a quotation mark within a value."""
    return " ".join(tidy(label).replace('"', " ").casefold().split())


def _with_values(view: View, name: str, values: Iterable[str]) -> BitMap:
    return view.catalogue.union(f"name = ? and value {AMONG}", name, json.dumps([*values]))


def _on_site(view: View, value: str) -> BitMap:
    """The site and all its subdomains. A path, or a port, narrows it to the addresses under that."""
    from truffler.web import urls

    typed = value.lstrip("*.")
    url = urls.resolve(typed if "://" in typed else f"http://{typed}")
    if url is None:
        return BitMap()
    site, rest = urls.site_of(url), _after_host(url).rstrip("/")
    found = view.catalogue.union("name = 'site' and substr('.' || value, ?) = ?", -len(site) - 1, f".{site}")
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


def _on_device(view: View, value: str) -> BitMap:
    """The files of a device under a path."""
    start = "device://" + quote(unquote(value.removeprefix("//")), errors="replace").lower().rstrip("/")
    query = "select id, lower(url) from documents where substr(lower(url), 1, ?) = ?"
    rows = view.store.database.execute(query, len(start), start)
    return view.catalogue.union("name = 'device'") & BitMap(id for id, url in rows if _is_under(url, start))


def _narrower(view: View, concept: str) -> list[str]:
    """The IRIs of the concept with this label or IRI, and of all below it."""
    database = view.store.database
    known, wanted = database.column("select distinct label from concept_ancestors"), _label_key(concept)
    labels = json.dumps([label for label in known if _label_key(label) == wanted])
    query = f"select concept from concept_ancestors where ancestor = ? or label {AMONG}"
    return [concept, *database.column(query, concept, labels)]


def _dated(view: View, name: str, value: str) -> BitMap | None:
    """None if the value is no date."""
    condition = _date_condition(_bounds(value) or [Bound(">=", value), Bound("<=", value)])
    return view.catalogue.union(f"name = ? and {condition}", name) if condition else None


def _date_condition(bounds: list[Bound]) -> str | None:
    """SQL that holds of a `value` within the bounds, or None if one is no date. A year or a month counts whole."""
    conditions = []
    for sign, text in bounds:
        if not (parts := _LOOSE_DATE.fullmatch(text)):
            return None
        date = "-".join(f"{int(part):02}" for part in parts.groups() if part)
        # A value of 2021 lasts from January to December, so it is not before June.
        end = "-01-01" if sign.startswith(">") else "-12-31"
        conditions.append(f"substr(value || substr('{end}', length(value) - 3), 1, {len(date)}) {sign} '{date}'")
    return " and ".join(conditions)


def _attributed(view: View, name: str, value: str) -> BitMap:
    bounds, number = _bounds(value), facts.number(value)
    exact_date = [Bound(">=", value), Bound("<=", value)] if re.fullmatch(r"\d{4}-\d\d(-\d\d)?", value) else []
    values: list[object] = []
    if value == "*":
        condition = "true"
    elif (dated := _date_condition(bounds or exact_date)) and re.search(r"\d[-/]\d", value):
        condition = f"value glob '[0-9][0-9][0-9][0-9]*' and {dated}"
    elif bounds:
        return _numbered(view, name, bounds)
    elif number is not None and re.fullmatch(r"[-−]?[\d.,]+", value):
        return _numbered(view, name, [Bound(">=", value), Bound("<=", value)])
    else:
        condition, values = "instr(' ' || value || ' ', ?)", [f" {facts.value_key(value)} "]
    rows = view.catalogue.execute(f"select document from attributes where name = ? and {condition}", name, *values)
    return BitMap(id for (id,) in rows)


def _numbered(view: View, name: str, bounds: list[Bound]) -> BitMap:
    ids, numbers = view.numbers(name)
    within = np.ones(len(ids), bool)
    for sign, text in bounds:
        limit = facts.number(text)
        within &= limit is not None and _OPERATORS[sign](numbers, limit)
    return BitMap(ids[within].data)
