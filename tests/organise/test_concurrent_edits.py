"""An edit that was confirmed holds, whatever else is under way, and a removed concept is gone everywhere."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.organise.library import best_labels, examples, write
from truffler import Collection
from truffler.organise import ontologies


def labels_in_use(collection):
    return {found.label for document in collection.documents() for found in document.concepts}


def concepts(collection):
    return {concept.label for concept in collection.ontology.get()}


def once(action):
    actions = [action]
    return lambda *_: actions and actions.pop()()


@pytest.mark.parametrize(("merge", "slow_step"), [(True, "map_ontologies"), (False, "load_ontology")])
def test_a_concept_added_while_a_vocabulary_is_taken_in_stays(library, outline, monkeypatch, merge, slow_step):
    library.ontology.add_concept("Earlier")
    step, edit = getattr(ontologies, slow_step), once(lambda: Collection(library.folder).ontology.add_concept("Late"))
    monkeypatch.setattr(ontologies, slow_step, lambda *given: (edit(), step(*given))[1])
    library.ontology.add(outline, merge=merge)
    assert {"Late", "Birds"} <= concepts(library) and ("Earlier" in concepts(library)) == merge


def test_edits_from_many_threads_all_hold(library, outline):
    library.ontology.add(outline)

    def edit(number):
        library.ontology.add_concept(f"Kind {number}")
        library.ontology.change_concept("Birds", synonyms=[f"name {number}"], former_synonyms=["fowl"])

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(edit, range(8)))
    assert {f"Kind {number}" for number in range(8)} <= concepts(library)
    assert sorted(library.ontology.tree("Birds")[0].synonyms) == [f"name {number}" for number in range(8)]


def test_a_concept_removed_while_documents_are_filed_is_not_written_back(library, outline):
    library.ontology.add(outline, progress=once(lambda: Collection(library.folder).ontology.remove_concept("Baking")))
    assert "Baking" not in labels_in_use(library) and "Volcanoes" in labels_in_use(library)


@pytest.mark.parametrize("is_trained", [False, True])
def test_a_removed_concept_leaves_corrected_documents_until_it_returns(library, outline, tmp_path, is_trained):
    library.classify.correct("birds-1", "Baking")
    library.ontology.add(outline)
    library.classify.correct("birds-0", "Baking")
    if is_trained:
        library.classify.train(write(tmp_path / "train.jsonl", examples()))
    library.ontology.remove_concept("Baking")
    library.classify()
    assert "Baking" not in labels_in_use(library)
    assert "Baking" not in library.search("", facets=True).facets["concept"]
    library.ontology.add_concept("Baking")
    library.classify()
    assert best_labels(library)["birds-0"] == best_labels(library)["birds-1"] == "Baking"


def test_a_correction_does_not_outlast_the_ontology_of_its_concept(library, outline):
    library.ontology.add(outline)
    library.classify.correct("birds-0", "Baking")
    library.ontology.remove()
    assert labels_in_use(library) == set()
    library.classify.correct("birds-1", "Baking")
    assert best_labels(library)["birds-1"] == "Baking"


def test_a_relative_iri_does_not_hold_the_folder_of_its_file(collection, tmp_path):
    (tmp_path / "mine.ttl").write_text("<#Owl> a <http://www.w3.org/2002/07/owl#Class> .")
    assert [concept.iri for concept in collection.ontology.read(tmp_path / "mine.ttl")] == [
        "file://upload/mine.ttl#Owl"
    ]
