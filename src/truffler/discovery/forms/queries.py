"""Chooses the next query for a search endpoint greedily, by the new relevant results expected of a request."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from truffler.discovery.forms.endpoint import FormQuery, FormRequest, SearchEndpoint
from truffler.discovery.forms.found_pages import FoundPages
from truffler.discovery.forms.linear_models import Features, log_odds, weigh
from truffler.discovery.forms.result_scorer import ResultScorer
from truffler.discovery.forms.term_stats import Floats, TermStats
from truffler.focus.topic.similarity import TopicSimilarity
from truffler.language.words import stop_words, words

SURE = 50.0
"""The finds expected of the user's own queries, which therefore go first."""

_CANDIDATES = 150
_LONGEST_QUERY = 8
# How fast the record of a way of asking fades, with each request. Finds thin out, so old ones flatter.
_DECAY = 0.85
# An option that names something unwanted comes after all others.
_UNWANTED_OPTION = 0.05


@dataclass(slots=True)
class SentQuery:
    """One request for a page of results."""

    id: int
    query: FormQuery
    expected: float
    """The model's own figure, before the endpoint's record was taken into account."""
    pages: int = 0
    """How many came before it for the same query."""
    seen: int = 0
    """The results on those."""
    results: int = 0
    next: FormRequest | None = None
    """The next page, until it is asked for."""
    is_old: bool = False
    """So long ago that the site may have more by now."""


@dataclass(slots=True)
class QueryHistory:
    site: int
    asked: list[SentQuery] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class NextQuery:
    query: FormQuery
    finds: float
    expected: float
    after: SentQuery | None = None
    """The page that it follows. None for a new query."""

    @property
    def worth(self) -> float:
        """Finds a request, counting those that fetch the records. It compares with the chance of a link."""
        return self.finds / (1 + 1.3 * self.finds) if self.finds < SURE else 1.0


class YieldEstimator:
    """Predicts each query's new finds by a Poisson regression, and corrects that by the endpoint's record."""

    def __init__(
        self,
        similarity: TopicSimilarity,
        widened: Sequence[str],
        given: Sequence[str],
        parts: tuple[TermStats, FoundPages, ResultScorer],
    ) -> None:
        """`widened` are words and phrases that go with the topic, and `given` the user's own queries."""
        self._similarity, topic = similarity, similarity.query.text
        self._term_stats, self._found_pages, self._titles = parts
        self._given = [FormQuery(text) for text in given]
        own = [word for word in words(topic) if word not in stop_words("en") | stop_words(self._term_stats.language)]
        self._topic = " ".join(topic.split() if len(own) <= _LONGEST_QUERY else own[:_LONGEST_QUERY])
        self._own = list(dict.fromkeys([self._topic, *own[:_LONGEST_QUERY]]))
        self._widened = list(widened)
        self._keys: dict[str, tuple[int, ...]] = {}
        self.histories: dict[int, QueryHistory] = {}

    def best(self, id: int, endpoint: SearchEndpoint) -> NextQuery | None:
        history = self.histories[id]
        tried = {asked.query for asked in history.asked}
        if endpoint.takes_words and (given := self.given(history)):
            return NextQuery(given, SURE, 1.0)
        moves = [*self._next_pages(history), *self._choices(history, endpoint, tried), *self._repeats(history)]
        if endpoint.takes_words and (texts := self.untried(history)):
            expected = np.exp(weigh("query" + self._titles.model, self.features(texts, history)))
            at = int(expected.argmax())
            record = self._record([a for a in history.asked if not a.pages and not a.query.field])
            # The topic's own words come first: there is nothing better to go by, and every user expects it.
            floor = 3.0 if texts[at] == self._topic and not tried else 0.0
            moves.append(NextQuery(FormQuery(texts[at]), max(floor, float(expected[at]) * record), float(expected[at])))
        return max(moves, key=lambda move: move.finds, default=None)

    def given(self, history: QueryHistory) -> FormQuery | None:
        """The first of the user's queries that is still to be asked."""
        done = {asked.query for asked in history.asked if not asked.is_old}
        return next((query for query in self._given if query not in done), None)

    def finds(self, history: QueryHistory) -> float:
        return sum(self._titles.finds(asked.id)[0] for asked in history.asked)

    def untried(self, history: QueryHistory) -> list[str]:
        """Candidate queries, without those that differ from a tried one only in their endings."""
        taken = {self._key(asked.query.words) for asked in history.asked if not asked.query.field}
        if self._key(self._topic) not in taken:
            return [self._topic]
        paid = [text for text, (finds, _) in self._elsewhere(history).items() if finds >= 1]
        texts = []
        for text in (*self._own, *paid, *self._term_stats.candidates(_CANDIDATES + len(taken)), *self._widened):
            if (key := self._key(text)) and key not in taken and not self._similarity.query.uses_unwanted(text):
                taken.add(key)
                texts.append(text)
        return texts

    def features(self, texts: Sequence[str], history: QueryHistory) -> Features:
        term_stats, site = self._term_stats, history.site
        keys = [self._key(text) or (0,) for text in texts]
        slots = np.array([min(key, key=term_stats.pages_with.__getitem__) for key in keys], np.int32)
        prominence, here = term_stats.prominence(slots, site)
        found, found_here = term_stats.found(), term_stats.found(site)
        on, every = np.maximum(term_stats.on_topic[slots], 0), term_stats.pages_with[slots]
        usual = (found + 0.5) / (len(term_stats) + 2)
        elsewhere = self._elsewhere(history)
        finds, times = np.array([elsewhere.get(text, (0, 0)) for text in texts], np.float32).T
        vectors = self._found_pages.embed(texts)
        return {
            "prominence": np.log(prominence + 0.1),
            "prominence elsewhere": np.log1p(np.maximum(prominence - here, 0)),
            "prominence here": np.log1p(here),
            "spread": np.log1p(on),
            "off topic": np.log1p(np.maximum(every - on, 0)),
            "purity": log_odds((on + 2 * usual) / (every + 2)) - log_odds(np.array(usual)),
            "found": np.full(len(texts), np.log1p(found)),
            "found here": np.full(len(texts), np.log1p(found_here)),
            "asked here": np.full(len(texts), np.log1p(len(history.asked))),
            "topic": self._similarity.of_vectors(vectors),
            "finds": vectors @ self._found_pages.centroid(),
            "paid elsewhere": np.log1p(finds / np.maximum(times, 1)),
            "tried elsewhere": np.minimum(times, 1),
            "own": np.array([text in self._own for text in texts], np.float32),
        }

    def _elsewhere(self, history: QueryHistory) -> dict[str, tuple[float, int]]:
        """For words that other endpoints were asked: the new finds on the first pages, and how many endpoints."""
        records: defaultdict[str, tuple[float, int]] = defaultdict(lambda: (0.0, 0))
        for other in self.histories.values():
            for asked in other.asked if other is not history else ():
                if asked.query.words and not asked.query.field and not asked.pages:
                    finds, times = records[asked.query.words]
                    records[asked.query.words] = finds + self._titles.finds(asked.id)[0], times + 1
        return records

    def _next_pages(self, history: QueryHistory) -> Iterator[NextQuery]:
        for last in history.asked:
            if last.next is None:
                continue
            new, every = self._titles.finds(last.id)
            if last.query.words:
                # A ranked list gets poorer as it goes, and a page that brought nothing new may still be near some.
                finds = 0.55 * new + 0.06 * every
            else:
                pages = [asked for asked in history.asked if asked.query == last.query]
                fellows = [asked for asked in history.asked if asked.query.field == last.query.field]
                finds = self._mean(pages, self._mean(fellows, 1.0, 1), 2)
            yield NextQuery(last.query, finds, finds, last)

    def _repeats(self, history: QueryHistory) -> Iterator[NextQuery]:
        """Queries that paid long ago."""
        latest = {asked.query: asked for asked in history.asked if not asked.pages}
        for asked in latest.values():
            if asked.is_old and (finds := 0.1 * self._titles.finds(asked.id)[1]):
                yield NextQuery(asked.query, finds, finds)

    def _choices(self, history: QueryHistory, endpoint: SearchEndpoint, tried: set[FormQuery]) -> Iterator[NextQuery]:
        """The best choice of each menu: alone, and with the topic's words, which some forms insist on."""
        menus: defaultdict[tuple[str, str], list[FormQuery]] = defaultdict(list)
        for choice in endpoint.choices:
            for typed in ("", self._topic) if endpoint.takes_words else ("",):
                menus[choice.field, typed].append(choice._replace(words=typed))
        for (name, typed), choices in menus.items():
            expected = self._option_yields(choices) * (0.4 if endpoint.takes_words else 1.0)
            left = np.array([choice not in tried for choice in choices])
            if left.any():
                at = int(np.argmax(expected * left))
                asked = [a for a in history.asked if (a.query.field, a.query.words, a.pages) == (name, typed, 0)]
                # A menu that splits records by something other than the topic has its finds scattered thinly.
                record = self._record(asked, 0.97, 1.5 if endpoint.takes_words else 3.0)
                yield NextQuery(choices[at], float(expected[at]) * record, float(expected[at]))

    def _option_yields(self, choices: list[FormQuery]) -> Floats:
        """The finds expected of each option of a menu. One that names the topic leaves less for the others."""
        labels = [choice.label if len(choice.label) > 2 else "" for choice in choices]
        own = {slot for text in self._own for slot in self._key(text)}
        named = np.array([bool(own.intersection(self._key(label))) for label in labels])
        matches = np.array([self._similarity.keywords.best_match(label) for label in labels])
        cosines = self._similarity.of_vectors(self._found_pages.embed(labels))
        fit = np.maximum(cosines, np.clip(matches + named, 0, 0.6)) * np.array(labels, bool) * (matches >= 0)
        finds = 1.5 * np.exp(5 * (np.maximum(fit, 0.25) - 0.25 - max(fit.max() - 0.4, 0) / 2))
        return np.asarray(finds * np.where(matches < 0, _UNWANTED_OPTION, 1), np.float32)

    def _record(self, asked: list[SentQuery], decay: float = _DECAY, patience: float = 2.0) -> float:
        """What these requests brought, over what was expected of them."""
        weights = decay ** np.arange(len(asked))[::-1]
        found = weights @ np.array([self._titles.finds(each.id)[0] for each in asked])
        # An empty reply also says that the endpoint may be a poor one, or none.
        expected = weights @ np.array([each.expected + 0.5 * (not each.results) for each in asked])
        # The benefit of the doubt shrinks with what is expected, or it would outweigh a long run of small misses.
        patience *= min(1.0, expected / weights.sum()) if asked else 1.0
        return float((found + patience) / (expected + patience))

    def _mean(self, asked: list[SentQuery], prior: float, doubt: float) -> float:
        """The new finds of a page, the latest counting most."""
        weights = 0.9 ** np.arange(len(asked))[::-1]
        found = weights @ np.array([self._titles.finds(each.id)[0] for each in asked])
        return float((found + doubt * prior) / (weights.sum() + doubt))

    def _key(self, text: str) -> tuple[int, ...]:
        if text not in self._keys:
            self._keys[text] = tuple(sorted(self._term_stats.slots_of(text)[0].tolist()))
        return self._keys[text]
