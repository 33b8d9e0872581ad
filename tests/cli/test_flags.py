import sys

import pytest


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("report -o - --json", "--json"),
        ("ontology map tree.txt tree.txt --sssom - --json --model none", "--json"),
        ("ontology export --format owl --json", "--format"),
        ("ontology learn --format owl --json -o -", "--format"),
        ("ontology show --file tree.txt --used", "--used"),
        ("train --forget --threshold 0.3", "--threshold"),
        ("queries owl --clear", "--clear"),
        ("queries owl --attributes", "--attributes"),
        ("bookmarks list --model none", "--model"),
        ("sites birds --search-engine http://127.0.0.1:9/ --model none --max-pages 5", "--pick"),
        ("device agent -o -", "--output"),
        ("review --limit 99999999999999999999", "--limit"),
    ],
)
def test_a_flag_that_cannot_take_effect_is_refused(cli, small, words, named):
    printed = cli(*words.split(), status=2)
    assert named in printed.err and not printed.out


def test_json_is_printed_whenever_it_is_asked_for(cli, small):
    assert cli("queries", "--off", "--json").json == [{"enabled": False}]
    assert cli("mark", "nothing", "--keep", "--json", status=1).json[0]["marked"] == []
    assert len(cli("export", "--format", "passages", "--json").json) == 2


def test_review_lists_when_its_questions_would_not_be_seen(cli, small, monkeypatch):
    monkeypatch.setattr("truffler.steering.steering.Steering.review", lambda *_, **__: [small.document("Birds")])
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    assert cli("review").out.startswith(("  kept", "kept"))


def test_plots_are_not_written_into_a_collection(cli, small):
    assert "belongs to the collection" in cli("evaluate", "labels.csv", "--plots", "collection/index", status=1).err
    assert not list(small.folder.rglob("*.svg"))


def test_the_agent_is_not_written_over_a_collection(cli, small):
    assert "belongs to the collection" in cli("device", "agent", "-o", "collection/collection.db", status=1).err
    assert cli("status", "--json").json[0]["documents"] == 2


def test_an_ontology_cannot_send_control_codes_to_the_terminal(cli, tmp_path, monkeypatch):
    (tmp_path / "odd.ttl").write_text(
        '@prefix s: <http://www.w3.org/2004/02/skos/core#> . <urn:a> a s:Concept; s:prefLabel "Owl\\u009b2J" .'
    )
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert cli("ontology", "export", "--file", "odd.ttl").out == "Owl2J\n"
