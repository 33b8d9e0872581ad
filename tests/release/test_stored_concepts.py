import shutil
import sqlite3
from contextlib import closing

from tests.release.stored import HERE
from truffler import Collection


def test_a_concept_that_the_first_release_removed_leaves_its_documents(tmp_path):
    shutil.unpack_archive(HERE / "records-0.1.0.zip", tmp_path)
    # These are the rows that 0.1.0 left after a correction to Owls, the removal of Owls, and `classify`.
    with closing(sqlite3.connect(next(tmp_path.glob("*.db")))) as old, old:
        old.execute("insert into corrections values (1, 0, 'urn:owls', 'Owls'), (2, 0, 'To read', 'To read')")
        filed = [(1, "Owls"), (2, "To read"), (3, "Owls")]
        old.executemany("insert into assignments values (?, 0, ?, ?, 1, '[]')", [(id, x, x) for id, x in filed])
    with Collection(tmp_path) as stored:
        assert [[found.label for found in document.concepts] for document in stored.documents()] == [
            [],
            ["To read"],
            [],
        ]
        assert not stored.search("concept:Owls")
