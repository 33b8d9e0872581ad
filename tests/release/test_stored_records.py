"""`records-0.1.0.zip` is a collection of three rows of one table, as release 0.1.0 stored and indexed them."""

import shutil

from tests.release.stored import HERE
from truffler import Collection


def test_stored_records_gain_their_columns_and_dates(tmp_path):
    shutil.unpack_archive(HERE / "records-0.1.0.zip", tmp_path)
    with Collection(tmp_path) as stored:
        assert [(document.metadata["date"], document.duplicate_of) for document in stored.documents()] == [
            ("2024-03-15", None),
            ("2023-11-02", None),
            ("2023-11-02", 2),
        ]
        for query, author in [('"saw a hoopoe"', "Wallace"), ("Bates", "Bates"), ("date:2023-11", "Bates")]:
            assert [stored.document(hit.id).metadata["author"] for hit in stored.search(query)] == [author]
        assert stored.check().is_sound


def test_records_whose_archive_is_lost_still_open(tmp_path):
    shutil.unpack_archive(HERE / "records-0.1.0.zip", tmp_path)
    shutil.rmtree(tmp_path / "archive")
    with Collection(tmp_path) as stored:
        assert stored.document(2).metadata["date"] == "2023"
