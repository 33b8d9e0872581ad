import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from truffler.organise.evaluate.measures import one_against_rest
from truffler.organise.evaluate.retrieval import read_judgements, score_run
from truffler.types.errors import TrufflerError


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 5)), max_size=30))
def test_the_measures_agree_with_scikit_learn_even_with_ties(pairs):
    true, scores = map(np.array, zip((True, 4), (False, 1), *pairs, strict=True))
    said = scores > 2
    recall, specificity = metrics.recall_score(true, said), metrics.recall_score(~true, ~said)
    assert one_against_rest(true, said, scores / 5) == pytest.approx(
        {
            "precision": metrics.precision_score(true, said),
            "recall": recall,
            "f": metrics.f1_score(true, said),
            "fallout": 1 - specificity,
            "g_mean": (recall * specificity) ** 0.5,
            "auc": metrics.roc_auc_score(true, scores),
        }
    )


def test_what_is_not_defined_is_none_rather_than_zero():
    figures = one_against_rest(np.zeros(3, bool), np.zeros(3, bool), np.zeros(3))
    assert figures == {"precision": None, "recall": None, "f": None, "fallout": 0, "g_mean": None, "auc": None}


def test_a_run_is_scored_as_worked_out_and_an_unanswered_query_counts_zero():
    run = [f"q1 Q0 {name} 0 0 x" for name in "xayb"]
    measures = score_run(run, {"q1": {"a": 1, "b": 2, "c": 1}, "q2": {"a": 1}}, "bm25", 2)
    ndcg = (1 / np.log2(3)) / (2 + 1 / np.log2(3))
    found = measures.ndcg, measures.map, measures.precision, measures.recall
    assert found == pytest.approx((ndcg / 2, (1 / 2 + 2 / 4) / 3 / 2, 1 / 2 / 2, 1 / 3 / 2), abs=1e-4)


@pytest.mark.parametrize(
    "text",
    [
        "1 0 a 2\n1 0 b 0\n2 0 c 1\n",
        "\ufeff1\tQ0\ta\t2\r\n\r\n1  Q0  b  -1\r\n2 Q0 c 1.0",
        "query-id\tcorpus-id\tscore\n1\ta\t2\n1\tb\t0\n2\tc\t1\n",
        "1,a,2\n1,b,0\n2,c,1\n",
        "1,0,a,2\n1,0,b,0\n2,0,c,1\n",
        "Grade;Document;Query\n2;a;1\n1,0;c;2\n",
        '{"query_id": 1, "doc_id": "a", "relevance": 2}\n{"query_id": 2, "doc_id": "c", "relevance": 1}\n',
    ],
)
def test_judgements_are_read_in_every_usual_form(tmp_path, text):
    (tmp_path / "qrels").write_text(text, encoding="utf-8")
    assert read_judgements(tmp_path / "qrels") == {"1": {"a": 2}, "2": {"c": 1}}


def test_an_unknown_column_is_not_taken_to_mean_relevant(tmp_path):
    (tmp_path / "qrels.csv").write_text("query,document,stars\n1,a,0\n")
    with pytest.raises(TrufflerError, match="grade"):
        read_judgements(tmp_path / "qrels.csv")
