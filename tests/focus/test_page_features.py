import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.focus.pages import BIRDS
from truffler.focus.features.extractor import FeatureExtractor
from truffler.focus.features.page import PAGE_SCALARS, PageFeatures
from truffler.ingest.parse import has_time_for_care
from truffler.types.errors import TrufflerError
from truffler.types.policy import Policy
from truffler.types.reading import Link, Reading
from truffler.types.topic import Topic


@pytest.fixture(scope="module", params=["meaning", "words"])
def extractor(request, encoder):
    return FeatureExtractor(Topic("birds"), encoder if request.param == "meaning" else None)


def extract(extractor, count):
    links = [Link(f"http://site.test/{n}", f"bird {n}", "some words around") for n in range(count)]
    return extractor.extract("http://site.test/a/b", Reading("html", BIRDS[0], text=BIRDS[1], links=links))


texts = st.text(st.characters(), max_size=40)


@given(title=texts, text=texts, links=st.lists(st.tuples(texts, texts, texts), max_size=4))
def test_any_page_gives_finite_evidence_that_survives_storage(extractor, title, text, links):
    made = [Link(f"http://site.test/{path}", anchor, context) for path, anchor, context in links]
    features = extractor.extract(f"http://site.test/{title}", Reading("html", title, text=text, links=made))
    assert len(features.links) == len(links)
    assert np.isfinite(features.scalars).all()
    assert np.isfinite(features.links["scalars"]).all()
    assert PageFeatures.from_bytes(features.to_bytes()).to_bytes() == features.to_bytes()


def test_features_are_small(extractor):
    bare, linked = (len(extract(extractor, count).to_bytes()) for count in (0, 100))
    assert bare < 700
    assert linked - bare <= 100 * 44


def test_only_keeps_the_chosen_links_in_the_chosen_order(extractor):
    features = extract(extractor, 5)
    assert features.only([3, 1]).links.tobytes() == features.links[3].tobytes() + features.links[1].tobytes()
    assert len(features.only([]).links) == 0
    assert features.only([]).title == "Birds"


def test_links_from_no_page_survive_storage(extractor):
    for links in ([], [Link("http://site.test/owls")]):
        assert len(PageFeatures.from_bytes(extractor.extract_links(links).to_bytes()).links) == len(links)


@pytest.mark.parametrize("damage", [lambda d: b"", lambda d: d[:50], lambda d: d[:-1], lambda d: b"\x63" + d[1:]])
def test_damaged_bytes_are_refused(extractor, damage):
    with pytest.raises(TrufflerError, match="damaged"):
        PageFeatures.from_bytes(damage(extract(extractor, 2).to_bytes()))


def test_features_do_not_depend_on_what_a_worker_has_read_before(encoder):
    fresh, busy = (FeatureExtractor(Topic("birds"), encoder) for _ in range(2))
    links = [Link(f"http://site.test/{n}", f"great spotted bird {n}") for n in range(60)]
    for start in (30, 10):
        busy.extract("http://site.test/", Reading("html", "Other", text=BIRDS[1], links=links[start:]))
    page = Reading("html", BIRDS[0], text=BIRDS[1], links=links)
    assert busy.extract("http://site.test/a", page).to_bytes() == fresh.extract("http://site.test/a", page).to_bytes()


def test_the_features_of_the_first_release_are_read_as_a_quick_reading():
    link = struct.pack("<6i2H6e?", 9, 8, 0, 0, 0, 0, 3, 4, 1.5, 2, 0.5, 0, 0, -1, True)
    stored = struct.pack("<BBHH7e2b", 1, 7, 2, 8, 4, 1, 0.5, 1, 0, 0, 0.25, 7, -7) + b"Owls\0a\0b" + link
    features = PageFeatures.from_bytes(stored)
    scalars = dict(zip(PAGE_SCALARS, features.scalars.tolist(), strict=True))
    assert (scalars["margin"], scalars["ruled out"], scalars["careful"]) == (4, 0.25, 0)
    assert (features.title, features.patterns, features.vector.tolist()) == ("Owls", ("a", "b"), [7, -7])
    assert features.links["scalars"].tolist() == [[1.5, 2, 0.5, 0, 0, -1, 0]]
    assert features.links["label"][0, :2].tolist() == [9, 8]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({}, True), ({"delay": 0, "max_pages": 300}, True), ({"delay": 0}, False), ({"max_pages": 100_000}, False)],
)
def test_the_transformer_reads_unless_a_crawl_is_fast_and_large(settings, expected):
    assert has_time_for_care(Policy(**settings)) == expected
