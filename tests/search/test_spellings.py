import pytest

from tests.search.conftest import marked, names, write_records
from truffler import Collection
from truffler.search import index

TEXTS = {
    "pupils": ("fr", "Les élèves de la classe sont très contents de leur œuvre."),
    "year": ("es", "Este año, el año del buen año, fue un año de lluvia."),
    "anatomy": ("es", "El tubo digestivo de las aves termina en la cloaca y no en un ano como el de los mamíferos."),
    "polish": ("pl", "Żółw mieszka w mieście Łódź."),
    "viet": ("vi", "Đà Nẵng có nhiều chim."),
    "german": ("de", "Herr Müller wohnt in der Hauptstraße."),
    "turkish": ("tr", "İstanbul kırlangıç yuvası."),
    "greek": ("el", "Η Αθήνα έχει πουλιά."),
    "arabic": ("ar", "عُصْفُور صغير"),
    "hindi": ("hi", "कुल पक्षी"),
    "korean": ("ko", "정원에서 새가 노래합니다."),
    "accented": ("en", "Zürich, Zürich and Zürich."),
    "plain": ("en", "The train from Basel is often late, and it stops in Zurich for a while."),
    "signs": ("en", "A permit costs 5 € under § 12, and the -> operator follows a pointer. 🐦"),
    "computers": ("en", "Our IT staff take vitamin A, as the WHO advises them to do in the darker months."),
    "staff": ("en", "It is staff who take a vitamin, and staff need a vitamin."),
    "powers": ("en", "About 10⁵ terns³ nested in 2019² on 4 km² and drank 1¾ litres of H₂O."),
}


@pytest.fixture(scope="module")
def polyglot(tmp_path_factory):
    folder = tmp_path_factory.mktemp("polyglot")
    records = {id: ("Note", text, {"language": language}) for id, (language, text) in TEXTS.items()}
    with Collection(folder / "collection") as collection:
        collection.add(write_records(folder / "records.jsonl", records), model="none", workers=1)
        yield collection


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        *((query, "pupils") for query in ("eleves", "eleve", "oeuvre", "tres", "ele*", '"les eleves de la"')),
        *((query, "polish") for query in ("zolw", "Lodz", "+zolw +lodz")),
        *((query, "german") for query in ("Muller", "Mueller", "hauptstrasse", '"herr mueller"')),
        *((query, "signs") for query in ("€", "§", '"§"', "->", "🐦")),
        *((query, "powers") for query in ("terns", "2019", "km2", "h2o", '"10^5"', '"1 3/4"', "¾")),
        ('"da nang"', "viet"),
        ("kirlangic", "turkish"),
        ("αθηνα", "greek"),
        ("عصفور", "arabic"),
        ("कल", ""),
        ("새", "korean"),
        ("105", ""),
        ("note -zolw -lang:en lang:pl", ""),
        ("ano", "anatomy year"),
        ("año", "year anatomy"),
        ("zurich", "plain accented"),
        ("Zürich", "accented plain"),
    ],
)
@pytest.mark.parametrize("rank", ["hybrid", "bm25"])
def test_a_query_finds_every_spelling_and_its_own_first(polyglot, query, expected, rank):
    assert names(polyglot.search(query, rank=rank)) == expected.split()


@pytest.mark.parametrize("query", ["IT", "IT staff", "vitamin A", "WHO"])
def test_capitals_make_a_name_of_a_function_word(polyglot, query):
    assert names(polyglot.search(query, rank="bm25"))[0] == "computers"


@pytest.mark.parametrize(("query", "shown"), [("eleve", "élèves"), ("lodz", "Łódź"), ("€", "€"), ("새", "새")])
def test_the_spelling_that_was_found_is_marked(polyglot, query, shown):
    assert marked(polyglot.search(query)[0]) == [shown]


def test_an_index_of_another_layout_is_built_anew(own, monkeypatch):
    stale = own.folder / "index" / "left-by-the-old-layout"
    stale.touch()
    monkeypatch.setattr(index, "_VERSION", index._VERSION + 1)
    assert names(own.search("zugvogel")) == ["de"]
    assert not stale.exists()
