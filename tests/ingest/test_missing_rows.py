"""Adding a table again, after rows were taken out of it."""

import json
import zipfile

from truffler.server.collection_internals import add_upload


def write(path, *names, bad=""):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps({"id": name, "text": f"The {name} is a bird."}) + "\n" for name in names) + bad)
    return path


def found(collection):
    return sorted(hit.source_id for hit in collection.search("bird"))


def test_a_row_goes_and_returns_with_its_table(collection, tmp_path, caplog):
    def add(*names, **options):
        return collection.add(write(tmp_path / "birds.jsonl", *names, **options), model="none", workers=1)

    _, owl = add("kiwi", "owl").new
    collection.annotate.edit(owl, tag="night")
    assert not add("kiwi", bad="{oops").gone and "could not be read" in caplog.text
    assert not add("tern").gone and "no row in common" in caplog.text
    assert add("kiwi", "tern").gone == [owl] and found(collection) == ["kiwi", "tern"]
    collection.topic.mark("kiwi", keep=False)
    assert add("kiwi", "owl", "tern").dropped == [collection.document("kiwi").id]
    assert found(collection) == ["owl", "tern"] and collection.document(owl).tags == ["night"]


def test_an_uploaded_table_loses_rows_only_where_it_replaces(collection, tmp_path, caplog, monkeypatch):
    monkeypatch.setenv("TRUFFLER_MODEL", "none")
    monkeypatch.setattr("truffler.workers.pool.default_workers", lambda: 1)
    table = tmp_path / "sent" / "birds.jsonl"
    add_upload(collection, write(table, "kiwi", "owl").parent)
    assert not add_upload(collection, write(table, "kiwi").parent).gone and "lacks 1 of the rows" in caplog.text
    assert add_upload(collection, table.parent, replace=True).gone and found(collection) == ["kiwi"]


def test_a_file_goes_and_returns_with_its_zip_archive(collection, tmp_path):
    members = {"kiwi.txt": "The kiwi is a bird.", "a b/owl!.txt": "An owl is a bird too."}
    members["rows.jsonl"] = json.dumps({"id": "tern", "text": "This bird is a tern."})

    def add(*names):
        with zipfile.ZipFile(tmp_path / "birds.zip", "w") as archive:
            for name in names:
                archive.writestr(name, members[name])
        return collection.add(tmp_path / "birds.zip", model="none", workers=1)

    _, owl, tern = add(*members).new
    assert add("kiwi.txt", "rows.jsonl").gone == [owl]
    assert add("kiwi.txt", "a b/owl!.txt").gone == [tern] and found(collection) == ["kiwi.txt", "owl!.txt"]
