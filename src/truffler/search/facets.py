"""Facets. One bitmap for each value serves both its count and its filter, so that the two cannot disagree."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import NamedTuple

from pyroaring import BitMap

from truffler.search.filter_values import exact_key
from truffler.search.index_reader import IndexView
from truffler.store.database import AMONG

NAMES = ("site", "type", "kind", "lang", "tag", "concept", "cluster", "device", "date")

_MOST_VALUES = 20


class Value(NamedTuple):
    label: str
    documents: BitMap


def values(view: IndexView, name: str) -> dict[str, Value]:
    """A facet's values by their `exact_key`. A site includes its subdomains, and a concept the narrower ones."""
    # Moving a concept changes no document, and so leaves the index as it is.
    version = view.store.database.settings.ontology_version if name == "concept" else None
    return view.snapshot.remembered(("facet", name, version), lambda: _read(view, name))


def counts(view: IndexView, count: Callable[[BitMap], int]) -> dict[str, dict[str, int]]:
    """The commonest values of each facet. `count` says how many hits are among some documents."""
    found = {}
    for name in NAMES:
        if hits := +Counter({label: count(documents) for label, documents in values(view, name).values()}):
            found[name] = dict(hits.most_common(_MOST_VALUES))
    return found


def _read(view: IndexView, name: str) -> dict[str, Value]:
    labels: dict[str, str] = {}
    parts = defaultdict(list)
    for value, documents in view.side_index.bitmaps(name).items():
        label = value[:4] if name == "date" else value
        key = exact_key(label)
        labels.setdefault(key, label)
        parts[key].append(documents)
        while name == "site" and (key := key.partition(".")[2]):
            parts[key].append(documents)
    if name == "concept":
        filed = view.side_index.bitmaps("iri")
        query = f"select concept, label from concept_ancestors where concept {AMONG}"
        for concept, broader in view.store.database.execute(query, json.dumps([*filed])):
            parts[exact_key(broader)].append(filed[concept])
    return {key: Value(label, BitMap.union(BitMap(), *parts[key])) for key, label in labels.items()}
