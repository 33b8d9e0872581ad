from types import SimpleNamespace

import numpy as np
import pytest

from truffler.discovery.forms import result_scorer
from truffler.discovery.forms.endpoint import FormQuery, FormRequest
from truffler.discovery.forms.queries import QueryHistory, SentQuery
from truffler.discovery.forms.query_selector import QuerySelector
from truffler.focus.topic.similarity import TopicSimilarity
from truffler.types.reading import Link
from truffler.types.topic import Topic

BOX = SimpleNamespace(takes_words=True, choices=())


@pytest.fixture
def selector():
    selector = QuerySelector(TopicSimilarity(Topic("birds"), None), (), ())
    selector.chooser.histories = {0: QueryHistory(0), 1: QueryHistory(1)}
    return selector


def answer(selector, endpoint, words, scores, **more):
    """Lists new results that are read at once."""
    first = len(selector.titles.ids)
    ids = list(range(first, first + len(scores)))
    asked = SentQuery(first, FormQuery(words), 1.0, results=len(ids), **more)
    selector.chooser.histories[endpoint].asked.append(asked)
    selector.titles.add(asked.id, ids, [Link("", f"Item {id}") for id in ids], [True] * len(ids), 0)
    selector.rescore(dict(zip(ids, scores, strict=True)))
    selector.titles.review(lambda ids: np.full(len(ids), 0.1))


def test_a_query_that_paid_at_one_door_is_tried_at_the_next(selector):
    answer(selector, 0, "birds", [0])
    answer(selector, 0, "plumage", [1] * 8)
    answer(selector, 0, "harbour", [0] * 8)
    answer(selector, 1, "birds", [0])
    assert selector.chooser.best(1, BOX).query == FormQuery("plumage")


def test_the_pages_that_pay_are_followed_first(selector):
    answer(selector, 0, "birds", [0] * 10, next=FormRequest("poor"))
    answer(selector, 0, "plumage", [1] * 10, next=FormRequest("rich"))
    assert selector.chooser.best(0, BOX).after.next == FormRequest("rich")


@pytest.mark.parametrize("is_old", [True, False])
def test_a_query_that_paid_is_repeated_only_long_after(selector, is_old):
    answer(selector, 0, "birds", [1] * 10, is_old=is_old)
    move = selector.chooser.best(0, BOX)
    assert (move and move.query) == (FormQuery("birds") if is_old else None)


def test_the_option_nearest_the_topic_is_chosen_first(encoder):
    selector = QuerySelector(TopicSimilarity(Topic("birds"), encoder), (), ())
    selector.chooser.histories = {0: QueryHistory(0)}
    choices = [FormQuery("", "subject", str(n), label) for n, label in enumerate(["Tax law", "Ornithology", "Opera"])]
    assert selector.chooser.best(0, SimpleNamespace(takes_words=False, choices=choices)).query.label == "Ornithology"


def test_a_title_that_finds_mention_is_likelier(selector):
    selector.read(100, 0, "Waders", "The dunlin feeds on mud flats.", "en", 1.0)
    selector.read(101, 0, "Loans", "A debenture is a bond.", "en", 0.0)
    selector.titles.add(0, [0, 1], [Link("", "Debenture"), Link("", "Dunlin")], [True, True], None)
    selector.titles.review(lambda ids: np.full(len(ids), 0.1))
    assert selector.titles.chances[1] > 1.5 * selector.titles.chances[0]


def test_letting_go_of_surplus_results_keeps_their_pages_record(selector, monkeypatch):
    monkeypatch.setattr(result_scorer, "MAX_RESULTS", 6)
    answer(selector, 0, "birds", [1, 1, 0.5, 0, 0, 0, 0.25, 1])
    assert len(selector.titles.prune()) == 5
    selector.titles.review(lambda ids: np.full(len(ids), 0.1))
    assert selector.titles.finds(0) == (3.75, 3.75)
