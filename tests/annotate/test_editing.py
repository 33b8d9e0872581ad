import io
import sys

import pytest

from tests.sites import page
from truffler import TrufflerError


def test_flags_write_and_take_back(store, cli):
    words = ["--set", "State=Texas", "--set", "state: Ohio", "--accept", "DAMAGE", "--reject", "Author"]
    [sheet] = cli(
        "annotate", "ike", *words, "--tag", "a, b,", "--tag", "A", "--note", "x", "--note", "y\nz", "--json"
    ).json
    assert sheet["attributes"] == {"State": ["Texas", "Ohio"], "Damage": ["$38 billion"]}
    assert (sheet["tags"], sheet["notes"], sheet["rejected"]) == (["a", "b"], ["x", "y\nz"], [["Author", ""]])
    assert sheet["form"] == sheet["proposals"] == []
    words = ["--set", "STATE=Iowa", "--unset", "damage", "--unset", "author", "--untag", "A", "--unnote", "1"]
    [sheet] = cli("annotate", "ike", *words, "--json").json
    assert (sheet["attributes"], sheet["tags"], sheet["notes"]) == ({"State": ["Iowa"]}, ["b"], ["y\nz"])
    assert (sheet["rejected"], sheet["form"][0]["name"]) == ([], "Damage")


def test_a_name_keeps_one_spelling_across_documents(annotations):
    annotations.edit("ike", set={"Storm category": 2})
    assert annotations.edit("rita", set={" storm_category: ": 3}).attributes == {"Storm category": ["3"]}


def test_editing_a_proposal_rejects_its_value_and_a_rejected_value_leaves_the_question(annotations):
    annotations.edit("ike", set={"Damage": "$30 billion"})
    assert annotations("ike").rejected == [("Damage", "$38 billion")]
    annotations.edit("andrew", reject=[("Damage", "$27 Billion")])
    assert {question.name: question.proposal for question in annotations("andrew").form}["Damage"] is None


def test_a_change_reaches_the_change_log(annotations, store):
    position = store.documents.position()
    id = annotations.edit("ike", tag="x").id
    assert store.documents.changed_since(position)[0] == [id]


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["--set", "Zoom"], 2, "has no value"),
        (["--set", "Zoom="], 2, "value is empty"),
        (["--set", "-=4"], 2, "name is empty"),
        (["--note", " "], 2, "note is empty"),
        (["--tag", "x" * 101], 2, "up to 100"),
        (["--accept", "Zoom"], 2, "--set 'Zoom=VALUE'"),
        (["--untag", "none"], 1, "no tag 'none'"),
        (["--unnote", "3"], 1, "no note '3'"),
        (["--unset", "Zoom"], 1, "no attribute 'Zoom'"),
        (["--set", "Zoom=4x", "--reject", "zoom"], 1, "--unset"),
    ],
)
def test_one_wrong_change_is_named_and_none_is_made(store, cli, words, status, message):
    assert message in cli("annotate", "ike", "--tag", "good", *words, status=status).err
    assert not store.database.value("select count(*) from annotations")


def test_what_was_written_can_be_searched_and_the_search_gives_query_value(annotations, collection):
    id = annotations.edit("ike", set={"Storm category": 2}, tag="gulf").id
    assert [hit.id for hit in collection.search("tag:gulf storm_category:2")] == [id]
    first = annotations("andrew").form[0]
    assert (first.name, first.query_value) == ("Storm category", 1)


def test_an_unknown_document_is_an_error(annotations):
    with pytest.raises(TrufflerError, match="no document"):
        annotations.edit("nothing", tag="x")


def test_in_a_terminal_it_asks_and_keeps_each_answer(store, annotations, cli, monkeypatch):
    names = [question.name for question in annotations("g3.html").form]
    first = annotations("g3.html").form[0].proposal.value
    typed = io.StringIO("\n".join(["", "x" * 3000, "mine", "-", "?", "?", "one, two", ""]))
    monkeypatch.setattr(typed, "isatty", lambda: True)
    monkeypatch.setattr(sys, "stdin", typed)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    printed = cli("annotate", "g3.html")
    sheet = annotations("g3.html")
    assert "Content value  Query value" in printed.out
    assert "Shorten it" in printed.err
    assert sheet.document.attributes == {names[0]: [first], names[1]: ["mine"]}
    assert (names[2], "") in sheet.rejected
    assert sheet.document.tags == ["one", "two"]


def test_an_address_is_fetched_once_and_adding_it_again_overwrites_nothing(store, collection, cli, serve):
    site = serve({"/": page("Camera", "Zoom: 4x")})
    assert "Zoom  4x" in cli("annotate", site.url()).out
    cli("annotate", site.url(), "--accept", "Zoom", "--tag", "mine", "--note", "Checked.")
    assert site.paths == ["/"]
    site.routes["/"] = page("Camera", "Zoom: 8x")
    assert collection.add(site.url(), workers=1).changed
    document = collection.document(site.url())
    assert (document.attributes, document.tags, document.notes) == ({"Zoom": ["4x"]}, ["mine"], ["Checked."])
    assert "404" in cli("annotate", site.url("/missing"), status=1).err
