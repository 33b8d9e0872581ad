import pytest

from tests.focus.conftest import Session
from truffler.language.encoder import load_encoder
from truffler.language.models import MULTILINGUAL_MODEL

BIRDS = [
    ("Amsel", "Die Amsel ist ein Singvogel mit schwarzem Gefieder. Sie baut ihr Nest in Hecken."),
    ("スズメ", "スズメは茶色い羽を持つ小さな鳥です。群れで種子を食べ、軒下に巣を作ります。"),
    ("Heron", "Herons are wading birds with long legs. They spear fish with their bills."),
]
OTHERS = [
    ("Wolf", "Der Wolf ist ein Raubtier mit grauem Fell. Er jagt im Rudel Hirsche und lebt in Wäldern."),
    ("蒸気機関車", "蒸気機関車は石炭を燃やして水を沸かし、線路の上で列車を引きます。"),
    ("Sourdough", "Sourdough is bread raised by wild yeast. The dough rests overnight before baking."),
]


@pytest.mark.slow  # The multilingual table of token vectors has to be built first.
@pytest.mark.timeout(900)
@pytest.mark.parametrize("topic", ["Vögel", "鳥類"])
def test_a_topic_in_one_language_keeps_its_pages_in_any(topic):
    session = Session(topic, load_encoder(MULTILINGUAL_MODEL))
    for title, text in BIRDS + OTHERS:
        session.read(title, title, text)
    assert [title for title, _ in BIRDS + OTHERS if session.score(title) >= 0.5] == [title for title, _ in BIRDS]


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_a_word_of_the_topic_counts_in_its_translation():
    session = Session("Netzwerk, Drucken", load_encoder(MULTILINGUAL_MODEL))
    links = {"1": "Configuring the network", "2": "How to print", "3": "Baking bread"}
    assert session.read("", "Contents", "", links, "en").links["mask"].tolist() == [1, 2, 0]
