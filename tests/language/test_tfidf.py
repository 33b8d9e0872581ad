import random

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from truffler.language.tfidf import CosineIndex


def test_cosines_agree_with_scikit_learn_and_unseen_terms_count_only_on_request():
    draw = random.Random(0)
    documents = [draw.choices("abcdefghijkl", k=draw.randint(0, 9)) for _ in range(30)]
    reference, index = TfidfVectorizer(analyzer=list, sublinear_tf=True).fit(documents), CosineIndex(documents)
    for query in [], ["z"], ["a", "a", "b", "z"]:
        expected = (reference.transform(documents) @ reference.transform([query]).T).toarray().ravel()
        assert np.allclose(index.cosines(query), expected, atol=1e-6)
    assert 0 < index.cosines(["a", "z"], count_unseen=True).max() < index.cosines(["a", "z"]).max() / 2


def test_an_index_of_nothing_gives_no_cosines():
    assert CosineIndex([]).cosines(["a"], count_unseen=True).tolist() == []
    assert CosineIndex([[], []]).cosines(["a"]).tolist() == [0, 0]
