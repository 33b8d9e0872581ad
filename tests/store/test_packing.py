"""Compressed bodies and features, vectors of a byte a component, and bundles of short records."""

import gzip
import json
import random
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from warcio.archiveiterator import ArchiveIterator

from tests.release.stored import HERE
from truffler import Collection, TrufflerError
from truffler.store import packing, warc
from truffler.store.database import is_damage
from truffler.store.store import Store
from truffler.types.reading import Original

SIZES = (0, 9, 400)
ROWS = [{"id": f"r{n}", "text": f"At marsh{n}x.\r\nContent-Length: 3\r\n\r\n"} for n in range(90)]


def test_any_body_comes_back_and_no_changed_byte_alters_it_unnoticed():
    chance = random.Random(0)
    for _ in range(200):
        body = {name: "".join(chance.choices("aÿ\0\n語 🦉", k=chance.choice(SIZES))) for name in packing.BODY_PARTS}
        packed = bytearray(packing.pack_body(body))
        assert packing.unpack_body(packed) == body
        assert [packing.body_part(bytes(packed), n).decode() for n in range(5)] == list(body.values())
        packed[chance.randrange(len(packed))] ^= 1 << chance.randrange(8)
        try:
            unpacked = packing.unpack_body(packed)
        except ValueError:
            continue
        assert unpacked == body


def test_packed_vectors_keep_their_cosines():
    vectors = np.random.default_rng(0).standard_normal((100, 384))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    vectors[0] = 0
    unpacked = packing.unpack_vectors([packing.pack_vector(row.astype(np.float16).tobytes()) for row in vectors])
    assert np.abs(unpacked @ vectors.T - vectors @ vectors.T).max() < 0.002


def test_the_upgrade_keeps_every_text_date_hash_and_vector(tmp_path):
    shutil.unpack_archive(HERE / "stored-0.1.0.zip", tmp_path)
    query = """
        select id, url, description, keywords, metadata, text, markdown, hash, found_at, changed_at, checked_at
        from documents join bodies on document = id order by id
    """
    with closing(sqlite3.connect(tmp_path / "birds/collection.db")) as old, old:
        old.execute("update documents set changed_at = '2040', checked_at = '2041' where id = 2")
        vector = np.array([0.6, 0, -0.8], np.float16)
        old.execute("delete from vectors")
        old.execute("insert into vectors values (2, ?)", [vector.tobytes()])
        before = old.execute(query).fetchall()
    store = Store(tmp_path / "birds")
    assert len(before) == 6 and list(map(tuple, store.database.execute(query))) == before
    assert store.documents.vectors([2])[1][0] == pytest.approx(vector, abs=0.004)
    store.database.close()


def test_a_bundle_gives_back_the_very_records():
    records = [warc.pack(Original(json.dumps(row).encode(), name=row["id"]), "file:///rows") for row in ROWS[:3]]
    assert [warc.part(warc.bundle(records), number) for number in range(3)] == records


@pytest.fixture(scope="module")
def added(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rows")
    (folder / "rows.jsonl").write_text("\n".join(map(json.dumps, ROWS)))
    with Collection(folder / "added") as collection:
        collection.add(folder / "rows.jsonl", model="none", workers=1)
    return folder / "added"


@pytest.fixture
def table(added, collection):
    shutil.copytree(added, collection.folder)
    return collection


def originals(collection):
    return [json.loads(collection.show.original(document.id)) for document in collection.documents()]


def test_short_rows_are_bundled_in_a_warc_file_that_others_read(table, tmp_path):
    (archive,) = table.folder.glob("archive/*")
    with archive.open("rb") as file:
        bundles = [list(ArchiveIterator(record.raw_stream)) for record in ArchiveIterator(file, check_digests="raise")]
    assert len(bundles) == 2 and sum(map(len, bundles)) == len(ROWS)
    assert originals(table) == ROWS
    with Collection(tmp_path / "other") as other:
        other.add(shutil.copy(archive, tmp_path), model="none", workers=1)
        assert originals(other) == ROWS


def test_a_removed_row_leaves_its_bundle_and_the_database(table):
    packed = table._open().database.value("select packed from packed_bodies where document = 8")
    table.remove("r7")
    (archive,) = table.folder.glob("archive/*")
    plain = gzip.decompress(archive.read_bytes())
    assert b"marsh7x" not in plain and plain.count(b"urn:truffler:bundle") == 2
    assert not any(packed in path.read_bytes() for path in table.folder.glob("collection.db*"))
    assert originals(table) == ROWS[:7] + ROWS[8:] and table.check().is_sound


@pytest.mark.parametrize("harm", ["body", "database"])
def test_bundled_rows_are_read_again(table, harm):
    before = [(document.id, document.text) for document in table.documents()]
    database = table._open().database
    database.execute("update packed_bodies set packed = substr(packed, 1, 20) where document = 8")
    with pytest.raises(sqlite3.OperationalError, check=is_damage):
        database.value("select text from bodies where document = 8")
    table.close()
    if harm == "database":
        (table.folder / "collection.db").unlink()
    assert f"archive: {1 if harm == 'body' else len(ROWS)}." in table.check().mended[0]
    assert [(document.id, document.text) for document in table.documents()] == before
    assert originals(table) == ROWS


def test_garbled_features_are_found_and_forgotten(collection):
    store = Store(collection.folder, create=True)
    store.journal.add_links(None, b"features", np.zeros(0, np.int64))
    assert [entry.features for entry in store.journal.entries(1)] == [b"features"]
    store.database.execute("update journal set features = substr(features, 1, 9)")
    with pytest.raises(TrufflerError, match="truffler check"):
        list(store.journal.entries(1))
    store.database.close()
    assert "Made the database anew" in collection.check().mended[0]
    assert store.journal.garbled() == []
    store.database.close()


def test_a_damaged_bundle_gives_up_its_whole_rows_and_the_table_brings_back_the_rest(table, added, cli):
    (archive,) = table.folder.glob("archive/*")
    data, length = bytearray(archive.read_bytes()), table._open().database.value("select length from versions")
    data[length // 2 : length // 2 + 8] = bytes(8)
    archive.write_bytes(data)
    told = cli("check", status=1).out
    lost = {loss.document for loss in table.check().losses}
    assert 0 < len(lost) < 55 and "rescued" in told and f"from  {added.parent / 'rows.jsonl'}" in told
    assert all(json.loads(table.show.original(n)) == row for n, row in enumerate(ROWS, 1) if n not in lost)
    table.add(added.parent / "rows.jsonl", workers=1)
    assert originals(table) == ROWS and table.check().is_sound
    table.remove("r0")
    plain = b"".join(gzip.decompress(path.read_bytes()) for path in table.folder.glob("archive/*"))
    assert b"marsh0x" not in plain and originals(table) == ROWS[1:]
