import json

import pytest

WORDS = {"Birds": "owl hawk nest feather wing egg", "Trains": "rail engine station steam wagon diesel"}


@pytest.fixture
def small(collection, tmp_path):
    """Two records, with the files to file and evaluate them by."""
    rows = [{"id": label, "label": label, "text": text} for label, text in WORDS.items()]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (tmp_path / "labels.csv").write_text("id,label\nBirds,Birds\nTrains,Trains\n")
    (tmp_path / "tree.txt").write_text("Birds\n  Owls\nTrains\n")
    collection.add(tmp_path / "rows.jsonl", model="none", workers=1)
    collection.ontology.add(tmp_path / "tree.txt")
    return collection
