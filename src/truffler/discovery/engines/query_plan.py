"""What to ask the search engine next, and when. What was asked is stored, so that no run asks it again."""

import math
from typing import Any

from truffler.discovery.engines.engine import Engine, EngineQuery
from truffler.discovery.engines.queries import PageTerms, next_query, opening_queries, spellings
from truffler.discovery.views import BudgetView
from truffler.focus.topic.similarity import TopicSimilarity
from truffler.frontier.url_filter import SEED
from truffler.store.database import Database
from truffler.store.journal import unpack
from truffler.types import clock
from truffler.types.policy import Policy
from truffler.web import urls
from truffler.web.guard import literal

# A page of results is followed by the next while this share of it was new and near the topic.
_NEXT_PAGE_PROMISE = 0.3
_PAGES_AT_ONCE = 3
# Searches are spread over this share of the budget, since a query is the better the more the crawl has learned.
_SPREAD = 0.7
_LONGEST_GAP = 30
_SAMPLES = 400
_OPENING_CHARACTERS = 1500


class QueryPlan:
    """The topic and the user's queries first; then further pages of results, and queries made from what was kept.

    It owns the table `engine_searches`.
    """

    def __init__(self, database: Database, policy: Policy, budget: BudgetView, similarity: TopicSimilarity) -> None:
        self._similarity = similarity
        self._policy = policy
        self._budget = budget
        self._database = database
        self._topic = similarity.topic
        self._names = {"engine": policy.search_engine, "topic": self._topic.words}
        self._openings = opening_queries(self._topic, policy.queries)
        self._failed: set[str] = set()
        self._spellings: dict[int, dict[str, str]] = {}
        self._asked_at_request = budget.requests
        self._load()
        seeds = self._database.settings.seeds
        self._has_seeds = bool(seeds) or policy.bookmarks

    @property
    def requests(self) -> int:
        """Those that this budget has spent, before any interruption too."""
        query = "select total(requests) from engine_searches where asked_at >= ?"
        return int(self._database.value(query, self._budget.started_at))

    @property
    def seconds_since_last(self) -> float:
        return clock.seconds_between(self._rows[-1]["asked_at"], clock.now()) if self._rows else math.inf

    @property
    def has_answers(self) -> bool:
        return bool(self._rows)

    def next(self, is_idle: bool, spent: int) -> EngineQuery | None:
        """`spent` is the requests made to the engine so far."""
        # A turn of watching asks the opening queries again, for what is new, and nothing else.
        since = self._budget.started_at if self._budget.is_refresh else ""
        for words in self._openings:
            if (words not in self._last or self._last[words]["asked_at"] < since) and words not in self._failed:
                return EngineQuery(words)
        if self._budget.is_refresh:
            return None
        next_pages = self._next_pages()
        for promise, query in next_pages:
            if query.words in self._openings and query.page < _PAGES_AT_ONCE and promise >= _NEXT_PAGE_PROMISE:
                return query
        if not is_idle and self._budget.requests < self._asked_at_request + self._gap(spent):
            return None
        self._asked_at_request = self._budget.requests
        if next_pages and next_pages[0][0] >= _NEXT_PAGE_PROMISE:
            return next_pages[0][1]
        if is_idle and len(self._rows) > 5 and not any(row["promise"] for row in self._rows[-5:]):
            return None
        if learned := self._new_words():
            return EngineQuery(learned)
        return next_pages[0][1] if next_pages and next_pages[0][0] > 0 and is_idle else None

    def record(self, query: EngineQuery, **columns: Any) -> None:
        self._database.insert("engine_searches", query=query.words, page=query.page, **self._names, **columns)
        self._load()

    def pass_over(self, query: EngineQuery) -> None:
        self._failed.add(query.words)

    def sets_scope(self, query: EngineQuery) -> bool:
        """With no seeds, the first results of what the user asked for take their place."""
        return not self._has_seeds and query.words in self._openings and not query.page

    def within_scope(self, words: str, engine: Engine) -> str:
        """Turns to each of the scope's sites in turn, since results elsewhere would be refused."""
        is_open = self._policy.scope == "web" or (not self._has_seeds and words in self._openings)
        if is_open or not engine.takes_site or "site:" in words:
            return words
        seeds = self._database.column("select url from addresses where via = ? order by id", SEED)
        sites = [site for site in dict.fromkeys(map(urls.site_of, seeds)) if not literal(site)]
        place = [*self._last, words].index(words)
        return f"{words} site:{sites[place % len(sites)]}" if sites else words

    def _load(self) -> None:
        query = "select * from engine_searches where engine = ? and topic = ? order by id"
        self._rows = self._database.execute(query, *self._names.values()).fetchall()
        self._last = {row["query"]: row for row in self._rows}

    def _next_pages(self) -> list[tuple[float, EngineQuery]]:
        """The next page of each query that has one, the most promising first."""
        rows = (row for words, row in self._last.items() if row["has_more"] and words not in self._failed)
        return sorted(((r["promise"], EngineQuery(r["query"], r["page"] + 1, r["seen"])) for r in rows), reverse=True)

    def _gap(self, spent: int) -> float:
        """The pages to request between two searches."""
        limit = self._budget.limit
        left = max(1, self._policy.max_searches - spent)
        return min(_LONGEST_GAP, max(3, (_SPREAD * limit - self._asked_at_request) / left)) if limit else _LONGEST_GAP

    def _new_words(self) -> str | None:
        asked = [*self._last, *self._failed]
        phrases = (
            phrase for phrase, weight in sorted(self._topic.expansion, key=lambda pair: -pair[1]) if weight > 0.5
        )
        unasked = (phrase for phrase in phrases if phrase.casefold() not in map(str.casefold, asked))
        # An ontology's phrases take turns with what the pages teach.
        phrase = next(unasked, None)
        if phrase and len(asked) % 3 == 1:
            return phrase
        return next_query(self._similarity, self._samples(), asked) or phrase

    def _samples(self) -> list[PageTerms]:
        """The latest pages, kept and dropped. The user's own files must never shape what is sent out."""
        given = {id for row in self._rows for id in unpack(row["results"]).tolist()}
        query = "select id, address, coalesce(mark, score, 0) from documents where address not null and kept = ? "
        rows = [r for k in (1, 0) for r in self._database.execute(f"{query} order by id desc limit ?", k, _SAMPLES)]
        self._spellings = {id: self._spellings.get(id) or self._spellings_of(id) for id, _, _ in rows}
        return [PageTerms(self._spellings[id], score, address in given) for id, address, score in rows]

    def _spellings_of(self, document: int) -> dict[str, str]:
        query = "select title, substr(text, 1, ?), language from documents join bodies on document = id where id = ?"
        title, opening, language = self._database.execute(query, _OPENING_CHARACTERS, document).fetchone()
        return spellings(f"{title}\n{opening}", language)
