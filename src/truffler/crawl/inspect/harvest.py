"""What a collection keeps, at a glance: its documents without their text, and the URL patterns that they fall under."""

import re
from collections import Counter
from collections.abc import Iterator

from truffler.store.store import Store
from truffler.types.crawl import Entry, Find
from truffler.types.policy import Policy
from truffler.web import url_patterns

_SAMPLE, _PATTERNS = 6, 5
_CRAWLED = "from documents where kept and gone_at is null and address not null"


def entries(store: Store, *, all: bool, kinds: tuple[str, ...]) -> Iterator[Entry]:
    """The best first."""
    wanted = Policy().changed({"kinds": kinds or "all"}).kinds
    query = """
        select id, url, title, kind, score, kept and gone_at is null as is_kept from documents
        where is_kept or ? order by score desc, id
    """
    rows = store.database.execute(query, all).fetchall()
    return (
        Entry(id, url, title, kind, score, bool(kept)) for id, url, title, kind, score, kept in rows if kind in wanted
    )


def sample(store: Store) -> list[Find]:
    """A few crawled pages that are kept, evenly spaced from the best to the worst."""
    ids = store.database.column(f"select id {_CRAWLED} order by score desc, id")
    chosen = dict.fromkeys(ids[step * (len(ids) - 1) // (_SAMPLE - 1)] for step in range(_SAMPLE if ids else 0))
    query = "select url, title, score from documents where id = ?"
    return [Find(*store.database.execute(query, id).fetchone()) for id in chosen]


def main_patterns(store: Store) -> dict[str, int]:
    """The commonest URL patterns of the crawled pages that are kept, written as `--never-keep` takes them."""
    return dict(Counter(map(_pattern, store.database.column(f"select url {_CRAWLED}"))).most_common(_PATTERNS))


def _pattern(url: str) -> str:
    section = url_patterns.section_of(url).partition("://")[2]
    # A section has its parameters sorted and without values, so it would match no URL.
    return re.sub(r"\?[^=]*$", "?*", section).replace("#", "*")
