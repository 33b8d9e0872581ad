"""What one editor writes never erases what another wrote meanwhile."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from truffler import Collection, TrufflerError


def test_editors_and_searchers_at_once_lose_nothing(store):
    def work(editor):
        with Collection(store.folder) as own:
            for n in range(8):
                text = f"{editor}{n}"
                own.annotate.edit("ike", add={"Seen by": text}, tag=text, note=text, reject=[("Colour", text)])
                own.search("hurricane zoom:>1")

    with ThreadPoolExecutor(2) as editors:
        list(editors.map(work, "ab"))
    with Collection(store.folder) as collection:
        sheet, written = collection.annotate("ike"), sorted(f"{editor}{n}" for editor in "ab" for n in range(8))
        document, rejected = sheet.document, [value for _, value in sheet.rejected]
        assert list(map(sorted, (document.attributes["Seen by"], document.tags, document.notes, rejected))) == (
            [written] * 4
        )
        assert collection.queries.frequent() == {"hurricane zoom:>1": 16}
        assert collection.queries.attributes() == {"zoom": 16}


@pytest.mark.parametrize(("mine", "theirs"), [({"accept": "Damage"}, "$1"), ({"add": {"Damage": "$1"}}, "$38 billion")])
def test_an_answer_given_while_proposals_are_worked_out_is_kept(store, annotations, monkeypatch, mine, theirs):
    proposed = annotations._proposed

    def slowly(document):
        found = proposed(document)
        with Collection(store.folder) as other:
            other.annotate.edit("ike", add={"Damage": theirs})
        return found

    monkeypatch.setattr(annotations, "_proposed", slowly)
    assert sorted(annotations.edit("ike", **mine).attributes["Damage"]) == ["$1", "$38 billion"]
    assert annotations("ike").rejected == []


def test_taking_back_touches_only_what_is_named(annotations, cli):
    annotations.edit("ike", add={"State": ["Texas", "Iowa"]}, reject=[("State", "Ohio"), "Zoom"], note=["keep", "1"])
    cli("annotate", "ike", "--remove", "state=texas", "--add", "State=Utah", "--unreject", "State=Ohio")
    assert annotations("ike").rejected == [("Zoom", "")]
    assert annotations.edit("ike", unnote="1").attributes == {"State": ["Iowa", "Utah"]}
    for stale in ({"unnote": "1"}, {"remove": {"State": "Texas"}}, {"unreject": "State"}):
        with pytest.raises(TrufflerError, match="has no"):
            annotations.edit("ike", **stale)
    assert "Removed the note: keep" in cli("annotate", "ike", "--unnote", "1").err
