"""The tantivy index. A document's first row also holds the fields of the whole document.

A row is a window of about 300 words, in the field `passage`. It follows no structure, so that
indexing needs no Markdown. The passages that users see are those of `reading/passages`.
"""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
import tantivy
from pyroaring import BitMap, FrozenBitMap
from tantivy import Occur, Query

from truffler.language.words import words
from truffler.search.accents import SEPARATOR
from truffler.search.analysis import Analysis, Span, file_name, name_keys, stemming_language, title_keys
from truffler.types.document import Document

Ids = BitMap | FrozenBitMap

Forms = Mapping[str, Sequence[str]]
"""The stems of one word, each with the languages that it is limited to, if any."""

# A float holds a sum of this many distinct powers of two exactly.
_BITS = 48
# tantivy refuses an aggregation of more than 65,000 buckets.
_IDS_AT_ONCE = 60_000 * _BITS
# Up to here, naming the ids in the query is quicker than fetching more hits and dropping some.
_FEW_IDS = 3000
# The hits that a search past the head aims to find at its first try.
_FIRST_PAGES = 30
# Where no more than one document in so many matches, listing them is the quicker way.
_SPARSE = 16

SCHEMA = (
    tantivy.SchemaBuilder()
    .add_integer_field("id", indexed=True, fast=True)
    .add_integer_field("start", fast=True)
    .add_integer_field("end", fast=True)
    .add_text_field("passage", tokenizer_name="whitespace", index_option="freq")
    .add_text_field("language", tokenizer_name="raw", index_option="basic")
    .add_float_field("bit", fast=True)
    .add_text_field("terms", tokenizer_name="whitespace", index_option="basic")
    .add_text_field("words", tokenizer_name="whitespace")
    .add_text_field("accented", tokenizer_name="whitespace", index_option="basic")
    .add_text_field("title", tokenizer_name="whitespace")
    .add_text_field("exact", tokenizer_name="raw", index_option="basic")
    .build()
)


class PassageMatch(NamedTuple):
    score: float
    address: tantivy.DocAddress


def rounded(score: float) -> float:
    """`score` cut to 13 bits. Its last bits depend on the order in which tantivy adds a query's terms, which varies."""
    fraction, exponent = math.frexp(score)
    return math.ldexp(math.floor(fraction * 2**13), exponent - 13)


def settled(passages: Mapping[int, PassageMatch], floor: float) -> list[tuple[int, PassageMatch]]:
    """The passages that score above `floor`, by their rounded scores and then by id.

    `floor` is the score at which a search was cut off. More may tie with that, so their order is not yet known.
    """
    floor = rounded(floor)
    scored = ((id, PassageMatch(rounded(score), address)) for id, (score, address) in passages.items())
    return sorted((item for item in scored if item[1].score > floor), key=lambda item: (-item[1].score, item[0]))


def rows(document: Document, analysis: Analysis) -> Iterator[tantivy.Document]:
    for number, (span, terms) in enumerate(analysis.passages.items()):
        row = tantivy.Document()
        row.add_integer("id", document.id)
        row.add_integer("start", span.start)
        row.add_integer("end", span.end)
        row.add_text("passage", terms)
        row.add_text("language", stemming_language(document.language))
        if number == 0:
            row.add_float("bit", float(1 << document.id % _BITS))
            row.add_text("terms", analysis.terms)
            row.add_text("accented", analysis.accented)
            row.add_text("words", analysis.words)
            row.add_text("title", " ".join(words(document.title)))
            for key in {*title_keys(document.title), *name_keys(file_name(document))}:
                row.add_text("exact", key)
        yield row


def term(field: str, text: str) -> Query:
    return Query.term_query(SCHEMA, field, text, "freq")


def phrase(field: str, places: Sequence[Sequence[str]]) -> Query:
    """Words in a row. Each place has one or more spellings."""
    if len(places) == 1:
        return any_of(term(field, spelling) for spelling in places[0])
    if all(len(spellings) == 1 for spellings in places):
        return Query.phrase_query(SCHEMA, field, [spellings[0] for spellings in places])
    return Query.regex_phrase_query(SCHEMA, field, ["|".join(map(re.escape, spellings)) for spellings in places])


def prefix(start: str) -> Query:
    return any_of(Query.regex_query(SCHEMA, field, re.escape(start) + ".*") for field in ("words", "accented"))


def any_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def all_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Must, query) for query in queries])


def stemmed(field: str, forms: Forms) -> list[Query]:
    return [
        _only(term(field, stem), Query.term_set_query(SCHEMA, "language", languages))
        if languages
        else term(field, stem)
        for stem, languages in forms.items()
    ]


def _only(query: Query, condition: Query) -> Query:
    return Query.boolean_query([(Occur.Must, query), (Occur.Must, Query.const_score_query(condition, 0))])


class TextIndex:
    """The index as it stood when this was made."""

    def __init__(self, folder: Path) -> None:
        index = tantivy.Index.open(str(folder))
        index.config_reader("manual")
        self._searcher = index.searcher()

    def doc_freq(self, field: str, text: str) -> int:
        """How many rows hold `text`. Deleted ones count until their files are merged."""
        return self._searcher.doc_freq(field, text)

    def starting_with(self, prefix: str, limit: int | None = None) -> list[tuple[str, int]]:
        """The words that begin with `prefix`, each with its document frequency, commonest first."""
        return self._searcher.terms_with_prefix("words", prefix, limit=limit)

    def accented(self, prefix: str, limit: int) -> list[str]:
        """The accented words whose `accents.entries` begin with `prefix`, commonest first."""
        found = self._searcher.terms_with_prefix("accented", prefix, limit=limit)
        return list(dict.fromkeys(entry.partition(SEPARATOR)[2] for entry, _ in found))

    def matches(self, query: Query, last_id: int) -> BitMap:
        """The documents that match a query on their whole-document fields.

        Where they are many, tantivy builds the bitmap four times as fast as it lists hits, by summing each document's
        bit over ranges of ids.
        """
        unscored = Query.const_score_query(query, 1)
        count: int = cast(Any, self._searcher.search(unscored, 1)).count
        if count <= last_id // _SPARSE:
            hits = self._searcher.search(unscored, max(count, 1), count=False).hits
            return BitMap(self._values("id", [address for _, address in hits]))
        found = BitMap()
        for start in range(0, last_id + 1, _IDS_AT_ONCE):
            bounds = {"min": start, "max": start + _IDS_AT_ONCE - 1}
            ranges = {"field": "id", "interval": _BITS, "min_doc_count": 1, "hard_bounds": bounds}
            request = {"ranges": {"histogram": ranges, "aggs": {"bits": {"sum": {"field": "bit"}}}}}
            buckets = self._searcher.aggregate(query, request)["ranges"]["buckets"]
            firsts = np.array([bucket["key"] for bucket in buckets], np.int64)
            sums = np.array([bucket["bits"]["value"] for bucket in buckets], "<u8")
            places = np.flatnonzero(np.unpackbits(sums.view(np.uint8), bitorder="little").view(bool))
            found.update(memoryview((firsts[places >> 6] + (places & 63)).astype(np.uint32)))
        return found

    def best(self, query: Query, among: Ids, wanted: int, *, narrow: bool = False) -> dict[int, PassageMatch]:
        """The best passage of each of the `wanted` best documents, best first.

        `narrow` says that `among` leaves out many of the documents that the query matches.
        """
        if narrow and len(among) <= _FEW_IDS:
            query = _only(query, Query.term_set_query(SCHEMA, "id", list(among)))
        limit, wanted = wanted + wanted // 2 + 1, min(wanted, len(among))
        while True:
            found, floor = self._search(query, among, limit)
            if len(found) * 2 >= wanted or not floor:
                return dict(sorted(found.items(), key=lambda item: (-item[1].score, item[0]))[:wanted])
            limit *= 6

    def windows(self, query: Query, among: Ids, wanted: int, *, narrow: bool) -> list[tuple[int, Span]]:
        """The document and the place of the best rows, of which one document may have many."""
        if narrow and len(among) <= _FEW_IDS:
            query = _only(query, Query.term_set_query(SCHEMA, "id", list(among)))
        limit = wanted
        while True:
            hits = [PassageMatch(*hit) for hit in self._searcher.search(query, limit, count=False).hits]
            ids = self._values("id", [hit.address for hit in hits])
            found = [(id, span) for id, span in zip(ids, self.spans(hits), strict=True) if id in among]
            if len(found) * 2 >= wanted or len(hits) < limit:
                return found[:wanted]
            limit *= 6

    def ranked(self, query: Query, among: Ids, matches: int) -> Iterator[tuple[int, PassageMatch]]:
        """The best passage of every document in `among`, best first. Their order does not depend on `among`.

        `matches` is the number of all documents that the query matches, and only sizes the first search.
        """
        rest, floor = BitMap(among), math.inf
        limit = _FIRST_PAGES * max(20, matches // max(1, len(among)))
        while rest and floor:
            narrow = limit > _FEW_IDS // 2 and len(rest) <= _FEW_IDS
            asked = _only(query, Query.term_set_query(SCHEMA, "id", list(rest))) if narrow else query
            found, floor = self._search(asked, rest, min(limit, self._searcher.num_docs + 1))
            for id, passage in settled(found, floor):
                rest.remove(id)
                yield id, passage
            limit *= 4

    def _search(self, query: Query, among: Ids, limit: int) -> tuple[dict[int, PassageMatch], float]:
        """Each document's best of the `limit` best passages, and the score at the cut: 0 if there are no more."""
        hits = self._searcher.search(query, limit, count=False).hits
        found: dict[int, PassageMatch] = {}
        for id, hit in zip(self._values("id", [address for _, address in hits]), hits, strict=True):
            if id not in found and id in among:
                found[id] = PassageMatch(*hit)
        return found, hits[-1][0] if len(hits) == limit else 0.0

    def spans(self, passages: Iterable[PassageMatch]) -> list[Span]:
        addresses = [passage.address for passage in passages]
        return list(map(Span, self._values("start", addresses), self._values("end", addresses)))

    def documents(self) -> int:
        result: Any = self._searcher.search(Query.exists_query("bit"), 1)
        return int(result.count)

    def _values(self, field: str, addresses: list[tantivy.DocAddress]) -> list[Any]:
        return self._searcher.fast_field_values(field, addresses)
