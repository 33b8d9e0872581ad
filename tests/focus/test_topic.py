"""`--not` and `--example` reach every judge of relevance, with a model and without."""

from types import SimpleNamespace

import pytest

from truffler.devices.distil import distil
from truffler.discovery.bookmarks.relevance import rank_bookmarks
from truffler.discovery.engines.engine import EngineResult
from truffler.discovery.engines.ranking import rank
from truffler.discovery.forms.endpoint import FormQuery
from truffler.discovery.forms.queries import QueryHistory, SentQuery
from truffler.discovery.forms.query_selector import QuerySelector
from truffler.focus.features.extractor import FeatureExtractor
from truffler.focus.topic.similarity import TopicSimilarity
from truffler.services.fit import fits
from truffler.types.reading import Reading
from truffler.types.service import ServiceDescription
from truffler.types.starts import Bookmark
from truffler.types.topic import Topic

CARS = ("Jaguar cars", "Jaguar cars and their engines: the saloon, the coupe and what dealers ask for them.")
ENGINES = ("Saloon engines", "Petrol engines and gearboxes for a saloon or a coupe, with prices from dealers.")
EXAMPLE = "Saloon and coupe. Dealers sell the saloon and the coupe with petrol engines and automatic gearboxes."


def page(topic, encoder, title, text):
    extractor = FeatureExtractor(topic, encoder)
    return extractor.chance_of(
        extractor.extract("http://site.test/a", Reading("html", title, text=text, language="en"))
    )


def device(topic, encoder, title, text):
    return distil(FeatureExtractor(topic, encoder)).odds(title, text)


def engine(topic, encoder, title, text):
    return sum(one.cosine for one in rank([EngineResult("url", title, text)], TopicSimilarity(topic, encoder)))


def bookmark(topic, encoder, title, text):
    saved = Bookmark("http://site.test/a", title, tags=tuple(title.split()), note=text)
    return sum(one.score for one in rank_bookmarks([saved], TopicSimilarity(topic, encoder)))


def selector_for(topic, encoder, widened=()):
    selector = QuerySelector(TopicSimilarity(topic, encoder), widened, ())
    selector.chooser.histories = {0: QueryHistory(0)}
    return selector


def form(topic, encoder, title, text):
    menu = SimpleNamespace(takes_words=False, choices=[FormQuery("", "subject", "1", title)])
    return selector_for(topic, encoder).chooser.best(0, menu).finds


def service(topic, encoder, title, text):
    return float(fits([ServiceDescription("openapi", title, description=text)], topic, encoder))


@pytest.fixture(params=["model", "words"])
def model(request, encoder):
    return encoder if request.param == "model" else None


JUDGES = pytest.mark.parametrize("judge", [page, device, engine, bookmark, form, service])


@JUDGES
def test_what_is_ruled_out_scores_less(judge, model):
    assert judge(Topic("jaguars", unwanted=("cars",)), model, *CARS) < judge(Topic("jaguars"), model, *CARS) - 0.02


@JUDGES
def test_what_is_like_an_example_scores_more(judge, model):
    assert judge(Topic("jaguars", examples=(EXAMPLE,)), model, *ENGINES) > judge(Topic("jaguars"), model, *ENGINES)


def test_what_is_ruled_out_is_never_typed_into_a_form():
    chooser = selector_for(Topic("jaguars", unwanted=("jaguar cars",)), None, ["cars", "rainforest"]).chooser
    assert chooser.untried(QueryHistory(0, [SentQuery(0, FormQuery("jaguars"), 1.0)])) == ["rainforest"]


def test_a_topic_of_technical_words_alone_takes_every_service_that_is_not_ruled_out(model):
    topic = Topic("web services", unwanted=("cars",))
    assert not service(topic, model, *CARS)
    assert service(topic, model, "Tides", "High and low water at each port.")
