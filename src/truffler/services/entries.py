"""Reads the catalogue back: which services are listed, and which are copies or versions of each other."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from truffler.reading.services.as_text import in_words
from truffler.services.classification import ServiceClassifier
from truffler.services.files import identity
from truffler.services.profiles import Profile, Side
from truffler.store.database import AMONG
from truffler.store.store import Store
from truffler.types.service import Service, from_json

_LISTED = """
    select s.id, document, kept, identity, described_at, profile
    from services s join documents d on d.id = document where gone_at is null order by document, s.id
"""
_VERSION = re.compile(r"\b(?:v|version) \d+\b|(?: \d+)+$")
_MOST_COMPARED = 50


class CatalogueEntry(NamedTuple):
    """A service without the bulk of its description."""

    id: int
    document: int
    kept: bool
    format: str
    name: str
    version: str
    provider: str
    gist: str
    profiles: list[Profile]


class CatalogueEntries:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._database = store.database
        self.all = self._listed()
        self._families = _families(self.all)

    def services(self, entries: Sequence[CatalogueEntry]) -> dict[int, Service]:
        """Those that are still there, by the ids of their entries."""
        query = "select s.id, shape, url, source_id from services s join documents d on d.id = document where s.id "
        rows = {row["id"]: row for row in self._database.execute(query + AMONG, json.dumps([e.id for e in entries]))}
        entries = [entry for entry in entries if entry.id in rows]
        documents = json.dumps([entry.document for entry in entries])
        copies = defaultdict(list)
        query = f"select document, url from addresses where reason = 'duplicate' and document {AMONG}"
        for document, url in self._database.execute(query, documents):
            copies[document].append(url)
        filing = ServiceClassifier(self._store)
        return {
            entry.id: from_json(
                Service,
                json.loads(rows[entry.id]["shape"]),
                id=entry.document,
                url=rows[entry.id]["url"],
                source_id=rows[entry.id]["source_id"],
                kept=entry.kept,
                family=self._families[entry.id],
                also_at=tuple(copies[entry.document]),
                concepts=filing.concepts(entry.document, entry.gist),
            )
            for entry in entries
        }

    def descriptions(self, entries: Sequence[CatalogueEntry]) -> Iterator[tuple[CatalogueEntry, str]]:
        """What each service says of itself, of which its profiles hold only the opening."""
        query = "select json_extract(shape, '$.description') from services where id = ?"
        return ((entry, self._database.value(query, entry.id) or "") for entry in entries)

    def _listed(self) -> list[CatalogueEntry]:
        """A page or a catalogue that only points to a description gives way to it."""
        rows = self._database.execute(_LISTED).fetchall()
        read = {row["identity"] for row in rows}
        if any(row["described_at"] for row in rows):
            query = "select url from addresses where state = 'redirected' or reason in ('duplicate', 'viewer')"
            read.update(map(identity, self._database.column(query)))
        entries = []
        for row in rows:
            format, name, version, provider, gist, stored = json.loads(row["profile"])
            profiles = [Profile._make([*p[:4], Side(*p[4]), Side(*p[5]), *p[6:]]) for p in stored]
            if row["described_at"] not in read and format != "viewer":
                head = row["id"], row["document"], bool(row["kept"])
                entries.append(CatalogueEntry(*head, format, name, version, provider, gist, profiles))
        return entries


def _families(entries: list[CatalogueEntry]) -> dict[int, int]:
    """Services of one name are one family if they share operations, or are different versions from one provider."""
    heads: dict[str, list[tuple[CatalogueEntry, set[str], int]]] = defaultdict(list)
    families: dict[int, int] = {}
    count = 0
    for entry in entries:
        labels = {re.sub(r"/v\d+(?:\.\d+)*\b", "", profile.label) for profile in entry.profiles}
        anchor_similarity = heads[_VERSION.sub("", in_words(entry.name)).replace(" ", "")]
        for other, others, family in anchor_similarity[-_MOST_COMPARED:]:
            is_sibling = entry.provider == other.provider
            shared = len(labels & others) / min(len(labels), len(others))
            if (labels == others and labels != {""}) or (
                is_sibling and (shared >= 0.5 or entry.version != other.version)
            ):
                families[entry.id] = family
                break
        else:
            families[entry.id] = count = count + 1
        anchor_similarity.append((entry, labels, families[entry.id]))
    return families
