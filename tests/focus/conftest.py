import numpy as np
import pytest

from truffler.focus.features.extractor import FeatureExtractor
from truffler.focus.features.page import PageFeatures
from truffler.focus.focus import Focus
from truffler.types.reading import Link, Reading
from truffler.types.topic import Topic


class Session:
    """A focus that is told about pages by their addresses."""

    def __init__(self, topic, encoder, **options):
        self.extractor = FeatureExtractor(Topic(topic) if isinstance(topic, str) else topic, encoder)
        self.focus = Focus(self.extractor, **options)
        self._ids, self._sites = {}, {}

    def id(self, address):
        return self._ids.setdefault(self._url(address), len(self._ids))

    def ids(self, *addresses):
        return np.array([self.id(address) for address in addresses], np.int64)

    def site(self, address):
        return self._sites.setdefault(self._url(address).split("/")[2], len(self._sites))

    def read(self, address, title, text, links=None, language=""):
        """`links` maps addresses to anchors, or to the fields of a Link."""
        made = [Link(self._url(a), **(v if isinstance(v, dict) else {"anchor": v})) for a, v in (links or {}).items()]
        features = self.extractor.extract(
            self._url(address), Reading("html", title, text=text, language=language, links=made)
        )
        urls = [link.url for link in made]
        sites = np.array([self.site(url) for url in urls], np.int64)
        features = PageFeatures.from_bytes(features.to_bytes())
        self.focus.observe(self.id(address), self.site(address), features, self.ids(*urls), sites)
        return features

    def score(self, address):
        return float(self.focus.scores(self.ids(address))[0])

    def priority(self, address):
        return float(self.focus.priorities(self.ids(address))[0])

    def _url(self, address):
        return address if "://" in address else f"http://site.test/{address}"


@pytest.fixture(params=["meaning", "words"])
def any_encoder(request, encoder):
    return encoder if request.param == "meaning" else None


@pytest.fixture
def start(any_encoder):
    """Starts a `Session`, once with the encoder and once without."""
    return lambda topic="birds", **options: Session(topic, any_encoder, **options)


@pytest.fixture
def start_with_meaning(encoder):
    return lambda topic="birds", **options: Session(topic, encoder, **options)


@pytest.fixture
def start_with_words():
    return lambda topic="birds", **options: Session(topic, None, **options)
