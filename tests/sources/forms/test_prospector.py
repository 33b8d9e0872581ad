from types import SimpleNamespace

import numpy as np
import pytest

from truffler.model.reading import Link
from truffler.sources.door import Query, Request
from truffler.sources.forms import titles
from truffler.sources.forms.prospector import Prospector
from truffler.sources.forms.queries import Asked, History

BOX = SimpleNamespace(takes_words=True, choices=())


@pytest.fixture
def prospector():
    prospector = Prospector("birds", (), (), None)
    prospector.chooser.histories = {0: History(0), 1: History(1)}
    return prospector


def answer(prospector, door, words, scores, **more):
    """Lists new results that are read at once."""
    first = len(prospector.titles.ids)
    ids = list(range(first, first + len(scores)))
    asked = Asked(first, Query(words), 1.0, results=len(ids), **more)
    prospector.chooser.histories[door].asked.append(asked)
    prospector.titles.add(asked.id, ids, [Link("", f"Item {id}") for id in ids], [True] * len(ids), 0)
    prospector.rescore(dict(zip(ids, scores, strict=True)))
    prospector.titles.review(lambda ids: np.full(len(ids), 0.1))


def test_a_query_that_paid_at_one_door_is_tried_at_the_next(prospector):
    answer(prospector, 0, "birds", [0])
    answer(prospector, 0, "plumage", [1] * 8)
    answer(prospector, 0, "harbour", [0] * 8)
    answer(prospector, 1, "birds", [0])
    assert prospector.chooser.best(1, BOX).query == Query("plumage")


def test_the_pages_that_pay_are_followed_first(prospector):
    answer(prospector, 0, "birds", [0] * 10, next=Request("poor"))
    answer(prospector, 0, "plumage", [1] * 10, next=Request("rich"))
    assert prospector.chooser.best(0, BOX).after.next == Request("rich")


@pytest.mark.parametrize("is_old", [True, False])
def test_a_query_that_paid_is_repeated_only_long_after(prospector, is_old):
    answer(prospector, 0, "birds", [1] * 10, is_old=is_old)
    move = prospector.chooser.best(0, BOX)
    assert (move and move.query) == (Query("birds") if is_old else None)


def test_the_option_nearest_the_topic_is_chosen_first(encoder):
    prospector = Prospector("birds", (), (), encoder)
    prospector.chooser.histories = {0: History(0)}
    choices = [Query("", "subject", str(n), label) for n, label in enumerate(["Tax law", "Ornithology", "Opera"])]
    assert prospector.chooser.best(0, SimpleNamespace(takes_words=False, choices=choices)).query.label == "Ornithology"


def test_a_title_that_finds_mention_is_likelier(prospector):
    prospector.read(100, 0, "Waders", "The dunlin feeds on mud flats.", "en", 1.0)
    prospector.read(101, 0, "Loans", "A debenture is a bond.", "en", 0.0)
    prospector.titles.add(0, [0, 1], [Link("", "Debenture"), Link("", "Dunlin")], [True, True], None)
    prospector.titles.review(lambda ids: np.full(len(ids), 0.1))
    assert prospector.titles.chances[1] > 1.5 * prospector.titles.chances[0]


def test_letting_go_of_surplus_results_keeps_their_pages_record(prospector, monkeypatch):
    monkeypatch.setattr(titles, "MAX_RESULTS", 6)
    answer(prospector, 0, "birds", [1, 1, 0.5, 0, 0, 0, 0.25, 1])
    assert len(prospector.titles.prune()) == 5
    prospector.titles.review(lambda ids: np.full(len(ids), 0.1))
    assert prospector.titles.finds(0) == (3.75, 3.75)
