"""Only the same place or the same content makes the same document."""

import shutil
import zipfile

import pytest

from tests.crawling import prose
from tests.files import workbook
from truffler import Collection
from truffler.server.collection_internals import add_upload


def add(collection, *sources):
    return collection.add(*sources, rows=True, model="none", workers=1)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def upload(collection, name, text, **options):
    folder = collection.folder.with_name("sent")
    shutil.rmtree(folder, ignore_errors=True)
    collection._open(create=True).database.settings.model = "none"
    write(folder / name, text)
    return add_upload(collection, folder, **options)


def texts(collection):
    return [document.text for document in collection.documents()]


def test_rows_of_two_tables_stay_apart_and_are_copies_only_if_all_columns_agree(collection, tmp_path):
    head = f"id,name,description,place\n1,Robin,{prose(1).replace(',', '')},"
    tables = [write(tmp_path / f"{n}.csv", head + place) for n, place in enumerate(["Oxford", "Leeds", "Leeds"])]
    assert add(collection, *tables).new == [1, 2, 3]
    assert [document.duplicate_of for document in collection.documents()] == [None, None, 2]
    assert add(collection, write(tables[2], head + "York")).changed == [3]
    assert [hit.id for hit in collection.search("Leeds")] == [2]


def test_a_namesake_does_not_replace_a_file_that_has_moved(collection, tmp_path):
    add(collection, write(tmp_path / "2023" / "notes.txt", "Minutes\nA telescope.").parent)
    write(tmp_path / "2023" / "rows.csv", "title,text\nKea,A parrot\nKea,A parrot\n")
    add(collection, tmp_path / "2023")
    (tmp_path / "2023").rename(tmp_path / "filed")
    assert add(collection, write(tmp_path / "2024" / "notes.txt", "Minutes\nA resignation.")).new == [4]
    assert add(collection, tmp_path / "filed").unchanged == [1, 2, 3]
    assert collection.document(1).path == str(tmp_path / "filed" / "notes.txt")


@pytest.mark.parametrize("id", ["", "1"])
def test_a_row_stays_its_document_as_namesakes_come_and_go(collection, tmp_path, id):
    def table(*places):
        return write(tmp_path / "a.csv", "id,title,text,place\n" + "".join(f"{id},Robin,Seen,{at}\n" for at in places))

    assert add(collection, table("Oxford")).new == [1]
    result = add(collection, table("Leeds", "Oxford"))
    assert (result.new, result.unchanged, result.problems) == ([2], [1], [])
    assert add(collection, table("Oxford", "Leeds")).unchanged == [1, 2]
    assert add(collection, table("Leeds")).unchanged == [2]


def test_sheets_that_each_count_from_one_are_all_kept_and_updated(collection, tmp_path):
    def book(text):
        sheets = {"Spring": [["id", "title", "text"], [1, "Robin", text]], "Autumn": [["id", "title"], [1, "Robin"]]}
        (tmp_path / "a.xlsx").write_bytes(workbook(**sheets))
        return tmp_path / "a.xlsx"

    assert add(collection, book("Sings")).new == [1, 2]
    assert add(collection, book("Nests")).changed == [1]
    assert [document.source_id for document in collection.documents()] == ["1", "1"]


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_members_of_one_name_in_a_zip_archive_are_all_kept(collection, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.writestr("notes.txt", "Owls")
        archive.writestr("notes.txt", "Terns")
    assert add(collection, path).new == add(collection, path).unchanged == [1, 2]


def test_an_upload_replaces_its_namesake_only_if_asked(collection, caplog):
    upload(collection, "notes.txt", "Owls")
    collection.annotate.edit(1, tag=["night"])
    assert upload(collection, "notes.txt", "Terns").new == upload(collection, "notes.txt", "Terns").unchanged == [2]
    assert caplog.messages == [
        "notes.txt is already here with other content. Both are kept, the new one as notes (2).txt."
    ]
    assert [document.tags for document in collection.documents()] == [["night"], []]
    assert upload(collection, "notes.txt", "Barn owls", replace=True).changed == [1]
    upload(collection, "a.csv", "id,text\n1,Kea\n", rows=True)
    upload(collection, "a.csv", "id,text\n1,Tui\n", rows=True)
    assert texts(collection) == ["Barn owls", "Terns", "Kea", "Tui"]


@pytest.mark.parametrize("by_warc", [False, True])
def test_namesakes_in_another_collection_stay_apart_and_its_versions_together(collection, tmp_path, by_warc):
    upload(collection, "notes.txt", "Owls")
    with Collection(tmp_path / "other") as other:
        upload(other, "notes.txt", "Gulls")
        upload(other, "notes.txt", "Terns", replace=True)
        for name in ("Kea", "Tui"):
            add(other, write(tmp_path / f"{name}.csv", f"id,url,text\n1,https://a.org/,{name}\n"))
        other.export(tmp_path / "other.warc")
        for _ in range(2):
            add(collection, tmp_path / "other.warc" if by_warc else other.folder)
            assert texts(collection) == ["Owls", "Terns", "Kea", "Tui"]
        if not by_warc:
            upload(other, "notes.txt", "Arctic terns", replace=True)
            assert add(collection, other.folder).changed == [2]
