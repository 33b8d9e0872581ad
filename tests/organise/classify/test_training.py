import pytest

from tests.organise.library import SUBJECTS, best_labels, examples, record, true_labels, write
from truffler.organise.classify import file_arrivals
from truffler.organise.classify.labels import LabelResolver
from truffler.organise.classify.lsa import ConceptTerms
from truffler.types.concept import Concept, Ontology, Wording
from truffler.types.errors import TrufflerError

CODES = {"Birds": "A1", "Volcanoes": "B2", "Baking": "C3"}


def train(collection, rows, **choices):
    return collection.classify.train(write(collection.folder.parent / "train.jsonl", rows), **choices)


@pytest.mark.parametrize("method", ["auto", "svm", "knn", "lsa", "lsa-ontology"])
def test_every_method_learns_labels_that_mean_nothing(any_library, method):
    result = train(any_library, examples(CODES), method=method)
    assert (result.method, result.examples, result.labels) == (method, 12, {"A1": 4, "B2": 4, "C3": 4})
    assert best_labels(any_library) == true_labels(any_library, CODES)
    words = any_library.document("baking-3").concepts[0].words
    assert words and set(words) <= set(SUBJECTS["Baking"].split())


def test_training_records_do_not_become_documents(collection):
    train(collection, examples(), model="none")
    assert list(collection.documents(all=True)) == []


def test_labels_are_matched_to_concepts_by_any_name_even_later(library, outline):
    train(library, examples({"Birds": "FOWL", "Baking": "Cookery"}))
    ontology = library.ontology.add(outline)
    file_arrivals(library._open())
    bird, cake = (library.document(name).concepts[0] for name in ("birds-0", "baking-0"))
    assert (bird.label, bird.concept) == ("Birds", ontology.find("Birds")[0].iri)
    assert (cake.label, cake.concept) == ("Cookery", "Cookery")


def test_spellings_of_one_label_are_one_label(library):
    names = ["Café", "CAFÉ", "Cafe\u0301.", "Ｃａｆé", "Tea"]
    assert train(library, [{"label": n, "text": f"cup {k}"} for k, n in enumerate(names)]).labels == {
        "Café": 4,
        "Tea": 1,
    }


def test_files_add_up_until_they_are_replaced_or_forgotten(library, cli):
    rows = examples()
    train(library, rows[:8])
    assert train(library, rows[4:]).examples == 12
    assert train(library, examples(CODES)[:8], replace=True).labels == {"A1": 4, "B2": 4}
    assert cli("train", "--forget").out == "Forgot 8 examples.\n"
    assert set(best_labels(library).values()) == {None}


def test_a_correction_outranks_training_and_adds_its_label(library):
    train(library, examples()[:8])
    library.classify.correct(["baking-0", "baking-1"], "Baking")
    library.classify.correct("birds-0", "volcanoes")
    train(library, examples()[:8], method="svm")
    labels = best_labels(library)
    assert (labels["birds-0"], labels["baking-5"]) == ("Volcanoes", "Baking")


def test_a_threshold_of_the_users_may_leave_a_document_unfiled(library):
    train(library, examples(), method="lsa")
    assert library.classify(threshold=1).filed == 0


def test_a_saved_spreadsheet_trains_and_a_bad_row_is_named(library, cli, tmp_path):
    lines = [f'{row["title"]};"{row["label"]} | Notes";{row["text"]}' for row in examples()]
    text = "\r\n".join(["My examples;;", "Name;CATEGORY;Abstract", *lines, ";;", "Stray;;No label here"])
    (tmp_path / "examples.csv").write_text(text, encoding="utf-16")
    printed = cli("train", "examples.csv")
    assert "12 examples of 4 labels" in printed.out and "line 16: it has no label" in printed.err


@pytest.mark.parametrize(
    ("rows", "message"),
    [(examples()[:4], "has the label"), ([{"text": "x"}], "it has no label"), ([{"label": "x"}], "it has no text")],
)
def test_a_file_that_cannot_teach_is_refused_and_nothing_is_stored(library, rows, message):
    with pytest.raises(TrufflerError, match=message):
        train(library, rows)
    assert library.classify.forget() == 0


def test_examples_with_no_word_do_not_break_training(library):
    assert train(library, [{"label": "a", "text": "the"}, {"label": "b", "text": "?"}]).examples == 2


def test_interrupted_filing_is_finished_by_the_next_stage(library, monkeypatch):
    def interrupt(step, done, total):
        if step == "Classifying":
            raise KeyboardInterrupt

    monkeypatch.setattr("truffler.organise.samples._BATCH", 5)
    with pytest.raises(KeyboardInterrupt):
        train(library, examples(), progress=interrupt)
    assert sum(map(bool, best_labels(library).values())) == 5
    file_arrivals(library._open())
    assert best_labels(library) == true_labels(library)


def test_enriching_adds_broader_concepts_but_no_doubtful_sense(collection, outline):
    enrich = ConceptTerms(collection.ontology.read(outline))
    assert [term.rpartition("/")[2] for term in enrich(["fowl"])][1:3] == ["birds>", "animals>"]
    assert enrich(["cricket"]) == ["cricket"]


@pytest.mark.parametrize("ontology_first", [True, False])
def test_concepts_with_no_examples_still_get_their_documents(any_library, outline, ontology_first):
    steps = [lambda: any_library.ontology.add(outline), lambda: train(any_library, examples()[:8])]
    for step in steps if ontology_first else reversed(steps):
        step()
    labels, truth = best_labels(any_library), true_labels(any_library)
    assert all(labels[name] == label for name, label in truth.items() if label != "Baking")
    baking = [labels[name] for name, label in truth.items() if label == "Baking"]
    assert baking.count("Baking") >= 6 and not {"Birds", "Volcanoes"} & set(baking)


def test_a_document_like_no_example_gets_no_concept(any_library, tmp_path):
    train(any_library, examples())
    aliens = {
        "tax": "Companies must file their accounts with the auditor.",
        "opera": "An aria is sung by one voice, with the orchestra, between passages of recitative.",
        "chess": "The bishop moves along diagonals, and castling takes the king to safety.",
        "sailing": "To tack, turn the bow through the wind and let the sails fill from the other side.",
    }
    any_library.add(write(tmp_path / "alien.jsonl", [{"id": id, "text": t} for id, t in aliens.items()]), workers=1)
    assert [name for name, label in best_labels(any_library).items() if label is None] == list(aliens)


def test_a_few_short_examples_do_not_claim_a_text_for_a_chance_word(any_library, tmp_path):
    taught = {
        "Birds": [
            "Owls are birds that hunt mice at night, under the stars, with wide eyes.",
            "The kiwi is a flightless bird that lays one huge egg.",
            "Swifts are birds that sleep aloft, on the wing.",
            "A heron is a wading bird that stands still and watches the water.",
        ],
        "Trees": [
            "The oak is a tree with acorns and hard timber.",
            "Pines are evergreen trees with needles and cones.",
            "Birch trees have white bark and catkins.",
            "The willow is a tree that grows by rivers.",
        ],
    }
    train(any_library, [{"label": label, "text": text} for label, texts in taught.items() for text in texts])
    texts = {
        "keats": "Bright star, would I were stedfast as thou art, Not in lone splendour hung aloft the night "
        "And watching, with eternal lids apart, Like nature's patient, sleepless Eremite, The moving waters at "
        "their priestlike task Of pure ablution round earth's human shores, Or gazing on the new soft-fallen mask",
        "cake": "Beat the eggs with sugar, fold in flour and bake for an hour.",
        "match": "The striker scored twice in the second half last night.",
        "robin": "The robin is a small bird with a red breast.",
    }
    any_library.add(write(tmp_path / "new.jsonl", [{"id": id, "text": t} for id, t in texts.items()]), workers=1)
    assert [best_labels(any_library)[name] for name in texts] == [None, None, None, "Birds"]


def test_labels_that_the_ontology_lacks_are_named(library, outline, caplog):
    library.ontology.add(outline)
    train(library, examples({"Baking": "Cookery"}))
    assert "labels of their own: Cookery." in caplog.text


def test_no_fitted_model_keeps_the_words_of_a_removed_document(library, outline, tmp_path):
    def holding():
        return library._open().database.column("select job from fitted where instr(arrays, ?) order by 1", b"zyxwort")

    library.add(write(tmp_path / "secret.jsonl", [{"id": "secret", "text": "A zyxwort bird nest."}]), workers=1)
    library.ontology.add(outline)
    train(library, examples()[:8])
    library.clusters.make(3)
    assert holding() == ["classify", "cluster"]
    library.remove("secret")
    assert holding() == []
    assert [cluster.documents for cluster in library.clusters] == [8, 8, 8]
    library.remove(*best_labels(library))
    assert list(library.clusters) == []


def test_examples_and_corrections_stay_with_a_concept_that_is_edited(library, outline):
    library.classify.correct("birds-0", "Birds")
    library.ontology.add(outline)
    train(library, examples({"Volcanoes": "Nature > Volcanoes"}))
    library.ontology.change_concept("Birds", label="Aves")
    library.ontology.change_concept("Volcanoes", broader=["Leisure"])
    library.ontology.add_concept("Baking", broader=["Nature"])
    library.classify()
    paths = {library.ontology.get().path(document.concepts[0].concept) for document in library.documents()}
    assert paths == {("Nature", "Animals", "Aves"), ("Leisure", "Volcanoes"), ("Leisure", "Baking")}


def test_a_correction_does_not_pass_from_a_removed_concept_to_its_namesake(library, outline):
    library.ontology.add(outline)
    library.classify.correct("birds-0", "Insects > Cricket")
    library.ontology.remove_concept(library.document("birds-0").concepts[0].concept)
    library.classify()
    assert not [found for found in library.document("birds-0").concepts if "Cricket" in found.label]


def test_documents_are_filed_again_when_an_edit_is_undone(library, outline):
    library.ontology.add(outline)
    before = best_labels(library)
    library.ontology.remove_concept("Birds")
    library.ontology.add(outline)
    assert best_labels(library) == before and "Birds" in before.values()


def test_iris_that_differ_in_case_are_two_labels():
    labels = LabelResolver(Ontology([Concept("urn:x:aB", (Wording("Owls"),)), Concept("urn:x:Ab", (Wording("Emus"),))]))
    assert [labels(iri).name for iri in ("urn:x:aB", "urn:x:Ab")] == ["Owls", "Emus"]


def test_a_file_that_is_read_another_way_is_filed_and_clustered_again(library, outline, tmp_path):
    library.ontology.add(outline)
    library.clusters.make(3)
    parts = (f"<p id={subject}>{record(subject, 50)['text']}</p>" for subject in SUBJECTS)
    (tmp_path / "both.html").write_text("<title>Notes</title>" + "".join(parts))
    for subject in "Birds", "Baking":
        library.add(tmp_path / "both.html", select=f"#{subject}", workers=1)
        document, peer = library.document("both.html"), library.document(f"{subject.lower()}-0")
        assert (document.concepts[0].label, document.cluster) == (subject, peer.cluster)
