import pytest

from truffler import TrufflerError
from truffler.types.concept import Concept, Ontology, Wording


def tree(collection):
    return [" " * branch.depth + branch.label for branch in collection.ontology.tree()]


@pytest.fixture
def ontology(collection):
    for label, *broader in ["Animals"], ["Birds", "Animals"], ["Owls", "birds"], ["Plants"]:
        collection.ontology.add_concept(label, broader=broader)
    return collection.ontology


def test_a_concept_keeps_its_iri_through_changes_and_a_namesake_gets_another(collection, ontology):
    [before] = ontology.get().find("Birds")
    ontology.change_concept("Birds", label="Aves", broader=[], synonyms=["fowl"], definition="Feathered.")
    ontology.add_concept("Birds", broader=["Animals"])
    after = ontology.get()[before.iri]
    assert (after.names, after.definition) == (("Aves", "fowl"), "Feathered.")
    assert tree(collection) == ["Animals", " Birds", "Aves", " Owls", "Plants"]


def test_narrower_concepts_move_up_and_the_last_removal_leaves_no_ontology(collection, ontology):
    ontology.remove_concept("Birds")
    assert tree(collection) == ["Animals", " Owls", "Plants"]
    for label in "Animals", "Owls", "Plants":
        ontology.remove_concept(label)
    assert ontology.get() is None


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"broader": ["Owls"]}, "under itself"),
        ({"broader": ["Fish"]}, "no concept"),
        ({"label": " "}, "A label"),
        ({"label": "plants", "broader": []}, "already"),
    ],
)
def test_a_wrong_edit_changes_nothing(collection, ontology, change, message):
    with pytest.raises(TrufflerError, match=message):
        ontology.change_concept("Birds", **change)
    assert tree(collection) == ["Animals", " Birds", "  Owls", "Plants"]


def test_an_edit_keeps_the_labels_of_other_languages_and_hidden_ones_hidden(collection):
    labels = [("Jazz", "en"), ("Jazz", "fr"), ("Swing", "de"), ("Swing", "en", "alternative"), ("Jass", "en", "hidden")]
    labels = tuple(Wording(*label) for label in labels)
    collection.ontology.add(Ontology([Concept("urn:x:jazz", labels)]))
    collection.ontology.change_concept("Jazz", definition="Music.", synonyms=["Swing", "Jass", "Bop", "Bop "])
    assert collection.ontology.get()["urn:x:jazz"].labels == (*labels, Wording("Bop", "en", "alternative"))
