import pytest

from truffler.ontology.loading import default_ontology
from truffler.ontology.names import singular
from truffler.ontology.outline import read_outline
from truffler.ontology.topic_expansion import MAX_CONTRAST, MAX_EXPANSION, relation, steer
from truffler.types.concept import Concept, Ontology, Wording
from truffler.types.errors import UsageError

GENERAL = default_ontology()
SMALL = Ontology(
    read_outline("""
    Animals
      Birds | Aves
        see also: Feathers
        Owls
          Barn owls
      Insects
        Cricket
        Ants
    Sport
      Cricket
    Materials
      Feathers
    """)
)


@pytest.fixture(params=["model", "words"])
def either(request, encoder):
    return encoder if request.param == "model" else None


def labels(steering, ontology=GENERAL):
    return [ontology[iri].label for iri in steering.concepts]


def test_a_topic_gains_synonyms_narrower_and_related_concepts_and_its_siblings_as_contrast(either):
    steering = steer(SMALL, "the Bird", either)
    assert steering.expansion == (("Aves", 1.0), ("Owls", 0.7), ("Barn owls", 0.49), ("Feathers", 0.3))
    assert (steering.contrast, steering.senses) == (("Insects",), ())


@pytest.mark.parametrize(
    ("topic", "meant"),
    [
        ("book a show", ["Reservations"]),
        ("a book to read", ["Books"]),
        ("cricket match", ["Cricket"]),
        ("matchmaking", ["Dating"]),
        ("jumping crickets", ["Grasshoppers"]),
        ("tennis court", ["Tennis"]),
        ("food bank", []),
        ("birds and insects", ["Birds", "Insects"]),
        ("coral reefs", ["Marine biology"]),
        ("IT", ["Computing and information"]),
        ("xyzzy", []),
    ],
)
def test_senses_stay_apart(either, topic, meant):
    assert labels(steer(GENERAL, topic, either)) == meant


def test_a_word_goes_with_its_plural_and_with_no_other():
    pairs = ("city cities", "movie movies", "virus viruses", "house houses", "class classes", "volcano volcanoes")
    assert all(len({*map(singular, pair.split())}) == 1 for pair in pairs)
    assert all(len({*map(singular, pair.split())}) == 2 for pair in ("animal animation", "new news", "organ organic"))


def test_an_ambiguous_topic_lists_its_senses(either):
    steering = steer(SMALL, "cricket", either)
    assert [*map(str, steering.senses)] == ["1. Animals > Insects > Cricket", "2. Sport > Cricket"]
    assert len(steering.concepts) == 2
    assert not any(sense.chosen for sense in steering.senses)


@pytest.mark.parametrize("choice", ["2", "sports", "Sport > Cricket"])
def test_a_sense_is_picked_by_number_or_by_place(choice):
    steering = steer(SMALL, "cricket", None, choice)
    assert [SMALL.path(iri) for iri in steering.concepts] == [("Sport", "Cricket")]
    assert steering.expansion == (("cricket Sport", 1.0),)
    assert steering.contrast == ("Insects",)


@pytest.mark.parametrize("choice", ["3", "cricket", ""])
def test_a_choice_that_picks_no_one_sense_lists_them(choice):
    with pytest.raises(UsageError, match=r"2\. Sport > Cricket"):
        steer(SMALL, "cricket", None, choice)


def test_an_ambiguous_name_does_not_widen_a_topic():
    assert steer(SMALL, "insects", None).expansion == (("Ants", 0.7),)


def test_a_narrow_topic_is_not_widened_to_all_of_its_concept(either):
    steering = steer(GENERAL, "flightless birds", either)
    assert labels(steering) == ["Birds"]
    assert all(weight < 0.4 for _, weight in steering.expansion)


def test_a_topic_is_widened_in_its_own_language():
    birds = Concept("b", (Wording("Birds", "en"), Wording("Oiseaux", "fr")))
    owls = Concept("o", (Wording("Owls", "en"), Wording("Hiboux", "fr-CA")), broader=("b",))
    assert steer(Ontology([birds, owls]), "les oiseaux", None).expansion == (("Hiboux", 0.7),)


def test_the_phrases_are_bounded_in_a_large_vocabulary():
    lines = [f"Field{n}\n" + "".join(f"  Topic{n}x{m}\n" for m in range(64)) for n in range(64)]
    steering = steer(Ontology(read_outline("".join(lines))), "field7", None)
    assert (len(steering.expansion), len(steering.contrast)) == (MAX_EXPANSION, MAX_CONTRAST)


@pytest.mark.parametrize(
    ("filed", "expected"),
    [
        ("Birds", "on"),
        ("Barn owls", "narrower"),
        ("Animals", "broader"),
        ("Feathers", "related"),
        ("Ants", "related"),
        ("Sport", None),
        ("Animals,Owls", "narrower"),
    ],
)
def test_a_document_stands_to_the_topic_by_its_nearest_concept(filed, expected):
    own = [SMALL.find(name)[0].iri for name in filed.split(",")]
    assert relation(SMALL, [SMALL.find("Birds")[0].iri, "gone"], [*own, "a trained label"]) == expected
