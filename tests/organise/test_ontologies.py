import json
from pathlib import Path

import pytest

from truffler.store.concepts import ConceptTable
from truffler.store.store import Store

ANIMALS = "Animals\n  Birds\n    Owls\n  Pets\n    also under: Home\n    Cats\nHome\n"


@pytest.fixture
def filed(cli, collection):
    """A store in which three documents are filed under ANIMALS, and one of them is not kept."""
    Path("animals.txt").write_text(ANIMALS)
    Path("notes.jsonl").write_text("".join(json.dumps({"id": n, "text": f"Note {n}"}) + "\n" for n in range(3)))
    collection.add("notes.jsonl", model="none", workers=1)
    ontology = collection.ontology.add("animals.txt")
    store = Store(collection.folder)
    store.database.execute("delete from assignments")
    for rank, (document, label) in enumerate([(1, "Owls"), (1, "Birds"), (2, "Cats"), (3, "Cats")]):
        iri = ontology.find(label)[0].iri
        store.database.execute("insert into assignments values (?, ?, ?, ?, 1, '[]')", document, rank, iri, label)
    store.database.update("documents", 3, mark=0)
    yield store
    store.database.close()


def test_show_counts_each_kept_document_once_under_all_its_broader_concepts(cli, filed):
    assert cli("ontology", "show").out.splitlines() == [
        *("Animals (2)", "  Birds (1)", "    Owls (1)", "  Pets (1)", "    Cats (1)"),
        *("Home (1)", "  Pets (1) [also above]"),
    ]
    assert [line["label"] for line in cli("ontology", "show", "birds", "--depth", 1, "--json").json] == ["Birds"]
    assert 'no concept "fish"' in cli("ontology", "show", "fish", status=1).err


def test_only_another_ontology_changes_the_version_and_drops_what_it_lacks(collection, filed):
    version, position = filed.database.settings.ontology_version, filed.documents.position()
    collection.ontology.add("animals.txt")
    assert (filed.database.settings.ontology_version, filed.documents.position()) == (version, position)
    Path("birds.txt").write_text("Animals\n  Birds\n")
    ConceptTable(filed.database).save(collection.ontology.read("birds.txt"))
    assert filed.database.settings.ontology_version != version
    assert sorted(filed.documents.changed_since(position)[0]) == [1, 2, 3]
    assert filed.database.column("select label from assignments") == ["Birds"]
    assert sorted(filed.database.column("select label from concept_ancestors")) == ["Animals", "Animals", "Birds"]


def test_an_ontology_is_stored_whole_written_out_and_removed(cli, collection):
    assert cli("ontology", "add", "default", "--json").json[0]["name"] == "default"
    assert list(collection.ontology.get()) == list(collection.ontology.read("default"))
    cli("ontology", "export", "-o", "general.owl")
    assert "owl#Class" in Path("general.owl").read_text(encoding="utf-8")
    assert "belongs to the collection" in cli("ontology", "export", "-o", "collection/collection.db", status=1).err
    assert "skos, owl, outline" in cli("ontology", "export", "--format", "csv", status=2).err
    cli("ontology", "remove")
    assert "ontology add" in cli("ontology", "show", status=1).err


def test_a_bad_file_makes_no_collection(cli):
    assert "There is no file" in cli("ontology", "add", "missing.ttl", status=1).err
    assert not Path("collection").exists()


def test_map_and_merge_need_no_collection(cli):
    Path("a.txt").write_text(ANIMALS)
    Path("b.txt").write_text("Bird\n  Gulls\n")
    found = cli("ontology", "map", "a.txt", "b.txt", "--json", "--sssom", "m.tsv").json
    assert (found[0]["source_label"], found[0]["relation"], found[0]["target_label"]) == ("Birds", "=", "Bird")
    assert "skos:exactMatch" in Path("m.tsv").read_text()
    assert (
        "  Birds | Bird\n    Owls\n    Gulls\n" in cli("ontology", "merge", "a.txt", "b.txt", "--format", "outline").out
    )
    assert not Path("collection").exists()


@pytest.mark.parametrize("command", [["learn"], ["merge", "outline.txt", "outline.txt", "--model", "none"]])
def test_an_edited_draft_is_written_over_only_by_force(library, outline, cli, tmp_path, command):
    draft = tmp_path / "draft.txt"
    draft.write_text("My edits")
    assert "--force" in cli("ontology", *command, "-o", draft, status=2).err
    assert draft.read_text() == "My edits"
    cli("ontology", *command, "-o", draft, "--force")
    assert "My edits" not in draft.read_text()
