import random
from pathlib import Path

import pytest

from truffler.focus.topic.query import TopicQuery
from truffler.focus.topic.reading import read_topic
from truffler.types.topic import Topic

LINES = Path(__file__).with_name("readings.txt").read_text(encoding="utf-8").splitlines()
CASES = [line.split(" => ") for line in LINES if line and not line.startswith("#")]


def test_topics_are_read_as_people_mean_them():
    misread = []
    for typed, *expected in CASES:
        reading = read_topic(typed)
        got = [reading.wanted, "; ".join(reading.excluded)]
        if got != [*(expected or [typed]), ""][:2]:
            misread.append(" => ".join([typed, *got]))
    assert not misread, "\n".join(misread)


@pytest.mark.parametrize(
    ("typed", "kind", "theme"),
    [
        ("I want biographies of composers, not operas", "biographies", "composers"),
        ("individual comets", "individual", "comets"),
        ("How can I prune roses?", "instructions", "prune roses"),
        ("Studien über Schlaf", "research", "Schlaf"),
        ("newspapers of Peru", "", "newspapers of Peru"),
    ],
)
def test_the_kind_of_page_is_told_from_its_theme(typed, kind, theme):
    reading = read_topic(typed)
    assert (reading.kind, reading.theme) == (kind, theme)


def test_the_query_joins_read_exclusions_to_given_ones_unless_the_topic_is_literal():
    query = TopicQuery(Topic("pages about owls, not toys", unwanted=("logos",)))
    assert (query.text, query.unwanted) == ("owls", ("toys", "logos"))
    query = TopicQuery(Topic("love, not war", literal=True))
    assert (query.text, query.unwanted) == ("love, not war", ())


def test_any_mixture_of_words_leaves_something_wanted():
    rng = random.Random(0)
    pieces = [word for case in CASES for word in case[0].split()] + list('()",.;-:、。\U000f0000') * 20
    for _ in range(1500):
        typed = "x " * rng.randrange(2) + rng.choice([" ", " ", ""]).join(rng.choices(pieces, k=rng.randrange(1, 12)))
        reading = read_topic(typed)
        assert reading.wanted == typed or any(map(str.isalnum, reading.wanted)), typed
        assert all(reading.excluded), typed
