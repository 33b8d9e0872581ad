"""The documents that searches and exports leave out, and why."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal
from urllib.parse import unquote

from truffler.store.store import Store
from truffler.types.keeping import PageKind

Cause = Literal["mark", "gone", "rule", "score"]
"""A user's mark; that its page or row no longer exists; a keep rule on its kind or URL; a score under the threshold."""

_QUERY = """
    select id, url, source_id, title, kind, score, mark,
    case when gone_at not null then 'gone' when mark not null then 'mark' when ruling not null then 'rule'
    else 'score' end as cause
    from documents where not kept or gone_at not null order by cause != 'mark', score desc, id desc
"""


@dataclass(frozen=True, slots=True)
class DroppedDocument:
    id: int
    url: str
    source_id: str | None
    title: str
    kind: PageKind
    score: float | None
    mark: bool | None
    cause: Cause


@dataclass(frozen=True, slots=True)
class Dropped:
    documents: list[DroppedDocument]
    """One page of them. Those that users dropped come first, and then the best by score."""
    causes: dict[Cause, int]
    """How many there are on all pages, whichever cause was asked for."""


def dropped(store: Store, words: str, cause: Cause | None, page: slice) -> Dropped:
    """Those that have each of `words` in their title or URL. The index does not hold their text."""
    wanted, causes, documents, place = words.casefold().split(), Counter[Cause](), [], 0
    for row in store.database.execute(_QUERY):
        # The folders above a local file are private, so a search must not be able to probe them.
        name = row["source_id"] if row["url"].startswith("file:///") else unquote(row["url"])
        if all(word in f"{row['title']} {name}".casefold() for word in wanted):
            causes[row["cause"]] += 1
            if cause in (None, row["cause"]):
                if page.start <= place < page.stop:
                    documents.append(
                        DroppedDocument(**{**row, "mark": None if row["mark"] is None else bool(row["mark"])})
                    )
                place += 1
    return Dropped(documents, dict(causes))
