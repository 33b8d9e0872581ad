import pytest


@pytest.mark.parametrize("command", ["export --format jsonl", "report", "ontology export --file default"])
def test_every_command_replaces_a_file_and_spares_any_collection(cli, birds, tmp_path, command):
    (tmp_path / "out.txt").write_text("old")
    cli(*command.split(), "-o", "out.txt")
    assert (tmp_path / "out.txt").stat().st_size > 1000
    (other := tmp_path / "other" / "collection.db").parent.mkdir()
    other.write_text("another's")
    assert "belongs to the collection" in cli(*command.split(), "-o", other, status=1).err
    assert other.read_text() == "another's"
