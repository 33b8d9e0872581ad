import json
import shutil

import pytest

from truffler import Collection

FILLER = "The committee met again on the usual day and the minutes of its last meeting were read and approved. "
DEEP = "The lighthouse keeper hid a brass sextant beneath the stairs."
KIWI = "The kiwi is a flightless bird of New Zealand. It probes the forest floor at night with its long bill."

RECORDS = {
    "kiwi": ("Kiwi", KIWI, {"url": "https://www.birds.example/ratites/kiwi", "date": "2019-03-04", "Weight": "3,5 kg"}),
    "fruit": (
        "Kiwi orchards and kiwi exports",
        "Growers pick the kiwi in autumn. A ripe kiwi is sweet, and kiwi vines need a frame.",
        {"url": "https://farm.example/kiwi", "date": "2021-11-30"},
    ),
    "ostrich": (
        "Ostrich - Bird Atlas",
        "The ostrich is the largest living bird. It cannot fly, but it runs across the African savanna.",
        {"url": "https://atlas.birds.example/ostrich", "date": "2021", "Weight": "120 kg"},
    ),
    "penguin": (
        "Penguins",
        "Penguins are flightless birds that swim. Emperor penguins breed on the Antarctic ice.",
        {"url": "https://notbirds.example/penguin", "date": "2023-01-15"},
    ),
    "storm": (
        "Hurricane Ada",
        "The hurricane flooded the coast and tore off roofs.",
        {"Storm category": "4", "Damage": "$1,200,000", "Landfall": "2005-08-29", "Type": "Tropical cyclone"},
    ),
    "gale": ("A winter gale", "Strong winds closed the harbour for a day.", {"Storm category": "1"}),
    "code": ("Notes on C++", "What's new in C++ is std::vector. An error:timeout message is not.", {}),
    "band": ("A concert", "They asked who the singer of The Who was.", {}),
    "minutes": ("Minutes of the parish council", FILLER * 300 + DEEP + " " + FILLER * 100, {}),
    "shop": ("Brass instruments", "Our shop sells brass trumpets and an antique sextant.", {}),
    "de": (
        "Zugvögel",
        "Die Störche bauen ihre Nester auf den Häusern und fliegen im Herbst mit den anderen in den Süden.",
        {"language": "de"},
    ),
    "ja": (
        "渡り鳥の観察",
        "北海道の湿原では、冬になると多くの白鳥が見られます。カメラを持って行きましょう。",
        {"language": "ja"},
    ),
}


def write_records(path, records):
    lines = ({"id": id, "title": title, "text": text, **fields} for id, (title, text, fields) in records.items())
    path.write_text("\n".join(map(json.dumps, lines)), encoding="utf-8")
    return path


def build(folder, model):
    with Collection(folder / "collection") as collection:
        collection.add(write_records(folder / "records.jsonl", RECORDS), model=model, workers=1)
    return collection


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    """With the model. Tests only read it."""
    return build(tmp_path_factory.mktemp("library"), None)


@pytest.fixture(scope="session")
def wordy(tmp_path_factory):
    """With no model, so that only words match. Tests only read it."""
    return build(tmp_path_factory.mktemp("wordy"), "none")


@pytest.fixture
def own(wordy, tmp_path):
    """A copy of `wordy` to change, in the folder that `cli` uses."""
    shutil.copytree(wordy.folder, tmp_path / "collection", ignore=shutil.ignore_patterns("queries.*"))
    with Collection(tmp_path / "collection") as collection:
        yield collection


def names(hits):
    return [hit.source_id for hit in hits]


def marked(hit):
    return [text for text, lit in hit.snippet.pieces() if lit]
