import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.focus.pages import BIRDS
from truffler.focus.lens import Lens
from truffler.focus.sight import Sight
from truffler.model.errors import TrufflerError
from truffler.model.reading import Link, Reading
from truffler.model.topic import Topic


@pytest.fixture(scope="module", params=["meaning", "words"])
def lens(request, encoder):
    return Lens(Topic("birds"), encoder if request.param == "meaning" else None)


def look(lens, count):
    links = [Link(f"http://site.test/{n}", f"bird {n}", "some words around") for n in range(count)]
    return lens.look("http://site.test/a/b", Reading("html", BIRDS[0], text=BIRDS[1], links=links))


texts = st.text(st.characters(), max_size=40)


@given(title=texts, text=texts, links=st.lists(st.tuples(texts, texts, texts), max_size=4))
def test_any_page_gives_finite_evidence_that_survives_storage(lens, title, text, links):
    made = [Link(f"http://site.test/{path}", anchor, context) for path, anchor, context in links]
    sight = lens.look(f"http://site.test/{title}", Reading("html", title, text=text, links=made))
    assert len(sight.links) == len(links)
    assert np.isfinite(sight.clues).all()
    assert np.isfinite(sight.links["clues"]).all()
    assert Sight.from_bytes(sight.to_bytes()).to_bytes() == sight.to_bytes()


def test_a_sight_is_small(lens):
    bare, linked = (len(look(lens, count).to_bytes()) for count in (0, 100))
    assert bare < 700
    assert linked - bare <= 100 * 42


def test_only_keeps_the_chosen_links_in_the_chosen_order(lens):
    sight = look(lens, 5)
    assert sight.only([3, 1]).links.tobytes() == sight.links[3].tobytes() + sight.links[1].tobytes()
    assert len(sight.only([]).links) == 0
    assert sight.only([]).title == "Birds"


def test_links_from_no_page_survive_storage(lens):
    for links in ([], [Link("http://site.test/owls")]):
        assert len(Sight.from_bytes(lens.glance(links).to_bytes()).links) == len(links)


@pytest.mark.parametrize("damage", [lambda d: b"", lambda d: d[:50], lambda d: d[:-1], lambda d: b"\x63" + d[1:]])
def test_damaged_bytes_are_refused(lens, damage):
    with pytest.raises(TrufflerError, match="damaged"):
        Sight.from_bytes(damage(look(lens, 2).to_bytes()))
