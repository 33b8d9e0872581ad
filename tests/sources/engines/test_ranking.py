from truffler.model.topic import Topic
from truffler.sources import gauge
from truffler.sources.engines.engine import Result
from truffler.sources.engines.queries import Sample, next_query, spellings
from truffler.sources.engines.ranking import rank
from truffler.sources.gauge import Gauge

RESULTS = [
    Result("tax", "Filing your tax return", "Deadlines and forms for the self-employed."),
    Result("car", "Jaguar cars", "The new saloon has a V8 engine and leather seats."),
    Result("cat", "Jaguars in the wild", "The largest cat of the Americas hunts in the rainforest."),
]


def order(topic, encoder):
    return [one.result.url for one in rank(RESULTS, Gauge(topic, encoder))]


def test_results_are_ranked_by_meaning_and_far_ones_dropped(encoder):
    assert order(Topic("big predators of the jungle"), encoder)[0] == "cat"
    assert sorted(order(Topic("jaguars"), encoder)) == ["car", "cat"]


def test_what_the_topic_is_not_is_dropped(encoder):
    assert order(Topic("jaguars", unwanted=("cars",)), encoder) == ["cat"]
    assert order(Topic("jaguars", unwanted=("cars",)), None) == ["cat"]


def test_with_no_model_the_ontology_s_words_count():
    assert order(Topic("felines"), None) == []
    assert order(Topic("felines", expansion=(("cat", 0.9),)), None) == ["cat"]


def test_new_queries_use_words_of_the_finds_and_never_repeat():
    texts = {"owls hunt page": 1, "owls hunt mice page": 1, "ducks swim page": 1, "ducks swim ponds page": 1}
    texts |= {f"tax page {word}": 0 for word in ("forms", "rates", "law", "year")}
    samples = [Sample(spellings(text, "en"), relevance) for text, relevance in texts.items()]
    topic, asked = Topic("birds", vetoed=("page",)), []
    while query := next_query(Gauge(topic, None), samples, asked):
        asked.append(query)
    assert sorted(sorted(query.split()) for query in asked) == [["birds", "ducks", "swim"], ["birds", "hunt", "owls"]]


def test_of_many_texts_only_the_likeliest_are_read(encoder, monkeypatch):
    monkeypatch.setattr(gauge, "_MOST_READ", 1)
    cosines = Gauge(Topic("wild cats"), encoder).cosines([*(result.description for result in RESULTS), ""])
    assert cosines.nonzero()[0].tolist() == [2]
