from truffler.types.policy import Policy


def test_a_threshold_holds_until_it_is_taken_back(cli, small):
    cli("train", "rows.jsonl", "--threshold", "0.9")
    assert cli("classify", "--json").json[0]["threshold"] == 0.9
    assert "from 0 to 1" in cli("classify", "--threshold", "high", status=2).err
    assert cli("classify", "--threshold", "none", "--json").json[0]["threshold"] is None
    assert small.classify(threshold=0).threshold == 0
    assert small.classify(threshold="none").threshold is None


def test_markers_are_lifted_by_two_words_as_they_are_set():
    assert Policy(between=("START", "END")).changed({"between": ("none", "none")}).between is None
