"""Feeds the query selector the pages that were read, and their scores as the focus revises them."""

from truffler.discovery.forms.query_selector import QuerySelector
from truffler.discovery.forms.term_stats import MAX_PAGES
from truffler.discovery.views import BudgetView
from truffler.store.database import Database
from truffler.store.urls import UrlReader

_SCORE = "coalesce(mark, score, 0)"
# Pages off the topic only show which words are common, and a sample does that.
_OTHERS_EVERY = 5


class PageFeedback:
    def __init__(self, database: Database, budget: BudgetView, selector: QuerySelector) -> None:
        self._database = database
        self._addresses = UrlReader(database)
        self._budget = budget
        self._selector = selector
        self._last = 0
        self._rescore_at = 0
        self._listed_as: dict[int, int] = {}
        self.proven: set[int] = set()
        """The hosts of seeds and of finds."""

    def catch_up(self) -> None:
        rows = self._database.execute(
            f"select d.id, address, host, depth, hops, kept, {_SCORE} from documents d "
            "join addresses a on a.id = address where d.id > ? order by d.id",
            self._last,
        ).fetchall()
        titles, chosen = self._selector.titles, []
        for id, address, host, depth, hops, kept, score in rows:
            self._last = id
            if kept or depth == 0:
                self.proven.add(host)
            if hops:
                self._listed_as[address] = self._addresses.path(self._addresses.get(address))[-1 - hops :][0].id
            listed = self._listed_as.get(address, address)
            if kept or listed in titles or id % _OTHERS_EVERY == 0:
                chosen.append((id, listed, host, score))
        for id, listed, host, score in chosen[-MAX_PAGES:]:
            title, text, language = self._database.execute(
                "select title, substr(text, 1, 20000), language from documents join bodies on document = id "
                "where id = ?",
                id,
            ).fetchone()
            self._selector.read(listed, host, title, text, language, score)
        if self._budget.request_number >= self._rescore_at:
            self._rescore_at = self._budget.request_number + max(8, self._budget.request_number // 32)
            self._rescore()

    def _rescore(self) -> None:
        """A result that turned out a dead link, a copy or forbidden counts as no find."""
        lost = self._database.column(
            "select address from listings join addresses on id = address where state != 'queued' "
            "and (state != 'redirected' or (select state from addresses t where t.id = addresses.target) != 'queued')"
        )
        rows = self._database.execute(f"select address, {_SCORE} from documents where address not null").fetchall()
        scores = dict.fromkeys(lost, 0.0) | {self._listed_as.get(address, address): score for address, score in rows}
        self._selector.rescore(scores)
