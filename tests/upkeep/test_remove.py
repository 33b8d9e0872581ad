import gzip
import zipfile
from pathlib import Path

import pytest

from tests.crawling import crawl, prose, star, stored
from tests.sites import Reply, page
from tests.upkeep.conftest import PAGES
from truffler import TrufflerError, UsageError
from truffler.store.store import Store
from truffler.types.progress import silent
from truffler.upkeep import deletion


def test_the_copies_of_a_removed_document_stay_grouped(collection, tmp_path):
    for name in "abcde":
        (tmp_path / f"{name}.txt").write_text("Owls\n\nOwls hunt at night.")
    collection.add(*sorted(tmp_path.glob("*.txt")), model="none", workers=1)
    collection.remove(1, 2)
    assert [document.duplicate_of for document in collection.documents()] == [None, 3, 3]


def test_a_table_or_a_zip_archive_is_removed_by_its_name_unless_two_have_that_name(collection, tmp_path):
    for name in ("x/my cat.csv", "x/bobcat.csv", "x/owls.csv", "y/owls.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"id,title\n1,Kiwi in {name}\n2,Kea in {name}\n")
    with zipfile.ZipFile(tmp_path / "y/notes.zip", "w") as archive:
        archive.writestr("tui.txt", "The tui sings.")
    collection.add(tmp_path / "x", tmp_path / "y", rows=True, model="none", workers=1)
    with pytest.raises(TrufflerError, match=r"2 added files go by owls\.csv.*x.owls\.csv, .*y.owls\.csv"):
        collection.remove("owls.csv")
    with pytest.raises(TrufflerError, match=r"no document cat\.csv"):
        collection.remove("cat.csv")
    assert len(collection.remove("my cat.csv", "y/owls.csv", "notes.zip")) == 5
    left = [document.public_url for document in collection.documents()]
    assert left == ["bobcat.csv#1", "bobcat.csv#2", "owls.csv#1", "owls.csv#2"]


def test_the_commit_is_synced_before_the_old_archive_goes(birds, monkeypatch):
    store, steps = Store(birds.folder), []
    store.database.connection.set_trace_callback(steps.append)
    unlink = Path.unlink
    monkeypatch.setattr(Path, "unlink", lambda path, **how: (steps.append(path.name), unlink(path, **how)))
    deletion.remove(store, [1], silent)
    order = ["pragma synchronous = full", "COMMIT", "00001.warc.gz"]
    assert [step for step in steps if step in order][-3:] == order


def test_a_part_of_a_site_is_not_taken_for_the_whole(birds, site):
    before = birds.status().documents
    with pytest.raises(UsageError, match="only a part"):
        birds.remove(sites=[site.url("/a1")])
    assert birds.status().documents == before


def test_the_database_keeps_no_title_of_a_removed_page(birds, site):
    assert b"Article 17" in (birds.folder / "collection.db").read_bytes()
    birds.remove(site.url("/a17"))
    assert not any(b"Article 17" in path.read_bytes() for path in birds.folder.glob("collection.db*"))
    assert birds.refresh(workers=1).unchanged == PAGES


def holders(folder, word):
    contents = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    plain = {path: gzip.decompress(data) if path.suffix == ".gz" else data for path, data in contents.items()}
    return [path.name for path, data in plain.items() if word.lower().encode() in data.lower()]


def test_no_file_keeps_a_removed_pages_links_bookmark_or_example(collection, serve, tmp_path):
    letter = page("Marzipan letter", f"Marzipan birds. {prose(1)}", {"/more": "Xylophonix allergy"})
    moved = Reply("", 301, {"Location": "/letter"})
    site = serve({"/": page("Birds", prose(2), {"/old": "Gossamer"}), "/old": moved, "/letter": letter})
    crawl(collection, site, examples=[site.url("/letter")])
    (tmp_path / "saved.csv").write_text(
        f"url,title\n{site.url('/old')},Quillfeather\n{site.url('/letter')},Quillfeather"
    )
    collection.bookmarks.add(tmp_path / "saved.csv")
    words = ("Marzipan", "Xylophonix", "Quillfeather")
    assert all(holders(collection.folder, word) for word in words)
    collection.remove(site.url("/letter"))
    assert "/letter" not in collection.report()
    assert [holders(collection.folder, word) for word in words] == [[], [], []]
    assert {step.anchor for step in collection.why(site.url("/more")).path} == {""}
    assert collection.topic.view().examples == [] and collection.check().is_sound


def test_a_table_or_folder_is_removed_by_its_path(collection, tmp_path):
    for name in ("notes/a.txt", "notes/deep/b.txt", "notes-2/c.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(prose(name))
    (tmp_path / "r.jsonl").write_text('{"id": 1, "text": "Robin"}\n{"id": 2, "text": "Wren"}')
    collection.add(tmp_path / "notes", tmp_path / "notes-2", tmp_path / "r.jsonl", model="none", workers=1)
    assert len(collection.remove(tmp_path / "notes", str(tmp_path / "r.jsonl"))) == 4
    assert [document.source_id for document in collection.documents()] == ["c.txt"]
    with pytest.raises(TrufflerError, match="has no document"):
        collection.remove(tmp_path / "notes")


def test_a_removed_page_that_was_added_is_not_crawled(collection, serve):
    site = serve(star(2))
    collection.add(site.url("/a1"), model="none", workers=1)
    collection.remove(site.url("/a1"))
    crawl(collection, site)
    assert stored(collection, site) == ["/", "/a0"]
