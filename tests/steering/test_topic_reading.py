"""The reading of a topic as users meet it: shown, sent to an engine, corrected and stored."""

import pytest

from tests.sites import page
from tests.stand_ins import bird, hit, queries, searxng
from truffler import Collection
from truffler.focus.features.extractor import FeatureExtractor
from truffler.focus.topic.query import TopicQuery
from truffler.language.encoder import load_encoder
from truffler.language.models import DEFAULT_MODEL
from truffler.types.topic import Topic

TYPED = "I am looking for pages about birds, not nocturnal hunters"
FLAGS = ("--delay", 0, "--model", "none", "--workers", 1)


def test_the_reading_is_shown_is_all_that_an_engine_gets_and_can_be_corrected(cli, serve):
    site = serve({f"/b{n}": bird(f"b{n}", "Nocturnal.") for n in range(3)} | {"/tax": page("Tax")}, "127.0.0.2")
    engine = serve(searxng(lambda _: [hit(site.url(f"/b{n}")) for n in range(3)]))
    printed = cli("crawl", TYPED, "--search-engine", engine.url(), *FLAGS)
    assert 'Looking for "birds", not "nocturnal hunters"' in printed.err
    sent = [words for words, _ in queries(engine)]
    assert sent[0] == "birds" and not {"looking", "not", "nocturnal", "hunters"} & set(" ".join(sent).split())

    rows = [" ".join(line.split()) for line in cli("topic").out.splitlines()]
    assert {"Read as birds", "Not nocturnal hunters"} <= set(rows)
    (view,) = cli("topic", "--allow", "Nocturnal hunters", "--json").json
    assert (view["wanted"], view["excluded"]) == ("birds", [])
    (view,) = cli("topic", "--literal", "--json").json
    assert (view["wanted"], view["literal"]) == (TYPED, True)


@pytest.mark.parametrize("literal", [None, True])
def test_a_topic_of_format_1_is_literal_until_it_is_changed_and_a_chosen_one_stays_so(tmp_path, literal):
    with Collection(tmp_path / "c") as collection:
        collection._open(create=True)
        collection.topic.change(TYPED, model="none", literal=literal)
        if literal is None:
            settings = collection._open().database.settings
            settings.topic = {name: value for name, value in settings.topic.items() if name != "literal"}
        assert collection.topic.view().wanted == TYPED
        collection.topic.change(threshold=0.6)
        assert collection.topic.view().wanted == (TYPED if literal else "birds")
        collection.topic.change("owls, not toys")
        assert collection.topic.view().excluded == ["toys"]


def test_no_excluded_word_widens_the_topic():
    topic = Topic("database replication and failover, not SQL syntax")
    assert not {"sql", "syntax", "not"} & set(FeatureExtractor(topic, load_encoder(DEFAULT_MODEL)).words)
    query = TopicQuery(Topic("birds, not owls", expansion=(("Barn owl", 0.8), ("Heron", 0.8))))
    assert [weight for _, weight in query.weighted_phrases("en")] == [0.8, -1]
