import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from truffler.language.lsa import Lsa
from truffler.language.tfidf import TfIdf

DOCUMENTS = [
    text.split()
    for text in (
        "car engine engine",
        "auto engine wheel",
        "car auto wheel",
        "bird nest egg",
        "bird egg 鳥類",
        "nest 鳥類",
    )
]


def test_weights_agree_with_scikit_learn():
    ours = TfIdf.fit(DOCUMENTS)
    theirs = TfidfVectorizer(analyzer=list, sublinear_tf=True, vocabulary=ours.vocabulary).fit_transform(DOCUMENTS)
    assert np.allclose(ours.transform(DOCUMENTS).toarray(), theirs.toarray(), atol=1e-6)


def test_rare_terms_go_first_when_the_vocabulary_is_limited():
    assert TfIdf.fit([["a", "b"], ["a", "c"], ["a", "c"]], max_terms=2).vocabulary == ["a", "c"]


def test_words_that_share_contexts_come_together():
    car, auto, bird, unknown = Lsa.fit(DOCUMENTS, 2).transform([["car"], ["auto"], ["bird"], ["zebra"]])
    assert car @ auto > 0.95
    assert abs(car @ bird) < 0.05
    assert not unknown.any()


@pytest.mark.parametrize("documents", [DOCUMENTS, [["one"]], [[]], []])
def test_the_state_survives_a_file_without_pickle(documents, tmp_path):
    fitted = Lsa.fit(documents)
    np.savez(tmp_path / "lsa.npz", **fitted.arrays())
    with np.load(tmp_path / "lsa.npz", allow_pickle=False) as arrays:
        loaded = Lsa.from_arrays(arrays)
    assert loaded.tfidf.vocabulary == fitted.tfidf.vocabulary
    assert np.array_equal(loaded.transform(DOCUMENTS), fitted.transform(DOCUMENTS))
