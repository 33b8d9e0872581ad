"""The owners of documents and settings."""

import pytest

from truffler.store.store import Store
from truffler.types.document import Assignment


@pytest.fixture
def store(collection, tmp_path):
    """Documents 2 and 3 are copies of 1."""
    for name in "abc":
        (tmp_path / f"{name}.txt").write_text("Owls\n\nOwls hunt at night.")
    collection.add(*sorted(tmp_path.glob("*.txt")), model="none", workers=1)
    return Store(collection.folder)


def test_each_change_is_logged_for_just_the_documents_that_it_changes(store):
    steps = [
        ("set_mark", (1, False), [1]),
        ("set_mark", (1, False), []),
        ("mark_gone", (2,), [2]),
        ("mark_gone", (2,), []),
        ("revive", (2, "9999"), []),
        ("revive", (2, "2000"), [2]),
        ("mark_gone", (2,), [2]),
        ("mark_seen", (2, "2030-01-01T00:00:00.000Z"), [2]),
        ("mark_seen", (2, "2030-01-02T00:00:00.000Z"), []),
        ("set_scores", ([(1, 0.9), (2, 0.1)], 0.5), [2]),
        ("set_scores", ([(1, 0.8), (2, 0.2)], 0.5), []),
        ("set_vouched", (2, True), [2]),
        ("clear_vouched", (), [2]),
        ("set_clusters", ({1: 1, 3: 2},), [1, 3]),
        ("clear_clusters", (), [1, 3]),
        ("set_assignments", (3, [Assignment("Owls", "owls", 1.0, ())], None), [3]),
        ("set_assignments", (99, [Assignment("Owls", "owls", 1.0, ())], None), []),
        ("note_new_ontology", (["owls"],), [3]),
        ("add_annotation", (2, "tag", "", "night", "2030"), [2]),
        ("delete_annotations", ([1],), [2]),
        ("set_url", (3, "https://example.org/owls", "https://example.org/owls"), [3]),
        ("delete", ([1],), [1, 2, 3]),
    ]
    for method, arguments, logged in steps:
        position = store.documents.position()
        getattr(store.documents, method)(*arguments)
        assert sorted(store.documents.changed_since(position)[0]) == logged, (method, arguments)


def test_a_setting_keeps_its_stored_name_and_its_default(tmp_path):
    database = Store(tmp_path, create=True).database
    settings = database.settings
    settings.seeds.append("not stored")
    assert (settings.seeds, settings.threshold, settings.job_checked["cluster"]) == ([], None, 0)
    settings.threshold, settings.transfer_priors, settings.job_checked["cluster"] = 0.0, "{}", 7
    assert settings.threshold == 0
    del settings.threshold
    assert dict(map(tuple, database.execute("select * from settings"))) == {"lessons": '"{}"', "cluster_checked": "7"}
    with pytest.raises(AttributeError):
        settings.treshold = 0.5
