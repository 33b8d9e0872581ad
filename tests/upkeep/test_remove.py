from pathlib import Path

import pytest

from tests.upkeep.conftest import PAGES
from truffler import UsageError
from truffler.model.progress import silent
from truffler.store.store import Store
from truffler.upkeep import removal


def test_the_copies_of_a_removed_document_stay_grouped(collection, tmp_path):
    for name in "abcde":
        (tmp_path / f"{name}.txt").write_text("Owls\n\nOwls hunt at night.")
    collection.add(*sorted(tmp_path.glob("*.txt")), model="none", workers=1)
    collection.remove(1, 2)
    assert [document.duplicate_of for document in collection.documents()] == [None, 3, 3]


def test_the_commit_is_synced_before_the_old_archive_goes(birds, monkeypatch):
    store, steps = Store(birds.folder), []
    store.database.connection.set_trace_callback(steps.append)
    unlink = Path.unlink
    monkeypatch.setattr(Path, "unlink", lambda path, **how: (steps.append(path.name), unlink(path, **how)))
    removal.remove(store, [1], silent)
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
