"""What is known of where an added file came from."""

import json
import sqlite3
import zipfile
from contextlib import closing

import pytest

from tests.release.stored import HERE
from truffler import Collection, TrufflerError


@pytest.fixture
def clients(collection, tmp_path):
    (folder := tmp_path / "clients" / "acme inc").mkdir(parents=True)
    (folder / "kiwi.txt").write_text("Kiwi\nIt cannot fly.")
    (folder / "list.csv").write_text("id,title,url\n1,Robin,https://a.org/\n2,Wren,https://a.org/\n3,Owl,\n")
    with zipfile.ZipFile(folder.parent / "acme inc.zip", "w") as archive:
        archive.writestr("old/tern.txt", "Tern\nIt flies far.")
    collection.add(folder / "kiwi.txt", model="none", workers=1)
    assert collection.document(1).public_url == "kiwi.txt"
    collection.add(folder.parent, rows=True, model="none", workers=1)
    return folder.parent


def test_a_document_has_its_path_within_what_was_added_and_its_whole_path(collection, clients):
    assert [(document.public_url, document.path) for document in collection.documents()] == [
        ("kiwi.txt", str(clients / "acme inc/kiwi.txt")),
        ("https://a.org/", str(clients / "acme inc/list.csv")),
        ("https://a.org/", str(clients / "acme inc/list.csv")),
        ("acme inc/list.csv#3", str(clients / "acme inc/list.csv")),
        ("acme inc.zip!/old/tern.txt", str(clients / "acme inc.zip")),
    ]
    assert collection.document("acme inc/list.csv#3").title == "Owl"
    with pytest.raises(TrufflerError, match=r"2 documents go by https://a.org/.*#2 \(Robin\), #3 \(Wren\)"):
        collection.document("https://a.org/")

    within = collection._open().documents.within
    clients.rename(clients.with_name("elsewhere"))
    assert within(clients) == [1, 2, 3, 4, 5]
    assert within(clients / "acme inc") == [1, 2, 3, 4]
    assert within(clients / "acme inc/list.csv") == [2, 3, 4]
    assert within(clients / "acme inc.zip") == within(clients / "acme inc.zip!/old") == [5]
    assert within(clients / "acme") == within("") == []


def test_files_stored_in_format_1_have_both_paths(tmp_path):
    with zipfile.ZipFile(HERE / "stored-0.1.0.zip") as archive:
        archive.extractall(tmp_path)
    database = next(tmp_path.rglob("collection.db"))
    with closing(sqlite3.connect(database)) as connection, connection:
        address = (tmp_path / "clients" / "acme inc" / "diary.txt").as_uri()
        connection.execute("update documents set identity = ?1, url = ?1 where source_id = 'diary.txt'", [address])
        roots = json.dumps([str(tmp_path), str(tmp_path / "clients")])
        connection.execute("insert or replace into settings values ('added_roots', ?)", [roots])
    with Collection(database.parent) as stored:
        diary = stored.document("diary.txt")
    assert (diary.public_url, diary.path) == ("acme inc/diary.txt", str(tmp_path / "clients/acme inc/diary.txt"))
