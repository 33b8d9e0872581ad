from truffler.discovery.engines.engine import EngineResult
from truffler.discovery.engines.queries import PageTerms, next_query, spellings
from truffler.discovery.engines.ranking import rank
from truffler.focus.topic import similarity
from truffler.focus.topic.similarity import TopicSimilarity
from truffler.types.topic import Topic

RESULTS = [
    EngineResult("tax", "Filing your tax return", "Deadlines and forms for the self-employed."),
    EngineResult("car", "Jaguar cars", "The new saloon has a V8 engine and leather seats."),
    EngineResult("cat", "Jaguars in the wild", "The largest cat of the Americas hunts in the rainforest."),
]


def order(topic, encoder):
    return [one.result.url for one in rank(RESULTS, TopicSimilarity(topic, encoder))]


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
    samples = [PageTerms(spellings(text, "en"), relevance) for text, relevance in texts.items()]
    topic, asked = Topic("birds", vetoed=("page",)), []
    while query := next_query(TopicSimilarity(topic, None), samples, asked):
        asked.append(query)
    assert sorted(sorted(query.split()) for query in asked) == [["birds", "ducks", "swim"], ["birds", "hunt", "owls"]]


def test_of_many_texts_only_the_likeliest_are_read(encoder, monkeypatch):
    monkeypatch.setattr(similarity, "_MOST_ENCODED", 1)
    cosines = TopicSimilarity(Topic("wild cats"), encoder).cosines([*(result.description for result in RESULTS), ""])
    assert cosines.nonzero()[0].tolist() == [2]
