"""The Python calls behind the commands, given what the flags cannot give."""

import pytest

from truffler import UsageError


def test_one_text_is_not_taken_for_its_letters(small):
    small.ontology.add_concept("Hawks", broader="Birds")
    small.ontology.change_concept("Owls", broader="Hawks", synonyms="Strigiformes")
    tree = [(branch.label, branch.synonyms) for branch in small.ontology.tree("Birds")]
    assert tree == [("Birds", ()), ("Hawks", ()), ("Owls", ("Strigiformes",))]


def test_evaluate_takes_one_of_what_may_be_several(small, tmp_path):
    rows = small.evaluate(tmp_path / "labels.csv", methods="filed", against=small.folder, at=2).rows
    assert [(row.method, row.pages) for row in rows] == [("filed", 2)] * 2
    (tmp_path / "queries.csv").write_text("id,text\n1,owl\n")
    (tmp_path / "qrels.txt").write_text("1 0 Birds 1\n")
    (row,) = small.evaluate.search(tmp_path / "queries.csv", tmp_path / "qrels.txt", ranks="bm25")
    assert (row.rank, row.ndcg) == ("bm25", 1)


def test_a_list_where_items_are_wanted_is_refused_with_the_remedy(small):
    for call in (small.add, small.remove, small.ontology.merge):
        with pytest.raises(UsageError, match=r"\(\*items\)"):
            call(["a", "b"])


def test_numbers_and_moments_that_mean_nothing_are_refused(small):
    with pytest.raises(UsageError, match="depth cannot be 0"):
        small.ontology.tree(depth=0)
    with pytest.raises(UsageError, match="questions cannot be -1"):
        small.annotate(1, questions=-1)
    with pytest.raises(UsageError, match="no date"):
        small.services.changes("lately")


def test_one_phrase_steers_the_topic(small):
    small.topic.change("birds", veto="steam", unwanted="cars")
    assert (small.topic.view().vetoed, small.topic.view().unwanted) == (["steam"], ["cars"])
    for call in (lambda items: small.topic.mark(items, keep=True), small.bookmarks.add):
        with pytest.raises(UsageError, match=r"\(\*items\)"):
            call(["a", "b"])


def test_a_path_names_its_document(small, tmp_path):
    (id,) = small.add(tmp_path / "tree.txt", workers=1).documents
    assert small.document(tmp_path / "tree.txt").id == id
