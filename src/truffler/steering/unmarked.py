"""The scores that the focus gives without the user's marks.

A mark sets its page's stored score and moves the scores of similar pages, so stored scores cannot be measured against
marks. The journal holds all the other evidence, so the focus can be rebuilt with some marks withheld.
"""

import json
from collections.abc import Collection
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from truffler.store.database import AMONG
from truffler.store.store import Store
from truffler.types.errors import TrufflerError

if TYPE_CHECKING:
    from truffler.focus.features.extractor import FeatureExtractor
    from truffler.steering.journal import FocusJournal


class UnmarkedScore(NamedTuple):
    score: float
    passes: bool


def scores_of(store: Store, ids: Collection[int]) -> dict[int, UnmarkedScore]:
    """By id, the score of each of these documents that has one, as if none of them had ever been marked."""
    rows = store.database.execute(
        f"select id, address, score, passes, mark, ruling from documents "
        f"where id {AMONG} and score not null order by id",
        json.dumps(list(ids)),
    ).fetchall()
    found = {row["id"]: UnmarkedScore(row["score"], bool(row["passes"])) for row in rows}
    marked = [row for row in rows if row["mark"] is not None]
    # Crawled and added documents are scored apart, so the marks on one kind do not move the other.
    if withheld := {row["address"] for row in marked if row["address"] is not None}:
        found |= _crawled(store, {row["id"]: row["address"] for row in rows if row["address"] is not None}, withheld)
    if withheld := {row["id"] for row in marked if row["address"] is None}:
        found |= {id: score for id, score in _uncrawled(store, withheld).items() if id in found}
    ruled = {row["id"]: bool(row["ruling"]) for row in rows if row["ruling"] is not None}
    return found | {id: found[id]._replace(passes=keep) for id, keep in ruled.items()}


def harvested(store: Store) -> str:
    """The SQL condition on `documents` for the crawled pages that the crawl keeps by itself, with no mark heeded."""
    database = store.database
    is_marked = database.value("select 1 from documents where mark not null and address not null")
    if is_marked and database.settings.turned_by_marks is None:
        # A format 1 collection has no such setting. Counts are still wanted where it cannot be made.
        with suppress(TrufflerError, OSError):
            _journal(store).record_turned_by_marks()
    listed = "select j.value from settings s, json_each(s.value, '$.%s') j where s.name = 'turned_by_marks'"
    passes = f"(passes or documents.id in ({listed % 'dropped'})) and documents.id not in ({listed % 'kept'})"
    return f"(address not null and coalesce(ruling, vouched or ({passes})))"


def _crawled(store: Store, pages: dict[int, int], withheld: set[int]) -> dict[int, UnmarkedScore]:
    import numpy as np

    focus = _journal(store).focus
    for page in withheld:
        focus.mark(page, None)
    scores = focus.scores(np.array(list(pages.values()), np.int64)).tolist()
    return {id: _rounded(score, focus.threshold) for id, score in zip(pages, scores, strict=True)}


def _uncrawled(store: Store, withheld: set[int]) -> dict[int, UnmarkedScore]:
    from truffler.focus.features.page import PageFeatures
    from truffler.ingest.parse import PageParser
    from truffler.ingest.scoring import UncrawledScores, reading_of
    from truffler.language.models import NO_MODEL

    scores, parser = UncrawledScores(store, _extractor(store)), PageParser(store.model or NO_MODEL, topic=store.topic)
    for document in store.documents.load(store.database.column("select id from documents where address is null")):
        features = PageFeatures.from_bytes(parser.look(document.url, reading_of(document)))
        scores.observe(document, features, None if document.id in withheld else document.mark)
    return {id: _rounded(score, scores.threshold) for id, score in scores.all().items()}


def _rounded(score: float, threshold: float) -> UnmarkedScore:
    return UnmarkedScore(round(score, 4), score >= threshold)


def _journal(store: Store) -> "FocusJournal":
    from truffler.steering.journal import FocusJournal
    from truffler.steering.rescore import needs_rescore

    if needs_rescore(store):
        raise TrufflerError(
            f"The pages of {store.folder} have not all been judged since its topic or model changed. "
            f"Finish that with: truffler topic -c {store.folder}"
        )
    return FocusJournal(store, _extractor(store))


def _extractor(store: Store) -> "FeatureExtractor":
    from truffler.ingest.scoring import extractor_of

    if (topic := store.topic) is None:
        raise TrufflerError(f"{store.folder} has no topic. Give it one with `truffler topic`.")
    return extractor_of(store, topic)
