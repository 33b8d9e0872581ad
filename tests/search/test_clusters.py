import pytest

from tests.organise.library import document_writer, record, write
from tests.search.conftest import names
from truffler import Collection, UsageError


@pytest.fixture
def shelved(collection, tmp_path):
    collection.add(write(tmp_path / "shelf.jsonl", document_writer()), model="none", workers=1)
    return collection


def subjects(hits):
    return {name.partition("-")[0] for name in names(hits)}


@pytest.mark.parametrize("method", ["kmeans", "pcp2p"])
def test_only_the_nearest_clusters_are_searched(shelved, method):
    shelved.clusters.make(3, method=method)
    query = "lava magma crater owl nest bread"
    for rank in ("hybrid", "bm25", "cosine"):
        found = [shelved.search(query, rank=rank, limit=30, clusters=n) for n in (1, 2, 99)]
        assert list(map(subjects, found[:2])) == [{"volcanoes"}, {"volcanoes", "birds"}]
        assert found[2] == shelved.search(query, rank=rank, limit=30)
    assert not shelved.search(f"{query} site:kitchen.example", clusters=1)
    assert subjects(shelved.search(f"{query} site:kitchen.example", clusters=3)) == {"baking"}
    assert shelved.search("", clusters=1).total == 24


def test_the_summaries_follow_the_collection(shelved, cli, tmp_path):
    assert "Run `truffler cluster`" in cli("search", "owl", "--clusters", 1, status=1).err
    with pytest.raises(UsageError):
        shelved.search("owl", clusters=0)
    shelved.clusters.make(3)
    assert not shelved.search("obsidian", clusters=1)
    shelved.add(write(tmp_path / "new.jsonl", [record("Volcanoes", 50) | {"title": "Obsidian"}]), workers=1)
    assert names(shelved.search("obsidian", clusters=1)) == ["volcanoes-50"]
    shelved.clusters.make(2)
    assert cli("search", "obsidian", "--clusters", 1, "--json").json[0]["source_id"] == "volcanoes-50"
    (shelved.folder / "index" / "clusters.npz").write_bytes(b"damaged")
    with Collection(shelved.folder) as again:
        assert "baking" in subjects(again.search("dough", clusters=1))
