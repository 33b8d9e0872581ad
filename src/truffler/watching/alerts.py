"""Saved searches, which report only their new matches. It owns the tables `alerts` and `alert_matches`."""

import json
from collections.abc import Iterator

from truffler.search import syntax
from truffler.search.searcher import Searcher
from truffler.store.database import AMONG, Database
from truffler.types import clock
from truffler.types.digest import Alert
from truffler.types.errors import TrufflerError, UsageError, require_text
from truffler.watching.news import MAY_BE_NEWS, Item, best_sentence

MAX_ALERTS = 200


class Alerts:
    """`Collection.alerts`. Iterate over it for the saved searches."""

    def __init__(self, database: Database, search: Searcher) -> None:
        self._database = database
        self._search = search

    def __iter__(self) -> Iterator[Alert]:
        return (Alert(*row) for row in self._database.execute("select * from alerts order by id").fetchall())

    def add(self, query: str) -> Alert:
        """Saves a search, unless it is saved already. What matches now is never reported."""
        require_text(query)
        query = " ".join(query.split())
        if not 0 < len(query) <= syntax.LONGEST_QUERY:
            raise UsageError(f"An alert is a search of 1 to {syntax.LONGEST_QUERY:,} characters, such as kiwi.")
        if not any(syntax.leaves(syntax.parse(query))):
            raise UsageError(f"{query[:80]} has no word and no filter to watch for. Give a search such as kiwi.")
        matches = self._matching(query)
        with self._database.transaction():
            saved = {alert.query: alert for alert in self}
            if query in saved:
                return saved[query]
            if len(saved) >= MAX_ALERTS:
                raise TrufflerError(f"A collection may have {MAX_ALERTS} alerts. Remove one, or join some with OR.")
            now = clock.now()
            alert = Alert(self._database.insert("alerts", query=query, created_at=now), query, now)
            self._note(alert, matches)
        return alert

    def remove(self, name: str | int) -> Alert:
        """Deletes an alert, by its query or its id. Past digests keep its matches."""
        query, alerts = " ".join(str(name).split()), list(self)
        named = [one for one in alerts if one.query == query and isinstance(name, str)]
        for alert in named or [one for one in alerts if str(one.id) == query.removeprefix("#")]:
            self._database.execute("delete from alerts where id = ?", alert.id)
            return alert
        raise TrufflerError(f"There is no alert {query[:80]}. `truffler alert list` shows them.")

    def _matches(self) -> dict[Alert, list[int]]:
        """Call it outside a transaction, since a search may have to bring the index up to date."""
        return {alert: self._matching(alert.query) for alert in self}

    def _take_new(self, matches: dict[Alert, list[int]]) -> Iterator[Item]:
        """Those of `matches` that no digest has named. Call it in the transaction that stores the digest."""
        for alert in filter(matches.__contains__, self):
            leaves = syntax.leaves(syntax.parse(alert.query))
            wanted = " ".join(leaf.text for leaf in leaves if not isinstance(leaf, syntax.Filter))
            for id in self._note(alert, matches[alert]):
                yield Item("matches", id, {"sentence": best_sentence(self._database, id, wanted)}, alert.query)

    def _matching(self, query: str) -> list[int]:
        # By meaning, a search always has some nearest documents, and which they are shifts as the collection grows.
        return self._search.matching(query, rank="bm25")

    def _note(self, alert: Alert, matches: list[int]) -> list[int]:
        """Records the matches, and returns those that are new."""
        return self._database.column(
            f"insert or ignore into alert_matches select id, ? from documents where id {AMONG} and {MAY_BE_NEWS} "
            "returning document",
            *(alert.id, json.dumps(matches)),
        )
