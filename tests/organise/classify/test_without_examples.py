import shutil
import subprocess
import sys

import numpy as np
import pytest

from tests.organise.library import SUBJECTS, best_labels, record, subject_of, true_labels, write
from truffler.language.encoder import Encoder
from truffler.language.models import DEFAULT_MODEL
from truffler.organise.classify import file_arrivals
from truffler.organise.job_state import JobState
from truffler.types.errors import TrufflerError, UsageError


def test_documents_go_to_the_most_specific_concept_with_the_words_behind_it(any_library, outline):
    any_library.ontology.add(outline)
    result = any_library.classify()
    filed = [document for document in any_library.documents() if document.concepts]
    assert (result.method, result.filed) == ("similarity", len(filed))
    # With no model, a document needs a word of the concept's name.
    named = [
        d for d in any_library.documents() if any_library._open().model != "none" or f" {d.source_id[:4]}" in d.text
    ]
    assert len(named) > 12 and all(document.concepts for document in named)
    for document in filed:
        (assignment,) = document.concepts
        assert assignment.label == subject_of(document)
        assert 0.25 <= assignment.confidence <= 1
        assert assignment.words and set(assignment.words) <= set(SUBJECTS[assignment.label].split())


def test_a_document_may_get_several_concepts_or_none(any_library, outline, tmp_path):
    rows = [
        {"id": "both", "title": "Birds and volcanoes", "text": "Birds on a volcano: volcanoes and their birds."},
        {"id": "none", "title": "Mortgage rates", "text": "Lenders raised the interest on fixed loans last quarter."},
    ]
    any_library.add(write(tmp_path / "more.jsonl", rows), workers=1)
    any_library.ontology.add(outline)
    any_library.classify(threshold=0.01)
    found = {assignment.label for assignment in any_library.document("both").concepts}
    assert found == {"Birds", "Volcanoes"}
    assert any_library.document("none").concepts == []


def test_the_default_ontology_stands_in_and_keeps_senses_apart(cli, tmp_path):
    texts = {
        "show": "Book a show tonight: reserve seats and buy tickets for the musical at the box office.",
        "read": "A book to read this winter, by an author whose publisher sells it in every bookshop.",
        "match": "The cricket match ended when the bowler took the last wicket of the innings.",
        "love": "Matchmaking services find a match for singles who want dating, romance and marriage.",
    }
    cli("add", write(tmp_path / "texts.jsonl", [{"id": id, "text": text} for id, text in texts.items()]), "--workers=1")
    printed = cli("classify", *texts, "--json")
    assert "default ontology" in printed.err
    found = {row["source_id"]: [concept["label"] for concept in row["concepts"]] for row in printed.json}
    assert found["read"][0] == "Books" and found["show"] and "Books" not in found["show"]
    assert found["match"] == ["Cricket"] and "Cricket" not in found["love"]


def test_arrivals_are_filed_once_and_follow_the_topic_and_the_ontology(library, outline, tmp_path):
    store = library._open()
    birds = library.ontology.add(outline).find("Birds")[0].iri
    file_arrivals(store)
    library.add(write(tmp_path / "new.jsonl", [record("Birds", 50) | {"title": "Birds"}]), workers=1)
    assert best_labels(library)["birds-50"] == "Birds"
    position = store.documents.position()
    file_arrivals(store)
    assert store.documents.position() == position

    store.database.settings.topic_concepts = [birds]
    file_arrivals(store)
    assert (library.document("birds-50").relation, library.document("baking-1").relation) == ("on", None)
    assert library.document("birds-50").id in store.documents.changed_since(position)[0]

    outline.write_text("Wild birds\nVolcanoes")
    library.ontology.add(outline)
    file_arrivals(store)
    assert best_labels(library)["birds-50"] == "Wild birds"
    library.ontology.remove()
    file_arrivals(store)
    assert set(best_labels(library).values()) == {None}


def test_the_stages_load_nothing_heavy_while_there_is_nothing_to_do(library):
    script = """
import sys, pathlib
from truffler.organise.classify import file_arrivals
from truffler.organise.job_state import JobState
from truffler.organise.cluster import join_arrivals
from truffler.store.store import Store
store = Store(pathlib.Path(sys.argv[1]))
before = set(sys.modules)
file_arrivals(store), join_arrivals(store)
print(sorted(set(sys.modules) - before), "scipy" in before)
"""
    printed = subprocess.run([sys.executable, "-c", script, library.folder], capture_output=True, text=True, check=True)
    assert printed.stdout == "[] False\n"


def test_a_site_gets_the_narrowest_concept_that_covers_most_of_it(library, outline, cli):
    library.ontology.add(outline)
    labels = true_labels(library)
    for label in SUBJECTS:
        library.classify.correct([name for name in labels if labels[name] == label], label)
    sites = [(site.site, site.label, site.pages, site.share) for site in library.classify().sites]
    assert sites == [("field.example", "Nature", 16, 1), ("kitchen.example", "Baking", 8, 1)]
    assert "kitchen.example  Baking  100% of 8 pages" in cli("classify").out


def test_a_correction_lasts_teaches_and_can_be_taken_back(any_library, outline, cli):
    outline.write_text("Birds\nBaking")
    any_library.ontology.add(outline)
    assert "label of its own" in cli("classify", "volcanoes-0", "--as", "Thesis").err
    cli("classify")
    labels = best_labels(any_library)
    assert any_library.document("volcanoes-0").concepts[0].confidence == 1
    assert sum(labels[f"volcanoes-{n}"] == "Thesis" for n in range(1, 8)) >= 5
    assert not any(label == "Thesis" for name, label in labels.items() if not name.startswith("volcanoes"))
    cli("classify", "volcanoes-0", "--clear")
    assert "Thesis" not in best_labels(any_library).values()


def test_an_ambiguous_label_has_to_be_spelt_out(library, outline):
    library.ontology.add(outline)
    classifier = library.classify
    with pytest.raises(UsageError, match="Leisure > Sports > Cricket"):
        classifier.correct("birds-0", "cricket")
    (document,) = classifier.correct("birds-0", ["animals > cricket", "FOWL"])
    assert [a.label for a in document.concepts] == ["Cricket", "Birds"]
    assert "insects" in document.concepts[0].concept


def test_a_refused_choice_changes_nothing(library, outline):
    library.ontology.add(outline)
    with pytest.raises(TrufflerError, match="needs examples"):
        library.classify(method="svm", threshold=0.9)
    with pytest.raises(UsageError, match="from 0 to 1"):
        library.classify(threshold=float("nan"))
    result = library.classify()
    assert (result.method, result.threshold) == ("similarity", None)


def test_a_lone_correction_does_not_spread_to_documents_that_only_mention_its_label(library, tmp_path):
    row = {"id": "aside", "text": " ".join(record("Baking", n)["text"] for n in range(50, 54)) + " History."}
    library.add(write(tmp_path / "more.jsonl", [row]), workers=1)
    library.classify.correct("birds-0", "History")
    assert all(name.startswith("birds") for name, label in best_labels(library).items() if label)


def test_an_edit_encodes_only_the_concepts_that_it_changes_and_fits_as_from_nothing(
    shelves, collection, outline, monkeypatch
):
    shutil.copytree(shelves(DEFAULT_MODEL), collection.folder)
    collection.ontology.add(outline)
    read, encode = [], Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda self, texts, n: read.append(texts[-1]) or encode(self, texts, n))
    collection.ontology.change_concept("Insects", label="Bugs")
    collection.classify()
    assert sorted(read) == ["Category: Bugs (Animals)", "Category: Cricket (Bugs)"]

    ledger = JobState(collection._open(), "classify")
    edited = ledger.arrays()
    ledger.drop()
    read.clear()
    collection.classify()
    assert len(read) == 10
    np.testing.assert_equal(edited, ledger.arrays())


def test_corrections_draw_only_their_like_among_documents_on_one_subject(collection, tmp_path):
    kinds = {
        "Doves": ("Wood pigeon", "Stock dove", "Turtle dove", "Rock pigeon"),
        "Birds of prey": ("Goshawk", "Golden eagle", "Peregrine falcon", "Red-tailed hawk"),
        "Owls": ("Barn owl", "Tawny owl", "Snowy owl", "Little owl"),
        "Waterfowl": ("Tufted duck", "Greylag goose", "Mute swan", "Mallard duck"),
    }
    text = "The {} is a bird that breeds across Europe. It lays its eggs in spring, and the young fledge in summer."
    truth = {name: kind for kind, names in kinds.items() for name in names}
    rows = [{"id": name, "title": name, "text": text.format(name.lower())} for name in truth]
    collection.add(write(tmp_path / "birds.jsonl", rows), workers=1)
    (outline := tmp_path / "kinds.txt").write_text("\n".join(kinds))
    collection.ontology.add(outline)
    collection.classify.correct(["Wood pigeon", "Stock dove"], "Doves")
    labels = best_labels(collection)
    assert {name for name in truth if labels[name] == "Doves"} == set(kinds["Doves"])
    assert all(labels[name] == truth[name] for name in kinds["Birds of prey"] + kinds["Owls"])


def test_broad_labels_take_their_documents_and_leave_a_stranger(collection, tmp_path):
    texts = {
        "Science": ["Enzymes speed up reactions in living cells.", "A neutron star is the core of a collapsed star."],
        "History": ["Saladin retook Jerusalem from the crusaders in 1187.", "The Ming dynasty ruled China until 1644."],
        "Sport": ["The striker scored twice in the cup final.", "She won the marathon in record time."],
        None: ["Unsubscribe from this newsletter by clicking the link below."],
    }
    truth = {text: label for label, found in texts.items() for text in found}
    collection.add(write(tmp_path / "texts.jsonl", [{"id": text, "text": text} for text in truth]), workers=1)
    (outline := tmp_path / "labels.txt").write_text("Science\nHistory\nSport")
    collection.ontology.add(outline)
    collection.classify()
    assert best_labels(collection) == truth


def test_a_document_that_fits_no_narrower_concept_stays_at_the_broad_one(collection, tmp_path):
    kinds = {
        "Birds of prey": ("Golden eagle", "Peregrine falcon", "Red-tailed hawk"),
        "Birds": ("Wood pigeon", "Ostrich", "Grey parrot", "Chicken", "Peafowl", "Cockatiel"),
    }
    truth = {name: kind for kind, names in kinds.items() for name in names}
    rows = [{"id": name, "title": name, "text": f"The {name} is a bird. It lays its eggs in spring."} for name in truth]
    collection.add(write(tmp_path / "birds.jsonl", rows), workers=1)
    (outline := tmp_path / "kinds.txt").write_text("Volcanoes\nBirds\n  Birds of prey -- eagles, hawks and falcons")
    collection.ontology.add(outline)
    collection.classify()
    assert best_labels(collection) == truth
