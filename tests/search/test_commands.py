import pytest

from truffler.store.querylog import QueryLog


def test_search_prints_hits_with_marked_words_and_a_count(own, cli):
    printed = cli("search", "kiwi", "forest", "-vines", "-cat", "--explain", "--facets")
    assert printed.out.startswith(" 1. Kiwi\n    https://www.birds.example/ratites/kiwi (#")
    assert "the **forest** floor" in printed.out
    assert "Terms: kiwi 2, forest 1" in printed.out
    assert "site: birds.example (1)" in printed.out
    assert printed.err == "1 hit.\n"


def test_json_has_a_line_for_each_hit(own, cli):
    (hit,) = cli("search", "savanna", "--json").json
    start, end = hit["snippet"]["highlights"][0]
    assert (hit["source_id"], hit["snippet"]["text"][start:end]) == ("ostrich", "savanna")


def test_no_hit_is_no_failure_and_may_bring_a_suggestion(own, cli):
    assert cli("search", "ostirch") == ("", "Nothing matches.\nDid you mean: ostrich\n")


def test_like_and_similarity_name_documents_as_show_does(own, cli):
    assert cli("search", "--like", "kiwi", "--json").json[0]["source_id"] == "fruit"
    assert "Shared terms: kiwi" in cli("similarity", "kiwi", "https://farm.example/kiwi").out
    assert "no document moa" in cli("search", "--like", "moa", status=1).err


@pytest.mark.parametrize("words", [[], ["kiwi", "--queries", "q.csv"], ["--like", "kiwi", "--rerank"]])
def test_wrong_usage_gets_one_line(own, cli, words):
    assert cli("search", *words, status=2).err.count("\n") == 1


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("q.jsonl", '{"_id": "1", "text": "-savanna"}\n{"_id": 2, "text": "harbour AND (\\"x"}'),
        ("q.csv", "Topics\n\nQID;Query\n1;-savanna\n2;harbour AND x\n2;kiwi\n"),
        ("q.tsv", "1\t-savanna\n2\tharbour AND x\n"),
        ("q.txt", "-savanna\n\nharbour AND x\n"),
    ],
)
def test_a_file_of_plain_queries_gives_a_trec_run_and_is_not_logged(own, cli, tmp_path, name, content):
    (tmp_path / name).write_text(content)
    lines = [line.split() for line in cli("search", "--queries", name).out.splitlines()]
    assert [line[:4] for line in lines] == [["1", "Q0", "ostrich", "1"], ["2", "Q0", "gale", "1"]]
    assert own.queries.frequent() == {}


def test_the_log_counts_queries_and_attributes_and_completes_those_that_found_something(own, cli):
    for query in ("Kiwi  vines", "kiwi vines", "kiwi", "kiwizz", 'Weight:>3 "Storm_Category":4 site:x', "weight:1"):
        own.search(query)
    own.search("kiwi", offset=10)
    own.search.matching("kiwi")
    assert cli("queries", "--json").json[0] == {"query": "kiwi vines", "times": 2}
    assert cli("queries", "KIW").out == "kiwi vines\nkiwi\n"
    assert own.queries.attributes() == {"weight": 2, "storm category": 1}


def test_the_log_can_be_turned_off_and_cleared(own, cli):
    own.search("kiwi")
    cli("queries", "--off")
    own.search("ostrich")
    assert own.queries.frequent() == {"kiwi": 1}
    cli("queries", "--clear")
    own.search("ostrich")
    assert own.queries.frequent() == {}
    cli("queries", "--on")
    own.search("gale")
    assert QueryLog(own.folder).frequent() == {"gale": 1}


def test_a_damaged_log_fails_no_search_and_names_its_remedy(own, cli):
    (own.folder / "queries.db").write_text("not a database, but long enough to be taken for one")
    assert own.search("ostrich").total == 1
    assert "--clear" in cli("queries", status=1).err
